//! The contract that every store keeps.

use std::ops::Range;

use async_trait::async_trait;
use bytes::Bytes;
use futures::TryStreamExt;
use futures::stream::BoxStream;
use serde::{Deserialize, Serialize};

use crate::{Counters, Error, ErrorKind, Result, Root};

/// A disk, a bucket or a Hadoop file system.
///
/// Keys are raw: nothing in them is escaped, and their order is that of their UTF-8 bytes. Calls
/// and streams must be polled within [`runtime`](crate::runtime). A store limits its own
/// concurrency, so callers start as many calls as their memory allows. Writes make the folders
/// that they need.
#[async_trait]
pub trait Store: Send + Sync {
    fn root(&self) -> &Root;

    /// Whether listings come in key order and may be deep or start after a key. If not, the only
    /// listing is [`Listing::shallow`].
    fn lists_ranges(&self) -> bool;

    /// Lists lazily, a request for each page polled. The stream ends after an error or after the
    /// page marked `last`, never sooner. Where nothing matches, that is one empty page.
    fn list(&self, listing: Listing, counters: &Counters) -> Pages;

    /// What is at exactly this key. In a bucket, a folder that only its contents imply is `None`.
    async fn stat(&self, key: &str, counters: &Counters) -> Result<Option<Entry>>;

    /// Starts reading the stored bytes of an object.
    async fn get(&self, key: &str, get: Get, counters: &Counters) -> Result<Download>;

    /// Starts writing an object, in bounded memory. It replaces any object of that key. On a file
    /// system it is visible while unfinished, so write to a staging key and [`rename`] it.
    ///
    /// [`rename`]: Store::rename
    async fn upload(&self, key: &str, counters: &Counters) -> Result<Box<dyn Upload>>;

    /// Writes a small object at once.
    async fn put(&self, key: &str, bytes: Bytes, counters: &Counters) -> Result<()> {
        let mut upload = self.upload(key, counters).await?;
        upload.write(bytes).await?;
        upload.finish().await
    }

    /// Makes `to` appear, whole and at once, with the bytes of `from`. A bucket copies on its own
    /// side and leaves `from` for [`clear`](Store::clear) to delete.
    async fn rename(
        &self,
        from: &Piece,
        to: &str,
        if_exists: IfExists,
        counters: &Counters,
    ) -> Result<()>;

    /// Makes `to` appear, whole and at once, with the bytes of any number of pieces, in order.
    /// The pieces, and what this leaves in the folder `scratch`, are for the caller to clear.
    /// After a failure through Hadoop, what is there besides [`Piece::joined`] is the old `to`.
    async fn join(
        &self,
        pieces: &[Piece],
        to: &str,
        scratch: &str,
        if_exists: IfExists,
        counters: &Counters,
    ) -> Result<()> {
        let joined = Piece::joined(pieces, scratch);
        let mut upload = self.upload(&joined.key, counters).await?;
        for piece in pieces.iter().filter(|piece| piece.length > 0) {
            let mut body = self.get(&piece.key, Get::default(), counters).await?.body;
            let mut copied = 0;
            while let Some(chunk) = body.try_next().await? {
                copied += chunk.len() as u64;
                upload.write(chunk).await?;
            }
            piece.check_length(self.root(), copied)?;
        }
        upload.finish().await?;
        self.rename(&joined, to, if_exists, counters).await
    }

    /// Deletes an object; one that is not there is no error. A key that ends in a slash deletes
    /// that folder if it is empty, or a bucket's marker for it.
    async fn delete(&self, key: &str, counters: &Counters) -> Result<()>;

    /// Deletes a folder (its key ends in a slash), all below it, and the uploads left open there.
    async fn clear(&self, folder: &str, counters: &Counters) -> Result<()>;
}

/// Which keys to list.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    /// Only keys that start with this. It may end in the middle of a name.
    pub prefix: String,
    /// Only keys and folders greater than this.
    pub after: Option<String>,
    /// Keys with a slash after the prefix are rolled up into [`Page::folders`].
    pub shallow: bool,
    /// At most this many entries to a page, if that is fewer than the store's own limit.
    pub page_size: Option<usize>,
}

impl Listing {
    /// Every key that starts with `prefix`.
    pub fn deep(prefix: impl Into<String>) -> Self {
        Self { prefix: prefix.into(), ..Self::default() }
    }

    /// The objects and folders that start with `prefix`, one level down.
    pub fn shallow(prefix: impl Into<String>) -> Self {
        Self { shallow: true, ..Self::deep(prefix) }
    }

    /// The prefix up to its last slash.
    pub fn folder(&self) -> &str {
        &self.prefix[..self.prefix.rfind('/').map_or(0, |slash| slash + 1)]
    }

    /// Refuses what a store that does not [list ranges](Store::lists_ranges) would get wrong.
    pub fn check_shallow(&self, root: &Root) -> Result<()> {
        if self.shallow && self.after.is_none() {
            return Ok(());
        }
        let cause = "this store is listed one folder at a time, never by ranges of keys";
        Err(Error::new(ErrorKind::Invalid, root.at(&self.prefix), cause))
    }
}

pub type Pages = BoxStream<'static, Result<Page>>;

/// Part of a listing. Each page is sorted; on a store that lists ranges, so is the whole listing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Page {
    /// A bucket's folder markers are here too, as keys that end in a slash.
    pub objects: Vec<Object>,
    pub folders: Vec<Folder>,
    /// Entries that are neither: broken links, links that loop, sockets, pipes and devices.
    pub skipped: u64,
    /// No page follows. Any page may be empty, so only this tells the end.
    pub last: bool,
}

impl Page {
    pub fn sort(&mut self) {
        self.objects.sort_unstable_by(|a, b| a.key.cmp(&b.key));
        self.folders.sort_unstable();
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Object {
    pub key: String,
    /// Stored bytes.
    pub length: u64,
    /// Milliseconds since the epoch.
    pub modified: i64,
    pub etag: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Folder {
    /// Ends in a slash.
    pub key: String,
    /// If this is a symbolic link, the real key of the folder that it leads to.
    pub target: Option<String>,
}

impl Folder {
    pub fn new(key: String) -> Self {
        Self { key, target: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    Object(Object),
    Folder,
}

/// What to read of an object. The default is all of it, as it is now.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Get {
    /// It may reach past the object's end, up to `u64::MAX`; what is there is returned.
    pub range: Option<Range<u64>>,
    /// Fail with [`ErrorKind::Changed`] unless the object still has this [`Object::etag`].
    /// File systems have none.
    pub etag: Option<String>,
}

/// Chunks of an object. A cut connection is resumed; the stream is whole, or ends in an error.
pub type Body = BoxStream<'static, Result<Bytes>>;

/// An object being read.
pub struct Download {
    /// The bytes that `body` will give, if the store says.
    pub length: Option<u64>,
    pub content_type: Option<String>,
    pub body: Body,
}

impl Download {
    /// Gathers the body into one buffer. Gives `None`, early, if it is longer than `limit`.
    pub async fn bytes(mut self, limit: u64) -> Result<Option<Bytes>> {
        let expected = self.length.unwrap_or(0);
        if expected > limit {
            return Ok(None);
        }
        let mut whole = Vec::new();
        while let Some(chunk) = self.body.try_next().await? {
            if whole.is_empty() {
                if self.length == Some(chunk.len() as u64) {
                    return Ok(Some(chunk));
                }
                whole.reserve_exact(expected as usize);
            }
            if (whole.len() + chunk.len()) as u64 > limit {
                return Ok(None);
            }
            whole.extend_from_slice(&chunk);
        }
        Ok(Some(whole.into()))
    }
}

/// An object being written. Dropping it abandons it, and [`Store::clear`] removes what is left.
#[async_trait]
pub trait Upload: Send {
    /// Takes a chunk of any size. Waits while too many earlier ones are on their way.
    async fn write(&mut self, chunk: Bytes) -> Result<()>;

    async fn finish(self: Box<Self>) -> Result<()>;
}

/// A staged object, by the key and the length that its writer reported.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Piece {
    pub key: String,
    pub length: u64,
}

impl Piece {
    /// Where a store that cannot publish while joining gathers `pieces` first.
    pub fn joined(pieces: &[Piece], scratch: &str) -> Self {
        let length = pieces.iter().map(|piece| piece.length).sum();
        Self { key: format!("{scratch}joined"), length }
    }

    pub(crate) fn check_length(&self, root: &Root, found: u64) -> Result<()> {
        if found == self.length {
            return Ok(());
        }
        let cause = format!("{} bytes were staged, but {found} are there now", self.length);
        Err(Error::new(ErrorKind::Changed, root.at(&self.key), cause))
    }
}

/// What publishing does when its target is already there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfExists {
    Replace,
    /// Fail with [`ErrorKind::Exists`]; atomically, where the store can.
    Fail,
}
