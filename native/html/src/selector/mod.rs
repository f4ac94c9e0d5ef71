//! CSS selectors. The `selectors` crate parses them, and they are compiled to [`Test`]s.
//!
//! That crate's matcher searches the siblings anew for each element, so `a ~ b` and `:has(~ b)`
//! take quadratic time on a long list. Here every search along the tree remembers its answers.

mod compile;
mod matcher;
mod outside;
mod set;
mod syntax;
mod words;

use std::fmt;

use cssparser::ToCss;
use selectors::attr::{AttrSelectorOperator, ParsedCaseSensitivity};
use selectors::parser::AnPlusB;
pub use set::{Matches, SelectorSet, Want};
pub use syntax::SelectorError;

use crate::tag::Tag;

/// A comma-separated list of selectors.
#[derive(Clone, Debug)]
pub struct Selector {
    alternatives: Vec<Alternative>,
    /// How many [`Memo`]s the alternatives use.
    memos: usize,
}

impl Selector {
    /// Parses Level 4 selectors and `:contains("text")`. One that starts with `>`, `+` or `~`
    /// starts from `:scope`.
    pub fn parse(css: &str) -> Result<Selector, SelectorError> {
        compile::compile(&syntax::parse(css)?)
    }
}

/// One selector of a list.
#[derive(Clone, Debug)]
struct Alternative {
    compound: Compound,
    reach: Reach,
    /// The rest of the selector, which goes on from the match of `compound`.
    legs: Vec<Leg>,
}

/// The part of a selector from one `~` among the scope's siblings up to the next, or to its end.
/// `+ p ~ h2 + ul ~ table td` has the legs `~ h2 + ul` and `~ table td`.
#[derive(Clone, Debug)]
struct Leg {
    /// Its scope is the first match of what comes before it.
    compound: Compound,
    /// How many `+` follow the `~`.
    next_siblings: usize,
}

/// Tests that an element must all pass, cheapest first.
type Compound = Vec<Test>;

#[derive(Clone, Debug)]
enum Test {
    Tag(Tag),
    /// The name of a [`Tag::Other`].
    Name(String),
    Id(String),
    Class(String),
    Attribute {
        name: String,
        value: Option<ValueTest>,
    },
    Root,
    Empty,
    Scope,
    /// The element is a later sibling of the scope.
    AfterScope,
    Contains(String),
    Language(Vec<String>, Memo),
    Any(Vec<Compound>),
    Not(Vec<Compound>),
    Nth(Nth, Memo),
    /// Some element that is related in this way passes the tests.
    Related(Relation, Compound, Memo),
}

#[derive(Clone)]
struct ValueTest {
    operator: AttrSelectorOperator,
    expected: String,
    case: ParsedCaseSensitivity,
}

impl fmt::Debug for ValueTest {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}{:?}", self.operator.to_css_string(), self.expected)
    }
}

#[derive(Clone, Debug)]
struct Nth {
    positions: AnPlusB,
    from_end: bool,
    of_type: bool,
    /// Only the siblings that pass one of these count.
    among: Vec<Compound>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Relation {
    Parent,
    Ancestor,
    Previous,
    Earlier,
    Child,
    Descendant,
    Next,
    Later,
}

/// A table with an answer for each node.
#[derive(Clone, Copy, Debug)]
struct Memo {
    index: usize,
    /// Whether the answers change with the scope.
    scoped: bool,
}

/// Where a selector looks for matches, given a scope.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Reach {
    /// Below the scope.
    Inside,
    /// At the scope too, as `:scope.active` does.
    Itself,
    /// In this many siblings after the scope, as `+ dd a` does in one.
    NextSiblings(usize),
    /// In all siblings after the scope. Only for a selector that cannot be cut into [`Leg`]s, as it
    /// names the scope again.
    LaterSiblings,
}
