//! Writes a subtree as the standard's `outerHTML` does.

use super::{Document, Edge, Kind, NodeId, foreign_names};
use crate::lexer::escapes::{Escape, Escapes};
use crate::lexer::{Content, Span, name_bit};
use crate::simd::{Baseline, Chunk};
use crate::tag::Tag;

/// The bytes that may not be copied as they stand. A no-break space starts with C2.
const SPECIAL: &[u8] = b"&<>\xc2\r\0";

impl Document<'_> {
    /// Appends `node` and all below it as HTML.
    pub fn write_html(&self, node: NodeId, out: &mut String) {
        let mut walk = self.walk(node);
        while let Some(edge) = walk.next() {
            match edge {
                Edge::Open(node) => {
                    self.write_opening(node, out);
                    if self.node(node).is_template() {
                        walk.enter_template();
                    }
                }
                Edge::Close(node) if self.has_end_tag(node) => {
                    out.push_str("</");
                    out.push_str(&self.name(node));
                    out.push('>');
                }
                Edge::Close(_) => {}
            }
        }
    }

    fn has_end_tag(&self, node: NodeId) -> bool {
        self.kind(node) == Kind::Element && !(self.tag(node).is_void() && self.is_html(node))
    }

    fn write_opening(&self, node: NodeId, out: &mut String) {
        match self.kind(node) {
            Kind::Document => {}
            Kind::Doctype => out.push_str(&self.text(node)),
            Kind::Comment => out.extend(["<!--", &self.text(node), "-->"]),
            Kind::Text if self.holds_raw_text(self.node(node).parent) => {
                out.push_str(&self.text(node));
            }
            Kind::Text => {
                let text = self.node(node);
                write_escaped(self.source(text), text.span, text.origin.escapes(), out);
            }
            Kind::Element => self.write_start_tag(node, out),
        }
    }

    fn write_start_tag(&self, node: NodeId, out: &mut String) {
        let (element, name) = (self.node(node), self.name(node));
        let source = self.source(element);
        out.push('<');
        out.push_str(&name);
        let start = element.span.start as usize + name.len();
        if self.is_html(node)
            && element.tag != Tag::Other
            && let Some(end) =
                end_of_regular_attributes(source.as_bytes(), start, element.span.end as usize)
        {
            out.push_str(&source[start..end]);
            return out.push('>');
        }
        for (name, attribute) in self.raw_attrs(node).distinct() {
            out.push(' ');
            out.push_str(&foreign_names::attribute(element.namespace, name));
            out.push_str("=\"");
            write_escaped(source, attribute.value, Some(Escapes::Attribute), out);
            out.push('"');
        }
        out.push('>');
    }

    fn holds_raw_text(&self, element: NodeId) -> bool {
        let content = Content::of(self.tag(element));
        matches!(content, Content::RawText | Content::Script | Content::Plaintext)
            && self.is_html(element)
    }
}

/// The end of the attributes from `at` on, if the page already has them as they should be written:
/// each ` name="value"`, in lower case, with no repeats and nothing to escape.
#[inline]
fn end_of_regular_attributes(page: &[u8], mut at: usize, tag_end: usize) -> Option<usize> {
    let mut names = 0;
    while !matches!(page.get(at..tag_end)?, b"" | b"/" | b" /" | b" ") {
        let chunk = Baseline::at(page, at + 1);
        let odd = chunk.at_most(b'Z') & !chunk.at_most(b':');
        let stops = odd | chunk.or_one_of(chunk.lanes_at_most(b','), b"/");
        let (name, rest) = page[at + 1..].split_at_checked(stops.trailing_zeros() as usize)?;
        let bit = name_bit(name);
        if page[at] != b' ' || name.is_empty() || !rest.starts_with(b"=\"") || names & bit != 0 {
            return None;
        }
        names |= bit;
        let stops = |chunk: Baseline| chunk.or_one_of(chunk.lanes_equal(b'"'), SPECIAL);
        let end = Baseline::find(page, at + name.len() + 3, stops);
        at = (page.get(end) == Some(&b'"')).then_some(end + 1)?;
    }
    Some(at)
}

/// Appends the characters that `span` stands for, with those that are markup escaped.
#[inline]
fn write_escaped(source: &str, span: Span, escapes: Option<Escapes>, out: &mut String) {
    let (bytes, mut rest) = (source.as_bytes(), span.range());
    let in_attribute = escapes == Some(Escapes::Attribute);
    let quote = if in_attribute { b'"' } else { 0 };
    loop {
        let at = Baseline::find_in(bytes, rest.clone(), |chunk| {
            chunk.or_one_of(chunk.lanes_equal(quote), SPECIAL)
        });
        out.push_str(&source[rest.start..at]);
        let Some(first) = source[at..rest.end].chars().next() else { return };
        let escape = match escapes {
            Some(escapes) if first.is_ascii() => Escape::read(&bytes[at..rest.end], escapes),
            _ => Escape::of(first, first.len_utf8()),
        };
        match escape.first {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '"' if in_attribute => out.push_str("&quot;"),
            '\u{a0}' => out.push_str("&nbsp;"),
            other => out.push(other),
        }
        out.extend(escape.second);
        rest.start = at + escape.length;
    }
}
