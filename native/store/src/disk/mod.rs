//! The local file system, on `std::fs`.

mod listing;

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use futures::{StreamExt, stream};

use self::listing::Lister;
use crate::location::local_path;
use crate::{
    Counters, Download, Entry, Error, ErrorKind, Get, IfExists, Listing, Object, Pages, Piece,
    Result, Root, Store, Upload,
};

const CHUNK_SIZE: u64 = 1 << 20;

pub(crate) struct Disk(Root);

impl Disk {
    pub(crate) fn new() -> Self {
        Self(Root::disk())
    }
}

#[async_trait]
impl Store for Disk {
    fn root(&self) -> &Root {
        &self.0
    }

    fn lists_ranges(&self) -> bool {
        false
    }

    fn list(&self, listing: Listing, _: &Counters) -> Pages {
        stream::try_unfold(Some(Lister::new(listing)), async |lister| {
            let Some(mut lister) = lister else { return Ok(None) };
            lister.listing.check_shallow(&Root::disk())?;
            let folder = lister.listing.folder().to_owned();
            blocking(&folder, move |path| {
                let page = lister.next_page(path)?;
                let rest = (!page.last).then_some(lister);
                Ok(Some((page, rest)))
            })
            .await
        })
        .boxed()
    }

    async fn stat(&self, key: &str, _: &Counters) -> Result<Option<Entry>> {
        let name = key.to_owned();
        blocking(key, |path| match if_present(fs::metadata(path))? {
            None => Ok(None),
            Some(metadata) if metadata.is_dir() => Ok(Some(Entry::Folder)),
            Some(metadata) if metadata.is_file() => {
                Ok(Some(Entry::Object(object(name, &metadata))))
            }
            Some(_) => Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                "this is a pipe, a socket or a device; save its contents to a file first",
            )),
        })
        .await
    }

    async fn get(&self, key: &str, get: Get, _: &Counters) -> Result<Download> {
        let range = get.range.unwrap_or(0..u64::MAX);
        let file = blocking(key, move |path| {
            let mut file = File::open(path)?;
            let length = file.metadata()?.len();
            let (start, end) = (range.start.min(length), range.end.min(length));
            file.seek(SeekFrom::Start(start))?;
            Ok(file.take(end.saturating_sub(start)))
        })
        .await?;
        let location = self.0.at(key);
        let length = Some(file.limit());
        let body = stream::try_unfold((file, location), async |(mut file, location)| {
            if file.limit() == 0 {
                return Ok(None);
            }
            let (chunk, file) = blocking(&location.key, |_| {
                let mut chunk = Vec::with_capacity(file.limit().min(CHUNK_SIZE) as usize);
                file.by_ref().take(CHUNK_SIZE).read_to_end(&mut chunk)?;
                Ok((chunk, file))
            })
            .await?;
            if chunk.is_empty() {
                return Err(Error::changed(location));
            }
            Ok(Some((chunk.into(), (file, location))))
        });
        Ok(Download { length, content_type: None, body: body.boxed() })
    }

    async fn upload(&self, key: &str, _: &Counters) -> Result<Box<dyn Upload>> {
        let file = blocking(key, create).await?;
        Ok(Box::new(DiskUpload { key: key.to_owned(), file: file.into() }))
    }

    async fn rename(
        &self,
        from: &Piece,
        to: &str,
        if_exists: IfExists,
        _: &Counters,
    ) -> Result<()> {
        from.check_length(&self.0, blocking(&from.key, |path| fs::metadata(path)).await?.len())?;
        let from = local_path(&from.key);
        blocking(to, move |to| {
            make_parents(to)?;
            if if_exists == IfExists::Replace {
                return fs::rename(from, to);
            }
            // A link fails atomically if its name is taken. FAT and most FUSE mounts have none.
            match fs::hard_link(&from, to) {
                Ok(()) => fs::remove_file(from),
                Err(_) if to.symlink_metadata().is_ok() => Err(io::ErrorKind::AlreadyExists.into()),
                Err(_) => fs::rename(from, to),
            }
        })
        .await
    }

    async fn join(
        &self,
        pieces: &[Piece],
        to: &str,
        scratch: &str,
        if_exists: IfExists,
        counters: &Counters,
    ) -> Result<()> {
        let joined = Piece::joined(pieces, scratch);
        let mut file = blocking(&joined.key, create).await?;
        for piece in pieces.iter().filter(|piece| piece.length > 0) {
            // Between two files `io::copy` stays in the kernel, or on an NFS server.
            let copy = |path: &Path| Ok((io::copy(&mut File::open(path)?, &mut file)?, file));
            let copied;
            (copied, file) = blocking(&piece.key, copy).await?;
            piece.check_length(&self.0, copied)?;
        }
        drop(file);
        self.rename(&joined, to, if_exists, counters).await
    }

    async fn delete(&self, key: &str, _: &Counters) -> Result<()> {
        let is_folder = key.ends_with('/');
        blocking(key, move |path| {
            match if_present(if is_folder { fs::remove_dir(path) } else { fs::remove_file(path) }) {
                Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => Ok(()),
                outcome => outcome.map(drop),
            }
        })
        .await
    }

    async fn clear(&self, folder: &str, _: &Counters) -> Result<()> {
        self.0.at(folder).check_clearable()?;
        // Without its slash a link is unlinked, and what it leads to is left alone.
        let remove = |path: &Path| if_present(fs::remove_dir_all(path)).map(drop);
        blocking(folder.trim_end_matches('/'), remove).await
    }
}

struct DiskUpload {
    key: String,
    file: Arc<File>,
}

#[async_trait]
impl Upload for DiskUpload {
    async fn write(&mut self, chunk: Bytes) -> Result<()> {
        let file = self.file.clone();
        blocking(&self.key, move |_| (&*file).write_all(&chunk)).await
    }

    async fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

fn object(key: String, metadata: &Metadata) -> Object {
    let modified = metadata.mtime() * 1000 + metadata.mtime_nsec() / 1_000_000;
    Object { key, length: metadata.len(), modified, etag: None }
}

fn create(path: &Path) -> io::Result<File> {
    make_parents(path)?;
    File::create(path)
}

fn make_parents(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists | io::ErrorKind::NotADirectory => {
            io::Error::new(io::ErrorKind::InvalidInput, "a file stands where a folder must be")
        }
        _ => error,
    })
}

fn if_present<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match outcome {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Runs `work` on the file of `key`, away from the threads that serve the network.
async fn blocking<T: Send + 'static>(
    key: &str,
    work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
) -> Result<T> {
    let path = local_path(key);
    match tokio::task::spawn_blocking(move || work(&path)).await {
        Ok(outcome) => outcome.map_err(|error| Error::from_io(Root::disk().at(key), &error)),
        Err(panic) => Err(Error::new(ErrorKind::Unavailable, Root::disk().at(key), panic)),
    }
}
