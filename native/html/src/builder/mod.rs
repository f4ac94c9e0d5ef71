//! Builds the tree from the lexer's tokens.
//!
//! The standard's tree construction, with all its error recovery, is html5ever's. But most tokens
//! only open a child of the current element, add text to it or close it, and [`context`] can tell
//! when that is certain. Those go straight to the arena. Before any other token, html5ever is told
//! the start tags of the elements that are still open, which leaves it as if it had seen them all.

mod context;
mod recovery;
mod sink;
mod standard;

use std::hint::select_unpredictable;

use context::{Context, Rule};
use standard::Standard;

use crate::lexer::escapes::Escapes;
use crate::lexer::{self, Content, Handler, Span};
use crate::parser::{MAX_DEPTH, ParseError};
use crate::tag::Tag;
use crate::tree::{Arena, Kind, Namespace, Node, NodeId, Origin};

/// Fills `arena` with the tree of `page`.
pub fn build(page: &str, arena: &mut Arena) -> Result<(), ParseError> {
    let mut shortcuts = true;
    loop {
        arena.reset();
        let mut builder = Builder::new(page, std::mem::take(arena), shortcuts);
        lexer::lex(page.as_bytes(), &mut builder);
        let halt = builder.halt;
        *arena = builder.finish();
        match halt {
            None => return Ok(()),
            Some(Halt::Tangled) => return Err(ParseError::TooTangled),
            Some(Halt::FramesetInBody) => shortcuts = false,
        }
    }
}

#[derive(Clone, Copy)]
enum Halt {
    /// Whether a `<frameset>` replaces the body depends on every token before it, so html5ever
    /// must see the page from its start.
    FramesetInBody,
    Tangled,
}

/// An entry in the standard's stack of open elements.
#[derive(Clone, Copy)]
struct Open {
    node: NodeId,
    /// The context inside the element.
    context: Context,
    tag: Tag,
    namespace: Namespace,
}

struct Builder<'a> {
    page: &'a str,
    /// html5ever, and in it the arena.
    standard: Standard<'a>,
    /// The innermost open element, or else the document.
    current: Open,
    /// The document and the open elements around `current`. Its length is the depth of `current`.
    outer: Vec<Open>,
    /// The depth down to which html5ever knows the open elements.
    told: usize,
    /// The depth down to which an end tag takes more than closing the element.
    floor: usize,
    /// Elements that were closed early to stay within [`MAX_DEPTH`], and await their end tags.
    cut_short: Vec<Tag>,
    shortcuts: bool,
    halt: Option<Halt>,
}

impl Handler for Builder<'_> {
    #[inline(always)]
    fn start_tag(&mut self, tag: Tag, span: Span) -> Content {
        let rule = Rule::of(tag);
        if self.current.context.admits(rule) && self.depth() < MAX_DEPTH {
            self.add_html_element(tag, span, rule)
        } else {
            self.unusual_start_tag(tag, span)
        }
    }

    #[inline(always)]
    fn end_tag(&mut self, tag: Tag, span: Span) {
        if self.current.tag == tag && tag != Tag::Other && self.depth() > self.floor {
            self.close();
        } else {
            self.unusual_end_tag(tag, span);
        }
    }

    #[inline(always)]
    fn expected_end(&self) -> Tag {
        self.current.tag
    }

    #[inline(always)]
    fn text(&mut self, span: Span) {
        if self.current.context.admits_text() || self.is_space_between_tags(span) {
            self.add_text(span, Origin::Escaped);
        } else {
            self.ask_about_text(span, Escapes::Text);
        }
    }

    fn null(&mut self) {
        // In the body a NUL is dropped.
        if !self.current.context.is_body() {
            self.ask_about_null();
        }
    }

    #[inline]
    fn raw_text(&mut self, span: Span, content: Content) {
        match content {
            Content::Plaintext => self.ask_about_text(span, Escapes::None),
            Content::EscapedText | Content::Textarea => self.add_text(span, Origin::Escaped),
            _ => self.add_text(span, Origin::Raw),
        }
    }

    fn comment(&mut self, span: Span) {
        if self.current.context.is_known() {
            self.add(Node::new(Kind::Comment, span, Origin::Raw));
        } else {
            self.ask_about_comment(span);
        }
    }

    fn doctype(&mut self, span: Span) {
        // After the first element a doctype is dropped.
        if self.depth() == 0 {
            self.ask_about_doctype(span);
        }
    }

    fn cdata(&mut self, span: Span) {
        let mut start = span.start as usize;
        for null in memchr::memchr_iter(0, self.page[span.range()].as_bytes()) {
            self.ask_about_text(Span::new(start, span.start as usize + null), Escapes::None);
            self.ask_about_null();
            start = span.start as usize + null + 1;
        }
        self.ask_about_text(Span::new(start, span.end as usize), Escapes::None);
    }

    fn in_foreign_element(&self) -> bool {
        self.current.namespace != Namespace::Html
    }
}

impl<'a> Builder<'a> {
    fn new(page: &'a str, arena: Arena, shortcuts: bool) -> Self {
        Builder {
            page,
            standard: Standard::new(page, arena),
            current: Open {
                node: NodeId::ROOT,
                context: Context::UNKNOWN,
                tag: Tag::None,
                namespace: Namespace::Html,
            },
            outer: Vec::with_capacity(64),
            told: 0,
            floor: 0,
            cut_short: Vec::new(),
            shortcuts,
            halt: None,
        }
    }

    #[inline(always)]
    fn depth(&self) -> usize {
        self.outer.len()
    }

    #[inline(always)]
    fn add(&mut self, node: Node) -> NodeId {
        self.standard.arena().push(self.current.node, node)
    }

    #[inline(always)]
    fn add_text(&mut self, span: Span, origin: Origin) {
        self.standard.arena().push_text(self.page, self.current.node, span, origin);
    }

    #[inline(always)]
    fn add_html_element(&mut self, tag: Tag, span: Span, rule: &Rule) -> Content {
        // Field by field, as they were stored: a wider load would wait for those stores to finish.
        let Open { node: parent, context, tag: outer_tag, namespace } = self.current;
        let depth = self.depth();
        let node = self.add(Node::element(tag, Namespace::Html, span));
        self.outer.push(Open { node: parent, context, tag: outer_tag, namespace });

        // Whether an element is void cannot be predicted, so it is opened or not without a branch.
        self.outer.truncate(depth + usize::from(!rule.is_void));
        self.current.node = select_unpredictable(rule.is_void, parent, node);
        self.current.context = select_unpredictable(rule.is_void, context, context.enter(rule));
        self.current.tag = select_unpredictable(rule.is_void, outer_tag, tag);
        rule.content
    }

    /// Closes the current element, of which html5ever has not been told.
    #[inline(always)]
    fn close(&mut self) {
        self.standard.arena().close(self.current.node);
        if let Some(parent) = self.outer.pop() {
            self.current = parent;
        }
    }

    /// The open elements, from the current one outwards.
    fn open_elements(&self) -> impl Iterator<Item = &Open> {
        std::iter::once(&self.current).chain(self.outer.iter().rev())
    }

    /// Whether the text is white space that stays where it is, in the head or in a table. In a
    /// table that depends on the whole run of characters, so a tag or comment must follow.
    fn is_space_between_tags(&self, span: Span) -> bool {
        let (text, after) =
            self.page.as_bytes()[span.start as usize..].split_at(span.range().len());
        self.current.context.is_known()
            && text.iter().all(u8::is_ascii_whitespace)
            && matches!(after, [b'<', b'/', name, ..] | [b'<', name, ..] if name.is_ascii_alphabetic())
                | after.starts_with(b"<!--")
    }

    #[inline(never)]
    fn unusual_start_tag(&mut self, tag: Tag, span: Span) -> Content {
        let at_limit = self.depth() >= MAX_DEPTH;
        if at_limit && !self.make_room() {
            return Content::Markup;
        }
        let rule = Rule::of(tag);
        loop {
            let context = self.current.context;
            if context.admits_svg(tag) {
                let namespace = Namespace::Svg;
                let node = self.add(Node::element(tag, namespace, span));
                if !lexer::is_self_closing(self.page.as_bytes(), span) {
                    let element =
                        Open { node, context: context.enter_any(tag, namespace), tag, namespace };
                    self.outer.push(std::mem::replace(&mut self.current, element));
                }
                return Content::Markup;
            }
            let few_alike = || self.open_elements().filter(|open| open.tag == tag).count() < 3;
            if context.admits(rule) || context.admits_distinct(rule) && (at_limit || few_alike()) {
                return self.add_html_element(tag, span, rule);
            }
            if self.depth() > self.told && self.is_closed_by(tag) {
                self.close();
            } else if tag == Tag::Tr && context.admits(Rule::of(Tag::Tbody)) && !at_limit {
                self.add_html_element(Tag::Tbody, Span::default(), Rule::of(Tag::Tbody));
            } else {
                return self.ask_about_start_tag(tag, span);
            }
        }
    }

    /// Whether the start tag does what it would do after the current element's end tag.
    fn is_closed_by(&self, tag: Tag) -> bool {
        use Tag::*;
        self.current.namespace == Namespace::Html
            && match (self.current.tag, tag) {
                (P, Table | Form) => false,
                (P, _) => Rule::of(tag).closes_paragraph(),
                (Li, Li) | (Dd | Dt, Dd | Dt) | (Option, Option) => true,
                (Td | Th, Td | Th | Tr) | (Tr, Tr) => true,
                _ => false,
            }
    }

    /// Closes elements until one more fits, so that it becomes the sibling of the deepest.
    fn make_room(&mut self) -> bool {
        while self.depth() >= MAX_DEPTH {
            let (depth, tag) = (self.depth(), self.current.tag);
            if depth > self.told {
                self.close();
            } else {
                let span = self.standard.arena().nodes[self.current.node.index()].span;
                self.ask_about_end_tag(tag, span);
            }
            if self.depth() >= depth {
                return false;
            }
            self.cut_short.push(tag);
        }
        self.floor = MAX_DEPTH - 1;
        true
    }

    #[inline(never)]
    fn unusual_end_tag(&mut self, tag: Tag, span: Span) {
        if self.depth() < MAX_DEPTH
            && let Some(awaited) = self.cut_short.pop()
        {
            if awaited == tag && self.depth() == MAX_DEPTH - 1 {
                return;
            }
            self.cut_short.clear();
            self.floor = self.told;
        }
        if self.depth() > self.told && self.is_named(self.current, tag, span) {
            self.close();
        } else if tag == Tag::P
            && self.current.context.admits(Rule::of(tag))
            && self.depth() < MAX_DEPTH
        {
            // With no paragraph to close, the end tag makes an empty one.
            self.add(Node::element(tag, Namespace::Html, Span::default()));
        } else if let Some(count) = self.certainly_closed_by(tag) {
            (0..count).for_each(|_| self.close());
        } else {
            self.ask_about_end_tag(tag, span);
        }
    }

    fn is_named(&mut self, element: Open, tag: Tag, span: Span) -> bool {
        let page = self.page.as_bytes();
        let name = |start: u32| &page[start as usize..lexer::name_end(page, start as usize)];
        let start = self.standard.arena().nodes[element.node.index()].span.start;
        element.tag == tag
            && (tag != Tag::Other || name(start).eq_ignore_ascii_case(name(span.start)))
    }

    /// How many elements the end tag closes, if that is all it does and html5ever knows of none.
    fn certainly_closed_by(&self, tag: Tag) -> Option<usize> {
        use Tag::*;
        let context = self.current.context;
        if !context.is_body() && !context.is_table_frame() {
            return std::option::Option::None;
        }
        if tag.is_void() {
            return (tag != Br).then_some(0);
        }
        let acts_unopened = matches!(tag, P | Form | Body | H1 | H2 | H3 | H4 | H5 | H6);
        if !acts_unopened && self.open_elements().all(|open| open.tag != tag) {
            return Some(0);
        }
        let passes = |open: Tag| match tag {
            Table => matches!(open, Tbody | Thead | Tfoot | Tr | Td | Th | P),
            Tr => matches!(open, Td | Th | P),
            Td | Th | Div | Ul | Ol | Dl | Li | Section | Article | Select => {
                matches!(open, P | Li | Dd | Dt | Option | Span | Div)
            }
            _ => false,
        };
        let untold = self.open_elements().take(self.depth() - self.told);
        let (passed, open) =
            untold.enumerate().find(|(_, open)| open.tag == tag || !passes(open.tag))?;
        (open.tag == tag && tag != Other).then_some(passed + 1)
    }
}
