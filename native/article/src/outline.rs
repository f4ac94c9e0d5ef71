//! The text of a page, measured: its elements in one flat array, and the lines that they form.

use std::ops::Range;

use trawl_html::{Document, Edge, Kind, NodeId, Tag};

use crate::hints::Hints;

/// An amount of text, in letters of an alphabet.
#[derive(Clone, Copy, Default)]
pub(crate) struct Size {
    pub text: f32,
    /// The part of `text` that is in links.
    pub linked: f32,
}

impl Size {
    pub fn plain(self) -> f32 {
        self.text - self.linked
    }

    pub fn add(&mut self, other: Size) {
        self.text += other.text;
        self.linked += other.linked;
    }
}

/// An element that holds text, or a text node.
pub(crate) struct Item {
    pub node: NodeId,
    pub tag: Tag,
    pub hints: Hints,
    pub size: Size,
    pub has_image: bool,
    pub parent: usize,
    /// The item after its last descendant.
    pub end: usize,
}

impl Item {
    fn new(node: NodeId, tag: Tag, parent: usize, end: usize) -> Self {
        Item { node, tag, hints: Hints::NONE, size: Size::default(), has_image: false, parent, end }
    }
}

/// The text between two edges of blocks: a paragraph, a heading, a list item or a cell.
pub(crate) struct Line {
    /// The innermost block around the text.
    pub block: usize,
    /// From its first text node to its last.
    pub items: Range<usize>,
    pub size: Size,
}

pub(crate) struct Outline<'a> {
    pub document: Document<'a>,
    /// In document order. The first is the document itself.
    pub items: Vec<Item>,
    pub lines: Vec<Line>,
}

impl<'a> Outline<'a> {
    pub fn new(document: &Document<'a>) -> Self {
        let mut builder = Builder {
            outline: Outline {
                document: *document,
                items: Vec::with_capacity(document.len() / 2),
                lines: Vec::new(),
            },
            open: Vec::new(),
            in_line: false,
        };
        let mut walk = document.walk(document.root());
        while let Some(edge) = walk.next() {
            match edge {
                Edge::Open(node) => match document.kind(node) {
                    Kind::Text => builder.text(node),
                    Kind::Element if is_never_prose(document.tag(node)) => walk.skip_children(),
                    Kind::Element | Kind::Document => builder.open(node),
                    Kind::Comment | Kind::Doctype => {}
                },
                Edge::Close(node) => builder.close(node),
            }
        }
        builder.outline.read_hints();
        builder.outline
    }

    /// Reading attributes is the dearest step, so it passes over those that cannot matter.
    fn read_hints(&mut self) {
        let mut next = 1;
        while let Some(item) = self.items.get_mut(next) {
            // The classes of the body describe the whole page.
            if !matches!(item.tag, Tag::None | Tag::Html | Tag::Body) {
                item.hints = Hints::of(&self.document, item.node);
            }
            let is_menu = item.hints.any(Hints::FURNITURE)
                && item.size.linked > 200.0
                && item.size.plain() < 200.0;
            // The classes in code only colour its syntax, where `comment` means something else.
            let is_code = matches!(item.tag, Tag::Pre | Tag::Code);
            next = if is_menu || is_code { item.end } else { next + 1 };
        }
    }

    /// The item and all below it.
    pub fn subtree(&self, item: usize) -> Range<usize> {
        item..self.items[item].end
    }

    /// The lines that start in the item.
    pub fn lines_in(&self, item: usize) -> Range<usize> {
        let before = |item| self.lines.partition_point(|line| line.items.start < item);
        before(item)..before(self.items[item].end)
    }

    /// The item, its parent and so on up to the document.
    pub fn path(&self, item: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(item), |&item| (item > 0).then(|| self.items[item].parent))
    }

    /// The text of an item that is as short as a title or a byline. The bounds keep the work
    /// linear when such items nest.
    pub fn short_text(&self, item: usize) -> Option<String> {
        let Item { node, size, .. } = self.items[item];
        (size.text <= 300.0 && self.document.subtree_len(node) <= 100).then(|| {
            let mut text = String::new();
            let skip = |node| {
                let tag = self.document.tag(node);
                is_never_prose(tag) || tag == Tag::Button
            };
            self.document.write_text_skipping(node, skip, &mut text);
            text
        })
    }
}

/// Whether the text in an element is code, a control's value, or a stand-in for media.
#[rustfmt::skip]
pub(crate) fn is_never_prose(tag: Tag) -> bool {
    use Tag::*;
    matches!(
        tag,
        Head | Title | Script | Style | Template | Svg | Select | Datalist | Textarea | Iframe
            | Object | Video | Audio | Canvas | Noembed | Noframes | Rt | Rp
    )
}

pub(crate) fn is_heading(tag: Tag) -> bool {
    tag.heading_level().is_some()
}

/// Counts characters other than spaces. One of Chinese, Japanese or Korean says about as much as
/// three letters, so no measure depends on finding words.
fn length(text: &str) -> f32 {
    let weight = |byte: u8| {
        u8::from(byte > b' ' && !(0x80..=0xc2).contains(&byte)) + 2 * u8::from(byte >= 0xe3)
    };
    // Short sums fit in a byte, which lets the compiler add many at once.
    let chunks = text.trim_ascii().as_bytes().chunks(64);
    chunks.map(|chunk| u32::from(chunk.iter().map(|&byte| weight(byte)).sum::<u8>())).sum::<u32>()
        as f32
}

struct Builder<'a> {
    outline: Outline<'a>,
    open: Vec<Open>,
    /// Whether the next text continues the last line.
    in_line: bool,
}

#[derive(Clone, Copy, Default)]
struct Open {
    node: NodeId,
    item: usize,
    block: usize,
    in_link: bool,
    in_code: bool,
}

impl Builder<'_> {
    fn open(&mut self, node: NodeId) {
        let Outline { document, items, .. } = &mut self.outline;
        let (tag, item) = (document.tag(node), items.len());
        let outer = self.open.last().copied().unwrap_or_default();
        if tag.is_void() {
            self.in_line &= tag != Tag::Hr;
            items[outer.item].has_image |= tag == Tag::Img;
            return;
        }
        let mut open = Open { node, item, ..outer };
        open.in_code |= matches!(tag, Tag::Pre | Tag::Code);
        if tag.is_block() {
            open.block = item;
            self.in_line = false;
        } else if tag == Tag::A && !open.in_code {
            // A heading often links to itself, and is no less a heading for it.
            let in_heading = is_heading(items[outer.block].tag);
            let href = document.attr(node, "href");
            open.in_link = href.is_some_and(|href| !(in_heading && href.starts_with('#')));
        }
        items.push(Item::new(node, tag, outer.item, item + 1));
        self.open.push(open);
    }

    fn text(&mut self, node: NodeId) {
        let Outline { document, items, lines } = &mut self.outline;
        let text = length(&document.text(node));
        let Some(open) = self.open.last().filter(|_| text > 0.0) else { return };
        let size = Size { text, linked: if open.in_link { text } else { 0.0 } };
        let (item, end) = (items.len(), items.len() + 1);
        items.push(Item { size, ..Item::new(node, Tag::None, open.item, end) });
        items[open.item].size.add(size);
        match lines.last_mut().filter(|_| self.in_line) {
            Some(line) => {
                line.items.end = end;
                line.size.add(size);
            }
            None => lines.push(Line { block: open.block, items: item..end, size }),
        }
        self.in_line = true;
    }

    fn close(&mut self, node: NodeId) {
        let Some(open) = self.open.pop_if(|open| open.node == node) else { return };
        let items = &mut self.outline.items;
        let end = items.len();
        let item = &mut items[open.item];
        item.end = end;
        self.in_line &= !item.tag.is_block();
        if open.item == 0 {
            return;
        }
        let Item { size, has_image, parent, .. } = *item;
        items[parent].size.add(size);
        items[parent].has_image |= has_image;
        if size.text == 0.0 {
            items.truncate(open.item);
        }
    }
}
