//! What goes wrong between a client and the bucket, and the count of what was asked.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::call::{Call, Kind};

/// Latency and random faults. The default is none of either.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Conditions {
    /// The wait before each reply but a listing's.
    pub latency_ms: u64,
    /// The wait before each page of a listing.
    pub list_latency_ms: u64,
    /// The share of requests that get 429 or 503.
    pub fail_rate: f64,
    /// The share of object and listing bodies that are cut midway.
    pub cut_rate: f64,
}

/// What happens to one request.
#[derive(Clone, Debug)]
pub enum Fault {
    /// An error with this status. Nothing is done.
    Status(u16),
    /// 429, with `Retry-After` in seconds.
    RetryAfter(u64),
    /// The connection closes halfway through the body.
    Cut,
    /// The right reply, this much later.
    Delay(Duration),
    /// 200 with this body, as a proxy's login page would be.
    Body(String),
    /// A page of a listing that holds nothing but a token.
    EmptyPage,
    /// The request is carried out, and the client gets 503.
    LostReply,
}

/// Counts of requests, failed ones included.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Stats {
    pub lists: u64,
    pub gets: u64,
    pub heads: u64,
    pub writes: u64,
    pub deletes: u64,
    pub faults: u64,
}

type Script = Box<dyn FnMut(&Call) -> Option<Fault> + Send>;

pub(crate) struct Network {
    pub conditions: Conditions,
    pub script: Option<Script>,
    pub stats: Stats,
    random: fastrand::Rng,
}

impl Default for Network {
    fn default() -> Self {
        let (conditions, stats) = Default::default();
        Network { conditions, script: None, stats, random: fastrand::Rng::with_seed(1) }
    }
}

impl Network {
    /// Counts `call`, and decides how long it waits and whether it fails.
    pub fn admit(&mut self, call: &Call) -> (Duration, Option<Fault>) {
        let Conditions { latency_ms, list_latency_ms, fail_rate, cut_rate } = self.conditions;
        *match call.kind {
            Kind::List => &mut self.stats.lists,
            Kind::Get => &mut self.stats.gets,
            Kind::Head => &mut self.stats.heads,
            Kind::Write => &mut self.stats.writes,
            Kind::Delete => &mut self.stats.deletes,
        } += 1;
        let fault = self.script.as_mut().and_then(|script| script(call)).or_else(|| {
            if self.random.f64() < fail_rate {
                return Some(Fault::Status(if self.random.bool() { 429 } else { 503 }));
            }
            let has_body = matches!(call.kind, Kind::List | Kind::Get);
            (has_body && self.random.f64() < cut_rate).then_some(Fault::Cut)
        });
        self.stats.faults += u64::from(fault.is_some());
        let latency = if call.kind == Kind::List { list_latency_ms } else { latency_ms };
        (Duration::from_millis(latency), fault)
    }
}
