//! The way in: a page's bytes or text to a [`Document`].

use std::borrow::Cow;

use crate::builder;
use crate::charset::{Hints, decode};
use crate::tree::{Arena, Document};

/// Elements nest at most this deep, as in Chromium. Deeper ones become siblings.
pub const MAX_DEPTH: usize = 512;

/// Positions in a page are 32 bits wide.
const MAX_BYTES: usize = 1 << 30;

/// Why a page has no tree. Markup that is merely wrong is never an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    #[error("the page's text is over the parser's limit of 1 GiB; split it, or read it as lines")]
    TooLarge,
    #[error(
        "the page leaves thousands of formatting or <object> tags unclosed, and mending them as a \
         browser does would take time or memory out of all proportion to its size; close them"
    )]
    TooTangled,
}

/// Parses one page after another into the same memory.
#[derive(Default)]
pub struct Parser {
    arena: Arena,
    /// The text of the last page whose bytes were not UTF-8.
    transcoded: String,
}

impl Parser {
    pub fn new() -> Self {
        Self::default()
    }

    /// Builds the tree that a browser with scripting off builds. A leading BOM is dropped.
    pub fn parse<'a>(&'a mut self, page: &'a str) -> Result<Document<'a>, ParseError> {
        parse_into(&mut self.arena, page)
    }

    /// Parses the text that [`decode`] gives.
    pub fn parse_bytes<'a>(
        &'a mut self,
        page: &'a [u8],
        hints: &Hints,
    ) -> Result<Document<'a>, ParseError> {
        let text = match decode(page, hints).0 {
            Cow::Borrowed(text) => text,
            Cow::Owned(text) => {
                self.transcoded = text;
                &self.transcoded
            }
        };
        parse_into(&mut self.arena, text)
    }
}

fn parse_into<'a>(arena: &'a mut Arena, page: &'a str) -> Result<Document<'a>, ParseError> {
    if page.len() > MAX_BYTES {
        return Err(ParseError::TooLarge);
    }
    let page = page.strip_prefix('\u{feff}').unwrap_or(page);
    builder::build(page, arena)?;
    arena.document(page).ok_or(ParseError::TooLarge)
}
