//! Carries out html5ever's orders in the arena.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};

use html5ever::tendril::StrTendril;
use html5ever::tree_builder::{ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::{Attribute, ExpandedName, LocalName, QualName, local_name, ns};

use crate::lexer::{Attributes, Span};
use crate::tag::Tag;
use crate::tree::{Arena, Kind, Move, Namespace, Node, NodeId, Origin};

#[derive(Clone)]
pub struct Handle {
    pub node: NodeId,
    namespace: html5ever::Namespace,
    name: LocalName,
    /// Whether this is a MathML annotation that holds HTML.
    holds_html: bool,
}

impl Handle {
    fn unnamed(node: NodeId) -> Handle {
        Handle { node, namespace: ns!(), name: local_name!(""), holds_html: false }
    }
}

/// An attribute that carries a tag's span through html5ever, to each copy of its element.
pub fn span_attribute(span: Span) -> Attribute {
    let value = format!("{:08x}{:08x}", span.start, span.end).into();
    Attribute { name: QualName::new(None, ns!(), local_name!("span")), value }
}

fn carried_span(attributes: &[Attribute]) -> Option<Span> {
    let carrier = attributes.last().filter(|last| last.name.local == local_name!("span"))?;
    let both = u64::from_str_radix(&carrier.value, 16).ok()?;
    Some(Span { start: (both >> 32) as u32, end: both as u32 })
}

pub struct Sink<'a> {
    pub state: RefCell<State<'a>>,
    /// The element whose name html5ever last asked for.
    pub last_named: Cell<NodeId>,
}

pub struct State<'a> {
    page: &'a str,
    pub arena: Arena,
    /// The element whose start tag html5ever is being told, which is already in the tree.
    pub retold: Option<NodeId>,
    /// Roughly the bytes that html5ever's formatting elements would take to write out.
    pub copy_cost: usize,
    /// The token that html5ever is working on.
    token: Span,
    /// The innermost node that the arena has not closed.
    unclosed: NodeId,
    /// The comment that html5ever has made and not yet placed.
    comment: Option<Node>,
    /// Comments after `</body>`, with their parents. They wait, because the white space between
    /// them goes into the body, and so comes first in document order.
    late_comments: Vec<(NodeId, Node)>,
    /// Repeated `<html>` and `<body>` tags, whose attributes join those of the first.
    repeated_tags: Vec<(NodeId, Span)>,
}

impl<'a> Sink<'a> {
    pub fn new(page: &'a str, arena: Arena) -> Self {
        let state = State {
            page,
            arena,
            retold: None,
            copy_cost: 0,
            token: Span::default(),
            unclosed: NodeId::ROOT,
            comment: None,
            late_comments: Vec::new(),
            repeated_tags: Vec::new(),
        };
        Sink { state: RefCell::new(state), last_named: Cell::default() }
    }
}

impl State<'_> {
    pub fn begin_token(&mut self, token: Span, current: NodeId) {
        (self.token, self.unclosed) = (token, current);
    }

    pub fn end_token(&mut self, current: NodeId) {
        self.return_to(current, self.arena.next_id());
    }

    pub fn finish(mut self) -> Arena {
        self.place_late_comments();
        self.merge_repeated_tags();
        self.arena.finish(self.page, self.unclosed);
        self.arena
    }

    /// Makes `parent` the innermost unclosed node, as of the node `next`.
    fn return_to(&mut self, parent: NodeId, next: NodeId) {
        self.arena.close_up_to(self.unclosed, parent, next);
        self.unclosed = parent;
    }

    fn append(&mut self, parent: NodeId, child: NodeOrText<Handle>) {
        let Node { tag, namespace, .. } = self.arena.nodes[parent.index()];
        let outside_body = matches!(tag, Tag::None | Tag::Html) && namespace == Namespace::Html;
        match self.comment.take() {
            Some(comment)
                if outside_body && (parent != self.unclosed || !self.late_comments.is_empty()) =>
            {
                return self.late_comments.push((parent, comment));
            }
            Some(comment) => return self.place_comment(parent, comment),
            None if outside_body => self.place_late_comments(),
            None => {}
        }
        match child {
            NodeOrText::AppendText(text) => {
                self.return_to(parent, self.arena.next_id());
                self.arena.push_str(self.page, parent, &text);
            }
            NodeOrText::AppendNode(Handle { node, .. }) if self.is_new(node) => {
                self.return_to(parent, node);
                self.arena.nodes[node.index()].parent = parent;
                self.unclosed = node;
            }
            NodeOrText::AppendNode(Handle { node, .. }) => {
                self.arena.note(Move::Append { node, parent });
            }
        }
    }

    /// Whether nothing has happened since `node` was made.
    fn is_new(&self, node: NodeId) -> bool {
        node.next() == self.arena.next_id()
            && self.arena.nodes[node.index()].parent == NodeId::NONE
            && !self.arena.just_moved()
    }

    fn place_comment(&mut self, parent: NodeId, comment: Node) {
        self.return_to(parent, self.arena.next_id());
        self.arena.push(parent, comment);
    }

    fn place_late_comments(&mut self) {
        for (parent, comment) in std::mem::take(&mut self.late_comments) {
            self.place_comment(parent, comment);
        }
    }

    /// Writes one tag with the attributes of all, in order, so that the first of a name counts.
    fn merge_repeated_tags(&mut self) {
        self.repeated_tags.sort_by_key(|&(node, _)| node);
        let Arena { nodes, copied, .. } = &mut self.arena;
        for repeats in self.repeated_tags.chunk_by(|a, b| a.0 == b.0) {
            let element = &mut nodes[repeats[0].0.index()];
            let start = copied.len();
            copied.push_str(element.tag.name());
            let spans = std::iter::once(element.span).chain(repeats.iter().map(|&(_, span)| span));
            for span in spans.filter(|span| !span.is_empty()) {
                for attribute in Attributes::of_tag(self.page, span.start) {
                    let value = self.page[attribute.value.range()].replace('"', "&quot;");
                    copied.extend([" ", attribute.raw_name(), "=\"", &value, "\""]);
                }
            }
            (element.span, element.origin) = (Span::new(start, copied.len()), Origin::Copied);
            copied.push('>');
        }
    }
}

impl TreeSink for Sink<'_> {
    type Handle = Handle;
    type Output = ();
    type ElemName<'b>
        = ExpandedName<'b>
    where
        Self: 'b;

    fn finish(self) {}

    fn parse_error(&self, _message: Cow<'static, str>) {}

    fn get_document(&self) -> Handle {
        Handle::unnamed(NodeId::ROOT)
    }

    #[inline]
    fn elem_name<'b>(&'b self, element: &'b Handle) -> ExpandedName<'b> {
        self.last_named.set(element.node);
        ExpandedName { ns: &element.namespace, local: &element.name }
    }

    fn create_element(&self, name: QualName, attrs: Vec<Attribute>, flags: ElementFlags) -> Handle {
        let state = &mut *self.state.borrow_mut();
        let node = state.retold.unwrap_or_else(|| {
            let namespace = match name.ns {
                ns!(svg) => Namespace::Svg,
                ns!(mathml) => Namespace::MathMl,
                _ => Namespace::Html,
            };
            let (tag, span) =
                (Tag::from_name(&name.local), carried_span(&attrs).unwrap_or_default());
            if tag.is_formatting() {
                state.copy_cost += size_of::<Node>() + span.range().len();
            }
            state.arena.push(NodeId::NONE, Node::element(tag, namespace, span))
        });
        let holds_html = flags.mathml_annotation_xml_integration_point;
        Handle { node, namespace: name.ns, name: name.local, holds_html }
    }

    fn create_comment(&self, _text: StrTendril) -> Handle {
        let state = &mut *self.state.borrow_mut();
        state.comment = Some(Node::new(Kind::Comment, state.token, Origin::Raw));
        Handle::unnamed(NodeId::NONE)
    }

    fn create_pi(&self, _target: StrTendril, _data: StrTendril) -> Handle {
        unreachable!("only XML has processing instructions")
    }

    fn append(&self, parent: &Handle, child: NodeOrText<Handle>) {
        let state = &mut *self.state.borrow_mut();
        if state.retold.is_none() {
            state.append(parent.node, child);
        }
    }

    fn append_based_on_parent_node(&self, table: &Handle, _: &Handle, child: NodeOrText<Handle>) {
        // Only a script could take an open table from its parent.
        self.append_before_sibling(table, child);
    }

    fn append_before_sibling(&self, sibling: &Handle, child: NodeOrText<Handle>) {
        let state = &mut *self.state.borrow_mut();
        let node = match child {
            NodeOrText::AppendNode(child) => child.node,
            NodeOrText::AppendText(text) => {
                let node = state.arena.next_id();
                state.arena.push_str(state.page, NodeId::NONE, &text);
                node
            }
        };
        state.arena.note(Move::InsertBefore { node, sibling: sibling.node });
    }

    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {
        let state = &mut *self.state.borrow_mut();
        state.arena.push(NodeId::ROOT, Node::new(Kind::Doctype, state.token, Origin::Raw));
    }

    fn get_template_contents(&self, template: &Handle) -> Handle {
        template.clone()
    }

    fn same_node(&self, a: &Handle, b: &Handle) -> bool {
        a.node == b.node
    }

    fn set_quirks_mode(&self, mode: QuirksMode) {
        self.state.borrow_mut().arena.quirks = mode == QuirksMode::Quirks;
    }

    fn add_attrs_if_missing(&self, element: &Handle, _attrs: Vec<Attribute>) {
        let state = &mut *self.state.borrow_mut();
        state.repeated_tags.push((element.node, state.token));
    }

    fn remove_from_parent(&self, node: &Handle) {
        self.state.borrow_mut().arena.note(Move::Detach(node.node));
    }

    fn reparent_children(&self, of: &Handle, parent: &Handle) {
        self.state
            .borrow_mut()
            .arena
            .note(Move::AppendChildren { of: of.node, parent: parent.node });
    }

    fn is_mathml_annotation_xml_integration_point(&self, element: &Handle) -> bool {
        element.holds_html
    }

    fn allow_declarative_shadow_roots(&self, _parent: &Handle) -> bool {
        false
    }
}
