//! The part of a glob that matches one name.

use std::ops::RangeInclusive;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Token {
    Char(char),
    /// `?` or `[...]`
    Set(CharSet),
    Star,
    /// `**`, which parsing resolves: no wildcard holds one.
    Stars,
}

impl Token {
    pub fn char(&self) -> Option<char> {
        if let Token::Char(c) = self { Some(*c) } else { None }
    }

    /// The least character from `c` up that this takes.
    fn ceiling(&self, c: char) -> Option<char> {
        match self {
            Token::Char(own) => (*own >= c).then_some(*own),
            Token::Set(set) => {
                set.0.iter().find(|(_, high)| *high >= c).map(|(low, _)| c.max(*low))
            }
            Token::Star | Token::Stars => Some(c),
        }
    }

    /// The least character that this takes, unless that says nothing.
    fn least(&self) -> Option<char> {
        self.ceiling('\0').filter(|c| *c != '\0')
    }

    fn takes(&self, c: char) -> bool {
        self.ceiling(c) == Some(c)
    }
}

/// Inclusive ranges, in the order of their starts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CharSet(Arc<[(char, char)]>);

impl CharSet {
    pub fn new(ranges: Vec<RangeInclusive<char>>, negated: bool) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().map(RangeInclusive::into_inner).collect();
        ranges.sort_unstable();
        if !negated {
            return Self(ranges.into());
        }
        let mut gaps = Vec::new();
        let mut start = Some('\0');
        for (low, high) in ranges {
            gaps.extend(start.and_then(|start| Some((start, (start..low).next_back()?))));
            start = start.and_then(|start| Some(start.max(next_char(high)?)));
        }
        gaps.extend(start.map(|start| (start, char::MAX)));
        Self(gaps.into())
    }
}

fn next_char(c: char) -> Option<char> {
    (c..=char::MAX).nth(1)
}

/// A name with `*`, `?` or `[...]` in it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Wildcard(Box<[Token]>);

impl Wildcard {
    pub(super) fn new(tokens: &[Token]) -> Self {
        Self(tokens.into())
    }

    pub fn matches(&self, name: &str) -> bool {
        let (mut tokens, mut chars) = (self.0.iter(), name.chars());
        // Only the latest star ever needs to take more, so there is one place to go back to.
        let mut after_star = None;
        loop {
            let fits = match tokens.next() {
                Some(Token::Star) if tokens.len() == 0 => return true,
                Some(Token::Star) => {
                    after_star = Some((tokens.clone(), chars.clone()));
                    true
                }
                Some(token) => chars.next().is_some_and(|c| token.takes(c)),
                None if chars.as_str().is_empty() => return true,
                None => false,
            };
            if !fits {
                let Some((star_tokens, star_chars)) = &mut after_star else { return false };
                if star_chars.next().is_none() {
                    return false;
                }
                (tokens, chars) = (star_tokens.clone(), star_chars.clone());
            }
        }
    }

    /// What every match starts with.
    pub fn prefix(&self) -> String {
        self.0.iter().map_while(Token::char).collect()
    }

    pub fn starts_with_dot(&self) -> bool {
        self.0[0] == Token::Char('.')
    }

    /// A text from `from` up, below which nothing starts with a match. `None` if nothing ever does.
    pub fn seek(&self, from: &str) -> Option<String> {
        let head = self.0.iter().take_while(|token| **token != Token::Star);
        let pairs: Vec<_> = head.zip(from.char_indices()).collect();
        let Some(misfit) = pairs.iter().position(|(token, (_, c))| !token.takes(*c)) else {
            let rest = self.0[pairs.len()..].iter().map_while(Token::least);
            return Some(from.chars().chain(rest).collect());
        };
        // As on an odometer: raise the last character that can rise, and reset those after it.
        (0..=misfit).rev().find_map(|position| {
            let (token, (offset, c)) = pairs[position];
            let raised = token.ceiling(next_char(c)?)?;
            let rest = self.0[position + 1..].iter().map_while(Token::least);
            Some(from[..offset].chars().chain([raised]).chain(rest).collect())
        })
    }
}
