//! Cuts a page into the HTML standard's tokens. It only finds where they are: nothing is copied,
//! and attributes and character references wait until someone asks for them.

mod attributes;
mod doctype;
pub mod escapes;
mod raw_text;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use attributes::{Attribute, Attributes, name_bit};
pub use doctype::parse_doctype;

use crate::simd::{self, Baseline, Chunk, Job, WIDTH};
use crate::tag::Tag;

/// A range of bytes in the page.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline(always)]
    pub fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// How to read what follows a start tag, which only the tree builder can tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Markup,
    /// Markup, less one leading line break.
    Preformatted,
    /// Text with character references, up to the element's end tag.
    EscapedText,
    /// The same, less one leading line break.
    Textarea,
    /// Text as it stands, up to the element's end tag.
    RawText,
    Script,
    /// Text as it stands, to the end of the page.
    Plaintext,
    /// The handler wants no more tokens.
    Stop,
}

impl Content {
    /// What follows the start tag of an HTML element.
    pub const fn of(tag: Tag) -> Content {
        match tag {
            Tag::Pre | Tag::Listing => Content::Preformatted,
            Tag::Title => Content::EscapedText,
            Tag::Textarea => Content::Textarea,
            Tag::Style | Tag::Xmp | Tag::Iframe | Tag::Noembed | Tag::Noframes => Content::RawText,
            Tag::Script => Content::Script,
            Tag::Plaintext => Content::Plaintext,
            _ => Content::Markup,
        }
    }
}

/// Takes the tokens. A tag's span runs from its name to just before its `>`.
pub trait Handler {
    fn start_tag(&mut self, tag: Tag, span: Span) -> Content;
    fn end_tag(&mut self, _tag: Tag, _span: Span) {}
    /// The end tag that is likely to come next, which is then found sooner.
    fn expected_end(&self) -> Tag {
        Tag::None
    }
    /// Text among markup. It is not empty and holds no NUL.
    fn text(&mut self, _span: Span) {}
    fn null(&mut self) {}
    /// The whole text of an element whose content is not markup. It is not empty.
    fn raw_text(&mut self, _span: Span, _content: Content) {}
    fn comment(&mut self, _span: Span) {}
    /// A whole doctype, for [`parse_doctype`].
    fn doctype(&mut self, _span: Span) {}
    fn cdata(&mut self, _span: Span) {}
    /// Whether the current element is SVG or MathML, where CDATA sections exist.
    fn in_foreign_element(&self) -> bool {
        false
    }
}

/// Gives every token of `page`, which is under 4 GiB, to `handler`.
pub fn lex(page: &[u8], handler: &mut impl Handler) {
    simd::dispatch(Lexer { page, handler, at: 0 });
}

/// The end of the tag name that starts at `start`.
pub fn name_end(page: &[u8], start: usize) -> usize {
    page[start..].iter().position(|&byte| ends_name(byte)).map_or(page.len(), |n| start + n)
}

#[inline(always)]
fn ends_name(byte: u8) -> bool {
    const ENDS: [bool; 256] = byte_set(b"\t\n\x0c\r />");
    ENDS[byte as usize]
}

const fn byte_set(members: &[u8]) -> [bool; 256] {
    let mut set = [false; 256];
    let mut i = 0;
    while i < members.len() {
        set[members[i] as usize] = true;
        i += 1;
    }
    set
}

struct Lexer<'a, H> {
    page: &'a [u8],
    handler: &'a mut H,
    at: usize,
}

impl<H: Handler> Job for Lexer<'_, H> {
    type Output = ();

    #[inline(always)]
    fn run<C: Chunk>(self) {
        let Lexer { page, handler, mut at } = self;
        loop {
            if page.get(at) != Some(&b'<') {
                at = read_text::<C>(page, at, at, handler);
            }
            at = match page.get(at..).unwrap_or_default() {
                [b'<', b'/', rest @ ..]
                    if let Some(length) = spells(rest, handler.expected_end()) =>
                {
                    handler.end_tag(handler.expected_end(), Span::new(at + 2, at + 2 + length));
                    at + length + 3
                }
                [b'<', first, ..] if first.is_ascii_alphabetic() => {
                    let Some((tag, span)) = read_tag::<C>(page, at + 1) else { return };
                    let after = span.end as usize + 1;
                    match handler.start_tag(tag, span) {
                        Content::Markup => after,
                        content => read_content(page, after, tag, content, handler),
                    }
                }
                [] => return,
                _ => read_rare_token(page, at, handler),
            };
        }
    }
}

/// Reads the text that began at `start` and goes on at `at`, and returns its end.
#[inline(always)]
fn read_text<C: Chunk>(page: &[u8], start: usize, at: usize, handler: &mut impl Handler) -> usize {
    let at = C::find(page, at, |chunk| chunk.one_of(b"<\0"));
    if start < at {
        handler.text(Span::new(start, at));
    }
    at
}

/// The length of the tag's name, if `rest` starts with that in lower case and a `>`.
#[inline(always)]
fn spells(rest: &[u8], tag: Tag) -> Option<usize> {
    let (word, length) = tag.closing_word();
    let mask = u64::MAX >> (56 - 8 * length);
    (u64::from_le_bytes(*rest.first_chunk()?) & mask == word).then_some(length)
}

/// Reads what is at a `<` or a NUL, but is no start tag, and returns its end.
#[inline(never)]
fn read_rare_token(page: &[u8], at: usize, handler: &mut impl Handler) -> usize {
    match page[at..] {
        [b'<', b'/', first, ..] if first.is_ascii_alphabetic() => {
            let (tag, mut end) = read_name(page, at + 2);
            if page.get(end) != Some(&b'>') {
                end = attributes::tag_end(page, at + 2).position;
            }
            if end < page.len() {
                handler.end_tag(tag, Span::new(at + 2, end));
            }
            page.len().min(end + 1)
        }
        [b'<', b'!' | b'?', ..] | [b'<', b'/', _, ..] => read_declaration(page, at, handler),
        [b'<', ..] => read_text::<Baseline>(page, at, at + 1, handler),
        _ => {
            handler.null();
            at + 1
        }
    }
}

/// Reads the tag whose name is at `start`. `None` if the page ends inside it.
///
/// The first `>` ends the tag unless it is inside a quoted value. Then the quote that opened the
/// value is the last of its kind before the `>`, and follows `=` or white space. Few tags look
/// like that, so few need their attributes read.
#[inline(always)]
fn read_tag<C: Chunk>(page: &[u8], start: usize) -> Option<(Tag, Span)> {
    const BEFORE_VALUE: [bool; 256] = byte_set(b"\t\n\x0c\r =");
    let (tag, _) = read_name(page, start);
    // The positions of the bytes before the last quotes. With no quote, that of a letter.
    let (mut double, mut single) = (start, start);
    let mut at = start;
    while at < page.len() {
        let (low, high) = C::pair_at(page, at);
        let closers = equal_in_pair(low, high, b'>');
        let inside = closers.wrapping_sub(1) & !closers;
        double = before_last(equal_in_pair(low, high, b'"') & inside, at, double);
        single = before_last(equal_in_pair(low, high, b'\'') & inside, at, single);
        if closers != 0 {
            if BEFORE_VALUE[page[double] as usize] | BEFORE_VALUE[page[single] as usize] {
                return read_tag_by_attributes(page, start, tag);
            }
            return Some((tag, Span::new(start, at + closers.trailing_zeros() as usize)));
        }
        at += 2 * WIDTH;
    }
    None
}

#[inline(always)]
fn equal_in_pair<C: Chunk>(low: C, high: C, byte: u8) -> u64 {
    u64::from(low.equal(byte)) | u64::from(high.equal(byte)) << WIDTH
}

#[inline(always)]
fn before_last(mask: u64, at: usize, otherwise: usize) -> usize {
    let before = (at + 62).wrapping_sub(mask.leading_zeros() as usize);
    std::hint::select_unpredictable(mask != 0, before, otherwise)
}

#[cold]
fn read_tag_by_attributes(page: &[u8], start: usize, tag: Tag) -> Option<(Tag, Span)> {
    let end = attributes::tag_end(page, start).position;
    (end < page.len()).then(|| (tag, Span::new(start, end)))
}

/// Whether the tag ends in a `/` that is not part of a value.
pub fn is_self_closing(page: &[u8], span: Span) -> bool {
    page[span.range()].ends_with(b"/")
        && attributes::tag_end(page, span.start as usize).self_closing
}

/// The tag whose name is at `start`, and the end of that name.
#[inline(always)]
fn read_name(page: &[u8], start: usize) -> (Tag, usize) {
    if let Some(head) = page.get(start..).and_then(|rest| rest.first_chunk::<9>()) {
        let [word @ .., _] = *head;
        let word = u64::from_le_bytes(word);
        // Letters have bit 6, which no byte that ends a name has. Nor has the digit of `h1`.
        let digit = u64::from(word & 0xf800 == 0x3000) << 14;
        let stops = !(word | digit) & 0x4040_4040_4040_4040;
        let length = stops.trailing_zeros() as usize / 8;
        if ends_name(head[length]) {
            let name = ((stops & stops.wrapping_neg()) >> 6).wrapping_sub(1);
            return (Tag::from_word((word | 0x2020_2020_2020_2020) & name), start + length);
        }
    }
    read_long_name(page, start)
}

#[cold]
fn read_long_name(page: &[u8], start: usize) -> (Tag, usize) {
    let end = name_end(page, start);
    (Tag::from_bytes(&page[start..end]), end)
}

/// Reads what follows a start tag up to where markup resumes, and returns that position.
#[inline(never)]
fn read_content(
    page: &[u8],
    mut at: usize,
    tag: Tag,
    content: Content,
    handler: &mut impl Handler,
) -> usize {
    if matches!(content, Content::Preformatted | Content::Textarea) {
        at += escapes::leading_line_break(&page[at..]);
    }
    let end = match content {
        Content::Markup | Content::Preformatted => return at,
        Content::Stop => return page.len(),
        Content::Plaintext => page.len(),
        _ => raw_text::end(page, at, tag.name().as_bytes(), content == Content::Script),
    };
    if at < end {
        handler.raw_text(Span::new(at, end), content);
    }
    end
}

/// Reads the comment, doctype or CDATA section whose `<` is at `at`, and returns its end.
fn read_declaration(page: &[u8], at: usize, handler: &mut impl Handler) -> usize {
    let rest = &page[at..];
    if rest.starts_with(b"<!--") {
        let (span, after) = read_comment(page, at + 4);
        handler.comment(span);
        return after;
    }
    if rest.starts_with(b"<![CDATA[") && handler.in_foreign_element() {
        let end = memchr::memmem::find(rest, b"]]>").map_or(page.len(), |n| at + n);
        handler.cdata(Span::new(at + 9, end));
        return page.len().min(end + 3);
    }
    let end = memchr::memchr(b'>', rest).map_or(page.len(), |n| at + n);
    let after = page.len().min(end + 1);
    match rest {
        [b'<', b'/', b'>', ..] => {}
        [b'<', b'?', ..] => handler.comment(Span::new(at + 1, end)),
        _ if rest.get(..9).is_some_and(|word| word.eq_ignore_ascii_case(b"<!doctype")) => {
            handler.doctype(Span::new(at, after));
        }
        _ => handler.comment(Span::new(at + 2, end)),
    }
    after
}

/// The text of the comment that starts at `start`, and the position after the comment.
fn read_comment(page: &[u8], start: usize) -> (Span, usize) {
    let rest = &page[start..];
    for closer in memchr::memchr_iter(b'>', rest) {
        if let b"" | b"-" = &rest[..closer] {
            return (Span::new(start, start), start + closer + 1);
        }
        if let [text @ .., b'-', b'-'] | [text @ .., b'-', b'-', b'!'] = &rest[..closer] {
            return (Span::new(start, start + text.len()), start + closer + 1);
        }
    }
    let ([text @ .., b'-', b'-', b'!'] | [text @ .., b'-', b'-'] | [text @ .., b'-'] | text) = rest;
    (Span::new(start, start + text.len()), page.len())
}
