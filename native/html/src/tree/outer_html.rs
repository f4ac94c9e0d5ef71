//! Writes a subtree as the standard's `outerHTML` does.

use super::{Document, Edge, Kind, NodeId};
use crate::lexer::Content;
use crate::simd::{Baseline, Chunk, WIDTH};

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
            Kind::Text => write_escaped(&self.text(node), false, out),
            Kind::Element => {
                out.push('<');
                out.push_str(&self.name(node));
                for (name, value) in self.attrs(node) {
                    write_attribute(&name, &value, out);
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

/// Appends ` name="value"`.
fn write_attribute(name: &str, value: &str, out: &mut String) {
    out.push(' ');
    out.push_str(name);
    out.push_str("=\"");
    write_escaped(value, true, out);
    out.push('"');
}

fn write_escaped(text: &str, in_attribute: bool, out: &mut String) {
    let bytes = text.as_bytes();
    let mut written = 0;
    for start in (0..bytes.len()).step_by(WIDTH) {
        let chunk = Baseline::at(bytes, start);
        let markup = chunk.equal(b'&') | chunk.equal(b'<') | chunk.equal(b'>');
        let mut candidates = markup | chunk.equal(b'"') | chunk.equal(0xc2);
        while candidates != 0 {
            let at = start + candidates.trailing_zeros() as usize;
            candidates &= candidates - 1;
            let (reference, length) = match bytes[at..] {
                [b'&', ..] => ("&amp;", 1),
                [b'<', ..] => ("&lt;", 1),
                [b'>', ..] => ("&gt;", 1),
                [b'"', ..] if in_attribute => ("&quot;", 1),
                [0xc2, 0xa0, ..] => ("&nbsp;", 2),
                _ => continue,
            };
            out.push_str(&text[written..at]);
            out.push_str(reference);
            written = at + length;
        }
    }
    out.push_str(&text[written..]);
}
