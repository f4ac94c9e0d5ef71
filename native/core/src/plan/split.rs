//! Where to cut a span that holds more than a page, so that its parts are listed side by side.
//!
//! Nothing is known of a key space but the pages seen so far. A page shows how much of the space
//! its keys cover, and so how many pages the rest of its span could hold. If those are few, the
//! rest is cut evenly. If they are very many, the keys most likely end far sooner, and cuts at
//! growing distances find out where. The constants were tuned on simulated key spaces.

use trawl_store::Object;

use super::piece::PAGE;
use super::scale::Scale;
use super::span::{Span, common_prefix};
use super::survey::IN_FLIGHT;

/// A cut wastes up to one request. This many may be wasted before anything has been earned.
const STARTING_CREDIT: f64 = 8.0;

/// What each page of keys earns. Tasks list every page again, so a whole job stays within three
/// times the requests of one serial listing.
const CREDIT_PER_PAGE: f64 = 0.7;

/// What a round trip earns once a listing has proved long, so that wrong guesses never leave it
/// serial.
const CREDIT_PER_ROUND: f64 = 3.0;
const LONG_LISTING: u64 = 12;

const MOST_CUTS: usize = 4;

/// No part is meant to hold fewer pages than this.
const SHORTEST_PART: f64 = 2.5;

/// An estimate of more pages than this says little about where the keys are.
const CREDIBLE_PAGES: f64 = 64.0;

/// Some keys of one page, from its first on.
pub(super) struct Sample {
    keys: Vec<String>,
    listed: usize,
}

impl Sample {
    pub fn new(objects: &[Object]) -> Self {
        let keys = objects.iter().step_by(objects.len() / 100 + 1).map(|object| object.key.clone());
        Self { keys: keys.collect(), listed: objects.len() }
    }
}

#[derive(Default)]
pub(super) struct Splitter {
    /// Requests earned, less those spent on cuts.
    balance: f64,
    pages: u64,
}

impl Splitter {
    /// Notes the last page of a span. As far as it was full, its cut wasted nothing.
    pub fn finish(&mut self, page: &Sample) {
        self.balance += (1.0 + CREDIT_PER_PAGE) * (page.listed as f64 / PAGE as f64).min(1.0);
    }

    /// Divides the `rest` of a span after `page`, while `busy` other requests are under way.
    pub fn split(&mut self, page: &Sample, rest: Span, busy: u64) -> Vec<Span> {
        self.pages += 1;
        self.balance += CREDIT_PER_PAGE;
        if self.pages > LONG_LISTING {
            self.balance += CREDIT_PER_ROUND / (busy + 1) as f64;
        }
        let idle = IN_FLIGHT.saturating_sub(busy + 1) as usize;
        let most = MOST_CUTS.min(idle).min((STARTING_CREDIT + self.balance) as usize);
        let mut spans = vec![rest.clone()];
        for cut in cuts(page, &rest, most) {
            let last = spans.len() - 1;
            if spans[last].from < cut && rest.reaches(&cut) {
                let to = spans[last].to.replace(cut.clone());
                spans.push(Span { from: cut, to });
                self.balance -= 1.0;
            }
        }
        spans
    }
}

/// Up to `most` guesses at keys that divide `rest`.
fn cuts(page: &Sample, rest: &Span, most: usize) -> Vec<String> {
    if most == 0 {
        return Vec::new();
    }
    let scale = Scale::new(&page.keys, &rest.from, rest.prefix());
    let step = scale.distance(&page.keys[0], Some(&rest.from)).max(1.0);
    let pages = scale.distance(&rest.from, rest.to.as_deref()) / step;
    let count = most.min((pages / SHORTEST_PART) as usize);
    let nearest = SHORTEST_PART.ceil();
    let cut = |n: usize| {
        let pages_ahead = match pages < CREDIBLE_PAGES {
            true => pages * (n + 1) as f64 / (count + 1) as f64,
            false => nearest * (pages / 2.0 / nearest).powf(n as f64 / (count.max(2) - 1) as f64),
        };
        let mut cut = scale.advance(&rest.from, pages_ahead * step)?;
        // Servers that keep objects as files refuse a prefix with `//` or `/../` in it.
        let shared = common_prefix(&cut, &rest.from).len();
        cut.truncate(cut[shared..].find('/').map_or(cut.len(), |slash| shared + slash));
        Some(cut)
    };
    (0..count).filter_map(cut).collect()
}
