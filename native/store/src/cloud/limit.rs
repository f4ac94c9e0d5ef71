//! How many requests a store has in flight.
//!
//! The window is the lesser of two figures. One follows latency: it is the concurrency that keeps
//! this machine's cores fed. The other follows throttling, by rounds of one window's answers. Only
//! a round in which a large share is throttled shrinks it, because a store that fails some requests
//! at random, whatever the load, is not helped by getting fewer.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::open::cores;

/// The window that a store gets however fast it answers.
const USUAL: f64 = 64.0;
const LEAST: f64 = 4.0;
const MOST: u64 = 1024;
const SHORTEST_ROUND: usize = 32;
/// About twice the files that a core parses in a second.
const REQUESTS_PER_CORE_SECOND: f64 = 6000.0;

pub(super) struct Limiter {
    slots: Semaphore,
    state: Mutex<State>,
}

struct State {
    window: Window,
    /// Slots in use that a smaller window has no room for, to be dropped as they come back.
    excess: usize,
}

/// A place in the window, given back when dropped.
pub(super) struct Slot(Arc<Limiter>);

impl Limiter {
    pub fn new() -> Arc<Self> {
        // Each request holds a socket, and the rest of the process needs descriptors too.
        let descriptors = rlimit::Resource::NOFILE.get_soft().unwrap_or(MOST);
        let window = Window::new(cores().max(2), MOST.min(descriptors / 2) as f64);
        let slots = Semaphore::new(window.size());
        Arc::new(Self { slots, state: Mutex::new(State { window, excess: 0 }) })
    }

    /// Waits for a slot, first come first served.
    pub async fn admit(self: &Arc<Self>) -> Slot {
        self.slots.acquire().await.expect("the semaphore is never closed").forget();
        Slot(self.clone())
    }

    pub fn observe(&self, answer: Answer) {
        let mut state = self.state.lock();
        let before = state.window.size();
        state.window.observe(answer);
        let after = state.window.size();
        if after < before {
            state.excess += before - after - self.slots.forget_permits(before - after);
        } else {
            self.release(&mut state, after - before);
        }
    }

    fn release(&self, state: &mut State, slots: usize) {
        let dropped = slots.min(state.excess);
        state.excess -= dropped;
        self.slots.add_permits(slots - dropped);
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.0.release(&mut self.0.state.lock(), 1);
    }
}

#[derive(Clone, Copy)]
pub(super) enum Answer {
    /// With the wait for the first byte, if the request was a read.
    Served(Option<Duration>),
    Throttled,
}

struct Window {
    requests_per_second: f64,
    most: f64,
    /// Seconds to the first byte. It rises more slowly than it falls, so that our own queueing
    /// counts for little.
    latency: Option<f64>,
    /// What throttling leaves.
    allowed: f64,
    answers: usize,
    throttled: usize,
}

impl Window {
    fn new(cores: usize, most: f64) -> Self {
        let requests_per_second = REQUESTS_PER_CORE_SECOND * cores as f64;
        Self { requests_per_second, most, latency: None, allowed: most, answers: 0, throttled: 0 }
    }

    fn size(&self) -> usize {
        let wanted = self.latency.unwrap_or(0.0) * self.requests_per_second;
        wanted.max(USUAL).min(self.allowed).max(LEAST) as usize
    }

    fn observe(&mut self, answer: Answer) {
        match answer {
            Answer::Throttled => self.throttled += 1,
            Answer::Served(None) => {}
            Answer::Served(Some(wait)) => {
                let wait = wait.as_secs_f64();
                let latency = self.latency.get_or_insert(wait);
                *latency += (wait - *latency) / if wait > *latency { 32.0 } else { 8.0 };
            }
        }
        self.answers += 1;
        if self.answers < self.size().max(SHORTEST_ROUND) {
            return;
        }
        let allowed = match self.throttled as f64 / self.answers as f64 {
            0.35.. => self.size() as f64 * 0.6,
            0.05.. => self.allowed * 1.03 + 1.0,
            _ => self.allowed * 1.5,
        };
        (self.allowed, self.answers, self.throttled) = (allowed.min(self.most), 0, 0);
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    fn served(milliseconds: u64) -> Answer {
        Answer::Served(Some(Duration::from_millis(milliseconds)))
    }

    /// The window after each of many answers, when `share(window)` of them are throttled.
    fn sizes(window: &mut Window, share: impl Fn(f64) -> f64) -> Vec<usize> {
        let mut random = fastrand::Rng::with_seed(7);
        let mut step = || {
            let throttled = random.f64() < share(window.size() as f64);
            window.observe(if throttled { Answer::Throttled } else { served(50) });
            window.size()
        };
        (0..100_000).map(|_| step()).collect()
    }

    #[test]
    fn the_window_follows_latency() {
        let mut window = Window::new(2, 1024.0);
        assert_eq!(window.size(), 64);
        for (milliseconds, expected) in [(50, 590..=600), (1, 64..=64), (500, 1024..=1024)] {
            (0..200).for_each(|_| window.observe(served(milliseconds)));
            assert!(expected.contains(&window.size()), "{milliseconds} ms: {}", window.size());
        }
    }

    #[test]
    fn random_failures_leave_the_window_open() {
        let sizes = sizes(&mut Window::new(2, 1024.0), |_| 0.2);
        assert!(sizes[10..].iter().all(|size| *size > 500));
    }

    #[test]
    fn the_window_settles_near_what_a_store_takes_and_recovers() {
        let mut window = Window::new(2, 1024.0);
        let limited = sizes(&mut window, |size| 1.0 - 40.0 / size);
        assert!(limited[5000..].iter().all(|size| (25..=100).contains(size)));
        assert_eq!(sizes(&mut window, |_| 1.0).last(), Some(&4));
        assert!(sizes(&mut window, |_| 0.0)[3000] > 500);
    }

    #[test]
    fn slots_in_use_count_against_a_smaller_window() {
        let limiter = Limiter::new();
        let take_all = || std::iter::from_fn(|| limiter.admit().now_or_never()).collect::<Vec<_>>();
        let mut held = take_all();
        assert_eq!(held.len(), 64);
        (0..1000).for_each(|_| limiter.observe(Answer::Throttled));
        held.truncate(1);
        assert_eq!(take_all().len(), 3);
    }
}
