//! Turns source text into the characters that it stands for.

use std::borrow::Cow;
use std::ops::Range;

use html5ever::data::{C1_REPLACEMENTS, NAMED_ENTITIES};

use crate::simd::{Baseline, Chunk};

/// Which character references a piece of source may hold. In all of it, CR and CRLF stand for LF,
/// and NUL for U+FFFD.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Escapes {
    None,
    Text,
    /// As `Text`, but `&copy=1` in a URL stays as it is.
    Attribute,
}

/// The characters that `range` of `source` stands for.
#[inline]
pub fn decode(source: &str, range: Range<usize>, escapes: Escapes) -> Cow<'_, str> {
    if next_escape(source, range.clone(), escapes) == range.end {
        return Cow::Borrowed(&source[range]);
    }
    let mut text = String::with_capacity(range.len());
    decode_into(source, range, escapes, &mut text);
    Cow::Owned(text)
}

pub fn decode_into(source: &str, mut range: Range<usize>, escapes: Escapes, out: &mut String) {
    loop {
        let at = next_escape(source, range.clone(), escapes);
        out.push_str(&source[range.start..at]);
        if at == range.end {
            return;
        }
        let escape = Escape::read(&source.as_bytes()[at..range.end], escapes);
        out.push(escape.first);
        out.extend(escape.second);
        range.start = at + escape.length;
    }
}

/// The name of a tag or attribute.
pub fn decode_name(source: &str) -> Cow<'_, str> {
    if source.bytes().any(|byte| byte.is_ascii_uppercase() || byte == 0) {
        Cow::Owned(source.to_ascii_lowercase().replace('\0', "\u{fffd}"))
    } else {
        Cow::Borrowed(source)
    }
}

/// The length of the line break, however it is spelt, that `source` starts with; else 0.
pub fn leading_line_break(source: &[u8]) -> usize {
    match (!source.is_empty()).then(|| Escape::read(source, Escapes::Text)) {
        Some(Escape { first: '\n', length, .. }) => length,
        _ => 0,
    }
}

#[inline(always)]
fn next_escape(source: &str, range: Range<usize>, escapes: Escapes) -> usize {
    let opener = if escapes == Escapes::None { 0 } else { b'&' };
    let mask = |chunk: Baseline| chunk.one_of(&[opener, b'\r', 0]);
    Baseline::find_in(source.as_bytes(), range, mask)
}

/// The one or two characters that some bytes of source stand for.
pub struct Escape {
    pub first: char,
    pub second: Option<char>,
    pub length: usize,
}

impl Escape {
    pub fn of(first: char, length: usize) -> Escape {
        Escape { first, second: None, length }
    }

    /// Reads the start of `source`. An ASCII byte that begins no escape stands for itself.
    pub fn read(source: &[u8], escapes: Escapes) -> Escape {
        let escape = match source {
            [b'\r', b'\n', ..] => Some(Escape::of('\n', 2)),
            [b'\r', ..] => Some(Escape::of('\n', 1)),
            [0, ..] => Some(Escape::of('\u{fffd}', 1)),
            _ if escapes == Escapes::None => None,
            [b'&', b'a', b'm', b'p', b';', ..] => Some(Escape::of('&', 5)),
            [b'&', b'n', b'b', b's', b'p', b';', ..] => Some(Escape::of('\u{a0}', 6)),
            [b'&', b'#', b'x' | b'X', ..] => Escape::numeric(source, 3, 16),
            [b'&', b'#', ..] => Escape::numeric(source, 2, 10),
            [b'&', ..] => Escape::named(source, escapes),
            _ => None,
        };
        escape.unwrap_or(Escape::of(source[0] as char, 1))
    }

    fn numeric(source: &[u8], start: usize, radix: u32) -> Option<Escape> {
        let digits = source[start..].iter().map_while(|&byte| (byte as char).to_digit(radix));
        let (code, end) = digits.fold((0u32, start), |(code, end), digit| {
            (code.saturating_mul(radix).saturating_add(digit), end + 1)
        });
        let character = match code {
            0 => None,
            0x80..=0x9f => C1_REPLACEMENTS[code as usize - 0x80].or(char::from_u32(code)),
            _ => char::from_u32(code),
        };
        let length = end + usize::from(source.get(end) == Some(&b';'));
        (end > start).then(|| Escape::of(character.unwrap_or('\u{fffd}'), length))
    }

    fn named(source: &[u8], escapes: Escapes) -> Option<Escape> {
        const LONGEST_NAME: usize = "CounterClockwiseContourIntegral".len();
        const LONGEST_WITHOUT_SEMICOLON: usize = "frac12".len();
        let entity = |length: usize| {
            // The table also holds the prefixes of names, which stand for 0.
            let name = str::from_utf8(&source[1..length]).ok()?;
            let &(first, second) = NAMED_ENTITIES.get(name)?;
            let character = |code| char::from_u32(code).filter(|_| code != 0);
            Some(Escape { first: character(first)?, second: character(second), length })
        };
        let letters = source[1..].iter().take(LONGEST_NAME);
        let end = 1 + letters.take_while(|byte| byte.is_ascii_alphanumeric()).count();
        if source.get(end) == Some(&b';')
            && let Some(escape) = entity(end + 1)
        {
            return Some(escape);
        }
        if escapes == Escapes::Attribute {
            return if source.get(end) == Some(&b'=') { None } else { entity(end) };
        }
        (3..=end.min(1 + LONGEST_WITHOUT_SEMICOLON)).rev().find_map(entity)
    }
}
