//! Trawl's field language: from a JSON spec and HTML pages to Arrow arrays.
//!
//! ```
//! use arrow_array::cast::AsArray;
//! use trawl_fields::{Extractor, Fields};
//!
//! let fields = Fields::parse(r#"{"title": "h1", "links": ["a::attr(href)"]}"#)?;
//! let mut extractor = Extractor::new(&fields, jiff::tz::TimeZone::UTC);
//! extractor.append("<h1>Hello</h1><a href=/next>", None)?;
//! assert_eq!(extractor.finish()[0].as_string::<i32>().value(0), "Hello");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod budget;
mod column;
mod convert;
mod extractor;
mod page;
mod record;
mod render;
mod spec;

pub use convert::{convert_texts, parse_type};
pub use extractor::{Extractor, PageError, bug_report};
pub use spec::{Fields, SpecError};
pub use trawl_html::Hints;
