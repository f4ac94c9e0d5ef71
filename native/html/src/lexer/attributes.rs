//! Reads a tag's attributes from its source.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use super::escapes::{self, Escapes};
use super::{byte_set, name_end};
use crate::simd::{Baseline, Chunk};

/// One attribute, decoded only when asked.
#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    pub(crate) raw_name: &'a str,
    pub(crate) raw_value: &'a str,
}

impl<'a> Attribute<'a> {
    /// Whether the attribute has this name, in any letter case.
    #[inline]
    pub fn is(&self, name: &str) -> bool {
        self.raw_name.eq_ignore_ascii_case(name)
    }

    /// The name in lower case.
    pub fn name(&self) -> Cow<'a, str> {
        escapes::decode_name(self.raw_name)
    }

    /// The value with its character references replaced.
    #[inline]
    pub fn value(&self) -> Cow<'a, str> {
        escapes::decode(self.raw_value, Escapes::Attribute)
    }
}

/// The attributes of a tag as they were written, repeats included.
#[derive(Clone, Default)]
pub struct Attributes<'a> {
    source: &'a str,
    at: usize,
}

impl<'a> Attributes<'a> {
    /// The attributes from the end of a tag's name, at `at`, up to its `>`.
    #[inline]
    pub(crate) fn new(source: &'a str, at: usize) -> Self {
        Attributes { source, at }
    }

    /// The attributes of the tag whose name starts at `start`.
    pub(crate) fn of_tag(source: &'a str, start: u32) -> Self {
        Attributes::new(source, name_end(source.as_bytes(), start as usize))
    }

    /// The value of the first attribute with this name.
    #[inline]
    pub fn get(mut self, name: &str) -> Option<Cow<'a, str>> {
        self.find(|attribute| attribute.is(name)).map(|attribute| attribute.value())
    }

    /// Names and values, without the repeats that a browser drops.
    pub(crate) fn distinct(self) -> impl Iterator<Item = (Cow<'a, str>, Cow<'a, str>)> {
        // Most tags have a few attributes, and comparing those is cheaper than hashing them.
        let mut few: [Cow<'a, str>; 8] = Default::default();
        let (mut count, mut many) = (0, HashSet::new());
        self.filter_map(move |attribute| {
            let name = attribute.name();
            if few[..count].contains(&name) {
                return None;
            }
            if count < few.len() {
                few[count] = name.clone();
                count += 1;
            } else if !many.insert(name.clone()) {
                return None;
            }
            Some((name, attribute.value()))
        })
    }
}

impl<'a> Iterator for Attributes<'a> {
    type Item = Attribute<'a>;

    #[inline]
    fn next(&mut self) -> Option<Attribute<'a>> {
        let (name, value) = read(self.source.as_bytes(), &mut self.at)?;
        Some(Attribute { raw_name: &self.source[name], raw_value: &self.source[value] })
    }
}

pub struct TagEnd {
    /// Of the `>`, or else the length of the page.
    pub position: usize,
    pub self_closing: bool,
}

/// The end of the tag whose name starts at `start`.
pub fn tag_end(page: &[u8], start: usize) -> TagEnd {
    let mut at = name_end(page, start);
    loop {
        let after_last = at;
        if read(page, &mut at).is_none() {
            return TagEnd { position: at, self_closing: page[after_last..at].ends_with(b"/") };
        }
    }
}

const SPACE: [bool; 256] = byte_set(b"\t\n\x0c\r ");
const BEFORE_NAME: [bool; 256] = byte_set(b"\t\n\x0c\r /");
const AFTER_NAME: [bool; 256] = byte_set(b"\t\n\x0c\r />=");
const AFTER_UNQUOTED: [bool; 256] = byte_set(b"\t\n\x0c\r >");

/// Reads the name and value after `cursor` and moves it past them, or else to the tag's end.
#[inline(always)]
fn read(page: &[u8], cursor: &mut usize) -> Option<(Range<usize>, Range<usize>)> {
    let skip = |mut at: usize, set: &[bool; 256], member: bool| {
        while page.get(at).is_some_and(|&byte| set[byte as usize] == member) {
            at += 1;
        }
        at
    };
    let start = skip(*cursor, &BEFORE_NAME, true);
    *cursor = start;
    if *page.get(start)? == b'>' {
        return None;
    }
    let name = start..skip(start + 1, &AFTER_NAME, false);
    let equals = skip(name.end, &SPACE, true);
    if page.get(equals) != Some(&b'=') {
        *cursor = equals;
        return Some((name, equals..equals));
    }
    let value = skip(equals + 1, &SPACE, true);
    if let Some(&quote @ (b'"' | b'\'')) = page.get(value) {
        let end = Baseline::find(page, value + 1, |chunk| chunk.equal(quote));
        *cursor = page.len().min(end + 1);
        return Some((name, value + 1..end));
    }
    *cursor = skip(value, &AFTER_UNQUOTED, false);
    Some((name, value..*cursor))
}
