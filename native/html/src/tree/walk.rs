//! A walk over a subtree that needs no stack.

use super::{Document, NodeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Open(NodeId),
    Close(NodeId),
}

/// Opens each node of a subtree, and closes it after its children.
#[derive(Clone)]
pub struct Walk<'a> {
    document: Document<'a>,
    root: NodeId,
    /// The innermost node that is open.
    open: NodeId,
    /// The next node to open, or one past the subtree.
    next: NodeId,
}

impl<'a> Document<'a> {
    /// Walks `root` and all below it.
    #[inline]
    pub fn walk(&self, root: NodeId) -> Walk<'a> {
        Walk { document: *self, root, open: NodeId::NONE, next: root }
    }
}

impl Walk<'_> {
    /// Passes over the remaining children of the innermost open node, so that it closes next.
    #[inline]
    pub fn skip_children(&mut self) {
        if self.open != NodeId::NONE {
            self.next = self.document.node(self.open).end;
        }
    }

    /// Enters the contents of the template that has just opened.
    pub(super) fn enter_template(&mut self) {
        self.next = self.open.next();
    }
}

impl Iterator for Walk<'_> {
    type Item = Edge;

    #[inline]
    fn next(&mut self) -> Option<Edge> {
        let open = self.open;
        if open == NodeId::NONE {
            if self.next != self.root {
                return None;
            }
        } else if self.next == self.document.node(open).end {
            self.open =
                if open == self.root { NodeId::NONE } else { self.document.node(open).parent };
            return Some(Edge::Close(open));
        }
        self.open = self.next;
        self.next = self.document.following(self.next);
        Some(Edge::Open(self.open))
    }
}
