//! Uploads that run on the I/O threads while a task's thread compresses what comes next.

use std::time::Duration;

use bytes::Bytes;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use trawl_store::{Piece, runtime};

use crate::staging::Staging;
use crate::{Error, Result};

/// Chunks that may wait for one upload, and uploads that may be unfinished. They bound memory.
const QUEUED_CHUNKS: usize = 8;
const OPEN_UPLOADS: usize = 4;

/// How long a failed task waits for its files to be removed. After that it goes on unwatched.
const CLEANUP_WAIT: Duration = Duration::from_millis(500);

/// Tells whether the task was told to stop.
pub(crate) type Stop<'a> = &'a mut dyn FnMut() -> bool;

/// The staged objects of one attempt. Dropping it before [`finish`](Self::finish) removes them.
pub(crate) struct Uploads {
    staging: Staging,
    folder: String,
    running: JoinSet<trawl_store::Result<()>>,
    started: usize,
    finished: bool,
}

/// An object being uploaded.
pub(crate) struct Stream {
    chunks: mpsc::Sender<Bytes>,
    piece: Piece,
}

impl Stream {
    /// Lets the upload finish in the background.
    pub fn end(self) -> Piece {
        self.piece
    }
}

impl Uploads {
    pub fn new(staging: Staging, partition: usize, attempt: u64) -> Self {
        let folder = staging.key(&format!("{partition}-{attempt}/"));
        Self { staging, folder, running: JoinSet::new(), started: 0, finished: false }
    }

    pub fn start(&mut self, stop: Stop) -> Result<Stream> {
        self.settle(OPEN_UPLOADS - 1, stop)?;
        let key = format!("{}{}", self.folder, self.started);
        self.started += 1;
        let piece = Piece { key: key.clone(), length: 0 };
        let (chunks, mut queue) = mpsc::channel(QUEUED_CHUNKS);
        let Staging { store, counters, .. } = self.staging.clone();
        let upload = async move {
            let mut upload = store.upload(&key, &counters).await?;
            while let Some(chunk) = queue.recv().await {
                upload.write(chunk).await?;
            }
            upload.finish().await
        };
        self.running.spawn_on(upload, runtime().handle());
        Ok(Stream { chunks, piece })
    }

    pub fn send(&mut self, stream: &mut Stream, chunk: Vec<u8>, stop: Stop) -> Result<()> {
        stream.piece.length += chunk.len() as u64;
        if !chunk.is_empty() && wait(stream.chunks.send(chunk.into()), stop)?.is_err() {
            // The upload has ended early, and its result says why.
            self.settle(0, stop)?;
            return Err(Error::Cancelled);
        }
        Ok(())
    }

    /// Waits for every upload. After this, the objects are the driver's to publish or clear.
    pub fn finish(&mut self, stop: Stop) -> Result<()> {
        self.settle(0, stop)?;
        if self.started > 0 {
            wait(self.staging.check_open(), stop)??;
        }
        self.finished = true;
        Ok(())
    }

    /// Waits until at most `limit` uploads are running.
    fn settle(&mut self, limit: usize, stop: Stop) -> Result<()> {
        while self.running.len() > limit
            && let Some(ended) = wait(self.running.join_next(), stop)?
        {
            ended.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))?;
        }
        Ok(())
    }
}

impl Drop for Uploads {
    fn drop(&mut self) {
        if self.finished || self.started == 0 {
            return;
        }
        let (staging, folder) = (self.staging.clone(), self.folder.clone());
        let mut running = std::mem::take(&mut self.running);
        running.abort_all();
        let (done, cleaned) = std::sync::mpsc::channel();
        runtime().spawn(async move {
            running.shutdown().await;
            // The task has its own error to report, and the driver clears the staging again.
            _ = done.send(staging.discard(&folder).await);
        });
        _ = cleaned.recv_timeout(CLEANUP_WAIT);
    }
}

fn wait<T>(work: impl Future<Output = T>, stop: Stop) -> Result<T> {
    trawl_store::wait(work, stop).ok_or(Error::Cancelled)
}
