//! Selectors as people type and paste them. CSS takes any character beyond ASCII for part of a
//! name, so a no-break space or a curly quote would be valid, and silently match nothing.

use super::css::Problem;

/// The characters of a selector that are not quoted, escaped or in a comment, with their places.
/// They end with the opening quote of a string that is never closed.
pub fn syntax(css: &str) -> impl Iterator<Item = (usize, char)> {
    let mut resume = 0;
    css.char_indices().filter(move |&(at, c)| {
        let rest = &css[at + c.len_utf8()..];
        let (skipped, is_syntax) = match c {
            _ if at < resume => return false,
            '\\' => (escape_length(rest), false),
            '"' | '\'' => {
                string_length(rest, c).map_or((rest.len(), true), |length| (length, false))
            }
            '/' if rest.starts_with('*') => {
                (rest[1..].find("*/").map_or(rest.len(), |n| n + 3), false)
            }
            _ => return true,
        };
        resume = at + 1 + skipped;
        is_syntax
    })
}

/// What a backslash takes: a character, or its number and the space that may end that.
fn escape_length(rest: &str) -> usize {
    match rest.bytes().take(6).take_while(u8::is_ascii_hexdigit).count() {
        0 => 1,
        digits => digits + usize::from(rest[digits..].starts_with(' ')),
    }
}

/// Up to and with the closing quote.
fn string_length(rest: &str, quote: char) -> Option<usize> {
    let mut characters = rest.char_indices();
    loop {
        match characters.next()? {
            (_, '\\') => _ = characters.next(),
            (at, c) if c == quote => return Some(at + 1),
            _ => {}
        }
    }
}

/// The selector less the spaces at its end, bar one that belongs to an escape.
pub fn trim_end(css: &str) -> &str {
    let kept = css.trim_end_matches(' ').len();
    &css[..syntax(css).map(|(at, _)| at).find(|&at| at >= kept).unwrap_or(css.len())]
}

pub fn with_plain_spaces(css: &str) -> String {
    let mut spaces = syntax(css).filter(|(_, c)| c.is_whitespace()).peekable();
    css.char_indices().map(|(at, c)| spaces.next_if_eq(&(at, c)).map_or(c, |_| ' ')).collect()
}

pub fn refuse_slips(css: &str) -> Result<(), Problem> {
    for (at, c) in syntax(css) {
        let mend = match c {
            // CSS would close it at the end, and take the rest of the selector for a value.
            '"' | '\'' => {
                let problem =
                    r#"this quote is not closed; close it, or write \' for an apostrophe"#;
                return Err((at, problem.into()));
            }
            '‘'..='‟' => "a curly quote; type a straight one",
            '‐'..='—' | '−' => "a dash; type a hyphen",
            '！'..='～' => "a full-width character; type the ASCII one",
            '\0' | '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}' => {
                "invisible; remove it"
            }
            _ => continue,
        };
        return Err((
            at,
            format!(
                "U+{:04X} is {mend}, or put a backslash before it if the page has it",
                u32::from(c)
            ),
        ));
    }
    Ok(())
}
