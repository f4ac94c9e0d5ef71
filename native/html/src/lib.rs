//! Bytes of a page to a tree, and selectors over that tree. No I/O.
//!
//! ```
//! use trawl_html::{Hints, Matches, Parser, Selector, SelectorSet, Want};
//!
//! let items = SelectorSet::new([(Selector::parse("ul > li")?, Want::All)]);
//! let (mut parser, mut matches) = (Parser::new(), Matches::default());
//!
//! let page = parser.parse_bytes(b"<ul><li>one<li>two &amp; three", &Hints::default())?;
//! items.select(&page, None, &mut matches);
//! let mut text = String::new();
//! page.write_text(matches.of(0)[1], &mut text);
//! assert_eq!(text, "two & three");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builder;
mod charset;
mod lexer;
mod parser;
mod selector;
mod simd;
mod tag;
mod tree;

pub use charset::{Hints, decode};
pub use encoding_rs::Encoding;
pub use lexer::{Attribute, Attributes};
pub use parser::{MAX_DEPTH, ParseError, Parser};
pub use selector::{Matches, Selector, SelectorError, SelectorSet, Want};
pub use tag::Tag;
pub use tree::{Document, Edge, Kind, Namespace, NodeId, Walk};
