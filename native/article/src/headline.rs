//! Finds the heading that names the page. The article follows it, and the byline is near it.

use trawl_html::{Document, Tag};

use crate::hints::Hints;
use crate::outline::Outline;

/// What stands between a page's title and its site's name.
const SEPARATORS: &[&str] =
    &[" | ", " - ", " – ", " — ", " · ", " • ", " :: ", " » ", " « ", " › ", " / ", "｜", "|", "_"];

/// The heading that agrees best with the titles in the head, or else the longest `<h1>`.
pub(crate) fn find(outline: &Outline) -> Option<Headline> {
    let titles = declared_titles(&outline.document);
    let mut best = (0.0, None);
    let mut aside_until = 0;
    for (index, item) in outline.items.iter().enumerate() {
        let rank = match item.tag {
            Tag::Nav | Tag::Aside | Tag::Footer => {
                aside_until = item.end.max(aside_until);
                continue;
            }
            Tag::H1 => 1.0,
            Tag::H2 => 0.7,
            Tag::H3 | Tag::H4 => 0.5,
            _ => continue,
        };
        let is_link = item.size.plain() == 0.0;
        let is_aside = index < aside_until || item.hints.any(Hints::FURNITURE);
        let rank = rank
            * if is_aside {
                0.15
            } else if is_link {
                0.6
            } else {
                1.0
            };
        // No heading scores more than this, so most need not be read.
        if rank * 1.3 <= best.0 {
            continue;
        }
        let Some(text) = outline.short_text(index) else { continue };
        // Documentation ends each heading with a sign that links to it.
        let text = text.trim_end_matches(['¶', ' ']).to_owned();
        let letters = letters(&text);
        let agreement = titles.iter().map(|title| agreement(&letters, title)).fold(0.0, f32::max);
        let is_declared = agreement > 0.0;
        let is_plain_h1 = item.tag == Tag::H1 && !is_link && !is_aside;
        let standing = if is_plain_h1 { 0.2 + item.size.text.min(50.0) / 500.0 } else { 0.0 };
        let score = rank * (agreement + standing);
        if score > best.0 {
            best = (score, Some(Headline { item: index, text, is_declared }));
        }
    }
    best.1.map(|headline| without_kicker(outline, headline, &titles))
}

/// A heading may hold a topic or a date beside the part that is the declared title.
fn without_kicker(outline: &Outline, headline: Headline, titles: &[String]) -> Headline {
    if titles.contains(&letters(&headline.text)) {
        return headline;
    }
    let mut parts = outline.subtree(headline.item).filter_map(|part| outline.short_text(part));
    match parts.find(|part| titles.contains(&letters(part))) {
        Some(text) => Headline { text, ..headline },
        None => headline,
    }
}

pub(crate) struct Headline {
    pub item: usize,
    pub text: String,
    /// Whether a title in the head bears it out.
    pub is_declared: bool,
}

/// The longest part of a title such as "Tides | The Coast Post" that is not the site's name.
pub(crate) fn without_site<'a>(title: &'a str, site: Option<&str>) -> &'a str {
    let site = site.map(letters);
    let is_site = |part: &str| site.as_ref().is_some_and(|site| *site == letters(part));
    // An underscore separates only where there are no spaces; elsewhere it is part of a name.
    let separators = SEPARATORS.iter().filter(|&&mark| mark != "_" || !title.is_ascii());
    for separator in separators {
        let (Some((first, tail)), Some((head, last))) =
            (title.split_once(separator), title.rsplit_once(separator))
        else {
            continue;
        };
        let site_leads = is_site(first) || (!is_site(last) && head.len() * 2 < last.len());
        return if site_leads { tail } else { head }.trim();
    }
    title
}

/// The letters of `<title>` and `og:title`, less the site's name.
fn declared_titles(document: &Document) -> Vec<String> {
    let mut titles = [None, None];
    let head = document.descendants(document.root()).take_while(|&n| document.tag(n) != Tag::H1);
    for node in head {
        match document.tag(node) {
            Tag::Title if document.is_html(node) && titles[0].is_none() => {
                titles[0] = document.own_text(node).next();
            }
            Tag::Meta if document.attr(node, "property").is_some_and(|p| p == "og:title") => {
                titles[1] = document.attr(node, "content");
            }
            Tag::Body if titles[0].is_some() => break,
            _ => {}
        }
    }
    let titles = titles.iter().flatten().filter(|title| title.len() <= 1000);
    // A short title may precede a long site name.
    let opening = |title: &str| SEPARATORS.iter().find_map(|mark| title.find(mark));
    let forms = titles.flat_map(|title| {
        let longest = without_site(title, None);
        let first = opening(title).filter(|_| !title.starts_with(longest)).map(|end| &title[..end]);
        [Some(longest), first]
    });
    forms.flatten().map(letters).collect()
}

/// Text without case, spaces or punctuation, in which titles differ for no reason.
pub(crate) fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The share of the longer text that the shorter one makes up, if that is much.
fn agreement(a: &str, b: &str) -> f32 {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    let share = short.len() as f32 / long.len() as f32;
    if share > 0.3 && long.contains(short) { share } else { 0.0 }
}
