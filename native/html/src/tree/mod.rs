//! The tree of a page: one flat array of nodes in document order, which point into the source.

mod arena;
mod document;
mod foreign_names;
mod outer_html;
mod readable_text;
mod reorder;
mod walk;

pub use arena::Arena;
pub use document::Document;
pub use reorder::Move;
pub use walk::{Edge, Walk};

use crate::lexer::Span;
use crate::lexer::escapes::Escapes;
use crate::tag::Tag;

/// A node of one [`Document`]. Ids compare in document order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub(crate) u32);

impl NodeId {
    pub(crate) const ROOT: NodeId = NodeId(0);
    /// The parent of the root, and of a node that is not yet in the tree.
    pub(crate) const NONE: NodeId = NodeId(u32::MAX);

    /// A number below [`Document::len`], for tables with an entry for each node.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The next node in document order, if there is one.
    #[inline(always)]
    pub(crate) fn next(self) -> NodeId {
        NodeId(self.0 + 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Document,
    Doctype,
    Element,
    Text,
    Comment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    Html,
    Svg,
    MathMl,
}

/// Where a node's span points, and what remains to be decoded there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The page, with character references.
    Escaped,
    /// The page, without them.
    Raw,
    /// The arena's own text, which is already decoded.
    Copied,
}

impl Origin {
    /// `None` if there is nothing to decode.
    fn escapes(self) -> Option<Escapes> {
        match self {
            Origin::Escaped => Some(Escapes::Text),
            Origin::Raw => Some(Escapes::None),
            Origin::Copied => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Node {
    pub parent: NodeId,
    /// The node after the last descendant.
    pub end: NodeId,
    /// The text, or an element's start tag. Empty for an element that the page only implies.
    pub span: Span,
    pub tag: Tag,
    pub kind: Kind,
    pub namespace: Namespace,
    pub origin: Origin,
}

impl Node {
    #[inline(always)]
    pub fn new(kind: Kind, span: Span, origin: Origin) -> Node {
        let (parent, end) = (NodeId::NONE, NodeId::NONE);
        Node { parent, end, span, tag: Tag::None, kind, namespace: Namespace::Html, origin }
    }

    #[inline(always)]
    pub fn element(tag: Tag, namespace: Namespace, span: Span) -> Node {
        Node { tag, namespace, ..Node::new(Kind::Element, span, Origin::Escaped) }
    }

    /// Whether what lies below the node is a template's contents, which are not its children.
    #[inline(always)]
    pub fn is_template(&self) -> bool {
        self.tag == Tag::Template && self.namespace == Namespace::Html
    }
}
