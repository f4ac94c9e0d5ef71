//! The queue from which the JVM's threads take calls, and to which they bring answers.
//!
//! Rust never calls Java here: a thread that attaches itself to the JVM can keep it from exiting.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use bytes::Bytes;
use parking_lot::{Condvar, Mutex};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::{OwnedSemaphorePermit, oneshot};

use crate::{ErrorKind, Root};

/// What the JVM is to do. Paths are keys of the mounted root.
#[derive(Serialize)]
#[serde(tag = "name", rename_all = "camelCase")]
pub(super) enum Operation {
    Mount { root: Root, settings: BTreeMap<String, String> },
    Stat { key: String },
    List { key: String, most: usize },
    Read { key: String, start: u64, most: u64 },
    Write { key: String, last: bool },
    Rename { key: String, to: String, replace: bool },
    Delete { key: String, recursive: bool },
    Release,
}

/// One operation for the JVM. It may hold secrets.
#[derive(Serialize)]
pub struct Call {
    id: i64,
    /// The [`Slot`] of the file system, once there is one.
    mount: Option<i64>,
    /// The [`Slot`] of what this operation opens, goes on with or releases.
    slot: Option<i64>,
    operation: Operation,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Answer {
    Done(Value),
    Failed { kind: ErrorKind, cause: String },
}

/// A place where the JVM keeps a file system, a listing or a stream between calls. The JVM is told
/// to release it when it is dropped, which no unanswered call on it allows.
pub(super) struct Slot(i64);

impl Slot {
    pub(super) fn new() -> Arc<Self> {
        Arc::new(Self(next_id()))
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let slot = Some(self.0);
        push(Call { id: next_id(), mount: None, slot, operation: Operation::Release });
    }
}

/// What a call holds until it is answered, even if its caller has gone.
pub(super) struct Held {
    pub mount: Option<Arc<Slot>>,
    pub slot: Option<Arc<Slot>>,
    pub payload: Bytes,
    pub _turn: OwnedSemaphorePermit,
}

type Caller = oneshot::Sender<(Answer, Bytes)>;

static QUEUE: Mutex<VecDeque<Call>> = Mutex::new(VecDeque::new());
static QUEUED: Condvar = Condvar::new();
static UNANSWERED: Mutex<BTreeMap<i64, (Caller, Held)>> = Mutex::new(BTreeMap::new());

pub(super) async fn call(operation: Operation, held: Held) -> (Answer, Bytes) {
    let number = |slot: &Option<Arc<Slot>>| slot.as_ref().map(|slot| slot.0);
    let call =
        Call { id: next_id(), mount: number(&held.mount), slot: number(&held.slot), operation };
    let (caller, answer) = oneshot::channel();
    UNANSWERED.lock().insert(call.id, (caller, held));
    push(call);
    answer.await.expect("a call is forgotten only by answering it")
}

/// Waits for the next call.
pub fn take() -> Call {
    let mut queue = QUEUE.lock();
    loop {
        match queue.pop_front() {
            Some(call) => return call,
            None => QUEUED.wait(&mut queue),
        }
    }
}

/// The bytes that a call is to write.
pub fn payload(call: i64) -> Bytes {
    UNANSWERED.lock().get(&call).map(|(_, held)| held.payload.clone()).unwrap_or_default()
}

/// Ends a call, with the bytes that it read.
pub fn answer(call: i64, answer: Answer, bytes: Bytes) {
    let waiting = UNANSWERED.lock().remove(&call);
    if let Some((caller, _held)) = waiting {
        // The caller may have been cancelled.
        let _ = caller.send((answer, bytes));
    }
}

fn push(call: Call) {
    QUEUE.lock().push_back(call);
    QUEUED.notify_one();
}

fn next_id() -> i64 {
    static LAST: AtomicI64 = AtomicI64::new(0);
    LAST.fetch_add(1, Relaxed)
}
