//! Which charset a page is in.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252, X_USER_DEFINED};

use crate::lexer::{self, Attributes, Content, Handler, Span};
use crate::tag::Tag;

/// What is known about a page's charset from outside the page.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hints<'a> {
    /// The charset that the user asked for.
    pub charset: Option<&'static Encoding>,
    /// The Content-Type of the HTTP response that a WARC recorded.
    pub response_type: Option<&'a str>,
    /// The Content-Type of the stored object.
    pub stored_type: Option<&'a str>,
}

/// The text of a page, without its BOM, and the charset that it was in. That is the first of: its
/// BOM; `hints.charset`; UTF-8, if the bytes are valid UTF-8 and not all ASCII;
/// `hints.response_type`; the page's own declaration; `hints.stored_type`; a guess.
pub fn decode<'a>(page: &'a [u8], hints: &Hints) -> (Cow<'a, str>, &'static Encoding) {
    let (stated, page) = match Encoding::for_bom(page) {
        Some((encoding, length)) => (Some(encoding), &page[length..]),
        None => (hints.charset, page),
    };
    let may_be_utf8 = stated.is_none_or(|encoding| encoding == UTF_8);
    let valid = may_be_utf8.then(|| simdutf8::basic::from_utf8(page).ok()).flatten();
    let is_utf8 = || valid.is_some() && Encoding::ascii_valid_up_to(page) < page.len();
    let encoding = stated
        .or_else(|| is_utf8().then_some(UTF_8))
        .or_else(|| parameter(hints.response_type?, "charset"))
        .or_else(|| declared(page))
        .or_else(|| parameter(hints.stored_type?, "charset"))
        .unwrap_or_else(|| guessed(page));
    match valid {
        // Here the charset is UTF-8, or the page is all ASCII.
        Some(text) if encoding.is_ascii_compatible() => (Cow::Borrowed(text), encoding),
        _ => (encoding.decode_without_bom_handling(page).0, encoding),
    }
}

fn guessed(page: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Allow);
    detector.feed(page, true);
    detector.guess(None, Utf8Detection::Allow)
}

/// The charset of the first `<meta>` that names one, or else of the XML declaration.
fn declared(page: &[u8]) -> Option<&'static Encoding> {
    let search = |length: usize, content| {
        let page = &page[..page.len().min(length)];
        let mut search = MetaSearch { page, content, found: None };
        lexer::lex(page, &mut search);
        search.found
    };
    // The standard's first look, at 1,024 bytes, takes even the text of a script for markup.
    let meta = search(1024, |_| Content::Markup).or_else(|| search(u32::MAX as usize, Content::of));
    let encoding = meta.or_else(|| {
        let declaration = page.strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
        parameter(&String::from_utf8_lossy(declaration), "encoding")
    })?;
    // A declaration that could be read as ASCII is not in UTF-16.
    Some(match encoding.name() {
        "UTF-16LE" | "UTF-16BE" => UTF_8,
        _ if encoding == X_USER_DEFINED => WINDOWS_1252,
        _ => encoding,
    })
}

struct MetaSearch<'a> {
    page: &'a [u8],
    content: fn(Tag) -> Content,
    found: Option<&'static Encoding>,
}

impl Handler for MetaSearch<'_> {
    fn start_tag(&mut self, tag: Tag, span: Span) -> Content {
        if tag == Tag::Meta {
            self.found = meta_charset(&String::from_utf8_lossy(&self.page[span.range()]));
        }
        if self.found.is_some() { Content::Stop } else { (self.content)(tag) }
    }
}

fn meta_charset(tag: &str) -> Option<&'static Encoding> {
    let attribute = |name| Attributes::of_tag(tag, 0).get(name);
    attribute("charset").and_then(|label| Encoding::for_label(label.as_bytes())).or_else(|| {
        attribute("http-equiv").filter(|header| header.eq_ignore_ascii_case("content-type"))?;
        parameter(&attribute("content")?, "charset")
    })
}

/// The charset after `name=` in `text`, read as the standard reads a `<meta>`'s `content`.
fn parameter(text: &str, name: &str) -> Option<&'static Encoding> {
    let text = text.to_ascii_lowercase();
    let mut mentions = text.match_indices(name).map(|(at, _)| &text[at + name.len()..]);
    let value = mentions.find_map(|rest| rest.trim_ascii_start().strip_prefix('='))?;
    let value = value.trim_ascii_start();
    let label = match value.chars().next()? {
        quote @ ('"' | '\'') => value[1..].split_once(quote)?.0,
        _ => value.split(|c: char| c == ';' || c.is_ascii_whitespace()).next()?,
    };
    Encoding::for_label(label.as_bytes())
}
