//! The main content and the metadata of any page, read from its parsed tree.
//!
//! ```
//! use trawl_html::Parser;
//!
//! let mut parser = Parser::new();
//! let page = parser.parse("<nav><a href=/>Home</a></nav><h1>Tides</h1><p>They turn twice a day.")?;
//!
//! let content = trawl_article::main_content(&page);
//! let mut text = String::new();
//! page.write_text_skipping(content.root(), |node| content.skips(node), &mut text);
//! assert!(text.ends_with("They turn twice a day.") && !text.contains("Home"));
//! assert_eq!(trawl_article::metadata(&page).title.as_deref(), Some("Tides"));
//! # Ok::<(), trawl_html::ParseError>(())
//! ```

mod content;
mod headline;
mod hints;
mod metadata;
mod outline;

pub use content::{Content, main_content};
pub use metadata::{Metadata, metadata};
