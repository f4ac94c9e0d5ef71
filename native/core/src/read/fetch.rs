//! Fetches a partition's files ahead of need, many at once, and hands them over in order.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use futures::StreamExt;
use futures::stream::BoxStream;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinHandle;
use trawl_store::{Get, runtime};

use super::budget::{self, Account, Lease};
use super::pieces::{PIECE, Pieces};
use super::task::Task;
use crate::options::read::LARGEST_VALUE;
use crate::plan::File;
use crate::{Error, Result, Rows, Scan};

/// The files that may wait their turn, fetched or not.
const MOST_QUEUED: u64 = 2048;

/// One reader's requests in flight. The store may allow fewer.
const MOST_REQUESTS: usize = 192;

/// What a queued request costs in memory besides its body.
const OVERHEAD: u64 = 4096;

/// The most that is fetched ahead within one large file.
const WINDOW: u64 = 8 * PIECE;

/// Work on tokio that stops when it is dropped.
pub struct Job<T>(JoinHandle<T>);

impl<T: Send + 'static> Job<T> {
    pub fn spawn(work: impl Future<Output = T> + Send + 'static) -> Self {
        Self(runtime().spawn(work))
    }

    /// The outcome, if it comes within a moment. It is given once.
    pub fn wait_briefly(&mut self, task: &Task) -> Result<Option<T>> {
        let outcome = task.wait_briefly(&mut self.0)?;
        outcome.transpose().map_err(|panic| Error::Internal(panic.to_string()))
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.0.abort();
    }
}

pub type Request = Job<trawl_store::Result<Reply>>;

/// What a store answered.
pub struct Reply {
    /// `None` if there were more than was allowed.
    pub bytes: Option<Bytes>,
    pub content_type: Option<String>,
    /// Which part of the file this is, if not all.
    pub range: Option<Range<u64>>,
}

/// Gets at most `limit` bytes. A range is pinned to the version that was listed.
pub async fn get(
    task: Arc<Task>,
    file: Arc<File>,
    range: Option<Range<u64>>,
    limit: u64,
) -> trawl_store::Result<Reply> {
    let store = task.stores.get(&file.location.root)?;
    let get = Get { range: range.clone(), etag: range.as_ref().and(file.etag.clone()) };
    let mut download = store.get(&file.location.key, get, &task.metrics.store).await?;
    let content_type = download.content_type.take();
    let bytes = download.bytes(limit).await?;
    task.metrics.bytes.add(bytes.as_ref().map_or(0, Bytes::len) as u64);
    Ok(Reply { bytes, content_type, range })
}

/// A file whose turn has come.
pub struct Fetched {
    pub file: Arc<File>,
    /// `None` for a file on disk, and for one that is not to be read.
    pub reply: Option<(trawl_store::Result<Reply>, Rest)>,
}

/// What comes with a file's first reply.
pub struct Rest {
    /// There for a large file, of which the reply is the first piece.
    pub pieces: Option<Pieces>,
    pub lease: Lease,
}

pub enum Arrival {
    File(Fetched),
    NotYet,
    End,
}

struct Slot {
    file: Arc<File>,
    request: Option<(Request, Rest)>,
}

/// The reader's end of the fetching.
pub struct Queue {
    task: Arc<Task>,
    account: Arc<Account>,
    /// Its outcome tells the end of the files from a failure to list them.
    fetcher: Option<Job<Result<()>>>,
    slots: mpsc::Receiver<Slot>,
    /// Slots are taken many at a time, so that the fetcher is not woken for each.
    taken: VecDeque<Slot>,
}

impl Queue {
    pub fn start(
        scan: &Scan,
        mut files: BoxStream<'static, Result<File>>,
        task: Arc<Task>,
    ) -> Self {
        let options = &scan.request.options;
        if let (Some(limit), Rows::File) = (scan.limit, options.rows)
            && !options.ignore_missing_files
        {
            files = files.take(limit as usize).boxed();
        }
        let (sender, slots) =
            mpsc::channel(scan.limit.unwrap_or(u64::MAX).clamp(1, MOST_QUEUED) as usize);
        let account = budget::PROCESS.open(options.max_memory);
        let fetcher = Fetcher {
            task: task.clone(),
            account: account.clone(),
            requests: Arc::new(Semaphore::new(MOST_REQUESTS)),
            fetches: scan.fetches(),
            streams: options.rows != Rows::File,
            window: if scan.limit.is_some() { PIECE } else { WINDOW },
        };
        let fetcher = Some(Job::spawn(fetcher.run(files, sender)));
        Self { task, account, fetcher, slots, taken: VecDeque::new() }
    }

    /// The next file, if it comes within a moment.
    pub fn next(&mut self) -> Result<Arrival> {
        self.task.check()?;
        if self.taken.is_empty() {
            let mut slots = Vec::new();
            match self.task.wait_briefly(self.slots.recv_many(&mut slots, 256))? {
                Some(0) => return self.end(),
                _ => self.taken = slots.into(),
            }
        }
        let Some(Slot { file, request }) = self.taken.pop_front() else {
            return Ok(Arrival::NotYet);
        };
        let Some((mut job, rest)) = request else {
            return Ok(Arrival::File(Fetched { file, reply: None }));
        };
        let Some(reply) = job.wait_briefly(&self.task)? else {
            self.taken.push_front(Slot { file, request: Some((job, rest)) });
            self.account.reach_further();
            return Ok(Arrival::NotYet);
        };
        Ok(Arrival::File(Fetched { file, reply: Some((reply, rest)) }))
    }

    fn end(&mut self) -> Result<Arrival> {
        if let Some(fetcher) = &mut self.fetcher {
            let Some(outcome) = fetcher.wait_briefly(&self.task)? else {
                return Ok(Arrival::NotYet);
            };
            self.fetcher = None;
            outcome?;
        }
        Ok(Arrival::End)
    }
}

struct Fetcher {
    task: Arc<Task>,
    account: Arc<Account>,
    requests: Arc<Semaphore>,
    fetches: bool,
    /// Whether large files are read piece by piece.
    streams: bool,
    window: u64,
}

impl Fetcher {
    async fn run(
        self,
        mut files: BoxStream<'static, Result<File>>,
        slots: mpsc::Sender<Slot>,
    ) -> Result<()> {
        while let Some(file) = files.next().await {
            let file = Arc::new(file?);
            let Ok(place) = slots.reserve().await else { break };
            place.send(Slot { request: self.request(&file).await, file });
        }
        Ok(())
    }

    async fn request(&self, file: &Arc<File>) -> Option<(Request, Rest)> {
        let limit = if self.streams { LARGEST_VALUE } else { self.task.max_file_size };
        if !self.fetches || file.location.root.is_disk() || (!self.streams && file.length > limit) {
            return None;
        }
        if self.streams && file.length > PIECE {
            let window = self.account.share().max(2 * PIECE).min(self.window);
            let lease = self.account.lease(window.min(file.length)).await;
            let (pieces, first) = Pieces::start(self.task.clone(), file.clone(), window);
            return Some((first, Rest { pieces: Some(pieces), lease }));
        }
        let lease = self.account.lease(file.length + OVERHEAD).await;
        let permit = self.requests.clone().acquire_owned().await;
        let reply = get(self.task.clone(), file.clone(), None, limit);
        let request = Job::spawn(async move {
            let _permit = permit;
            reply.await
        });
        Some((request, Rest { pieces: None, lease }))
    }
}
