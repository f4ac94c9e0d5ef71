//! Hands a token to html5ever, and keeps the builder's open elements in step with it.

use html5ever::tokenizer::{TagKind, Token};

use super::context::Context;
use super::{Builder, Halt, Open};
use crate::lexer::escapes::{Escapes, decode};
use crate::lexer::{Content, Span, parse_doctype};
use crate::parser::MAX_DEPTH;
use crate::tag::Tag;
use crate::tree::{Arena, Namespace, NodeId};

impl Builder<'_> {
    pub(super) fn ask_about_start_tag(&mut self, tag: Tag, span: Span) -> Content {
        let in_body = || self.open_elements().any(|open| open.tag == Tag::Body);
        if tag == Tag::Frameset && self.shortcuts && in_body() {
            self.halt = Some(Halt::FramesetInBody);
        }
        if self.halt.is_some() {
            return Content::Stop;
        }
        self.limit_reopening();
        if self.current.namespace == Namespace::Html && tag != Tag::Html {
            self.standard.after_body = false;
        }
        let first_new = self.standard.arena().next_id();
        let token = self.standard.tag_token(TagKind::StartTag, tag, span);
        self.ask(token, span);
        self.standard.claim(first_new, tag, span);
        let opened = self.current.node >= first_new && self.current.tag == tag;
        if opened && self.current.namespace == Namespace::Html {
            Content::of(tag)
        } else {
            Content::Markup
        }
    }

    pub(super) fn ask_about_end_tag(&mut self, tag: Tag, span: Span) {
        self.standard.after_body |= matches!(tag, Tag::Body | Tag::Html);
        let token = self.standard.tag_token(TagKind::EndTag, tag, span);
        self.ask(token, span);
    }

    #[inline(never)]
    pub(super) fn ask_about_text(&mut self, span: Span, escapes: Escapes) {
        self.limit_reopening();
        let text = &*decode(self.page, span.range(), escapes);
        self.ask(Token::CharacterTokens(text.into()), Span::default());
    }

    pub(super) fn ask_about_null(&mut self) {
        self.ask(Token::NullCharacterToken, Span::default());
    }

    pub(super) fn ask_about_comment(&mut self, span: Span) {
        self.ask(Token::CommentToken(Default::default()), span);
    }

    pub(super) fn ask_about_doctype(&mut self, span: Span) {
        self.ask(Token::DoctypeToken(parse_doctype(&self.page[span.range()])), span);
    }

    pub(super) fn finish(mut self) -> Arena {
        self.ask(Token::EOFToken, Span::default());
        self.standard.finish()
    }

    /// The standard opens every unclosed formatting element again in each new block, so a small
    /// page can ask for a huge tree. Past the limits, those elements stay closed.
    fn limit_reopening(&mut self) {
        while let Some(tag) = self.standard.excess_formatting() {
            let before = self.standard.view.formatting.len();
            self.ask_about_end_tag(tag, Span::default());
            if self.standard.view.formatting.len() >= before {
                break;
            }
        }
    }

    fn ask(&mut self, token: Token, span: Span) {
        if self.halt.is_some() {
            return;
        }
        for depth in self.told + 1..=self.depth() {
            self.standard.tell(self.outer.get(depth).unwrap_or(&self.current).node);
        }
        let is_characters = matches!(token, Token::CharacterTokens(_) | Token::NullCharacterToken);
        let closes = match &token {
            Token::TagToken(end) if end.kind == TagKind::EndTag => Tag::from_name(&end.name),
            _ => Tag::None,
        };
        self.standard.process(token, span, self.current.node);
        self.follow(closes);

        // html5ever holds text in a table back until the next token.
        let holds_text = is_characters && self.current.context.is_table_frame();
        if holds_text || !self.shortcuts || !self.standard.is_settled() {
            self.current.context = Context::UNKNOWN;
        } else if self.standard.view.has_form {
            self.current.context = self.current.context.with_form();
        }
        if self.standard.is_tangled() {
            self.halt = Some(Halt::Tangled);
        }
    }

    /// Copies html5ever's open elements after a token, which was the end tag `closes` or no end tag.
    fn follow(&mut self, closes: Tag) {
        let mut stack = std::mem::take(&mut self.outer);
        stack.push(self.current);
        let theirs = &self.standard.view.open;
        let same =
            stack.iter().zip(theirs).take_while(|(ours, theirs)| ours.node == **theirs).count();
        self.standard.stale_markers += stale_markers(&stack[same..], closes);

        // The context of what was current may have been adjusted, so it is derived again.
        stack.truncate(same.min(self.told).max(1));
        for depth in stack.len()..self.standard.view.open.len() {
            let node = self.standard.view.open[depth];
            let element = self.standard.arena().nodes[node.index()];
            let context = stack[depth - 1].context.enter_any(element.tag, element.namespace);
            stack.push(Open { node, context, tag: element.tag, namespace: element.namespace });
        }
        self.current = stack.pop().unwrap_or(self.current);
        self.outer = stack;
        self.told = self.depth();
        self.floor =
            if self.cut_short.is_empty() { self.told } else { self.told.max(MAX_DEPTH - 1) };
        debug_assert!(self.depth() > 0 || self.current.node == NodeId::ROOT);
    }
}

/// Cells, templates and objects put a marker in the list of formatting elements. A token removes
/// one at most, and the rest stay for good, slowing every search of the list.
fn stale_markers(closed: &[Open], end_tag: Tag) -> usize {
    use Tag::*;
    let mut marked = closed.iter().filter(|open| {
        matches!(open.tag, Applet | Caption | Marquee | Object | Td | Template | Th)
            && open.namespace == Namespace::Html
    });
    let Some(outermost) = marked.next() else { return 0 };
    let removes_one = outermost.tag == end_tag || matches!(outermost.tag, Caption | Td | Th);
    marked.count() + usize::from(!removes_one)
}
