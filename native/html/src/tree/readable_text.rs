//! The text of a subtree as a reader sees it, on one line.

use super::{Document, Kind, Node, NodeId};
use crate::lexer::escapes::Escape;
use crate::simd::{Baseline, Chunk, WIDTH};

impl Document<'_> {
    /// Appends the text below `node`, with white space collapsed and trimmed, a space between
    /// blocks, and nothing from an [unseen](crate::Tag::is_unseen) element other than `node`.
    pub fn write_text(&self, node: NodeId, out: &mut String) {
        self.write_text_skipping(node, |_| false, out);
    }

    /// As [`Document::write_text`], less each descendant that `skip` names and all below that.
    pub fn write_text_skipping(
        &self,
        root: NodeId,
        skip: impl Fn(NodeId) -> bool,
        out: &mut String,
    ) {
        let mut line = Line { start: out.len(), out };
        if self.kind(root) == Kind::Text {
            line.push_text(self.source(self.node(root)), self.node(root));
        }
        // The innermost block that is open, or else the root.
        let mut block = root;
        let mut next = self.following(root);
        while next < self.node(root).end {
            while next >= self.node(block).end {
                line.push_space();
                let mut outer = self.ancestors(block);
                block = outer.find(|&up| up == root || self.tag(up).is_block()).unwrap_or(root);
            }
            let (id, node) = (next, self.node(next));
            if node.tag.is_block() {
                line.push_space();
                block = id;
            }
            if node.tag.is_unseen() || skip(id) {
                next = node.end;
                continue;
            }
            if node.kind == Kind::Text {
                line.push_text(self.source(node), node);
            }
            next = self.following(id);
        }
        line.trim();
    }
}

/// The part of `out` from `start` on, which has no leading or double spaces.
struct Line<'a> {
    out: &'a mut String,
    start: usize,
}

impl Line<'_> {
    #[inline]
    fn push_space(&mut self) {
        if self.out.len() > self.start && !self.out.ends_with(' ') {
            self.out.push(' ');
        }
    }

    fn push_text(&mut self, source: &str, text: &Node) {
        let bytes = source.as_bytes();
        let (mut at, end) = (text.span.start as usize, text.span.end as usize);
        while at < end {
            match bytes[at] {
                b'\t' | b'\n' | b'\x0c' | b'\r' | b' ' => {
                    self.push_space();
                    at = Baseline::find(bytes, at + 1, |chunk| !chunk.one_of(b" \n\t"));
                }
                b'&' | 0 if let Some(escapes) = text.origin.escapes() => {
                    let escape = Escape::read(&bytes[at..end], escapes);
                    if escape.first.is_ascii_whitespace() {
                        self.push_space();
                    } else {
                        self.out.push(escape.first);
                        self.out.extend(escape.second);
                    }
                    at += escape.length;
                }
                _ => {
                    let plain_end = end_of_plain_words(bytes, at + 1, end);
                    self.out.push_str(&source[at..plain_end]);
                    at = plain_end;
                }
            }
        }
    }

    /// No-break spaces stay between words, but are trimmed like any other.
    fn trim(self) {
        let line = self.out[self.start..].trim_end();
        let (length, indent) = (line.len(), line.len() - line.trim_start().len());
        self.out.truncate(self.start + length);
        if indent > 0 {
            self.out.drain(self.start..self.start + indent);
        }
    }
}

/// The end of the run of words and single spaces, which can be copied as it stands.
#[inline]
fn end_of_plain_words(bytes: &[u8], mut at: usize, end: usize) -> usize {
    let mut after_space = 0;
    while at < end {
        let chunk = Baseline::at(bytes, at);
        let spaces = chunk.equal(b' ');
        let repeated = spaces & (spaces << 1 | after_space);
        let stops = repeated | chunk.or_one_of(chunk.lanes_at_most(b' ' - 1), b"&");
        if stops != 0 {
            return end.min(at + stops.trailing_zeros() as usize);
        }
        after_space = spaces >> (WIDTH - 1);
        at += WIDTH;
    }
    end
}
