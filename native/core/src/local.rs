//! A read on the cores of this machine, for when there is no Spark to run the partitions.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{iter, vec};

use arrow_array::RecordBatch;
use parking_lot::Mutex;

use crate::plan::{self, Partition};
use crate::{Error, Handle, METRICS, Next, Reader, Result, Scan, catch_panic};

/// How many results a partition may hold ready while an earlier one is being consumed.
const RESULTS_AHEAD: usize = 16;

/// The batches of one partition.
pub type Batches<'a> = &'a mut dyn Iterator<Item = Result<RecordBatch>>;

/// Passes a result on, waiting while the consumer is behind.
pub type Emit<'a, T> = &'a dyn Fn(T) -> Result<()>;

/// Watches or cancels a read, from any thread.
#[derive(Clone, Default)]
pub struct Progress(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    planned_files: Option<u64>,
    readers: Vec<Handle>,
    cancelled: bool,
    /// The failure that cancelled the other partitions.
    failure: Option<Error>,
}

impl Progress {
    pub fn cancel(&self) {
        let mut state = self.0.lock();
        state.cancelled = true;
        state.readers.iter().for_each(Handle::cancel);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.lock().cancelled
    }

    /// How many files there are to read, once that is known.
    pub fn planned_files(&self) -> Option<u64> {
        self.0.lock().planned_files
    }

    /// The sum so far of one of [`METRICS`].
    pub fn total(&self, metric: &str) -> u64 {
        let index = METRICS.iter().position(|known| known.name == metric).expect("a known metric");
        self.0.lock().readers.iter().map(|reader| reader.metrics()[index].1).sum()
    }

    fn fail(&self, error: Error) {
        self.0.lock().failure.get_or_insert(error);
        self.cancel();
    }

    fn watch(&self, reader: Handle) -> Result<()> {
        let mut state = self.0.lock();
        state.readers.push(reader);
        if state.cancelled { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// Plans `scan`, and gives `work` the number and the batches of each partition, a thread a core.
/// What it emits comes out in the order of the partitions.
pub fn run<T: Send + 'static>(
    scan: Scan,
    progress: &Progress,
    work: impl Fn(usize, Batches, Emit<T>) -> Result<()> + Send + Sync + 'static,
) -> Result<Results<T>> {
    let partitions = plan::plan(&scan, None, &|| progress.is_cancelled())?;
    progress.0.lock().planned_files = Some(partitions.iter().map(Partition::file_count).sum());
    let threads = scan.request.session.cores.min(partitions.len());
    let (order, started) = sync_channel(threads);
    let shared = Arc::new(Shared {
        scan: Arc::new(scan),
        progress: progress.clone(),
        waiting: Mutex::new(partitions.into_iter().enumerate()),
        order,
        work,
    });
    let spawn = |shared: Arc<Shared<T, _>>| thread::spawn(move || shared.work_through());
    Ok(Results {
        results: Some(started.into_iter().flatten()),
        threads: iter::repeat_n(shared, threads).map(spawn).collect(),
        progress: progress.clone(),
    })
}

struct Shared<T, W> {
    scan: Arc<Scan>,
    progress: Progress,
    waiting: Mutex<iter::Enumerate<vec::IntoIter<Partition>>>,
    /// Where the results of each partition will come from, in the order of the partitions.
    order: SyncSender<Receiver<Result<T>>>,
    work: W,
}

impl<T, W: Fn(usize, Batches, Emit<T>) -> Result<()>> Shared<T, W> {
    fn work_through(&self) {
        while let Some((number, partition, results)) = self.take() {
            // A thread that died in silence would look like the end of its partition.
            if let Err(error) = catch_panic(|| self.read(number, partition, &results)) {
                self.progress.fail(error.clone());
                return drop(results.send(Err(error)));
            }
        }
    }

    fn take(&self) -> Option<(usize, Partition, SyncSender<Result<T>>)> {
        let mut waiting = self.waiting.lock();
        let (number, partition) = waiting.next()?;
        let (sender, receiver) = sync_channel(RESULTS_AHEAD);
        self.order.send(receiver).ok()?;
        Some((number, partition, sender))
    }

    fn read(&self, number: usize, part: Partition, results: &SyncSender<Result<T>>) -> Result<()> {
        let mut reader = Reader::open(self.scan.clone(), part)?;
        self.progress.watch(reader.handle())?;
        let mut batches = iter::from_fn(|| {
            loop {
                match reader.next(Duration::from_millis(100)) {
                    Ok(Next::Pending) => {}
                    Ok(Next::Batch(batch)) => return Some(Ok(batch)),
                    Ok(Next::Done) => return None,
                    Err(error) => return Some(Err(error)),
                }
            }
        });
        (self.work)(number, &mut batches, &|item| results.send(Ok(item)).or(Err(Error::Cancelled)))
    }
}

/// What the threads emit. Dropping it cancels them, and waits until they have stopped.
pub struct Results<T> {
    results: Option<iter::Flatten<std::sync::mpsc::IntoIter<Receiver<Result<T>>>>>,
    threads: Vec<JoinHandle<()>>,
    progress: Progress,
}

impl<T> Iterator for Results<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        let result = self.results.as_mut()?.next()?;
        Some(result.map_err(|error| self.progress.0.lock().failure.clone().unwrap_or(error)))
    }
}

impl<T> Drop for Results<T> {
    fn drop(&mut self) {
        self.progress.cancel();
        self.results = None;
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}
