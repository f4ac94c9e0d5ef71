//! Runs of files in a few bytes each, for where a partition must name them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::{iter, mem};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use trawl_store::Object;

use super::span::common_prefix;

/// A file this large may be read in ranges, which its ETag keeps to one version.
pub(super) const PINNED_LENGTH: u64 = 1 << 20;

/// Each file is told by how it differs from the one before. A key that shares nothing starts
/// afresh, so packs can be put end to end.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pack(Vec<u8>);

impl Pack {
    pub fn new(objects: &[Object]) -> Self {
        let mut pack = Self::default();
        let (mut key, mut time) = ("", 0);
        for object in objects {
            let shared = common_prefix(key, &object.key).len();
            let etag = object.etag.as_deref().filter(|_| object.length >= PINNED_LENGTH);
            pack.put_number(shared as u64);
            pack.put_text(&object.key[shared..]);
            pack.put_text(etag.unwrap_or_default());
            pack.put_number(object.length);
            pack.put_number((object.modified ^ if shared == 0 { 0 } else { time }) as u64);
            (key, time) = (&object.key, object.modified);
        }
        pack.0.shrink_to_fit();
        pack
    }

    pub fn append(&mut self, next: &Pack) {
        self.0.extend_from_slice(&next.0);
    }

    pub fn first_key(&self) -> &str {
        let mut bytes = self.0.as_slice();
        take_number(&mut bytes).and_then(|_| take_text(&mut bytes)).unwrap_or_default()
    }

    pub fn into_objects(self) -> impl Iterator<Item = Object> + Send {
        let (mut offset, mut key, mut modified) = (0, String::new(), 0);
        iter::from_fn(move || {
            let bytes = &mut &self.0[offset..];
            key.truncate(take_number(bytes)? as usize);
            let base = if key.is_empty() { 0 } else { modified };
            key.push_str(take_text(bytes)?);
            let etag = Some(take_text(bytes)?).filter(|etag| !etag.is_empty()).map(String::from);
            let length = take_number(bytes)?;
            modified = base ^ take_number(bytes)? as i64;
            offset = self.0.len() - bytes.len();
            Some(Object { key: key.clone(), length, modified, etag })
        })
    }

    fn put_number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    fn put_text(&mut self, text: &str) {
        self.put_number(text.len() as u64);
        self.0.extend_from_slice(text.as_bytes());
    }
}

fn take_number(bytes: &mut &[u8]) -> Option<u64> {
    let digits = bytes.split_off(..=bytes.iter().position(|byte| *byte < 0x80)?)?;
    Some(digits.iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7F)))
}

fn take_text<'a>(bytes: &mut &'a [u8]) -> Option<&'a str> {
    let length = take_number(bytes)? as usize;
    str::from_utf8(bytes.split_off(..length)?).ok()
}

impl Serialize for Pack {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Pack {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        STANDARD.decode(text).map(Self).map_err(serde::de::Error::custom)
    }
}

/// Puts millions of files in order, holding all but the latest of them packed.
#[derive(Default)]
pub(super) struct Sorter {
    loose: Vec<Object>,
    runs: Vec<Pack>,
}

impl Sorter {
    const RUN: usize = 1 << 16;

    pub fn push(&mut self, object: Object) {
        self.loose.push(object);
        if self.loose.len() == Self::RUN {
            let run = Pack::new(&self.take_sorted());
            self.runs.push(run);
        }
    }

    fn take_sorted(&mut self) -> Vec<Object> {
        // The stable sort is the one that makes use of sorted pages.
        self.loose.sort_by(|a, b| a.key.cmp(&b.key));
        self.loose.dedup_by(|a, b| a.key == b.key);
        mem::take(&mut self.loose)
    }

    /// Each key once, in order.
    pub fn into_sorted(mut self) -> Box<dyn Iterator<Item = Object> + Send> {
        let loose = self.take_sorted();
        if self.runs.is_empty() {
            return Box::new(loose.into_iter());
        }
        self.runs.push(Pack::new(&loose));
        let mut runs: Vec<_> = self.runs.into_iter().map(Pack::into_objects).collect();
        let count = runs.len();
        let mut head_of = move |run: usize| {
            let Object { key, length, modified, etag } = runs[run].next()?;
            Some(Reverse((key, run, length, modified, etag)))
        };
        let mut heads: BinaryHeap<_> = (0..count).filter_map(&mut head_of).collect();
        Box::new(iter::from_fn(move || {
            loop {
                let Reverse((key, run, length, modified, etag)) = heads.pop()?;
                heads.extend(head_of(run));
                if heads.peek().is_none_or(|Reverse(next)| next.0 != key) {
                    return Some(Object { key, length, modified, etag });
                }
            }
        }))
    }
}
