//! A field's selector: CSS, where each part of a list may have a `::` ending of Trawl's.

use std::ops::Range;

use trawl_html::Selector;

use super::typing::{refuse_slips, syntax, trim_end, with_plain_spaces};
use super::{Query, Source, closest};

const ENDINGS: [&str; 8] =
    ["text", "attr", "url", "html", "markdown", "table", "article", "metadata"];

pub enum Css {
    Values(Query),
    Tables(Query),
    Metadata,
}

enum Ending {
    Source(Source),
    Table,
    Metadata,
}

/// A problem, and the byte of the selector at which it starts.
pub type Problem = (usize, String);

/// What a selector's meaning depends on.
#[derive(Clone, Copy)]
pub struct Place {
    /// Whether the field is inside a record that has a selector.
    pub nested: bool,
    /// Whether the field takes all matches.
    pub list: bool,
}

pub fn parse(css: &str, place: Place) -> Result<Css, String> {
    let css = &with_plain_spaces(css);
    refuse_slips(css).and_then(|()| parse_list(css, place)).map_err(|(at, problem)| {
        if looks_like_xpath(css) {
            return format!("`{css}` looks like XPath, and Trawl takes CSS selectors: //div[@id='a']/a/@href is div[id='a'] > a::attr(href), and /text() is ::text");
        }
        let character = css[..css.floor_char_boundary(at)].chars().count() + 1;
        format!("bad selector `{css}` at character {character}: {problem}")
    })
}

fn parse_list(css: &str, place: Place) -> Result<Css, Problem> {
    let mut parts: Vec<(String, Source)> = Vec::new();
    let mut tables = 0;
    let list = split(css)?;
    for (range, colons) in &list {
        let ending = match *colons {
            Some(at) => {
                ending(css[at + 2..range.end].trim_end()).map_err(|problem| (at, problem))?
            }
            None if css[range.clone()].trim().is_empty() => {
                return Err((
                    range.start,
                    r#"a selector is missing; write one such as "h1" or ".price""#.into(),
                ));
            }
            None => Ending::Source(Source::Readable),
        };
        let elements = css[range.start..colons.unwrap_or(range.end)].trim_start();
        if !place.nested && elements.starts_with(['>', '+', '~']) {
            let problem =
                "outside a record there is no element to start from; put a selector before it";
            return Err((range.start, problem.into()));
        }
        let alone = list.len() == 1 && elements.is_empty();
        let selector = complete(elements, &ending, place);
        let source = match ending {
            Ending::Metadata if alone => return Ok(Css::Metadata),
            Ending::Source(source @ (Source::Article | Source::ArticleMarkdown)) if alone => {
                return Ok(Css::Values(Query::Scope(source)));
            }
            Ending::Metadata | Ending::Source(Source::Article | Source::ArticleMarkdown) => {
                return Err((range.start, "::article and ::metadata describe the whole page, and stand alone; for one element use ::markdown, or no ending".into()));
            }
            Ending::Table => {
                tables += 1;
                Source::Readable
            }
            Ending::Source(source) => source,
        };
        let start = colons.unwrap_or(range.end) - elements.len();
        Selector::parse(&selector).map_err(|error| {
            (
                start + error.position.min(elements.len()),
                format!("{}{}", error.message, mend(elements)),
            )
        })?;
        match parts.iter_mut().find(|(_, other)| *other == source) {
            Some((alike, _)) => alike.extend([", ", &selector]),
            None => parts.push((selector, source)),
        }
    }
    if tables != 0 && tables != list.len() {
        return Err((0, "only some parts of the list end in ::table; add it to each".into()));
    }

    let query = match parts.as_slice() {
        [(selector, source)] if selector == ":scope" => Query::Scope(source.clone()),
        _ => {
            let compile = |(css, source): (String, _)| {
                Ok((Selector::parse(&css).map_err(|error| (0, error.message))?, source))
            };
            Query::Search(parts.into_iter().map(compile).collect::<Result<_, Problem>>()?)
        }
    };
    Ok(if tables == 0 { Css::Values(query) } else { Css::Tables(query) })
}

/// Spells out what an ending implies about its element.
fn complete(elements: &str, ending: &Ending, place: Place) -> String {
    let trimmed = trim_end(elements);
    let dangles =
        syntax(trimmed).any(|(at, c)| at + 1 == trimmed.len() && matches!(c, '>' | '+' | '~'));
    // Asking for the attribute lets the search for a first match stop there.
    let having = match ending {
        Ending::Source(Source::Attribute(name) | Source::Url(name)) if !place.list => {
            format!(
                "[{}]",
                name.chars().map(|c| format!("\\{:06x}", u32::from(c))).collect::<String>()
            )
        }
        _ => String::new(),
    };
    match ending {
        Ending::Source(Source::Readable) => trimmed.into(),
        _ if trimmed.is_empty() && place.nested => ":scope".into(),
        Ending::Table if trimmed.is_empty() => "table".into(),
        Ending::Source(Source::Html | Source::Markdown) if trimmed.is_empty() => ":root".into(),
        _ if trimmed.is_empty() || dangles => {
            format!("{trimmed} *{having}")
        }
        // As in Scrapy, `div ::text` reads the div and everything in it.
        Ending::Source(Source::TextNodes | Source::Attribute(_) | Source::Url(_))
            if trimmed != elements =>
        {
            format!("{trimmed}{having}, {trimmed} *{having}")
        }
        _ => format!("{trimmed}{having}"),
    }
}

/// A part of a selector list, and the place of its `::`.
type Part = (Range<usize>, Option<usize>);

fn split(css: &str) -> Result<Vec<Part>, Problem> {
    let (mut parts, mut start, mut colons, mut depth) = (Vec::new(), 0, None, 0_usize);
    for (at, mark) in syntax(css) {
        match mark {
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            ':' if depth == 0 && css[at..].starts_with("::") => colons = colons.or(Some(at)),
            ':' if colons.is_none() && css[at..].starts_with("::") => {
                return Err((
                    at,
                    "an ending comes last, outside any brackets; close them first".into(),
                ));
            }
            ',' if depth == 0 => {
                parts.push((start..at, colons.take()));
                start = at + 1;
            }
            _ => {}
        }
    }
    parts.push((start..css.len(), colons));
    Ok(parts)
}

fn ending(text: &str) -> Result<Ending, String> {
    let (name, rest) = text.split_at(
        text.find(|c: char| !c.is_alphanumeric() && c != '-' && c != '_').unwrap_or(text.len()),
    );
    let (argument, rest) = match rest.strip_prefix('(') {
        Some(open) => {
            open.split_once(')').ok_or_else(|| format!("::{name}( is not closed; add )"))?
        }
        None => ("", rest),
    };
    let argument = argument.trim().trim_matches(['"', '\'']).replace('\\', "");
    let name = name.to_lowercase();
    let ending = match (name.as_str(), argument.as_str()) {
        ("attr" | "url", argument) if argument.is_empty() || argument.contains([' ', ',']) => {
            return Err(format!("::{name} takes one attribute's name, as in a::{name}(href)"));
        }
        ("attr", _) => Ending::Source(Source::Attribute(argument)),
        ("url", _) => Ending::Source(Source::Url(argument)),
        ("text", "") => Ending::Source(Source::TextNodes),
        ("html", "") => Ending::Source(Source::Html),
        ("markdown", "") => Ending::Source(Source::Markdown),
        ("article", "") => Ending::Source(Source::Article),
        ("article", format) if format.eq_ignore_ascii_case("markdown") => {
            Ending::Source(Source::ArticleMarkdown)
        }
        ("article", _) => return Err("write ::article or ::article(markdown)".into()),
        ("table", "") => Ending::Table,
        ("metadata", "") => Ending::Metadata,
        (name, _) if ENDINGS.contains(&name) => return Err(format!("::{name} takes no argument")),
        (name, _) => return Err(unknown_ending(name)),
    };
    if rest.is_empty() {
        Ok(ending)
    } else if rest.contains("::") {
        Err(format!("a selector takes one ending; keep either ::{name} or `{}`", rest.trim()))
    } else {
        Err(format!("nothing may follow ::{name}; move `{}` before it", rest.trim()))
    }
}

fn unknown_ending(name: &str) -> String {
    let mend = match (name, closest(name, ENDINGS)) {
        ("href" | "src" | "content" | "value" | "alt" | "title" | "id" | "class", _) => {
            format!("did you mean ::attr({name})?")
        }
        ("attribute" | "attrib", _) => "did you mean ::attr?".into(),
        ("md", _) => "did you mean ::markdown?".into(),
        ("before" | "after", _) => "what a style sheet adds is not in the page".into(),
        (
            "first-child" | "last-child" | "nth-child" | "nth-of-type" | "not" | "has" | "is"
            | "contains",
            _,
        ) => {
            format!("did you mean :{name}, with one colon?")
        }
        (_, Some(meant)) => format!("did you mean ::{meant}?"),
        (_, None) => format!("the endings are ::{}", ENDINGS.join(", ::")),
    };
    format!("unknown ending ::{name}; {mend}")
}

/// The usual cause of a selector that the CSS parser refuses, if it is one of Trawl's own.
fn mend(elements: &str) -> String {
    let one_colon = ENDINGS.iter().find(|name| elements.contains(&format!(":{name}")));
    match (one_colon, elements.rsplit_once('@')) {
        (Some(name), _) => format!("; did you mean ::{name}, with two colons, at the end?"),
        (_, Some((_, attribute))) => format!("; did you mean ::attr({attribute})?"),
        _ if elements.trim_start().starts_with('<') => {
            "; write the tag's name without < and >".into()
        }
        _ => String::new(),
    }
}

/// Asked only of selectors that are not CSS.
fn looks_like_xpath(css: &str) -> bool {
    let outside_quotes: String = syntax(css).map(|(_, c)| c).collect();
    let marks = [
        "//",
        "[@",
        "(@",
        "/@",
        "/text()",
        "sibling::",
        "ancestor::",
        "descendant::",
        "parent::",
        "self::",
    ];
    ["/", "./", "(/", "..", "@"].iter().any(|start| css.trim_start().starts_with(start))
        || marks.iter().any(|mark| outside_quotes.contains(mark))
        || outside_quotes
            .split(['[', ']'])
            .step_by(2)
            .any(|steps| steps.contains('/') && !steps.contains(['.', '#', '<']))
}
