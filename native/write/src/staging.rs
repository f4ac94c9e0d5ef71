//! The hidden folder that holds a job's output until the commit.
//!
//! It is `.trawl-ID/`, inside an output folder or beside a single file. Each attempt of a task has
//! a folder there. A marker lies there while the job is open: the driver removes it before it
//! clears the folder, and a task looks for it after its last upload. So an attempt that outlives
//! its job is either cleared by the driver, or knows to clear up itself.

use std::sync::Arc;

use bytes::Bytes;
use trawl_store::{Counters, Piece, Store};

use crate::{Error, Layout, Result, WriteJob};

/// What the name of a staging folder starts with.
pub const STAGING_PREFIX: &str = ".trawl-";
const MARKER: &str = "open";

/// Whether the key of a folder is that of some job's staging.
pub(crate) fn is_one(folder: &str) -> bool {
    folder.rsplit('/').nth(1).is_some_and(|name| name.starts_with(STAGING_PREFIX))
}

#[derive(Clone)]
pub(crate) struct Staging {
    pub store: Arc<dyn Store>,
    pub counters: Counters,
    /// Ends in a slash.
    pub folder: String,
    /// The output folder, if it was made only to hold this one.
    made_for_it: Option<String>,
}

impl Staging {
    pub fn of(job: &WriteJob) -> Result<Self> {
        let (parent, made_for_it) = match job.layout {
            Layout::SingleFile => (job.target.key.trim_end_matches(|c| c != '/').to_owned(), false),
            Layout::Folder { .. } => (job.target.folder_key(), !job.existed),
        };
        Ok(Self {
            store: trawl_store::open(&job.target.root, &job.settings)?,
            counters: Counters::default(),
            folder: format!("{parent}{STAGING_PREFIX}{}/", job.id),
            made_for_it: (made_for_it && !parent.is_empty()).then_some(parent),
        })
    }

    pub fn key(&self, name: &str) -> String {
        format!("{}{name}", self.folder)
    }

    /// Also shows, before any task runs, that the target can be written to.
    pub async fn open(&self) -> Result<()> {
        self.put(MARKER, Vec::new()).await.map(drop)
    }

    pub async fn put(&self, name: &str, bytes: Vec<u8>) -> Result<Piece> {
        let piece = Piece { key: self.key(name), length: bytes.len() as u64 };
        self.store.put(&piece.key, Bytes::from(bytes), &self.counters).await?;
        Ok(piece)
    }

    pub async fn check_open(&self) -> Result<()> {
        match self.store.stat(&self.key(MARKER), &self.counters).await? {
            Some(_) => Ok(()),
            None => Err(Error::StagingGone(self.store.root().at(&self.folder).to_string())),
        }
    }

    /// Removes the staging folder with all that is in it.
    pub async fn close(&self) -> trawl_store::Result<()> {
        self.store.delete(&self.key(MARKER), &self.counters).await?;
        self.discard(&self.folder).await
    }

    /// Removes a folder of the staging, and the folders above it if that leaves them empty.
    pub async fn discard(&self, folder: &str) -> trawl_store::Result<()> {
        self.store.clear(folder, &self.counters).await?;
        for parent in [&self.folder].into_iter().chain(&self.made_for_it) {
            if parent != folder {
                self.store.delete(parent, &self.counters).await?;
            }
        }
        Ok(())
    }
}
