//! Stretches of the key space.

use serde::{Deserialize, Serialize};

/// The keys from `from` up to, but without, `to`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Span {
    pub from: String,
    pub to: Option<String>,
}

impl Span {
    /// The keys that start with `prefix`.
    pub fn prefixed(prefix: &str) -> Self {
        Self { from: prefix.into(), to: past_prefix(prefix) }
    }

    pub fn only(key: &str) -> Self {
        Self { from: key.into(), to: Some(past_key(key)) }
    }

    /// Whether `key` comes before the end.
    pub fn reaches(&self, key: &str) -> bool {
        self.to.as_deref().is_none_or(|to| key < to)
    }

    pub fn contains(&self, key: &str) -> bool {
        self.from.as_str() <= key && self.reaches(key)
    }

    /// What all the keys start with.
    pub fn prefix(&self) -> &str {
        let Some(to) = &self.to else { return "" };
        let shared = common_prefix(&self.from, to).len();
        let longer = &self.from[..self.from.ceil_char_boundary(shared + 1)];
        if past_prefix(longer) == self.to { longer } else { &self.from[..shared] }
    }

    /// Disjoint spans, in order, with the keys of all of `spans`. Spans that only touch stay apart,
    /// so that no listing has a shorter prefix than a path: a policy may allow only that one.
    pub fn union(mut spans: Vec<Span>) -> Vec<Span> {
        spans.sort_unstable();
        spans.dedup_by(|next, span| {
            let overlaps = span.reaches(&next.from);
            if overlaps && span.to.as_ref().is_some_and(|to| next.reaches(to)) {
                span.to = next.to.take();
            }
            overlaps
        });
        spans
    }

    /// The keys that are in both of two results of [`Span::union`].
    pub fn intersection(mut left: &[Span], mut right: &[Span]) -> Vec<Span> {
        let mut both = Vec::new();
        while let ([a, ..], [b, ..]) = (left, right) {
            let a_ends_first = a.to.as_ref().is_some_and(|to| b.reaches(to));
            let to = if a_ends_first { &a.to } else { &b.to };
            let span = Span { from: a.from.as_str().max(&b.from).into(), to: to.clone() };
            if span.reaches(&span.from) {
                both.push(span);
            }
            if a_ends_first { left = &left[1..] } else { right = &right[1..] }
        }
        both
    }
}

/// The least text that is greater than `key`.
pub(crate) fn past_key(key: &str) -> String {
    format!("{key}\0")
}

/// The least text that is greater than all that start with `prefix`.
pub(crate) fn past_prefix(prefix: &str) -> Option<String> {
    prefix.char_indices().rev().find_map(|(offset, c)| {
        let next = (c..=char::MAX).nth(1)?;
        Some(format!("{}{next}", &prefix[..offset]))
    })
}

pub(crate) fn common_prefix<'a>(a: &'a str, b: &str) -> &'a str {
    let shared = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    &a[..a.floor_char_boundary(shared)]
}

/// A key's folder, which is empty or ends in a slash, and its name.
pub(crate) fn split_name(key: &str) -> (&str, &str) {
    key.split_at(key.rfind('/').map_or(0, |slash| slash + 1))
}
