//! What all the parts of one reader share.

use std::io::{self, Read};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use trawl_store::{Stores, runtime};

use crate::options::show_size;
use crate::{Error, Metrics, ReadRequest, Result};

/// The longest wait between two looks at whether the task has been cancelled.
const SLICE: Duration = Duration::from_millis(20);

/// The most that is inflated between two such looks.
const STRIDE: u64 = 1 << 20;

pub(crate) struct Task {
    pub metrics: Arc<Metrics>,
    pub stores: Stores,
    pub max_file_size: u64,
    /// Why the task must stop, whatever the mode. Decoders rewrap the errors of their input, so
    /// a dead store would look like a damaged file if it were not recorded here.
    failure: OnceLock<Error>,
}

impl Task {
    pub fn new(request: &ReadRequest, metrics: Arc<Metrics>) -> Self {
        Self {
            metrics,
            stores: Stores::new(&request.session.settings),
            max_file_size: request.options.max_file_size,
            failure: OnceLock::new(),
        }
    }

    /// Stops the task. The first failure is the one reported.
    pub fn fail(&self, error: Error) {
        let _ = self.failure.set(error);
    }

    pub fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// [`check`](Self::check), for code that runs under a decoder.
    pub fn check_io(&self) -> io::Result<()> {
        self.check().map_err(io::Error::other)
    }

    /// Waits a moment for `future`, which must lose nothing if it is dropped unfinished.
    pub fn wait_briefly<F: Future>(&self, future: F) -> Result<Option<F::Output>> {
        self.check()?;
        let briefly = async { tokio::time::timeout(SLICE, future).await.ok() };
        Ok(self.waiting(|| runtime().block_on(briefly)))
    }

    /// Counts the time that `wait` takes as waiting.
    pub fn waiting<T>(&self, wait: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let outcome = wait();
        self.metrics.waiting.add(started.elapsed().as_nanos() as u64);
        outcome
    }

    /// Replaces `whole` with all of `input`, which must be within `maxFileSize`.
    pub fn read_whole(&self, mut input: impl Read, whole: &mut Vec<u8>) -> io::Result<()> {
        whole.clear();
        while (&mut input).take(STRIDE).read_to_end(whole)? > 0 {
            self.check_io()?;
            self.check_size(whole.len() as u64)?;
        }
        Ok(())
    }

    pub fn check_size(&self, size: u64) -> io::Result<()> {
        if size > self.max_file_size { Err(self.too_large()) } else { Ok(()) }
    }

    pub fn too_large(&self) -> io::Error {
        let cause = format!(
            "it holds more than maxFileSize ({}), stored or inflated; raise that option, \
             or read a large text with rows=line and an archive with rows=entry",
            show_size(self.max_file_size)
        );
        io::Error::new(io::ErrorKind::FileTooLarge, cause)
    }
}
