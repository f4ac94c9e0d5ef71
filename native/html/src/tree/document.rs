//! Reads the finished tree.

use std::borrow::Cow;
use std::iter::successors;

use super::{Kind, Namespace, Node, NodeId, Origin, foreign_names};
use crate::lexer::escapes::{decode, decode_name};
use crate::lexer::{Attributes, name_end};
use crate::tag::Tag;

/// A parsed page. As in a browser, the contents of a `<template>` are not its children: only
/// [`Document::write_html`] and [`Document::template_contents`] show them.
#[derive(Clone, Copy)]
pub struct Document<'a> {
    pub(super) page: &'a str,
    pub(super) copied: &'a str,
    pub(crate) nodes: &'a [Node],
    /// Whether the doctype is missing or old, so that classes and ids ignore letter case.
    pub(crate) quirks: bool,
    /// Tells this document from all others, for those who cache facts about it.
    pub(crate) serial: u64,
}

impl<'a> Document<'a> {
    /// The document node, whose children are the doctype, comments and `<html>`.
    #[inline]
    pub fn root(&self) -> NodeId {
        NodeId::ROOT
    }

    /// One more than the greatest [`NodeId::index`].
    #[inline]
    #[expect(clippy::len_without_is_empty, reason = "there is always a root")]
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Every node in document order, those inside templates too.
    #[inline]
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = NodeId> + ExactSizeIterator + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    #[inline(always)]
    pub(crate) fn node(&self, node: NodeId) -> &'a Node {
        &self.nodes[node.index()]
    }

    /// The text that the span of `node` points into.
    #[inline(always)]
    pub(super) fn source(&self, node: &Node) -> &'a str {
        if node.origin == Origin::Copied { self.copied } else { self.page }
    }

    #[inline]
    pub fn kind(&self, node: NodeId) -> Kind {
        self.node(node).kind
    }

    #[inline]
    pub fn tag(&self, node: NodeId) -> Tag {
        self.node(node).tag
    }

    #[inline]
    pub fn namespace(&self, node: NodeId) -> Namespace {
        self.node(node).namespace
    }

    /// False for SVG and MathML elements.
    #[inline]
    pub fn is_html(&self, node: NodeId) -> bool {
        self.namespace(node) == Namespace::Html
    }

    /// An element's name: in lower case, bar SVG's such as `clipPath`. Empty for other nodes.
    #[inline]
    pub fn name(&self, node: NodeId) -> Cow<'a, str> {
        let name = match self.tag(node) {
            Tag::Other => decode_name(self.written_name(node)),
            tag => Cow::Borrowed(tag.name()),
        };
        foreign_names::element(self.namespace(node), name)
    }

    /// The name of a [`Tag::Other`] element as the page spells it.
    pub(crate) fn written_name(&self, node: NodeId) -> &'a str {
        let start = self.node(node).span.start as usize;
        &self.page[start..name_end(self.page.as_bytes(), start)]
    }

    /// The value of an element's attribute, whose name may be in any letter case.
    #[inline]
    pub fn attr(&self, node: NodeId, name: &str) -> Option<Cow<'a, str>> {
        self.raw_attrs(node).get(name)
    }

    /// The names and values of an element's attributes, in the page's order.
    pub fn attrs(
        &self,
        node: NodeId,
    ) -> impl Iterator<Item = (Cow<'a, str>, Cow<'a, str>)> + use<'a> {
        let namespace = self.namespace(node);
        let attributes = self.raw_attrs(node).distinct();
        attributes.map(move |(name, attribute)| {
            (foreign_names::attribute(namespace, name), attribute.value())
        })
    }

    /// The cheapest pass over an element's attributes. Of two with one name, the first counts.
    #[inline]
    pub fn raw_attrs(&self, node: NodeId) -> Attributes<'a> {
        let node = self.node(node);
        if node.kind != Kind::Element || node.span.is_empty() {
            return Attributes::default();
        }
        match node.tag {
            // `<image>` makes an `img`, so that tag's name does not tell the length of the page's.
            Tag::Other | Tag::Img => Attributes::of_tag(self.source(node), node.span.start),
            tag => Attributes::new(self.source(node), node.span.start as usize + tag.name().len()),
        }
    }

    /// The characters of a text or comment node, or a doctype as written. Empty for other nodes.
    #[inline]
    pub fn text(&self, node: NodeId) -> Cow<'a, str> {
        let node = self.node(node);
        if node.kind == Kind::Element {
            return Cow::Borrowed("");
        }
        match node.origin.escapes() {
            Some(escapes) => decode(self.page, node.span.range(), escapes),
            None => Cow::Borrowed(&self.copied[node.span.range()]),
        }
    }

    /// The text nodes among the children of `node`, untouched.
    pub fn own_text(&self, node: NodeId) -> impl Iterator<Item = Cow<'a, str>> + use<'a> {
        let document = *self;
        self.children(node)
            .filter(move |&child| document.kind(child) == Kind::Text)
            .map(move |child| document.text(child))
    }

    #[inline]
    pub fn parent(&self, node: NodeId) -> Option<NodeId> {
        Some(self.node(node).parent).filter(|&parent| parent != NodeId::NONE)
    }

    #[inline]
    pub fn next_sibling(&self, node: NodeId) -> Option<NodeId> {
        let Node { parent, end, .. } = *self.node(node);
        self.nodes.get(end.index()).filter(|next| next.parent == parent).map(|_| end)
    }

    #[inline]
    pub fn prev_sibling(&self, node: NodeId) -> Option<NodeId> {
        let parent = self.parent(node)?;
        // The node before is the parent, or lies in the subtree of the previous sibling.
        let before = Some(NodeId(node.0 - 1)).filter(|&before| before != parent);
        successors(before, |&inner| self.parent(inner)).find(|&n| self.node(n).parent == parent)
    }

    #[inline]
    pub fn children(&self, node: NodeId) -> impl Iterator<Item = NodeId> + use<'a> {
        self.siblings(self.following(node), self.node(node).end)
    }

    /// The top nodes of what a `<template>` holds. Empty for other nodes.
    pub fn template_contents(&self, node: NodeId) -> impl Iterator<Item = NodeId> + use<'a> {
        self.siblings(node.next(), self.following(node))
    }

    #[inline]
    fn siblings(&self, mut next: NodeId, end: NodeId) -> impl Iterator<Item = NodeId> + use<'a> {
        let nodes = self.nodes;
        std::iter::from_fn(move || {
            let node = next;
            (node < end).then(|| next = nodes[node.index()].end).map(|()| node)
        })
    }

    /// From the parent up to the root.
    #[inline]
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> + use<'a> {
        let document = *self;
        successors(self.parent(node), move |&node| document.parent(node))
    }

    /// The nodes below `node`, in document order.
    #[inline]
    pub fn descendants(&self, node: NodeId) -> impl Iterator<Item = NodeId> + use<'a> {
        let (document, end) = (*self, self.node(node).end);
        let mut next = self.following(node);
        std::iter::from_fn(move || {
            let node = next;
            (node < end).then(|| next = document.following(node)).map(|()| node)
        })
    }

    /// How many nodes the subtree of `node` has, with `node` itself.
    #[inline]
    pub fn subtree_len(&self, node: NodeId) -> usize {
        self.node(node).end.index() - node.index()
    }

    /// Whether `node` is `ancestor` or lies below it.
    #[inline]
    pub fn contains(&self, ancestor: NodeId, node: NodeId) -> bool {
        ancestor <= node && node < self.node(ancestor).end
    }

    /// The next node in document order that is not in a template, or one past the last node.
    #[inline(always)]
    pub(crate) fn following(&self, id: NodeId) -> NodeId {
        let node = self.node(id);
        if node.is_template() {
            // As a branch, this lets a walk run ahead of its loads.
            std::hint::cold_path();
            return node.end;
        }
        id.next()
    }
}
