//! What a process shares: its I/O threads and its open stores.

use std::collections::HashMap;
use std::num::NonZero;
use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::Runtime;

use crate::cloud::{Access, Bucket, Refusal};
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
    &Process::current().runtime
}

/// Runs `work` on this thread until it ends, or until `stop`, which is asked many times a second,
/// says to give up.
pub fn wait<T>(work: impl Future<Output = T>, mut stop: impl FnMut() -> bool) -> Option<T> {
    let mut work = pin!(work);
    while !stop() {
        let briefly = async { tokio::time::timeout(Duration::from_millis(50), &mut work).await };
        if let Ok(outcome) = runtime().block_on(briefly) {
            return Some(outcome);
        }
    }
    None
}

/// The store of `root`. It sends no request, but reads key files, so a task keeps [`Stores`].
/// Settings that come to the same address and identity share one store, with its connections,
/// tokens and concurrency limit.
pub fn open(root: &Root, settings: &Settings) -> Result<Arc<dyn Store>> {
    if root.is_disk() {
        return Ok(Arc::new(Disk::new()));
    }
    let invalid = |cause| Error::new(ErrorKind::Invalid, root, cause);
    let process = Process::current();
    let why = match Access::find(root, settings, &|name| std::env::var(name).ok()) {
        Ok(access) => {
            let open = || Ok(Arc::new(Bucket::open(root, &access)?) as _);
            return process.store(root, Route::Native(access.clone()), open);
        }
        Err(Refusal::Invalid(cause)) => return Err(invalid(cause)),
        Err(Refusal::Scheme) => format!("the scheme {}:", root.scheme()),
        // Hadoop knows nothing of the option, and would reach another store than was asked for.
        Err(Refusal::Untranslated(what)) if settings.endpoint.is_some() => {
            return Err(invalid(format!(
                "{what} needs Hadoop's file system, which does not take the option endpoint; \
                 give the address in Hadoop's settings"
            )));
        }
        Err(Refusal::Untranslated(what)) => what,
    };
    match FALLBACK.get() {
        Some(open) => process.store(root, Route::Hadoop(settings.clone()), || open(root, settings)),
        None => Err(invalid(format!(
            "{why} needs Hadoop's file system, and so Spark; without it Trawl reads local paths, \
             gs://, s3:// and abfss://"
        ))),
    }
}

/// The stores of one task, each opened once.
pub struct Stores {
    settings: Settings,
    opened: Mutex<HashMap<Root, Arc<dyn Store>>>,
}

impl Stores {
    pub fn new(settings: &Settings) -> Self {
        Self { settings: settings.clone(), opened: Mutex::default() }
    }

    pub fn get(&self, root: &Root) -> Result<Arc<dyn Store>> {
        let mut opened = self.opened.lock();
        if !opened.contains_key(root) {
            opened.insert(root.clone(), open(root, &self.settings)?);
        }
        Ok(opened[root].clone())
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Route {
    Native(Access),
    Hadoop(Settings),
}

struct Process {
    id: u32,
    runtime: Runtime,
    stores: Mutex<HashMap<(Root, Route), Arc<dyn Store>>>,
}

impl Process {
    /// A forked child, such as a worker of Python's `multiprocessing`, has none of its parent's
    /// threads and must not touch its connections, so it starts afresh.
    fn current() -> &'static Self {
        static CURRENT: Mutex<Option<&Process>> = Mutex::new(None);
        let id = std::process::id();
        let mut current = CURRENT.lock();
        current.take_if(|process| process.id != id);
        current.get_or_insert_with(|| {
            let runtime = tokio::runtime::Builder::new_multi_thread()
                .worker_threads(cores().min(16))
                .thread_name("trawl-io")
                .enable_all()
                .build()
                .expect("the system starts Trawl's I/O threads");
            Box::leak(Box::new(Self { id, runtime, stores: Mutex::default() }))
        })
    }

    fn store(
        &self,
        root: &Root,
        route: Route,
        open: impl FnOnce() -> Result<Arc<dyn Store>>,
    ) -> Result<Arc<dyn Store>> {
        let key = (root.clone(), route);
        if let Some(store) = self.stores.lock().get(&key) {
            return Ok(store.clone());
        }
        let store = open()?;
        Ok(self.stores.lock().entry(key).or_insert(store).clone())
    }
}

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get)
}
