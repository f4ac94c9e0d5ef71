//! Gets the names out of a byline such as "By Ann Lee and Bo Chen | 3 April 2020".

use super::tidy;

/// What introduces an author, in lower case. Longer forms come first.
#[rustfmt::skip]
const INTRODUCTIONS: &[&str] = &[
    "written by", "posted by", "published by", "story by", "words by", "by", "authors", "author",
    "geschrieben von", "veröffentlicht von", "verfasst von", "erstellt von", "ein beitrag von",
    "ein artikel von", "artikel von", "beitrag von", "interview", "von", "autorin", "autoren", "autor", "text", "écrit par", "publié par",
    "par", "auteur", "escrito por", "por", "door", "автор", "作者", "记者", "著者",
];

const CONJUNCTIONS: &[&str] = &["and", "und", "et", "&"];

/// Words that end the names and start the date or the like.
const ENDINGS: &[&str] = &["on", "am", "le", "in", "for", "-", "–", "—", "updated", "published"];

/// Words that stand beside a name in a byline, and start none.
#[rustfmt::skip]
const LABELS: &[&str] = &[
    "posted", "published", "updated", "written", "follow", "about", "more", "view", "photo", "image",
    "contact", "veröffentlicht", "publiziert", "aktualisiert", "über", "alle", "mehr", "foto", "bild",
    "kontakt", "datum", "quelle", "publié", "publicado",
];

/// More than any byline has, and a bound on the search for repeats.
const MAX_NAMES: usize = 100;

/// The distinct names in these texts, joined by `; `.
pub(super) fn join(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Option<String> {
    let mut names: Vec<String> = Vec::new();
    for name in texts.into_iter().flat_map(|text| split(text.as_ref())).take(MAX_NAMES) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    Some(names.join("; ")).filter(|names| !names.is_empty())
}

/// What follows "By" or its like, if `text` starts with that.
pub(super) fn after_introduction(text: &str) -> Option<&str> {
    INTRODUCTIONS.iter().find_map(|introduction| {
        let (start, rest) = text.split_at_checked(introduction.len())?;
        let names = rest.trim_start_matches([' ', '\u{a0}', ':', '：']);
        let is_word = names.len() < rest.len() || rest.is_empty();
        (is_word && start.to_lowercase() == *introduction).then_some(names)
    })
}

fn split(text: &str) -> Vec<String> {
    let Some(text) = tidy(text).filter(|text| !text.contains("://")) else { return Vec::new() };
    let after_by = text.split_once(" by ").map(|(_, names)| names);
    let text = after_introduction(&text).or(after_by).unwrap_or(&text);
    let text = text.split(['|', '·', '•', '(']).next().unwrap_or_default();
    let is_ending = |word: &str| {
        ENDINGS.contains(&word)
            || word.contains('：')
            || word.starts_with(|c: char| c.is_ascii_digit() || c == '@')
    };
    let words: Vec<&str> = text.split(' ').take_while(|word| !is_ending(word)).collect();
    let whole = words.join(" ");
    let marked = words.iter().map(|word| if CONJUNCTIONS.contains(word) { "," } else { word });
    let marked = marked.collect::<Vec<_>>().join(" ");
    // "Ann Lee, Bo Chen" is two names, but "Lee, Ann" and "Food and Drink" are one each.
    let full_names = marked.split(',').filter(|part| part.trim().contains(' ')).count();
    let names: Vec<&str> = match full_names > 1 {
        true => marked.split([',', ';']).collect(),
        false => whole.split([';', '、']).collect(),
    };
    let names = names.into_iter().map(|name| name.trim_matches([' ', ',', ':', '/']));
    names.filter(|name| is_name(name)).map(str::to_owned).collect()
}

fn is_name(text: &str) -> bool {
    let first_word = text.split([' ', ':']).next().unwrap_or_default().to_lowercase();
    text.contains(char::is_alphabetic)
        && text.split(' ').count() <= 6
        && !text.contains('@')
        && !LABELS.contains(&first_word.as_str())
}
