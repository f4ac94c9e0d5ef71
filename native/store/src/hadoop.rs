//! Hadoop's `FileSystem` as a store: HDFS, other schemes, and identities that cannot be translated.
//!
//! Threads of the JVM serve it, by [`take`] and [`answer`]. Hadoop's clients do their own retrying.

mod calls;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use futures::{StreamExt, stream};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::{OnceCell, Semaphore};

pub use calls::{Answer, Call, answer, payload, take};
use calls::{Held, Operation, Slot};

use crate::{
    Body, Counters, Download, Entry, Error, ErrorKind, Folder, Get, IfExists, Listing, Object,
    Page, Pages, Piece, Result, Root, Settings, Store, Upload, holds_secret, register_fallback,
};

/// Each call in progress takes a thread of the JVM.
const CONCURRENT_CALLS: usize = 64;
const PAGE_SIZE: usize = 1000;
/// What a write hands over at once, so that the JVM's heap needs no room for a whole chunk.
const WRITE_SIZE: usize = 1 << 20;

/// Sends to Hadoop what no other store serves. From now on, a thread must keep calling [`take`].
pub fn register() {
    register_fallback(Box::new(|root, settings| Ok(Arc::new(Hadoop::new(root, settings)))));
}

#[derive(Clone)]
struct Hadoop {
    root: Root,
    settings: Arc<BTreeMap<String, String>>,
    mount: Arc<OnceCell<Arc<Slot>>>,
    turns: Arc<Semaphore>,
}

/// Hadoop's `FileStatus`.
#[derive(Deserialize)]
struct Status {
    name: String,
    kind: Kind,
    length: u64,
    modified: i64,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
enum Kind {
    File,
    Folder,
    Link,
}

impl Status {
    fn object(&self, key: String) -> Object {
        Object { key, length: self.length, modified: self.modified, etag: None }
    }
}

impl Hadoop {
    fn new(root: &Root, settings: &Settings) -> Self {
        Self {
            root: root.clone(),
            settings: Arc::new(settings.hadoop.clone().unwrap_or_default()),
            mount: Arc::default(),
            turns: Arc::new(Semaphore::new(CONCURRENT_CALLS)),
        }
    }

    /// A call about `key`, in a slot of its own if it opens something.
    fn about(&self, key: &str, slot: Option<Arc<Slot>>, counters: &Counters) -> Subject {
        counters.count_request();
        Subject { store: self.clone(), key: key.to_owned(), slot }
    }

    async fn mount(&self) -> Result<Arc<Slot>> {
        let mount = || async {
            let slot = Slot::new();
            let subject =
                Subject { store: self.clone(), key: String::new(), slot: Some(slot.clone()) };
            let operation =
                Operation::Mount { root: self.root.clone(), settings: (*self.settings).clone() };
            subject.send::<()>(None, operation, Bytes::new()).await?;
            Ok(slot)
        };
        self.mount.get_or_try_init(mount).await.cloned()
    }

    /// A connector's message may quote its settings.
    fn without_secrets(&self, message: String) -> String {
        // Shorter values are switches and numbers, which also occur in harmless text.
        let secrets = self
            .settings
            .iter()
            .filter(|(name, value)| value.len() > 5 && holds_secret(name, value));
        secrets.fold(message, |message, (_, secret)| message.replace(secret, "***"))
    }
}

/// The file or folder that one or more calls are about.
struct Subject {
    store: Hadoop,
    key: String,
    slot: Option<Arc<Slot>>,
}

impl Subject {
    async fn ask<T: DeserializeOwned>(&self, operation: Operation) -> Result<T> {
        Ok(self.exchange(operation, Bytes::new()).await?.0)
    }

    async fn exchange<T: DeserializeOwned>(
        &self,
        operation: Operation,
        payload: Bytes,
    ) -> Result<(T, Bytes)> {
        self.send(Some(self.store.mount().await?), operation, payload).await
    }

    async fn send<T: DeserializeOwned>(
        &self,
        mount: Option<Arc<Slot>>,
        operation: Operation,
        payload: Bytes,
    ) -> Result<(T, Bytes)> {
        let turn = self.store.turns.clone().acquire_owned().await.expect("it is never closed");
        let held = Held { mount, slot: self.slot.clone(), payload, _turn: turn };
        let (kind, cause) = match calls::call(operation, held).await {
            (Answer::Done(value), bytes) => match serde_json::from_value(value) {
                Ok(value) => return Ok((value, bytes)),
                Err(error) => (ErrorKind::Unavailable, error.to_string()),
            },
            (Answer::Failed { kind, cause }, _) => (kind, self.store.without_secrets(cause)),
        };
        Err(Error::new(kind, self.store.root.at(&self.key), cause))
    }

    /// The next page of this folder's entries that start with `prefix`.
    async fn page(&self, prefix: &str, most: usize) -> Result<Page> {
        let entries: Vec<Status> =
            self.ask(Operation::List { key: self.key.clone(), most }).await?;
        let mut page = Page { last: entries.len() < most, ..Page::default() };
        for status in entries {
            let key = format!("{}{}", self.key, status.name);
            match status.kind {
                _ if !key.starts_with(prefix) => {}
                Kind::File => page.objects.push(status.object(key)),
                Kind::Folder => page.folders.push(Folder::new(key + "/")),
                Kind::Link => page.skipped += 1,
            }
        }
        page.sort();
        Ok(page)
    }

    /// The first bytes of `range`, and what is left of it unless the file has ended.
    async fn chunk(&self, range: Range<u64>) -> Result<(Bytes, Option<Range<u64>>)> {
        let most = range.end.saturating_sub(range.start).min(i32::MAX as u64);
        let read = Operation::Read { key: self.key.clone(), start: range.start, most };
        let (ended, bytes): (bool, Bytes) = self.exchange(read, Bytes::new()).await?;
        let rest = range.start + bytes.len() as u64..range.end;
        Ok((bytes, (!ended && !rest.is_empty()).then_some(rest)))
    }

    fn body(self, range: Option<Range<u64>>) -> Body {
        stream::try_unfold((self, range), |(file, range)| async move {
            let Some(range) = range else { return Ok(None) };
            let (bytes, rest) = file.chunk(range).await?;
            Ok(Some((bytes, (file, rest))))
        })
        .boxed()
    }
}

#[async_trait]
impl Upload for Subject {
    async fn write(&mut self, mut chunk: Bytes) -> Result<()> {
        while !chunk.is_empty() {
            let part = chunk.split_to(chunk.len().min(WRITE_SIZE));
            self.exchange::<()>(Operation::Write { key: self.key.clone(), last: false }, part)
                .await?;
        }
        Ok(())
    }

    async fn finish(self: Box<Self>) -> Result<()> {
        self.ask(Operation::Write { key: self.key.clone(), last: true }).await
    }
}

#[async_trait]
impl Store for Hadoop {
    fn root(&self) -> &Root {
        &self.root
    }

    fn lists_ranges(&self) -> bool {
        false
    }

    fn list(&self, listing: Listing, counters: &Counters) -> Pages {
        if let Err(error) = listing.check_shallow(&self.root) {
            return stream::iter([Err(error)]).boxed();
        }
        let most = listing.page_size.unwrap_or(PAGE_SIZE).clamp(1, PAGE_SIZE);
        let folder = self.about(listing.folder(), Some(Slot::new()), counters);
        stream::try_unfold(Some((folder, listing.prefix)), move |state| async move {
            let Some((folder, prefix)) = state else { return Ok(None) };
            let page = folder.page(&prefix, most).await?;
            let state = (!page.last).then_some((folder, prefix));
            Ok(Some((page, state)))
        })
        .boxed()
    }

    async fn stat(&self, key: &str, counters: &Counters) -> Result<Option<Entry>> {
        let stat = Operation::Stat { key: key.to_owned() };
        let status: Option<Status> = self.about(key, None, counters).ask(stat).await?;
        Ok(status.and_then(|status| match status.kind {
            Kind::Folder => Some(Entry::Folder),
            // Hadoop drops a slash at the end, but it asks for a folder.
            _ if key.ends_with('/') => None,
            _ => Some(Entry::Object(status.object(key.to_owned()))),
        }))
    }

    async fn get(&self, key: &str, get: Get, counters: &Counters) -> Result<Download> {
        let file = self.about(key, Some(Slot::new()), counters);
        let (first, rest) = file.chunk(get.range.unwrap_or(0..u64::MAX)).await?;
        let length = rest.is_none().then_some(first.len() as u64);
        let body = stream::iter([Ok(first)]).chain(file.body(rest)).boxed();
        Ok(Download { length, content_type: None, body })
    }

    async fn upload(&self, key: &str, counters: &Counters) -> Result<Box<dyn Upload>> {
        Ok(Box::new(self.about(key, Some(Slot::new()), counters)))
    }

    async fn rename(
        &self,
        from: &Piece,
        to: &str,
        if_exists: IfExists,
        counters: &Counters,
    ) -> Result<()> {
        let Some(Entry::Object(staged)) = self.stat(&from.key, counters).await? else {
            let cause = "the staged file is gone";
            return Err(Error::new(ErrorKind::NotFound, self.root.at(&from.key), cause));
        };
        from.check_length(&self.root, staged.length)?;
        let replace = if_exists == IfExists::Replace;
        let rename = Operation::Rename { key: staged.key, to: to.to_owned(), replace };
        self.about(to, None, counters).ask(rename).await
    }

    async fn delete(&self, key: &str, counters: &Counters) -> Result<()> {
        let delete = Operation::Delete { key: key.to_owned(), recursive: false };
        self.about(key, None, counters).ask(delete).await
    }

    async fn clear(&self, folder: &str, counters: &Counters) -> Result<()> {
        self.root.at(folder).check_clearable()?;
        let delete = Operation::Delete { key: folder.to_owned(), recursive: true };
        self.about(folder, None, counters).ask(delete).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_lose_secrets_and_keep_the_names_of_classes() {
        for (name, shown) in [
            ("fs.azure.sas.fixed.token.a.dfs.core.windows.net", "bad ***"),
            ("fs.azure.sas.container.a.blob.core.windows.net", "bad ***"),
            ("fs.azure.account.oauth2.refresh.token.a.dfs.core.windows.net", "bad ***"),
            ("fs.oss.accessKeySecret", "bad ***"),
            ("fs.azure.encryption.encoded.client-provided-key.a.dfs.core.windows.net", "bad ***"),
            ("fs.azure.sas.token.provider.type", "bad hunter2"),
            ("fs.s3a.delegation.token.binding", "bad hunter2"),
        ] {
            let hadoop = Some([(name.into(), "hunter2".into())].into());
            let store = Hadoop::new(&Root::disk(), &Settings { hadoop, ..Settings::default() });
            assert_eq!(store.without_secrets("bad hunter2".into()), shown, "{name}");
        }
    }
}
