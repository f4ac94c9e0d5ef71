//! html5ever's tree builder: the tokens that it takes, and what can be seen of its state.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;

use html5ever::tokenizer::{self, TagKind, Token, TokenSink};
use html5ever::tree_builder::{Tracer, TreeBuilder, TreeBuilderOpts};
use html5ever::{LocalName, QualName, local_name, ns};

use super::sink::{Handle, Sink, span_attribute};
use crate::lexer::escapes::decode_name;
use crate::lexer::{Attributes, Span, is_self_closing, name_end};
use crate::parser::MAX_DEPTH;
use crate::tag::Tag;
use crate::tree::{Arena, Namespace, NodeId};

/// The list of formatting elements may grow this long. html5ever searches all of it for many tags.
const MAX_FORMATTING: usize = 8 * MAX_DEPTH;

/// html5ever's state after the last token.
#[derive(Default)]
pub struct View {
    /// The document, then the stack of open elements.
    pub open: Vec<NodeId>,
    /// The list of active formatting elements, less its markers.
    pub formatting: Vec<NodeId>,
    pub has_form: bool,
}

type AttributeSet<'a> = Vec<(Cow<'a, str>, Cow<'a, str>)>;

pub struct Standard<'a> {
    page: &'a str,
    builder: TreeBuilder<Handle, Sink<'a>>,
    pub view: View,
    /// Whether the insertion mode may be one of those after the body.
    pub after_body: bool,
    pub stale_markers: usize,
    /// The first formatting tag that had each set of attributes.
    attribute_sets: HashMap<AttributeSet<'a>, Span>,
}

impl<'a> Standard<'a> {
    pub fn new(page: &'a str, arena: Arena) -> Self {
        let options = TreeBuilderOpts { scripting_enabled: false, ..Default::default() };
        Standard {
            page,
            builder: TreeBuilder::new(Sink::new(page, arena), options),
            view: View::default(),
            after_body: false,
            stale_markers: 0,
            attribute_sets: HashMap::new(),
        }
    }

    #[inline(always)]
    pub fn arena(&mut self) -> &mut Arena {
        &mut self.builder.sink.state.get_mut().arena
    }

    pub fn finish(self) -> Arena {
        self.builder.sink.state.into_inner().finish()
    }

    /// A tag with only the attributes that tree construction looks at.
    pub fn tag_token(&mut self, kind: TagKind, tag: Tag, span: Span) -> Token {
        let page = self.page.as_bytes();
        let start = span.start as usize;
        let name = match tag {
            Tag::Other => LocalName::from(decode_name(&self.page[start..name_end(page, start)])),
            _ => LocalName::from(tag.name()),
        };
        let mut attrs = Vec::new();
        let is_written_start = kind == TagKind::StartTag && !span.is_empty();
        if is_written_start {
            let wanted: &[&str] = match tag {
                Tag::Input => &["type"],
                Tag::Font => &["color", "face", "size"],
                _ if name == local_name!("annotation-xml") => &["encoding"],
                _ => &[],
            };
            attrs.extend(wanted.iter().filter_map(|&name| {
                let value = Attributes::of_tag(self.page, span.start).get(name)?;
                // Of a font, only whether it has them matters.
                let value = if tag == Tag::Font { "" } else { &value }.into();
                Some(html5ever::Attribute { name: QualName::new(None, ns!(), name.into()), value })
            }));
            if tag.is_formatting() {
                attrs.extend(self.first_alike(tag, span).map(span_attribute));
            }
        }
        let self_closing = is_written_start && is_self_closing(page, span);
        let had_duplicate_attributes = false;
        Token::TagToken(tokenizer::Tag {
            kind,
            name,
            self_closing,
            attrs,
            had_duplicate_attributes,
        })
    }

    /// html5ever compares and copies the attributes of formatting elements. One span stands for
    /// them all: that of the first tag with this name and these attributes.
    fn first_alike(&mut self, tag: Tag, span: Span) -> Option<Span> {
        if tag == Tag::A {
            // One link ends another, so two are never compared.
            return Some(span);
        }
        let attributes = Attributes::of_tag(self.page, span.start).distinct();
        let mut set: AttributeSet =
            attributes.map(|(name, attribute)| (name, attribute.value())).collect();
        if set.is_empty() {
            return None;
        }
        set.sort_unstable();
        set.push((Cow::Borrowed(tag.name()), Cow::Borrowed("")));
        Some(*self.attribute_sets.entry(set).or_insert(span))
    }

    /// Sends the start tag of an element that is already in the arena.
    pub fn tell(&mut self, node: NodeId) {
        let element = self.arena().nodes[node.index()];
        let token = self.tag_token(TagKind::StartTag, element.tag, element.span);
        self.builder.sink.state.get_mut().retold = Some(node);
        let _ = self.builder.process_token(token, 1);
        self.builder.sink.state.get_mut().retold = None;
    }

    /// Sends the token at `span`, while `current` is the innermost open element.
    pub fn process(&mut self, token: Token, span: Span, current: NodeId) {
        self.builder.sink.state.get_mut().begin_token(span, current);
        if matches!(token, Token::CharacterTokens(_)) {
            // The lexer drops the line break after <pre>. An empty token stops html5ever doing so.
            let _ = self.builder.process_token(Token::CharacterTokens(Default::default()), 1);
        }
        let _ = self.builder.process_token(token, 1);
        let current = self.look();
        self.builder.sink.state.get_mut().end_token(current);
    }

    /// Gives the start tag at `span` to the element that it made, if it made one from `first` on.
    pub fn claim(&mut self, first: NodeId, tag: Tag, span: Span) {
        if let Some(last) =
            self.arena().nodes[first.index()..].iter_mut().rfind(|node| node.tag != Tag::None)
            && (last.tag == tag
                || (last.tag, last.namespace, tag) == (Tag::Img, Namespace::Html, Tag::Image))
        {
            last.span = span;
        }
    }

    /// Refreshes the view, and returns the current node.
    fn look(&mut self) -> NodeId {
        // html5ever answers this by asking the sink for the name of the current node.
        self.builder.sink.last_named.set(NodeId::ROOT);
        self.builder.adjusted_current_node_present_but_not_in_html_namespace();
        let current = self.builder.sink.last_named.get();

        // It traces the document, the open elements, the formatting elements, the head and the form.
        self.view.open.clear();
        let trace = Trace(RefCell::new(std::mem::take(&mut self.view.open)));
        self.builder.trace_handles(&trace);
        let mut traced = trace.0.into_inner();
        let depth = traced.iter().position(|&node| node == current).unwrap_or(0);
        let nodes = &self.builder.sink.state.get_mut().arena.nodes;
        self.view.formatting.clear();
        self.view.has_form = false;
        for node in traced.drain(depth + 1..) {
            match nodes[node.index()].tag {
                Tag::Head => {}
                Tag::Form => self.view.has_form = true,
                _ => self.view.formatting.push(node),
            }
        }
        self.view.open = traced;
        current
    }

    /// Whether the open elements alone decide what the next token does.
    pub fn is_settled(&self) -> bool {
        let mut open = self.view.open.iter();
        !self.after_body && self.view.formatting.iter().all(|entry| open.any(|node| node == entry))
    }

    /// The last formatting element, if it is closed and to open it again would pass a limit.
    pub fn excess_formatting(&mut self) -> Option<Tag> {
        let View { open, formatting, .. } = &self.view;
        let state = self.builder.sink.state.get_mut();
        let last = formatting.last()?;
        let is_closed = |entry: &&NodeId| !open.contains(entry);
        let too_deep = || {
            let room = (MAX_DEPTH + 1).saturating_sub(open.len());
            formatting.iter().rev().nth(room).filter(is_closed).is_some()
        };
        (is_closed(&last) && (state.copy_cost > self.page.len() * 8 + (1 << 20) || too_deep()))
            .then(|| state.arena.nodes[last.index()].tag)
    }

    pub fn is_tangled(&mut self) -> bool {
        self.builder.sink.state.get_mut().copy_cost > self.page.len() * 32 + (4 << 20)
            || self.view.formatting.len() + self.stale_markers > MAX_FORMATTING
    }
}

struct Trace(RefCell<Vec<NodeId>>);

impl Tracer for Trace {
    type Handle = Handle;

    fn trace_handle(&self, handle: &Handle) {
        self.0.borrow_mut().push(handle.node);
    }
}
