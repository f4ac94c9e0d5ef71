//! Where to cut a span that has more than a page of keys, so that its parts are listed side by side.

use trawl_store::Object;

use super::scale::Scale;
use super::span::{Span, common_prefix};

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

pub(super) struct Splitter {
    credit: f64,
}

impl Default for Splitter {
    fn default() -> Self {
        Self { credit: 8.0 }
    }
}

impl Splitter {
    pub fn finish(&mut self, page: &Sample) {
        self.credit += 1.7 * (page.listed as f64 / 1000.0).min(1.0);
    }

    pub fn split(&mut self, page: &Sample, rest: Span, idle: usize) -> Vec<Span> {
        self.credit += 0.7;
        let most = idle.min(self.credit as usize).min(6);
        if most == 0 {
            return vec![rest];
        }
        let scale = Scale::new(&page.keys, &rest.from, rest.prefix());
        let step = scale.distance(&page.keys[0], Some(&rest.from)).max(1.0);
        let pages = scale.distance(&rest.from, rest.to.as_deref()) / step;
        let count = most.min((pages / 2.0) as usize);
        let at = |n: usize| match pages < 64.0 {
            true => pages * n as f64 / (count + 1) as f64,
            false => 3.0 * (pages / 6.0).powf((n - 1) as f64 / (count.max(2) - 1) as f64),
        };
        let cuts = (1..=count).filter_map(|n| scale.advance(&rest.from, at(n) * step));
        let mut spans = vec![rest.clone()];
        for mut cut in cuts {
            // Servers that keep objects as files refuse a prefix with `//` or `/../` in it.
            let shared = common_prefix(&cut, &rest.from).len();
            cut.truncate(cut[shared..].find('/').map_or(cut.len(), |slash| shared + slash));
            let last = spans.len() - 1;
            if spans[last].from < cut && rest.reaches(&cut) {
                let to = spans[last].to.replace(cut.clone());
                spans.push(Span { from: cut, to });
                self.credit -= 1.0;
            }
        }
        spans
    }
}
