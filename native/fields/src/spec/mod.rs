//! The field language: what a user's JSON means, and the columns that it gives.

mod css;
mod json;
mod schema;
pub(crate) mod types;
mod typing;

use std::sync::Arc;

use regex::Regex;
use trawl_html::Selector;

use crate::convert::Conversion;
pub(crate) use schema::position_of;

/// A valid set of fields. Clones share their parts.
#[derive(Clone, Debug)]
pub struct Fields(pub(crate) Arc<[Field]>);

impl Fields {
    /// Reads the JSON object that users give as the `fields` option.
    pub fn parse(json: &str) -> Result<Fields, SpecError> {
        Ok(Fields(json::parse(json)?.into()))
    }

    /// The names of the top-level fields, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|field| field.name.as_str())
    }

    /// One nullable column for each field.
    pub fn schema(&self) -> arrow_schema::Fields {
        schema::columns(&self.0)
    }

    /// Gives the fields that `schema` names, at any depth, the types that it states. Other fields
    /// stay as they are, and columns that are not fields are ignored.
    pub fn retype(&self, schema: &arrow_schema::Fields) -> Result<Fields, SpecError> {
        Ok(Fields(schema::retype(&self.0, schema)?.into()))
    }

    /// Exactly the fields of `wanted`, at any depth, in its order and with its types. The fields
    /// left out are never evaluated.
    pub fn select(&self, wanted: &arrow_schema::Fields) -> Result<Fields, SpecError> {
        Ok(Fields(schema::select(&self.0, wanted, "")?.into()))
    }
}

/// Why a set of fields was refused: the field, the place and the likely mend.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct SpecError(String);

impl SpecError {
    fn in_field(path: &str, problem: impl std::fmt::Display) -> SpecError {
        SpecError(format!("field \"{path}\": {problem}"))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub name: String,
    /// The name with those of the records around it, as errors give it: `offers.price`.
    pub path: String,
    /// Whether the field holds all matches rather than the first.
    pub list: bool,
    pub query: Query,
    pub shape: Shape,
}

/// Where a field's matches come from.
#[derive(Clone, Debug)]
pub(crate) enum Query {
    /// No search: the match of the enclosing record, or the page.
    Scope(Source),
    /// A search for each ending in the selector list: two in `h1, h2, meta::attr(content)`.
    Search(Vec<(Selector, Source)>),
}

impl Query {
    /// Whether no part has an ending.
    fn is_plain(&self) -> bool {
        match self {
            Query::Scope(source) => *source == Source::Readable,
            Query::Search(parts) => parts.iter().all(|(_, source)| *source == Source::Readable),
        }
    }
}

/// How a match becomes text: the selector's `::` ending.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Source {
    Readable,
    TextNodes,
    Attribute(String),
    Url(String),
    Html,
    Markdown,
    Article,
    ArticleMarkdown,
    Metadata(MetadataKey),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MetadataKey {
    Title,
    Description,
    Author,
    Published,
    Language,
    Canonical,
    Site,
    Image,
}

/// What each match becomes.
#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Scalar(Scalar),
    /// Rows of cells.
    Table(Scalar),
    Record(Vec<Field>),
}

/// The way from a text to a value.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scalar {
    pub regex: Option<Regex>,
    pub conversion: Conversion,
}

/// The known word that `typed` is most likely a slip for.
fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let distance = |word: &str| strsim::damerau_levenshtein(&typed, &word.to_lowercase());
    known
        .into_iter()
        .filter(|word| distance(word) <= word.len().div_ceil(3))
        .min_by_key(|word| distance(word))
}

fn join_path(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.to_owned() } else { format!("{parent}.{name}") }
}
