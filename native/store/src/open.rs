//! What a process shares: its I/O threads and its open stores.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use tokio::runtime::Runtime;

use crate::disk::Disk;
use crate::{Error, ErrorKind, Result, Root, Settings, Store};

/// Opens the stores that only Hadoop can serve.
pub type Fallback = Box<dyn Fn(&Root, &Settings) -> Result<Arc<dyn Store>> + Send + Sync>;

static FALLBACK: OnceLock<Fallback> = OnceLock::new();

/// Hands other schemes, and identities that cannot be translated, to `fallback`. Only the first
/// call counts.
pub fn register_fallback(fallback: Fallback) {
    FALLBACK.get_or_init(|| fallback);
}

/// The threads that do this process's I/O, and nothing else.
pub fn runtime() -> &'static Runtime {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        tokio::runtime::Builder::new_multi_thread()
            .thread_name("trawl-io")
            .enable_all()
            .build()
            .expect("the system starts Trawl's I/O threads")
    });
    &RUNTIME
}

/// The store of `root`. It sends no request, and equal arguments share one store, with its
/// connections, tokens and concurrency limit.
pub fn open(root: &Root, settings: &Settings) -> Result<Arc<dyn Store>> {
    type Stores = HashMap<(Root, Settings), Arc<dyn Store>>;
    static STORES: LazyLock<Mutex<Stores>> = LazyLock::new(Mutex::default);

    if root.is_disk() {
        return Ok(Arc::new(Disk::new()));
    }
    let mut stores = STORES.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (root.clone(), settings.clone());
    if let Some(store) = stores.get(&key) {
        return Ok(store.clone());
    }
    let store = match FALLBACK.get() {
        Some(fallback) => fallback(root, settings)?,
        None => return Err(Error::new(ErrorKind::Invalid, root, "this scheme needs Hadoop")),
    };
    stores.insert(key, store.clone());
    Ok(store)
}
