//! CSV as RFC 4180 has it: CRLF, and quotes doubled within quotes.

use jiff::tz::TimeZone;

use super::{find, is_line_break};
use crate::rows::Leaf;

pub(super) fn record<'a>(
    cells: impl Iterator<Item = Leaf<'a>>,
    escape_formulas: bool,
    zone: &TimeZone,
    out: &mut Vec<u8>,
) {
    let start = out.len();
    for (index, cell) in cells.enumerate() {
        if index > 0 {
            out.push(b',');
        }
        match cell {
            Leaf::Null => {}
            Leaf::String(text) => string(text, escape_formulas && is_formula(text), out),
            Leaf::Binary(bytes) => binary(bytes, out),
            Leaf::Scalar(scalar) => scalar.spell(zone, out),
        }
    }
    // A lone null would make a blank line, which readers skip.
    if out.len() == start {
        out.extend_from_slice(b"\"\"");
    }
    out.extend_from_slice(b"\r\n");
}

fn string(mut text: &[u8], defuse: bool, out: &mut Vec<u8>) {
    // Quotes also tell an empty string from a null, and keep readers from trimming spaces.
    let is_bare = |edge: Option<&u8>| edge.is_some_and(|&byte| byte > b' ');
    let quoted = !is_bare(text.first())
        || !is_bare(text.last())
        || find(text, |byte| (byte == b',') | (byte == b'"') | is_line_break(byte)).is_some();
    out.extend(quoted.then_some(b'"'));
    out.extend(defuse.then_some(b'\''));
    while quoted && let Some(at) = find(text, |byte| byte == b'"') {
        out.extend_from_slice(&text[..=at]);
        out.push(b'"');
        text = &text[at + 1..];
    }
    out.extend_from_slice(text);
    out.extend(quoted.then_some(b'"'));
}

/// Spark's spelling, `[00 FF]`. Base64 could start with a plus sign, as a formula does.
fn binary(bytes: &[u8], out: &mut Vec<u8>) {
    let digit = |half: u8| b"0123456789ABCDEF"[usize::from(half)];
    out.push(b'[');
    out.extend(bytes.iter().flat_map(|byte| [b' ', digit(byte >> 4), digit(byte & 15)]).skip(1));
    out.push(b']');
}

/// Whether a spreadsheet might run `text`. Some drop spaces and control characters first, and
/// some take full-width signs.
fn is_formula(text: &[u8]) -> bool {
    const SIGNS: [&str; 8] = ["=", "+", "-", "@", "＝", "＋", "－", "＠"];
    let trimmed = &text[text.iter().take_while(|&&byte| byte <= b' ').count()..];
    let is_signed = SIGNS.iter().any(|sign| trimmed.starts_with(sign.as_bytes()));
    matches!(text, [b'\t' | b'\r', ..]) || is_signed && !is_number(text.trim_ascii())
}

fn is_number(text: &[u8]) -> bool {
    // The first test keeps out `-inf` and `+nan`, which Rust would parse.
    text.iter().any(u8::is_ascii_digit)
        && str::from_utf8(text).is_ok_and(|text| text.parse::<f64>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(cells: &[Leaf], escape_formulas: bool) -> String {
        let mut out = Vec::new();
        record(cells.iter().copied(), escape_formulas, &TimeZone::UTC, &mut out);
        String::from_utf8(out).unwrap().strip_suffix("\r\n").unwrap().to_owned()
    }

    #[test]
    fn cells_are_quoted_only_where_a_reader_needs_it() {
        let texts = ["a b", "", " a", "a,b", "say \"hi\"", "a\nb", "a\\"];
        let cells = texts.map(|text| Leaf::String(text.as_bytes()));
        assert_eq!(line(&cells, true), "a b,\"\",\" a\",\"a,b\",\"say \"\"hi\"\"\",\"a\nb\",a\\");
        assert_eq!(
            line(&[Leaf::Null, Leaf::Binary(&[0, 255]), Leaf::Binary(&[])], true),
            ",[00 FF],[]"
        );
        assert_eq!(line(&[Leaf::Null], true), "\"\"");
    }

    #[test]
    fn formulas_stay_text_and_numbers_stay_numbers() {
        for (text, cell) in [
            ("=1+1", "'=1+1"),
            ("@SUM(A1)", "'@SUM(A1)"),
            ("-2+3", "'-2+3"),
            ("+inf", "'+inf"),
            ("＝A1", "'＝A1"),
            ("\tx", "\"'\tx\""),
            (" \n=A1", "\"' \n=A1\""),
            ("=F(\"a\",1)", "\"'=F(\"\"a\"\",1)\""),
            ("\0\x0b=A1", "\"'\0\x0b=A1\""),
            ("-5", "-5"),
            ("+1.5e3", "+1.5e3"),
            ("a=b", "a=b"),
        ] {
            assert_eq!(line(&[Leaf::String(text.as_bytes())], true), cell);
        }
        assert_eq!(line(&[Leaf::String(b"=1+1")], false), "=1+1");
    }
}
