//! Reads a tag's attributes from its source.

use std::borrow::Cow;
use std::collections::HashSet;

use super::escapes::{self, Escapes};
use super::{Span, byte_set, name_end};
use crate::simd::{Baseline, Chunk};

/// One attribute, decoded only when asked.
#[derive(Clone, Copy)]
pub struct Attribute<'a> {
    source: &'a str,
    name: Span,
    pub(crate) value: Span,
}

impl<'a> Attribute<'a> {
    /// Whether the attribute has this name, in any letter case.
    #[inline(always)]
    pub fn is(&self, name: &str) -> bool {
        self.name.range().len() == name.len()
            && self.source.as_bytes()[self.name.range()].eq_ignore_ascii_case(name.as_bytes())
    }

    /// The name in lower case.
    #[inline]
    pub fn name(&self) -> Cow<'a, str> {
        let changes = |chunk: Baseline| chunk.at_most(b'Z') & !chunk.at_most(b'@') | chunk.equal(0);
        if Baseline::find_in(self.source.as_bytes(), self.name.range(), changes)
            == self.name.end as usize
        {
            Cow::Borrowed(self.raw_name())
        } else {
            escapes::decode_name(self.raw_name())
        }
    }

    /// The value with its character references replaced.
    #[inline]
    pub fn value(&self) -> Cow<'a, str> {
        escapes::decode(self.source, self.value.range(), Escapes::Attribute)
    }

    /// Whether `test` holds for one of the words in the value. It may see a word twice.
    #[inline(always)]
    pub(crate) fn any_word(&self, mut test: impl FnMut(&[u8]) -> bool) -> bool {
        let (bytes, mut rest) = (self.source.as_bytes(), self.value.range());
        while !rest.is_empty() {
            let stops = |chunk: Baseline| chunk.or_one_of(chunk.lanes_at_most(b' '), b"&");
            let end = Baseline::find_in(bytes, rest.clone(), stops);
            if end < rest.end && !SPACE[bytes[end] as usize] {
                std::hint::cold_path();
                return self.value().split_ascii_whitespace().any(|word| test(word.as_bytes()));
            }
            if rest.start < end && test(&bytes[rest.start..end]) {
                return true;
            }
            rest.start = end + 1;
        }
        false
    }

    #[inline]
    pub(crate) fn raw_name(&self) -> &'a str {
        &self.source[self.name.range()]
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

    /// Without the repeats that a browser drops.
    #[inline]
    pub(crate) fn distinct(self) -> impl Iterator<Item = (Cow<'a, str>, Attribute<'a>)> {
        // Names are collected only once two of them set the same bit, which few tags have.
        let (all, mut bits, mut names) = (self.clone(), 0u128, None::<HashSet<_>>);
        self.map(|attribute| (attribute.name(), attribute)).enumerate().filter_map(
            move |(index, (name, attribute))| {
                let bit = name_bit(name.as_bytes());
                if bits & bit != 0 && names.is_none() {
                    names = Some(all.clone().take(index).map(|earlier| earlier.name()).collect());
                }
                bits |= bit;
                names
                    .as_mut()
                    .is_none_or(|names| names.insert(name.clone()))
                    .then_some((name, attribute))
            },
        )
    }
}

impl<'a> Iterator for Attributes<'a> {
    type Item = Attribute<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Attribute<'a>> {
        let (name, value) = read(self.source.as_bytes(), &mut self.at)?;
        Some(Attribute { source: self.source, name, value })
    }
}

/// A bit that equal names share, and that the other names of a tag seldom do.
#[inline(always)]
pub fn name_bit(name: &[u8]) -> u128 {
    let letter = |byte: Option<&u8>| byte.map_or(0, |&byte| usize::from(byte));
    1 << ((5 * letter(name.first()) + 11 * letter(name.last()) + 23 * name.len()) % 128)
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
fn read(page: &[u8], cursor: &mut usize) -> Option<(Span, Span)> {
    let start = *cursor + 1;
    match page.get(*cursor)? {
        b' ' => {}
        b'>' => return None,
        _ => return read_any(page, cursor),
    }
    // Nearly all are written ` name="value"`.
    let chunk = Baseline::at(page, start);
    let stops = chunk.or_one_of(chunk.lanes_at_most(b' '), b"/>=");
    let equals = start + stops.trailing_zeros() as usize;
    if equals == start || page.get(equals..equals + 2) != Some(b"=\"") {
        return read_any(page, cursor);
    }
    let end = Baseline::find(page, equals + 2, |chunk| chunk.equal(b'"'));
    *cursor = page.len().min(end + 1);
    Some((Span::new(start, equals), Span::new(equals + 2, end)))
}

#[inline(never)]
fn read_any(page: &[u8], cursor: &mut usize) -> Option<(Span, Span)> {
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
    let name = Span::new(start, skip(start + 1, &AFTER_NAME, false));
    let equals = skip(name.end as usize, &SPACE, true);
    if page.get(equals) != Some(&b'=') {
        *cursor = equals;
        return Some((name, Span::new(equals, equals)));
    }
    let value = skip(equals + 1, &SPACE, true);
    if let Some(&quote @ (b'"' | b'\'')) = page.get(value) {
        let end = Baseline::find(page, value + 1, |chunk| chunk.equal(quote));
        *cursor = page.len().min(end + 1);
        return Some((name, Span::new(value + 1, end)));
    }
    *cursor = skip(value, &AFTER_UNQUOTED, false);
    Some((name, Span::new(value, *cursor)))
}
