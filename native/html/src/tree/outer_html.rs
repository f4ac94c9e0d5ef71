//! Writes a subtree as the standard's `outerHTML` does.

use super::{Document, Edge, Kind, NodeId, foreign_names};
use crate::lexer::escapes::{Escape, Escapes};
use crate::lexer::{Content, Span};
use crate::simd::{Baseline, Chunk};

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
            Kind::Element => {
                out.push('<');
                out.push_str(&self.name(node));
                for (name, attribute) in self.raw_attrs(node).distinct() {
                    out.push(' ');
                    out.push_str(&foreign_names::attribute(self.namespace(node), name));
                    out.push_str("=\"");
                    write_escaped(attribute.source, attribute.value, Some(Escapes::Attribute), out);
                    out.push('"');
                }
                out.push('>');
            }
        }
    }

    fn holds_raw_text(&self, element: NodeId) -> bool {
        let content = Content::of(self.tag(element));
        matches!(content, Content::RawText | Content::Script | Content::Plaintext)
            && self.is_html(element)
    }
}

/// Appends the characters that `span` stands for, with those that are markup escaped.
#[inline]
fn write_escaped(source: &str, span: Span, escapes: Option<Escapes>, out: &mut String) {
    let (bytes, mut rest) = (source.as_bytes(), span.range());
    let in_attribute = escapes == Some(Escapes::Attribute);
    let quote = if in_attribute { b'"' } else { b'&' };
    // A no-break space starts with C2.
    let candidates = [b'&', b'<', b'>', quote, 0xc2, b'\r', 0];
    loop {
        let at = Baseline::find_in(bytes, rest.clone(), |chunk| chunk.one_of(&candidates));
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
