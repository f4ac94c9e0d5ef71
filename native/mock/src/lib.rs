//! A bucket on loopback with latency, faults and made-up keys, for tests and benchmarks.
//!
//! It speaks GCS's XML API, which is near enough S3's for anonymous S3 clients, and as much of the
//! JSON API as Hadoop's connector needs to read. It checks no credentials.

mod call;
mod conditions;
mod contents;
mod control;
mod json;
mod made_up;
mod server;
mod xml;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use tokio::runtime::Runtime;

pub use call::{Call, Kind};
pub use conditions::{Conditions, Fault, Stats};
pub use contents::Object;
pub use made_up::Shape;
use server::State;

/// The name of the one bucket that is served: use `gs://data/...`.
pub const NAME: &str = "data";

/// A running server. Dropping it stops the server.
pub struct Bucket {
    state: Arc<State>,
    address: SocketAddr,
    runtime: Option<Runtime>,
}

impl Bucket {
    /// Serves an empty bucket on a free port. May be called from async code.
    pub fn start() -> Bucket {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .expect("a runtime for the mock bucket");
        let listener = {
            let _context = runtime.enter();
            let socket = tokio::net::TcpSocket::new_v4().expect("a socket");
            socket.bind((Ipv4Addr::LOCALHOST, 0).into()).expect("a free port on loopback");
            // Clients open hundreds of connections at once, and a dropped one waits a second.
            socket.listen(4096).expect("a listening socket")
        };
        let address = listener.local_addr().expect("a bound address");
        let state = Arc::new(State::default());
        runtime.spawn(server::serve(listener, state.clone()));
        Bucket { state, address, runtime: Some(runtime) }
    }

    /// The address to give as `endpoint`.
    pub fn endpoint(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Stores `body` under `key`, modified now.
    pub fn put(&self, key: &str, body: impl Into<Bytes>) {
        self.put_object(key, Object::new(body.into()));
    }

    /// Stores an object with a chosen time, type or encoding.
    pub fn put_object(&self, key: &str, object: Object) {
        self.state.contents().put(key, object);
    }

    /// Adds `count` keys below `prefix`. In key order, they take `bodies` in turn.
    pub fn make_up(&self, prefix: &str, shape: Shape, count: usize, bodies: &[Bytes]) {
        self.state.contents().fill(made_up::keys(prefix, shape, count), bodies);
    }

    /// The stored bytes of `key`.
    pub fn get(&self, key: &str) -> Option<Bytes> {
        self.state.contents().get(key).map(|object| object.body.clone())
    }

    /// Removes `key`.
    pub fn delete(&self, key: &str) {
        self.state.contents().delete(key);
    }

    /// Every key, in order.
    pub fn keys(&self) -> Vec<String> {
        self.state.contents().keys()
    }

    /// How many multipart uploads were begun and neither completed nor aborted.
    pub fn open_uploads(&self) -> usize {
        self.state.contents().uploads.len()
    }

    /// Sets the latency and the share of requests that fail.
    pub fn set(&self, conditions: Conditions) {
        self.state.network().conditions = conditions;
    }

    /// Shows each request to `script`, which may answer it with a fault. Replaces the last script.
    pub fn intercept(&self, script: impl FnMut(&Call) -> Option<Fault> + Send + 'static) {
        self.state.network().script = Some(Box::new(script));
    }

    /// The requests since the last call of this function.
    pub fn take_stats(&self) -> Stats {
        std::mem::take(&mut self.state.network().stats)
    }
}

impl Drop for Bucket {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

/// What the scripts put at `.cache/{name}`, or `None` after saying that the test is skipped.
///
/// # Panics
///
/// If it is missing and `CI=true`, where a skip is a failure.
pub fn cached(name: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.cache").join(name);
    if path.exists() {
        return Some(path);
    }
    assert!(std::env::var("CI").as_deref() != Ok("true"), ".cache/{name} is missing");
    // Written past the test harness, which hides what a passing test prints.
    let notice = format!("skipped: .cache/{name} is missing\n");
    let _ = std::io::Write::write_all(&mut std::io::stderr(), notice.as_bytes());
    None
}

/// How many cases a seeded test runs. `TRAWL_FUZZ=100` runs 100 times the `default`.
pub fn rounds(default: u64) -> u64 {
    default * std::env::var("TRAWL_FUZZ").map_or(1, |times| times.parse().expect("a whole number"))
}

/// The unpacked data set `name`, as [`cached`] finds it.
pub fn test_data(name: &str) -> Option<PathBuf> {
    cached(&format!("data/{name}"))
}
