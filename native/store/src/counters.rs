//! What one task has asked of its stores.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Counts of one task's requests. Clones share the counts.
#[derive(Clone, Debug, Default)]
pub struct Counters(Arc<Counts>);

#[derive(Debug, Default)]
struct Counts {
    requests: AtomicU64,
    retries: AtomicU64,
}

impl Counters {
    /// Requests sent, retries included.
    pub fn requests(&self) -> u64 {
        self.0.requests.load(Relaxed)
    }

    /// Requests that failed and were sent again.
    pub fn retries(&self) -> u64 {
        self.0.retries.load(Relaxed)
    }

    pub fn count_request(&self) {
        self.0.requests.fetch_add(1, Relaxed);
    }

    pub fn count_retry(&self) {
        self.0.retries.fetch_add(1, Relaxed);
    }
}
