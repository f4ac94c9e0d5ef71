//! Elements as CommonMark, with GitHub's tables. The page's text stays text: whatever in it a
//! Markdown parser would act on is escaped.

mod blocks;
mod inline;
mod table;

use std::iter::{once, repeat_n};
use std::mem;

use trawl_html::{Document, Edge, Kind, NodeId, Tag};

use super::grid::{Grid, leading_number};
use super::links::{INLINE_SCHEMES, Links};
use super::{Skips, is_unseen};
use crate::budget::{Budget, TooLarge};
use blocks::{Blocks, Container};
use inline::{Inline, Style, longest_backticks};

/// CommonMark's list markers have at most nine digits.
const MAX_ITEM_NUMBER: u32 = 999_999_999;

/// The part of a page to write.
#[derive(Clone, Copy)]
pub struct Excerpt<'a> {
    pub document: Document<'a>,
    pub skips: Skips<'a>,
    pub links: &'a Links<'a>,
}

/// The writer's buffers.
#[derive(Default)]
pub struct Markdown {
    blocks: Blocks,
    inline: Inline,
    /// The elements that have something to do when they end.
    open: Vec<(NodeId, End)>,
    lists: Vec<List>,
    /// The text of the code that is being collected.
    code: String,
    url: String,
    grid: Grid,
}

enum End {
    Style,
    Block,
    Heading,
    Quote,
    List,
    Item,
}

struct List {
    /// The number of the next item, if they are numbered.
    number: Option<u32>,
    has_shown_item: bool,
}

impl Markdown {
    pub fn write(
        &mut self,
        excerpt: Excerpt,
        root: NodeId,
        budget: &mut Budget,
        out: &mut String,
    ) -> Result<(), TooLarge> {
        self.blocks.reset();
        self.inline.reset();
        self.open.clear();
        self.lists.clear();
        let max_len = out.len() + budget.left();
        let mut writer = Writer { excerpt, state: self, out, budget, max_len, heading: 0 };
        writer.write_tree(root)?;
        writer.end_block();
        Ok(())
    }
}

struct Writer<'a> {
    excerpt: Excerpt<'a>,
    state: &'a mut Markdown,
    out: &'a mut String,
    /// Pays for the grids of tables. The caller pays for the text, which stops at `max_len`.
    budget: &'a mut Budget,
    max_len: usize,
    /// The level of the heading that is open, or 0.
    heading: usize,
}

impl Writer<'_> {
    /// Calls itself only for the cells of a table that holds no other table.
    fn write_tree(&mut self, root: NodeId) -> Result<(), TooLarge> {
        let Excerpt { document, skips, .. } = self.excerpt;
        let mut walk = document.walk(root);
        while let Some(edge) = walk.next() {
            match edge {
                Edge::Open(node)
                    if skips(node) || (node != root && is_unseen(document.tag(node))) =>
                {
                    if document.tag(node).is_block() {
                        self.separate();
                    }
                    walk.skip_children();
                }
                Edge::Open(node) if document.kind(node) == Kind::Text => {
                    self.state.inline.push_text(&document.text(node))
                }
                Edge::Open(node) => {
                    if !self.open(node)? {
                        walk.skip_children();
                    }
                }
                Edge::Close(node) => {
                    if let Some((_, end)) = self.state.open.pop_if(|(open, _)| *open == node) {
                        self.close(end);
                    }
                }
            }
            self.check_size()?;
        }
        Ok(())
    }

    fn check_size(&self) -> Result<(), TooLarge> {
        if self.out.len() + self.state.inline.len() > self.max_len { Err(TooLarge) } else { Ok(()) }
    }

    /// Starts an element, and returns whether its children are still to be written.
    fn open(&mut self, node: NodeId) -> Result<bool, TooLarge> {
        let document = self.excerpt.document;
        let tag = document.tag(node);
        let one_line = self.state.inline.one_line;
        let end = match tag {
            Tag::Em | Tag::I => self.state.inline.open(Style::Emphasis).then_some(End::Style),
            Tag::Strong | Tag::B => self.state.inline.open(Style::Strong).then_some(End::Style),
            Tag::A => (self.read_url(node, "href") && self.state.inline.open_link(&self.state.url))
                .then_some(End::Style),
            Tag::Img => {
                if self.read_url(node, "src") && !self.state.url.is_empty() {
                    self.state.inline.push_image(
                        &document.attr(node, "alt").unwrap_or_default(),
                        &self.state.url,
                    );
                }
                None
            }
            Tag::Br => {
                if !self.state.inline.break_line() {
                    self.end_block();
                }
                None
            }
            Tag::Code | Tag::Kbd | Tag::Samp | Tag::Tt
                if !self.holds(node, |tag| tag == Tag::Pre) =>
            {
                self.read_code(node);
                self.state.inline.push_code(&self.state.code);
                return Ok(false);
            }
            Tag::Pre => {
                self.write_code_block(node)?;
                return Ok(false);
            }
            Tag::Table if !one_line && self.write_table(node)? => return Ok(false),
            _ if tag.is_block() => {
                self.separate();
                Some(if one_line { End::Block } else { self.open_block(node, tag) })
            }
            _ => None,
        };
        self.state.open.extend(end.map(|end| (node, end)));
        Ok(true)
    }

    fn open_block(&mut self, node: NodeId, tag: Tag) -> End {
        let number = |name| {
            let number = leading_number(&self.excerpt.document.attr(node, name)?)?;
            Some(number.min(MAX_ITEM_NUMBER as usize) as u32)
        };
        let Markdown { blocks, lists, inline, .. } = self.state;
        if let Some(level) = tag.heading_level() {
            (self.heading, inline.one_line) = (level, true);
            return End::Heading;
        }
        match tag {
            Tag::Blockquote if blocks.open(Container::Quote) => End::Quote,
            Tag::Ul | Tag::Menu | Tag::Ol => {
                lists.push(List {
                    number: (tag == Tag::Ol).then(|| number("start").unwrap_or(1)),
                    has_shown_item: false,
                });
                End::List
            }
            Tag::Li => {
                let mut item = Container::Item { number: None, follows: true };
                if let Some(list) = lists.last_mut() {
                    let own = list.number.map(|next| number("value").unwrap_or(next));
                    list.number = own.map(|own| (own + 1).min(MAX_ITEM_NUMBER));
                    item = Container::Item { number: own, follows: list.has_shown_item };
                }
                if blocks.open(item) { End::Item } else { End::Block }
            }
            // After a list's marker, the dashes would take that marker for one of their own.
            Tag::Hr if blocks.is_top_level() => {
                blocks.start(self.out);
                self.out.push_str("---");
                End::Block
            }
            _ => End::Block,
        }
    }

    fn close(&mut self, end: End) {
        match end {
            End::Style => return self.state.inline.close(),
            End::Block => return self.separate(),
            _ => self.end_block(),
        }
        let Markdown { blocks, lists, inline, .. } = self.state;
        match end {
            End::Heading => (self.heading, inline.one_line) = (0, false),
            End::List => drop(lists.pop()),
            End::Quote | End::Item => {
                if let (true, End::Item, Some(list)) = (blocks.close(), end, lists.last_mut()) {
                    list.has_shown_item = true;
                }
            }
            End::Style | End::Block => {}
        }
    }

    /// Marks the edge of a block, which in a heading or a cell is only a space.
    fn separate(&mut self) {
        if self.state.inline.one_line { self.state.inline.space() } else { self.end_block() }
    }

    fn end_block(&mut self) {
        let Markdown { blocks, inline, .. } = self.state;
        if inline.is_empty() {
            return;
        }
        blocks.start(self.out);
        if self.heading > 0 {
            self.out.extend(repeat_n('#', self.heading).chain(once(' ')));
        }
        inline.finish(blocks.prefix(), self.out);
    }

    /// Resolves an attribute into `url`. Scripts and inlined files are not worth a link.
    fn read_url(&mut self, node: NodeId, attribute: &str) -> bool {
        let Some(reference) = self.excerpt.document.attr(node, attribute) else { return false };
        let url = &mut self.state.url;
        url.clear();
        let reference = reference.trim_matches(|c| c <= ' ');
        let is_refused = |scheme: &str| {
            // Browsers skip tabs and line breaks in a URL.
            let mut bytes = reference.bytes().filter(|byte| !byte.is_ascii_control());
            scheme.bytes().chain(once(b':')).all(|expected| {
                bytes.next().is_some_and(|byte| byte.eq_ignore_ascii_case(&expected))
            })
        };
        if INLINE_SCHEMES.into_iter().any(is_refused) {
            return false;
        }
        self.excerpt.links.resolve(reference, url);
        true
    }

    fn holds(&self, node: NodeId, wanted: impl Fn(Tag) -> bool) -> bool {
        let document = self.excerpt.document;
        document.descendants(node).any(|inner| wanted(document.tag(inner)))
    }

    /// Collects an element's text, with its white space, into `code`.
    fn read_code(&mut self, root: NodeId) {
        let Excerpt { document, skips, .. } = self.excerpt;
        let code = &mut self.state.code;
        code.clear();
        let mut walk = document.walk(root);
        while let Some(edge) = walk.next() {
            let (Edge::Open(node) | Edge::Close(node)) = edge;
            let tag = document.tag(node);
            if node != root && tag != Tag::Br && tag.is_block() && !code.ends_with('\n') {
                code.push('\n');
            }
            match edge {
                Edge::Open(_) if skips(node) || is_unseen(tag) => walk.skip_children(),
                Edge::Open(_) if tag == Tag::Br => code.push('\n'),
                Edge::Open(_) if document.kind(node) == Kind::Text => {
                    code.push_str(&document.text(node))
                }
                _ => {}
            }
        }
    }

    fn write_code_block(&mut self, pre: NodeId) -> Result<(), TooLarge> {
        self.separate();
        self.read_code(pre);
        if self.state.inline.one_line {
            self.state.inline.push_code(&self.state.code);
            self.separate();
            return Ok(());
        }
        let code = mem::take(&mut self.state.code);
        let lines = code.trim_end().trim_start_matches('\n');
        if !lines.is_empty() {
            let fence = repeat_n('`', (longest_backticks(lines) + 1).max(3));
            self.state.blocks.start(self.out);
            self.out.extend(fence.clone());
            write_language(self.excerpt.document, pre, self.out);
            for line in lines.lines().flat_map(|line| line.split('\r')) {
                self.state.blocks.next_line(self.out);
                self.out.push_str(line);
                self.check_size()?;
            }
            self.state.blocks.next_line(self.out);
            self.out.extend(fence);
        }
        self.state.code = code;
        Ok(())
    }
}

/// Appends the language that a class such as `language-rust` gives a `pre` or its `code`.
fn write_language(document: Document, pre: NodeId, out: &mut String) {
    let code = document.children(pre).find(|&child| document.tag(child) == Tag::Code);
    for classes in code.into_iter().chain([pre]).filter_map(|node| document.attr(node, "class")) {
        let mut languages = classes
            .split_ascii_whitespace()
            .filter_map(|class| class.strip_prefix("language-").or(class.strip_prefix("lang-")));
        if let Some(language) =
            languages.find(|name| name.chars().all(|c| c.is_alphanumeric() || "+#-_.".contains(c)))
        {
            return out.push_str(language);
        }
    }
}
