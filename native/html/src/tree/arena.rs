//! The tree while it is being built.
//!
//! Nodes nearly always arrive in document order, so adding one is a push. What error recovery does
//! to earlier nodes is only noted, and carried out at the end by [`reorder`].

use std::sync::atomic::{AtomicU64, Ordering};

use super::reorder::{Move, reorder};
use super::{Document, Kind, Node, NodeId, Origin};
use crate::lexer::Span;
use crate::lexer::escapes::decode_into;

/// Memory beyond this many nodes or bytes, which few pages need, is not kept for the next page.
const KEPT: usize = 1 << 18;

#[derive(Default)]
pub struct Arena {
    pub nodes: Vec<Node>,
    /// Text that is not one piece of the page.
    pub copied: String,
    pub quirks: bool,
    /// Each move, with the number of nodes that there were when it was made.
    pub(super) moves: Vec<(usize, Move)>,
    /// Memory for the nodes while they are reordered.
    pub(super) spare: Vec<Node>,
    /// Whether `nodes` has left document order. If so, no `end` is right until `finish`.
    disordered: bool,
}

impl Arena {
    pub fn reset(&mut self) {
        self.nodes.clear();
        self.nodes.shrink_to(KEPT);
        self.spare.shrink_to(KEPT);
        self.copied.clear();
        self.copied.shrink_to(KEPT);
        self.moves = Vec::new();
        (self.quirks, self.disordered) = (false, false);
        self.push(NodeId::NONE, Node::new(Kind::Document, Span::default(), Origin::Raw));
    }

    #[inline(always)]
    pub fn next_id(&self) -> NodeId {
        NodeId(self.nodes.len() as u32)
    }

    /// Adds the last child of `parent`, all of whose other children are closed.
    #[inline(always)]
    pub fn push(&mut self, parent: NodeId, node: Node) -> NodeId {
        let id = self.next_id();
        self.nodes.push(Node { parent, end: id.next(), ..node });
        id
    }

    /// Says that no more descendants of `element` will come.
    #[inline(always)]
    pub fn close(&mut self, element: NodeId) {
        self.nodes[element.index()].end = self.next_id();
    }

    /// Closes `open` and its ancestors below `parent` just before the node `end`. If `parent` is
    /// not among them, it was closed too early.
    pub fn close_up_to(&mut self, mut open: NodeId, parent: NodeId, end: NodeId) {
        while !self.disordered && open > parent {
            self.nodes[open.index()].end = end;
            open = self.nodes[open.index()].parent;
        }
        self.disordered |= open != parent;
    }

    /// As `push`, but text that follows text joins it.
    #[inline(always)]
    pub fn push_text(&mut self, page: &str, parent: NodeId, span: Span, origin: Origin) {
        let text = Node::new(Kind::Text, span, origin);
        if self.ends_with_text_of(parent) {
            self.join_text(page, text);
        } else {
            self.push(parent, text);
        }
    }

    /// As `push_text`, for text that is already decoded.
    pub fn push_str(&mut self, page: &str, parent: NodeId, text: &str) {
        if parent == NodeId::NONE || !self.ends_with_text_of(parent) {
            let end = self.copied.len();
            self.push(parent, Node::new(Kind::Text, Span::new(end, end), Origin::Copied));
        }
        self.extend_last(page, |copied| copied.push_str(text));
    }

    #[inline(always)]
    fn ends_with_text_of(&self, parent: NodeId) -> bool {
        self.nodes.last().is_some_and(|last| (last.kind == Kind::Text) & (last.parent == parent))
            && !self.just_moved()
    }

    /// Adds the characters of `text` to the last node.
    #[cold]
    pub(super) fn join_text(&mut self, page: &str, text: Node) {
        self.extend_last(page, |copied| copy_text(page, text, copied));
    }

    fn extend_last(&mut self, page: &str, extend: impl FnOnce(&mut String)) {
        let Some(last) = self.nodes.last_mut() else { return };
        if last.origin != Origin::Copied || last.span.end as usize != self.copied.len() {
            let start = self.copied.len() as u32;
            copy_text(page, *last, &mut self.copied);
            (last.span.start, last.origin) = (start, Origin::Copied);
        }
        extend(&mut self.copied);
        last.span.end = self.copied.len() as u32;
    }

    pub fn note(&mut self, change: Move) {
        self.moves.push((self.nodes.len(), change));
        self.disordered = true;
    }

    /// Whether a move was noted after the last node was added.
    pub fn just_moved(&self) -> bool {
        self.moves.last().is_some_and(|&(count, _)| count == self.nodes.len())
    }

    /// Closes `open` and all above it, and puts the nodes in document order.
    pub fn finish(&mut self, page: &str, open: NodeId) {
        self.close_up_to(open, NodeId::ROOT, self.next_id());
        self.close(NodeId::ROOT);
        if self.disordered && self.fits() {
            reorder(self, page);
        }
    }

    fn fits(&self) -> bool {
        u32::try_from(self.copied.len()).is_ok()
    }

    /// The finished tree, unless its text outgrew a span.
    pub fn document<'a>(&'a self, page: &'a str) -> Option<Document<'a>> {
        static PAGES: AtomicU64 = AtomicU64::new(1);
        self.fits().then(|| Document {
            page,
            copied: &self.copied,
            nodes: &self.nodes,
            quirks: self.quirks,
            serial: PAGES.fetch_add(1, Ordering::Relaxed),
        })
    }
}

fn copy_text(page: &str, text: Node, copied: &mut String) {
    match text.origin.escapes() {
        Some(escapes) => decode_into(page, text.span.range(), escapes, copied),
        None => copied.extend_from_within(text.span.range()),
    }
}
