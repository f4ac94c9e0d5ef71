//! Parses selectors with the `selectors` crate, and explains what it refuses.

use std::fmt;

use cssparser::{CowRcStr, ParseError, ParseErrorKind, ToCss};
use precomputed_hash::PrecomputedHash;
use selectors::parser::{self, ParseRelative, SelectorParseErrorKind};

const MAX_BYTES: usize = 16 << 10;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message} (at byte {position})")]
pub struct SelectorError {
    /// The offset, in bytes, up to which the selector makes sense.
    pub position: usize,
    pub message: String,
}

pub type SelectorList = parser::SelectorList<Grammar>;

pub fn parse(css: &str) -> Result<SelectorList, SelectorError> {
    if css.len() > MAX_BYTES {
        let message = format!("a selector may have at most {MAX_BYTES} bytes");
        return Err(SelectorError { position: css.floor_char_boundary(MAX_BYTES), message });
    }
    parse_list(css).map_err(|error| {
        let position = sound_length(css);
        let rest = &css[position..];
        let message = explain_leading_digit(rest).or_else(|| explain_not_equal(rest));
        SelectorError { position, message: message.unwrap_or_else(|| explain(error)) }
    })
}

fn parse_list(css: &str) -> Result<SelectorList, ParseError<Problem>> {
    SelectorList::parse(&Grammar, &mut cssparser::Parser::new(css), ParseRelative::ForScope)
}

/// The crate's errors have no position. This finds the longest beginning, in whole words, that is
/// a selector; CSS closes any brackets that it leaves open.
fn sound_length(css: &str) -> usize {
    let breaks = css
        .char_indices()
        .rev()
        .filter(|&(at, c)| !is_in_word(c) || !css[..at].ends_with(is_in_word));
    breaks.map(|(at, _)| at).find(|&at| parse_list(&css[..at]).is_ok()).unwrap_or(0)
}

/// Pages have ids and classes such as `2col`, which CSS cannot spell after `#` or `.`.
fn explain_leading_digit(rest: &str) -> Option<String> {
    let (sign, rest) = rest.trim_start_matches([' ', ',', '>', '+', '~']).split_at_checked(1)?;
    let name = rest.split(|c| !is_in_word(c)).next()?;
    let test = match sign {
        "#" => "id=",
        "." => "class~=",
        _ => return None,
    };
    name.starts_with(|c: char| c.is_ascii_digit()).then(|| {
        format!("a name after `{sign}` cannot start with a digit; write `[{test}\"{name}\"]`")
    })
}

/// jQuery, Scrapy and BeautifulSoup have `[a!=v]`.
fn explain_not_equal(rest: &str) -> Option<String> {
    let message = "CSS has no `!=`; write `:not([rel=\"next\"])` for `[rel!=\"next\"]`";
    rest.trim_start().starts_with("!=").then(|| message.to_owned())
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '-' || c == '_'
}

fn explain(error: ParseError<Problem>) -> String {
    use SelectorParseErrorKind::*;
    let message = match error.kind {
        ParseErrorKind::Custom(Problem::Explained(message)) => return message,
        ParseErrorKind::Custom(Problem::Syntax(kind)) => match kind {
            EmptySelector => "expected a selector, such as `div`, `.price` or `#main`",
            DanglingCombinator => "expected a selector after the combinator",
            ClassNeedsIdent => "expected a class name after `.`",
            BadValueInAttr => "put the attribute's value in quotes, as in `[href=\"/a\"]`",
            NoQualifiedNameInAttributeSelector
            | InvalidQualNameInAttr
            | UnexpectedTokenInAttributeSelector
            | ExpectedBarInAttr => {
                "expected an attribute test, such as `[href]` or `[rel=\"next\"]`"
            }
            ExpectedNamespace | ExplicitNamespaceUnexpectedToken => {
                "namespaces are not supported; write the name alone, and separate selectors with `,`"
            }
            InvalidState => {
                "`:has()` cannot hold another `:has()`; write `:has(a b)` for `:has(a:has(b))`"
            }
            _ => "expected a pseudo-class, such as `:first-child`",
        },
        ParseErrorKind::Basic(cssparser::BasicParseErrorKind::EndOfInput) => {
            "the selector ends too early"
        }
        ParseErrorKind::Basic(cssparser::BasicParseErrorKind::TooManyNestedBlocks) => {
            "the selector's brackets are nested too deeply"
        }
        ParseErrorKind::Basic(_) => {
            "unexpected text; put attribute values in quotes, and `\\` before punctuation in a name"
        }
    };
    message.to_owned()
}

pub enum Problem {
    Syntax(SelectorParseErrorKind),
    Explained(String),
}

impl From<SelectorParseErrorKind> for Problem {
    fn from(kind: SelectorParseErrorKind) -> Self {
        Problem::Syntax(kind)
    }
}

/// The pseudo-classes that the crate leaves to its user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PseudoClass {
    Contains(String),
    Language(Vec<String>),
    /// One that in a page without scripts means the same as these selectors.
    Alias(&'static str),
}

const ALIASES: &[(&str, &str)] = &[
    ("any-link", "a[href], area[href]"),
    ("link", ":any-link"),
    ("checked", "input[checked]:is([type=checkbox], [type=radio]), option[selected]"),
    (
        "disabled",
        ":is(button, fieldset, input, optgroup, option, select, textarea)[disabled], \
         optgroup[disabled] > option, \
         :is(button, fieldset, input, select, textarea):is(fieldset[disabled] > *, \
         fieldset[disabled] > :not(legend:first-of-type) *)",
    ),
    ("enabled", ":is(button, fieldset, input, optgroup, option, select, textarea):not(:disabled)"),
    ("open", ":is(details, dialog)[open]"),
    ("required", ":is(input, select, textarea)[required]"),
    ("optional", ":is(input, select, textarea):not([required])"),
];

fn unknown_pseudo_class(name: &str) -> ParseError<Problem> {
    let mend = match name.to_ascii_lowercase().as_str() {
        "first" | "last" | "eq" | "nth" | "gt" | "lt" | "even" | "odd" => {
            "use `:first-child`, `:last-child`, `:nth-child(2)` or `:nth-of-type(2)`"
        }
        "active" | "focus" | "focus-visible" | "focus-within" | "hover" | "target" | "visible"
        | "hidden" | "visited" => "it needs a browser's window",
        "default" | "dir" | "in-range" | "indeterminate" | "invalid" | "out-of-range"
        | "placeholder-shown" | "read-only" | "read-write" | "valid" => {
            "test an attribute, as in `[readonly]` or `[dir=\"rtl\"]`"
        }
        "any" | "matches" => "write `:is()`",
        "selected" => "write `:checked`",
        "header" | "heading" => "write `:is(h1, h2, h3, h4, h5, h6)`",
        "contains" | "has-text" | "-soup-contains" => "write `:contains(\"text\")`",
        _ => "if the colon is part of a name, write it as `\\:`",
    };
    ParseError::custom(Problem::Explained(format!("`:{name}` is not supported; {mend}")))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grammar;

impl<'i> parser::Parser<'i> for Grammar {
    type Impl = Grammar;
    type Error = Problem;

    fn parse_nth_child_of(&self) -> bool {
        true
    }

    fn parse_is_and_where(&self) -> bool {
        true
    }

    fn parse_has(&self) -> bool {
        true
    }

    /// A mistake inside `:is()` is an error, where a browser would silently match nothing.
    fn allow_forgiving_selectors(&self) -> bool {
        false
    }

    fn parse_non_ts_pseudo_class(
        &self,
        name: CowRcStr<'i>,
    ) -> Result<PseudoClass, ParseError<Problem>> {
        let alias = ALIASES.iter().find(|(alias, _)| name.eq_ignore_ascii_case(alias));
        alias.map(|(_, css)| PseudoClass::Alias(css)).ok_or_else(|| unknown_pseudo_class(&name))
    }

    fn parse_non_ts_functional_pseudo_class(
        &self,
        name: CowRcStr<'i>,
        arguments: &mut cssparser::Parser<'i>,
        _after_part: bool,
    ) -> Result<PseudoClass, ParseError<Problem>> {
        let word =
            |input: &mut cssparser::Parser<'i>| Ok(input.expect_ident_or_string()?.to_string());
        match name.to_ascii_lowercase().as_str() {
            "contains" => arguments.parse_entirely(word).map(PseudoClass::Contains).map_err(|_| {
                let message = "put the text in quotes, as in `:contains(\"Unit price\")`";
                ParseError::custom(Problem::Explained(message.to_owned()))
            }),
            "lang" => arguments.parse_comma_separated(word).map(PseudoClass::Language),
            _ => Err(unknown_pseudo_class(&name)),
        }
    }

    fn parse_pseudo_element(
        &self,
        name: CowRcStr<'i>,
    ) -> Result<NoPseudoElement, ParseError<Problem>> {
        Err(ParseError::custom(Problem::Explained(format!("`::{name}` cannot be used here"))))
    }

    fn parse_functional_pseudo_element(
        &self,
        name: CowRcStr<'i>,
        _arguments: &mut cssparser::Parser<'i>,
    ) -> Result<NoPseudoElement, ParseError<Problem>> {
        self.parse_pseudo_element(name)
    }
}

impl parser::SelectorImpl for Grammar {
    type ExtraMatchingData<'a> = ();
    type AttrValue = Word;
    type Identifier = Word;
    type LocalName = Word;
    type NamespaceUrl = Word;
    type NamespacePrefix = Word;
    type BorrowedNamespaceUrl = Word;
    type BorrowedLocalName = Word;
    type NonTSPseudoClass = PseudoClass;
    type PseudoElement = NoPseudoElement;
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word(pub String);

impl From<&str> for Word {
    fn from(word: &str) -> Self {
        Word(word.to_owned())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NoPseudoElement {}

// The crate asks for the rest, but uses it only to match and to print.

impl PrecomputedHash for Word {
    fn precomputed_hash(&self) -> u32 {
        0
    }
}

impl parser::PseudoElement for NoPseudoElement {}

impl parser::NonTSPseudoClass for PseudoClass {
    fn is_active_or_hover(&self) -> bool {
        false
    }

    fn is_user_action_state(&self) -> bool {
        false
    }
}

macro_rules! print_as_debug {
    ($($name:ty),*) => {$(
        impl ToCss for $name {
            fn to_css<W: fmt::Write>(&self, out: &mut W) -> fmt::Result {
                write!(out, "{self:?}")
            }
        }
    )*};
}

print_as_debug!(Word, PseudoClass, NoPseudoElement);
