//! Globs, parsed into the names that a path must have, folder by folder.

mod wildcard;

use std::iter::Peekable;
use std::mem;
use std::str::Chars;

pub(crate) use wildcard::Wildcard;
use wildcard::{CharSet, Token};

/// Braces multiply: five years by month, day and hour are 44,640 paths.
const MOST_ALTERNATIVES: usize = 100_000;

/// The characters that expanding one glob may write, since few alternatives may still be long.
const MOST_CHARACTERS: usize = 20_000_000;

/// A name that is not shared with the pattern before takes the selector this many characters' room.
const NAME_COST: usize = 32;

/// What lies between two slashes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Segment {
    Name(String),
    Wildcard(Wildcard),
    /// `**`: any number of folders, or none.
    AnyDepth,
}

/// A glob without braces. If its last segment is an empty name, it matches only folders.
pub(crate) type Pattern = Vec<Segment>;

/// Whether `path` may mean something other than itself.
pub(crate) fn is_glob(path: &str) -> bool {
    path.contains(['*', '?', '[', '{', '\\'])
}

/// The pattern that matches `path` alone.
pub(crate) fn literal(path: &str) -> Pattern {
    path.split('/').map(|name| Segment::Name(name.into())).collect()
}

/// The patterns that `glob` stands for, or what is wrong with it.
pub(crate) fn parse(glob: &str) -> Result<Vec<Pattern>, String> {
    parse_within(glob, Room(MOST_CHARACTERS))
}

fn parse_within(glob: &str, mut room: Room) -> Result<Vec<Pattern>, String> {
    let mut pending = expand_braces(glob, &mut room)?;
    let mut patterns: Vec<Pattern> = Vec::new();
    while let Some(mut tokens) = pending.pop() {
        match star_pair_inside_name(&tokens) {
            None => {
                let pattern = segments(&tokens);
                let pairs = patterns.last().into_iter().flatten().zip(&pattern);
                room.take(NAME_COST * (pattern.len() - pairs.take_while(|(a, b)| a == b).count()))?;
                patterns.push(pattern);
            }
            // `a**b` is `a*b` or `a*/**/*b`.
            Some(at) => {
                room.take(tokens.len())?;
                let across = [Token::Star, SLASH, Token::Stars, SLASH, Token::Star];
                pending.push([&tokens[..at], &across, &tokens[at + 1..]].concat());
                tokens[at] = Token::Star;
                pending.push(tokens);
            }
        }
        check_count(patterns.len() + pending.len())?;
    }
    Ok(patterns)
}

/// What every key that matches `pattern` starts with.
pub(crate) fn prefix(pattern: &Pattern) -> String {
    let mut names = Vec::new();
    for segment in pattern {
        names.push(match segment {
            Segment::Name(name) => name.clone(),
            Segment::Wildcard(wildcard) => wildcard.prefix(),
            Segment::AnyDepth => String::new(),
        });
        if !matches!(segment, Segment::Name(_)) {
            break;
        }
    }
    names.join("/")
}

const SLASH: Token = Token::Char('/');

/// What is left of [`MOST_CHARACTERS`].
struct Room(usize);

impl Room {
    fn take(&mut self, characters: usize) -> Result<(), String> {
        let left = self.0.checked_sub(characters);
        self.0 = left.ok_or_else(|| too_large(MOST_CHARACTERS, "characters"))?;
        Ok(())
    }
}

fn check_count(alternatives: usize) -> Result<(), String> {
    if alternatives > MOST_ALTERNATIVES {
        return Err(too_large(MOST_ALTERNATIVES, "alternatives"));
    }
    Ok(())
}

fn too_large(limit: usize, unit: &str) -> String {
    format!(
        "it expands to more than {limit} {unit}; \
         use wildcards, or list the paths in a file and set manifest=true"
    )
}

fn expand_braces(glob: &str, room: &mut Room) -> Result<Vec<Vec<Token>>, String> {
    /// An open brace: the alternatives that lead up to it, and its finished choices.
    struct Group {
        before: Vec<Vec<Token>>,
        choices: Vec<Vec<Token>>,
    }
    let mut groups: Vec<Group> = Vec::new();
    let mut current = vec![Vec::new()];
    let mut chars = glob.chars().peekable();
    while let Some(c) = chars.next() {
        if c == '{' {
            let before = mem::replace(&mut current, vec![Vec::new()]);
            groups.push(Group { before, choices: Vec::new() });
        } else if let Some(mut group) = groups.pop_if(|_| c == ',' || c == '}') {
            group.choices.append(&mut current);
            check_count(group.before.len() * group.choices.len())?;
            if c == ',' {
                current.push(Vec::new());
                groups.push(group);
                continue;
            }
            for before in &group.before {
                for choice in &group.choices {
                    room.take(1 + before.len() + choice.len())?;
                    current.push([&before[..], choice].concat());
                }
            }
        } else {
            let token = token(c, &mut chars)?;
            room.take(current.len())?;
            current.iter_mut().for_each(|tokens| tokens.push(token.clone()));
        }
    }
    if groups.is_empty() { Ok(current) } else { Err(unclosed('{')) }
}

fn token(first: char, rest: &mut Peekable<Chars>) -> Result<Token, String> {
    Ok(match first {
        '\\' => Token::Char(escaped(rest)?),
        '?' => Token::Set(CharSet::new(Vec::new(), true)),
        '[' => Token::Set(char_set(rest)?),
        '*' if rest.peek() == Some(&'*') => {
            while rest.next_if_eq(&'*').is_some() {}
            Token::Stars
        }
        '*' => Token::Star,
        c => Token::Char(c),
    })
}

fn escaped(rest: &mut Peekable<Chars>) -> Result<char, String> {
    rest.next().ok_or_else(|| r"it ends in a backslash; write \\ for the character itself".into())
}

fn unclosed(bracket: char) -> String {
    format!(r"a {bracket} is never closed; write \{bracket} for the character itself")
}

/// Reads what follows a `[`. A `]` that comes first, and a `-` at either end, stand for themselves.
fn char_set(rest: &mut Peekable<Chars>) -> Result<CharSet, String> {
    let member = |rest: &mut Peekable<Chars>| match rest.next() {
        Some('\\') => escaped(rest),
        Some('/') | None => Err(unclosed('[')),
        Some(c) => Ok(c),
    };
    let negated = rest.next_if(|c| matches!(c, '!' | '^')).is_some();
    let mut ranges = Vec::new();
    while ranges.is_empty() || rest.next_if_eq(&']').is_none() {
        let low = member(rest)?;
        let is_range = rest.clone().nth(1) != Some(']') && rest.next_if_eq(&'-').is_some();
        let high = if is_range { member(rest)? } else { low };
        if high < low {
            return Err(format!("the range {low}-{high} runs backwards; write {high}-{low}"));
        }
        ranges.push(low..=high);
    }
    Ok(CharSet::new(ranges, negated))
}

fn star_pair_inside_name(tokens: &[Token]) -> Option<usize> {
    let is_edge = |token: Option<&Token>| token.is_none_or(|token| *token == SLASH);
    (0..tokens.len()).find(|&at| {
        tokens[at] == Token::Stars && !(is_edge(tokens[..at].last()) && is_edge(tokens.get(at + 1)))
    })
}

fn segments(tokens: &[Token]) -> Pattern {
    let segment = |tokens: &[Token]| match tokens.iter().map(Token::char).collect() {
        Some(name) => Segment::Name(name),
        None if tokens == [Token::Stars] => Segment::AnyDepth,
        None => Segment::Wildcard(Wildcard::new(tokens)),
    };
    let mut pattern: Pattern = tokens.split(|token| *token == SLASH).map(segment).collect();
    pattern.dedup_by(|a, b| *a == Segment::AnyDepth && *b == Segment::AnyDepth);
    if pattern.last() == Some(&Segment::AnyDepth) {
        pattern.push(segment(&[Token::Star]));
    }
    pattern
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_glob_cannot_expand_without_bound() {
        let parse = |glob: &str| parse_within(glob, Room(100_000));
        let many = "{0,1}".repeat(10);
        assert!(parse(&many).is_ok());
        for glob in [
            format!("{many}{}", "a".repeat(100)),
            format!("{many}{}", "/a".repeat(5)),
            format!("{many}{{").repeat(100),
            "a**".repeat(1000),
        ] {
            assert!(parse(&glob).is_err_and(|cause| cause.contains("characters")), "{glob}");
        }
    }

    #[test]
    fn five_years_by_the_hour_are_within_the_limits() {
        let list = |numbers: std::ops::Range<u32>| {
            numbers.map(|number| format!("{number:02}")).collect::<Vec<_>>().join(",")
        };
        let [years, months, days, hours] = [2020..2025, 1..13, 1..32, 0..24].map(list);
        let glob = format!("crawl/shops/{{{years}}}/{{{months}}}/{{{days}}}/{{{hours}}}/en/*.html");
        assert_eq!(parse(&glob).map(|patterns| patterns.len()), Ok(44_640));
    }
}
