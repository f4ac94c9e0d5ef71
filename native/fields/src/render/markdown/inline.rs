//! The inside of one Markdown block: escaped text, emphasis, links, images and code.

use std::fmt::Write;
use std::mem;

use crate::render::{ByteSet, plain_run, skip_space};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Emphasis,
    Strong,
    Link,
}

/// A style that is in force. It is written only once it has some text, and again in each block.
struct Active {
    style: Style,
    /// Where it starts in the text, once it has.
    start: Option<usize>,
}

/// A stretch of emphasis, whose asterisks are put in when the block ends.
#[derive(Clone, Copy)]
struct Span {
    start: usize,
    end: usize,
    asterisks: &'static str,
    inside_another: bool,
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Gap {
    #[default]
    None,
    Space,
    Line,
}

#[derive(Default)]
pub struct Inline {
    text: String,
    line_start: usize,
    gap: Gap,
    active: Vec<Active>,
    /// The destination of the link that is in force.
    destination: String,
    spans: Vec<Span>,
    asterisks: Vec<(usize, &'static str)>,
    code_end: Option<usize>,
    /// In a heading or a table's cell, which must stay on one line.
    pub one_line: bool,
}

/// The bytes that end a run of text which can be copied as it is: ASCII's white space and marks,
/// and the first bytes of Unicode's other white space.
const SPECIAL: ByteSet = ByteSet::of(b"\t\n\x0b\x0c\r \\*_[]<`~|&#\xc2\xe1\xe2\xe3");

/// A list's marker has at most nine digits, so past this column nothing can start a block.
const MARKER_COLUMNS: usize = 10;

impl Inline {
    pub fn len(&self) -> usize {
        self.text.len()
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// Forgets a block that was left unfinished.
    pub fn reset(&mut self) {
        self.active.clear();
        self.one_line = false;
        self.clear();
    }

    fn clear(&mut self) {
        self.text.clear();
        self.spans.clear();
        (self.line_start, self.gap, self.code_end) = (0, Gap::None, None);
    }

    pub fn space(&mut self) {
        if self.gap == Gap::None {
            self.gap = Gap::Space;
        }
    }

    /// Breaks the line, or returns false if it has just been broken.
    pub fn break_line(&mut self) -> bool {
        mem::replace(&mut self.gap, if self.one_line { Gap::Space } else { Gap::Line }) != Gap::Line
    }

    /// Puts a style in force, or returns false if it already is.
    pub fn open(&mut self, style: Style) -> bool {
        let is_new = !self.has(style);
        if is_new {
            self.active.push(Active { style, start: None });
        }
        is_new
    }

    pub fn open_link(&mut self, url: &str) -> bool {
        let is_new = self.open(Style::Link);
        if is_new {
            self.destination.clear();
            write_destination(url, &mut self.destination);
        }
        is_new
    }

    /// Ends the style that was opened last.
    pub fn close(&mut self) {
        self.end_style(self.active.len() - 1);
        self.active.pop();
    }

    fn has(&self, style: Style) -> bool {
        self.active.iter().any(|active| active.style == style)
    }

    fn end_style(&mut self, index: usize) {
        let Some(start) = self.active[index].start.take() else { return };
        let asterisks = match self.active[index].style {
            Style::Link => return self.text.extend(["](", &self.destination, ")"]),
            Style::Emphasis => "*",
            Style::Strong => "**",
        };
        let outer = self.active[..index].iter().find(|outer| outer.style != Style::Link);
        let starts_with_outer = outer.is_some_and(|outer| outer.start == Some(start));
        let inside_another = outer.is_some() && !starts_with_outer;
        let end = self.text.len();
        match self.spans.last_mut() {
            Some(last)
                if last.end == start && last.asterisks == asterisks && !starts_with_outer =>
            {
                last.end = end
            }
            _ => self.spans.push(Span { start, end, asterisks, inside_another }),
        }
    }

    /// Writes the gap and the styles that were waiting for something to show.
    fn begin(&mut self) {
        match mem::take(&mut self.gap) {
            _ if self.text.is_empty() => {}
            Gap::None => {}
            Gap::Space => self.text.push(' '),
            Gap::Line => {
                self.text.push_str("  \n");
                self.line_start = self.text.len();
            }
        }
        if self.active.last().is_some_and(|innermost| innermost.start.is_none()) {
            self.start_styles();
        }
    }

    fn start_styles(&mut self) {
        let link_waits =
            self.active.iter().any(|active| active.style == Style::Link && active.start.is_none());
        if link_waits && self.text.ends_with('!') {
            // It would turn the link into an image.
            let end = self.text.len();
            self.text.insert(end - 1, '\\');
            self.spans
                .iter_mut()
                .rev()
                .take_while(|span| span.end == end)
                .for_each(|span| span.end += 1);
        }
        for active in self.active.iter_mut().filter(|active| active.start.is_none()) {
            active.start = Some(self.text.len());
            if active.style == Style::Link {
                self.text.push('[');
            }
        }
    }

    /// Adds the page's text, with its white space collapsed and its marks escaped.
    pub fn push_text(&mut self, text: &str) {
        let mut rest = text;
        loop {
            let word = skip_space(rest);
            if word.len() < rest.len() {
                self.space();
            }
            let Some(first) = word.chars().next() else { return };
            self.begin();
            let line = &self.text.as_bytes()[self.line_start..];
            let could_be_marker = !first.is_ascii_alphabetic()
                && line.len() < MARKER_COLUMNS
                && line.iter().all(u8::is_ascii_digit);
            let plain = if could_be_marker { 0 } else { plain_run(word, &SPECIAL) };
            let (taken, after) = word.split_at(if plain == 0 { first.len_utf8() } else { plain });
            if plain == 0
                && self.needs_escape(
                    first,
                    &text[..text.len() - word.len()],
                    after,
                    could_be_marker,
                )
            {
                self.text.push('\\');
            }
            self.text.push_str(taken);
            rest = after;
        }
    }

    /// `before` and `after` end with the text node, and anything may lie beyond them.
    fn needs_escape(&self, mark: char, before: &str, after: &str, could_be_marker: bool) -> bool {
        let starts_line = self.text.len() == self.line_start;
        let word_follows = after.starts_with(|c: char| c.is_ascii_alphanumeric());
        match mark {
            '\\' | '*' | '[' | ']' | '<' | '`' | '~' | '|' => true,
            '_' => !(word_follows && before.ends_with(|c: char| c.is_ascii_alphanumeric())),
            '&' => could_be_entity(after),
            '#' => (starts_line || self.one_line) && !word_follows,
            '-' | '+' | '=' | ':' => starts_line && !word_follows,
            '>' => starts_line,
            '.' | ')' => could_be_marker && !starts_line && !word_follows,
            _ => false,
        }
    }

    pub fn push_image(&mut self, description: &str, url: &str) {
        self.begin();
        self.text.push_str("![");
        self.push_text(description.trim());
        self.text.push_str("](");
        write_destination(url, &mut self.text);
        self.text.push(')');
    }

    pub fn push_code(&mut self, code: &str) {
        let touches_code = self.code_end == Some(self.text.len())
            && self.gap == Gap::None
            && !code.starts_with(char::is_whitespace);
        // Nothing can be escaped in a code span, so where one would be misread it is plain text:
        // its `|` would end a cell, and its `]:` would make a link into a definition.
        let misread =
            (self.one_line && code.contains('|')) || (self.has(Style::Link) && code.contains("]:"));
        if touches_code || misread || code.trim().is_empty() {
            return self.push_text(code);
        }
        if code.starts_with(char::is_whitespace) {
            self.space();
        }
        self.begin();
        let backticks = longest_backticks(code) + 1;
        let padding = if backticks > 1 { " " } else { "" };
        self.text.extend(std::iter::repeat_n('`', backticks));
        for (index, word) in code.split_whitespace().enumerate() {
            self.text.extend([if index == 0 { padding } else { " " }, word]);
        }
        self.text.push_str(padding);
        self.text.extend(std::iter::repeat_n('`', backticks));
        self.code_end = Some(self.text.len());
        if code.ends_with(char::is_whitespace) {
            self.space();
        }
    }

    /// Ends the block and appends it, with `prefix` before each line but the first.
    pub fn finish(&mut self, prefix: &str, out: &mut String) {
        (0..self.active.len()).rev().for_each(|index| self.end_style(index));
        self.place_asterisks();
        let mut copied = 0;
        for &(at, asterisks) in self.asterisks.iter().chain(&[(self.text.len(), "")]) {
            let piece = &self.text[copied..at];
            if self.line_start == 0 || prefix.is_empty() {
                out.push_str(piece);
            } else {
                piece.split_inclusive('\n').for_each(|line| {
                    out.extend([line, if line.ends_with('\n') { prefix } else { "" }])
                });
            }
            out.push_str(asterisks);
            copied = at;
        }
        self.clear();
    }

    /// CommonMark reads asterisks as emphasis only in some surroundings, and shows them as text in
    /// the rest. There the emphasis is left out.
    fn place_asterisks(&mut self) {
        self.asterisks.clear();
        // Outer spans first.
        self.spans.sort_unstable_by_key(|span| (span.start, usize::MAX - span.end));
        let mut ends = [None; 2];
        for span in &self.spans {
            let around =
                |at: usize| (self.text[..at].chars().next_back(), self.text[at..].chars().next());
            let ((before, first), (last, after)) = (around(span.start), around(span.end));
            let could_close_outer = span.inside_another
                && before.is_some_and(|c| !c.is_whitespace())
                && !(is_mark(before) && is_letter(first));
            if flanks(first, before)
                && flanks(last, after)
                && !could_close_outer
                && !ends.contains(&Some(span.start))
            {
                self.asterisks.extend([(span.start, span.asterisks), (span.end, span.asterisks)]);
                ends[span.asterisks.len() - 1] = Some(span.end);
            }
        }
        self.asterisks.sort_unstable();
    }
}

/// Whether asterisks between these characters are sure to open or close on the `inner` side.
fn flanks(inner: Option<char>, outer: Option<char>) -> bool {
    is_letter(inner) || outer.is_none_or(char::is_whitespace) || is_mark(outer)
}

fn is_mark(c: Option<char>) -> bool {
    c.is_some_and(|c| {
        c.is_ascii_punctuation() || matches!(c, '«' | '»' | '‐'..='‧' | '、' | '。' | '，' | '：')
    })
}

fn is_letter(c: Option<char>) -> bool {
    // Circled and squared letters are symbols, which CommonMark counts as punctuation.
    c.is_some_and(|c| c.is_alphanumeric() && !matches!(c, 'Ⓐ'..='ⓩ' | '🄰'..='🆉'))
}

/// Whether `&` and this text could be read as a character reference.
fn could_be_entity(after: &str) -> bool {
    after
        .bytes()
        .find(|&byte| !byte.is_ascii_alphanumeric() && byte != b'#')
        .is_none_or(|byte| byte == b';')
}

pub fn longest_backticks(code: &str) -> usize {
    if code.contains('`') { code.split(|c| c != '`').map(str::len).max().unwrap_or(0) } else { 0 }
}

fn write_destination(url: &str, out: &mut String) {
    const MARKS: ByteSet = ByteSet::of(b"|`()<>\\&\x7f");
    let is_special = |byte| (byte <= b' ') | MARKS.has(byte);
    let mut rest = url;
    while let Some(at) = rest.bytes().position(is_special) {
        let (byte, after) = (rest.as_bytes()[at], &rest[at + 1..]);
        out.push_str(&rest[..at]);
        match byte {
            b'&' if !could_be_entity(after) => out.push('&'),
            b'(' | b')' | b'<' | b'>' | b'\\' | b'&' => out.extend(['\\', byte.into()]),
            _ => write!(out, "%{byte:02X}").expect("a String takes any text"),
        }
        rest = after;
    }
    out.push_str(rest);
}
