//! Selectors as people type and paste them. CSS takes any character beyond ASCII for part of a
//! name, so a no-break space or a curly quote would be valid, and silently match nothing.

use super::css::Problem;

/// The characters of a selector that are not quoted, escaped or in a comment, with their places.
pub fn syntax(css: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut resume, mut quote) = (0, None);
    css.char_indices().filter(move |&(at, c)| {
        match (c, quote) {
            _ if at < resume => {}
            ('\\', _) => resume = at + 2,
            (_, Some(open)) if c == open => quote = None,
            (_, Some(_)) => {}
            ('"' | '\'', _) => quote = Some(c),
            _ if css[at..].starts_with("/*") => {
                resume = css[at + 2..].find("*/").map_or(css.len(), |end| at + end + 4)
            }
            _ => return true,
        }
        false
    })
}

pub fn with_plain_spaces(css: &str) -> String {
    let mut spaces = syntax(css).filter(|(_, c)| c.is_whitespace()).peekable();
    css.char_indices().map(|(at, c)| spaces.next_if_eq(&(at, c)).map_or(c, |_| ' ')).collect()
}

pub fn refuse_lookalikes(css: &str) -> Result<(), Problem> {
    for (at, c) in syntax(css) {
        let mend = match c {
            '‘'..='‟' => "a curly quote; type a straight one",
            '‐'..='—' | '−' => "a dash; type a hyphen",
            '！'..='～' => "a full-width character; type the ASCII one",
            '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}' => {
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
