//! What one task has done so far.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use trawl_store::Counters;

/// A total that any thread may add to.
#[derive(Debug, Default)]
pub struct Total(AtomicU64);

impl Total {
    pub fn add(&self, amount: u64) {
        self.0.fetch_add(amount, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

/// The totals of one task. [`METRICS`] says what each means.
#[derive(Debug, Default)]
pub struct Metrics {
    pub listed: Total,
    pub read: Total,
    pub skipped: Total,
    pub missing: Total,
    pub bad: Total,
    pub bytes: Total,
    pub waiting: Total,
    pub parsing: Total,
    pub store: Counters,
}

impl Metrics {
    /// Each total by name, in the order of [`METRICS`].
    pub fn values(&self) -> Vec<(&'static str, u64)> {
        METRICS.iter().map(|metric| (metric.name, (metric.get)(self))).collect()
    }
}

/// How to show one of the totals.
pub struct Metric {
    pub name: &'static str,
    pub label: &'static str,
    pub unit: Unit,
    get: fn(&Metrics) -> u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    Count,
    Bytes,
    Nanos,
}

const fn metric(
    name: &'static str,
    label: &'static str,
    unit: Unit,
    get: fn(&Metrics) -> u64,
) -> Metric {
    Metric { name, label, unit, get }
}

pub const METRICS: &[Metric] = &[
    metric("filesListed", "files listed", Unit::Count, |m| m.listed.get()),
    metric("filesRead", "files read", Unit::Count, |m| m.read.get()),
    metric("filesSkipped", "files skipped", Unit::Count, |m| m.skipped.get()),
    metric("filesMissing", "files missing", Unit::Count, |m| m.missing.get()),
    metric("filesBad", "bad files", Unit::Count, |m| m.bad.get()),
    metric("bytesRead", "bytes read", Unit::Bytes, |m| m.bytes.get()),
    metric("requests", "requests", Unit::Count, |m| m.store.requests()),
    metric("retries", "retries", Unit::Count, |m| m.store.retries()),
    metric("waitTime", "time waiting", Unit::Nanos, |m| m.waiting.get()),
    metric("parseTime", "time parsing", Unit::Nanos, |m| m.parsing.get()),
];
