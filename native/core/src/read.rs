//! Turns a partition into Arrow batches.
//!
//! `fetch` brings files in on tokio, ahead of need and within the `budget`. All the rest runs on
//! the caller's thread: a `source` is inflated, cut into lines or entries, and made into `rows`.

mod archive;
mod batch;
mod budget;
mod fetch;
pub mod inflate;
pub mod lines;
mod pieces;
mod rows;
mod source;
mod task;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::{Duration, Instant};

use arrow_array::RecordBatch;
use futures::stream::BoxStream;
use parking_lot::Mutex;

use crate::plan::{self, File, Partition};
use crate::{Error, Metrics, Result, Scan, catch_panic};
use fetch::{Arrival, Queue};
use rows::RowMaker;
use task::Task;

/// A buffer that has grown past this is kept only while what it is used for is as large.
const LARGEST_SPARE: usize = 2 << 20;

/// Whether to use a buffer again for `needed` bytes. Fresh memory costs more than filling it does.
pub fn suits(capacity: usize, needed: usize) -> bool {
    (needed..=LARGEST_SPARE.max(needed.saturating_mul(4))).contains(&capacity)
}

/// What [`Reader::next`] has to give.
#[derive(Debug)]
pub enum Next {
    /// At least one row.
    Batch(RecordBatch),
    /// The wait is over and there is no row yet. Call again.
    Pending,
    Done,
}

/// Reads one partition, in key order. Dropping it stops its requests and frees its memory.
pub struct Reader(Handle);

/// Cancels and watches a [`Reader`] from any thread, also while it works and after it is dropped.
#[derive(Clone)]
pub struct Handle {
    task: Arc<Task>,
    state: Arc<Mutex<State>>,
}

enum State {
    Reading(Box<Reading>),
    Done,
    Failed(Error),
}

struct Reading {
    queue: Queue,
    rows: RowMaker,
}

impl Reader {
    /// Starts listing and fetching, and returns at once.
    pub fn open(scan: Arc<Scan>, partition: Partition) -> Result<Self> {
        let metrics = Arc::new(Metrics::default());
        let _runtime = trawl_store::runtime().enter();
        Self::over(&scan, plan::files(scan.clone(), partition, metrics.clone()), metrics)
    }

    fn over(
        scan: &Scan,
        files: BoxStream<'static, Result<File>>,
        metrics: Arc<Metrics>,
    ) -> Result<Self> {
        let task = Arc::new(Task::new(&scan.request, metrics));
        let rows = RowMaker::new(scan, task.clone())?;
        let queue = Queue::start(scan, files, task.clone());
        let state = State::Reading(Box::new(Reading { queue, rows }));
        Ok(Self(Handle { task, state: Arc::new(Mutex::new(state)) }))
    }

    /// Works on this thread, which must not be one of tokio's, until a batch is full or `wait` is
    /// over. It overruns by the file or entry in hand, which only [`Handle::cancel`] interrupts.
    ///
    /// After an error, every call gives that error.
    pub fn next(&mut self, wait: Duration) -> Result<Next> {
        let Handle { task, state } = &self.0;
        let mut state = state.lock();
        let reading = match &mut *state {
            State::Reading(reading) => reading,
            State::Done => return Ok(Next::Done),
            State::Failed(error) => return Err(error.clone()),
        };
        let (started, waited) = (Instant::now(), task.metrics.waiting.get());
        let next = catch_panic(|| reading.next(|| started.elapsed() >= wait));
        let waited = task.metrics.waiting.get() - waited;
        task.metrics.parsing.add((started.elapsed().as_nanos() as u64).saturating_sub(waited));
        let next = task.check().and(next);
        match &next {
            Ok(Next::Done) => *state = State::Done,
            Err(error) => *state = State::Failed(error.clone()),
            Ok(_) => {}
        }
        next
    }

    pub fn handle(&self) -> Handle {
        self.0.clone()
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        *self.0.state.lock() = State::Done;
    }
}

impl Handle {
    /// Makes [`Reader::next`] fail with [`Error::Cancelled`], and frees the reader's memory.
    pub fn cancel(&self) {
        self.task.fail(Error::Cancelled);
        // A reader that holds the lock is at work, and frees its memory when it sees the failure.
        if let Some(mut state) = self.state.try_lock()
            && matches!(*state, State::Reading(_))
        {
            *state = State::Failed(Error::Cancelled);
        }
    }

    /// The totals so far, in the order of [`METRICS`](crate::METRICS).
    pub fn metrics(&self) -> Vec<(&'static str, u64)> {
        self.task.metrics.values()
    }
}

impl Reading {
    fn next(&mut self, is_late: impl Fn() -> bool) -> Result<Next> {
        let mut otherwise = Next::Pending;
        while !self.rows.batch.is_full() {
            if self.rows.batch.is_at_limit() {
                otherwise = Next::Done;
                break;
            } else if self.rows.is_within_file() {
                self.rows.resume()?;
            } else {
                match self.queue.next()? {
                    Arrival::File(fetched) => self.rows.begin(fetched)?,
                    Arrival::NotYet => {}
                    Arrival::End => {
                        otherwise = Next::Done;
                        break;
                    }
                }
            }
            if is_late() {
                break;
            }
        }
        Ok(self.rows.batch.take()?.map_or(otherwise, Next::Batch))
    }
}
