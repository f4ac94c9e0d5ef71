//! GCS, S3 and Azure.
//!
//! `object_store` finds credentials and signs. The requests are made here, because its own client
//! cannot name every legal key, lets some listings end short, and gives up on throttling within
//! seconds. GCS's XML API is S3's but for a few headers, so the two share most of their code.

mod access;
mod client;
mod download;
mod join;
mod limit;
mod listing;
mod multipart;
mod remove;
mod request;
mod retry;
mod signer;
mod transport;
mod upload;
mod xml;

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;

pub(crate) use access::{Access, Refusal};
use client::Client;

use crate::{
    Counters, Download, Entry, Get, IfExists, Listing, Pages, Piece, Result, Root, Store, Upload,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Api {
    Gcs,
    S3,
    /// S3's directory buckets, which list in no order.
    S3Express,
    Azure,
}

impl Api {
    fn lists_ranges(self) -> bool {
        matches!(self, Api::Gcs | Api::S3)
    }
}

/// A bucket, or a container on Azure.
pub(crate) struct Bucket(Arc<Client>);

impl Bucket {
    pub(crate) fn open(root: &Root, access: &Access) -> Result<Self> {
        Ok(Self(Arc::new(Client::new(root, access)?)))
    }

    fn caller(&self, counters: &Counters) -> Caller {
        Caller { client: self.0.clone(), counters: counters.clone() }
    }
}

/// A bucket as one task calls it. Each sibling module adds the methods of one job.
#[derive(Clone)]
struct Caller {
    client: Arc<Client>,
    counters: Counters,
}

impl Caller {
    fn api(&self) -> Api {
        self.client.access.api
    }

    fn root(&self) -> &Root {
        &self.client.root
    }
}

#[async_trait]
impl Store for Bucket {
    fn root(&self) -> &Root {
        &self.0.root
    }

    fn lists_ranges(&self) -> bool {
        self.0.access.api.lists_ranges()
    }

    fn list(&self, listing: Listing, counters: &Counters) -> Pages {
        self.caller(counters).list(listing)
    }

    async fn stat(&self, key: &str, counters: &Counters) -> Result<Option<Entry>> {
        self.caller(counters).stat(key).await
    }

    async fn get(&self, key: &str, get: Get, counters: &Counters) -> Result<Download> {
        self.caller(counters).get(key, get).await
    }

    async fn upload(&self, key: &str, counters: &Counters) -> Result<Box<dyn Upload>> {
        Ok(Box::new(upload::Streamed::new(self.caller(counters), key)))
    }

    async fn put(&self, key: &str, bytes: Bytes, counters: &Counters) -> Result<()> {
        self.caller(counters).put(key, bytes, IfExists::Replace).await
    }

    async fn rename(
        &self,
        from: &Piece,
        to: &str,
        if_exists: IfExists,
        counters: &Counters,
    ) -> Result<()> {
        // One piece needs no scratch folder.
        self.join(std::slice::from_ref(from), to, "", if_exists, counters).await
    }

    async fn join(
        &self,
        pieces: &[Piece],
        to: &str,
        scratch: &str,
        if_exists: IfExists,
        counters: &Counters,
    ) -> Result<()> {
        self.caller(counters).join(pieces, to, scratch, if_exists).await
    }

    async fn delete(&self, key: &str, counters: &Counters) -> Result<()> {
        self.caller(counters).delete(key).await
    }

    async fn clear(&self, folder: &str, counters: &Counters) -> Result<()> {
        self.root().at(folder).check_clearable()?;
        self.caller(counters).clear(folder).await
    }
}
