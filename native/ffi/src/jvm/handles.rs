//! Objects that Java holds, by number and never by address.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::Result;

/// Numbers are never reused, so a use after closing is an error and not a crash. An object that is
/// removed during a call on another thread lives until that call returns.
pub struct Handles<T> {
    last: AtomicI64,
    open: Mutex<BTreeMap<i64, Arc<T>>>,
}

impl<T> Handles<T> {
    pub const fn new() -> Self {
        Self { last: AtomicI64::new(0), open: Mutex::new(BTreeMap::new()) }
    }

    pub fn insert(&self, object: T) -> i64 {
        let handle = self.last.fetch_add(1, Relaxed) + 1;
        self.open.lock().insert(handle, Arc::new(object));
        handle
    }

    pub fn get(&self, handle: i64) -> Result<Arc<T>> {
        Ok(self.open.lock().get(&handle).cloned().ok_or("the task has ended")?)
    }

    /// Gives `None` if it was removed before.
    pub fn remove(&self, handle: i64) -> Option<Arc<T>> {
        self.open.lock().remove(&handle)
    }
}
