//! The main content: label the boilerplate, locate the region, then prune it.
//!
//! Sizes here and in the submodules are in letters, as [`crate::outline::Size`] counts them.

mod label;
mod locate;
mod prune;

use trawl_html::{Document, NodeId, Tag};

use self::label::{Genre, Page, SENTENCE};
use crate::headline;
use crate::hints::Hints;
use crate::outline::{Item, Outline, is_never_prose};

/// With less prose than this, a page is a listing if that reading finds several times more text.
const THIN: f32 = 150.0;
/// The same for prose that is not marked as an article.
const INTRODUCTION: f32 = 500.0;
/// Within how many lines of the headline a short article stands.
const BRIEF_REACH: usize = 10;

/// The main content of a page: the subtree of one node, less the nodes that it skips.
#[derive(Clone, Debug)]
pub struct Content {
    root: NodeId,
    /// By node.
    skipped: Vec<bool>,
    is_empty: bool,
}

impl Content {
    pub fn root(&self) -> NodeId {
        self.root
    }

    /// Whether a node below the root is left out, with all below it.
    pub fn skips(&self, node: NodeId) -> bool {
        self.skipped[node.index()]
    }

    /// Whether the page has no text to give.
    pub fn is_empty(&self) -> bool {
        self.is_empty
    }
}

/// Finds a page's main content, without its navigation, adverts and comments.
pub fn main_content(document: &Document) -> Content {
    let outline = Outline::new(document);
    let headline = headline::find(&outline).map(|headline| headline.item);
    let read_as = |genre| {
        let page = Page::new(&outline, headline, genre);
        let region = locate::region(&page);
        let kept = prune::keep(&page, region);
        Reading { region, kept, is_doubtful: page.is_boilerplate(region) }
    };
    let mut best = read_as(Genre::Article);
    // An index may open with a paragraph of its own, but is not marked as an article.
    let is_marked = outline.path(best.region).any(|up| {
        outline.items[up].hints.any(Hints::BODY) || outline.items[up].tag == Tag::Article
    });
    let is_thin = best.is_doubtful || best.kept[0] < THIN;
    let is_brief = headline.is_some_and(|headline| best.is_brief(&outline, headline, is_marked));
    if !is_brief && (is_thin || (best.kept[0] < INTRODUCTION && !is_marked)) {
        let factor = if best.is_reply(&outline) {
            1.0
        } else if is_thin {
            3.0
        } else {
            5.0
        };
        let listing = read_as(Genre::Listing);
        if listing.kept[0] > factor * best.kept[0] {
            best = listing;
        }
    }
    best.into_content(&outline)
}

struct Reading {
    region: usize,
    /// How much text is kept of each item.
    kept: Vec<f32>,
    /// Whether the best that was found is labelled as boilerplate.
    is_doubtful: bool,
}

impl Reading {
    /// Whether this is an article, however short: sentences right below the headline. One will do
    /// where markup calls it an article.
    fn is_brief(&self, outline: &Outline, headline: usize, is_marked: bool) -> bool {
        let Outline { items, lines, .. } = outline;
        let below = lines[outline.lines_in(headline).end..].iter().take(BRIEF_REACH);
        let sentences = below.filter(|line| {
            let kept = line.items.clone().filter(|&item| items[item].tag == Tag::None);
            kept.map(|text| self.kept[text]).sum::<f32>() - line.size.linked > 0.7 * SENTENCE
        });
        // A chapter's introduction shares its container with the table of contents.
        let is_index = items[self.region].size.linked > 3.0 * self.kept[0];
        !self.is_doubtful && !is_index && sentences.count() >= if is_marked { 1 } else { 2 }
    }

    /// Whether this is one comment among several, so that the page has nothing but a discussion.
    fn is_reply(&self, outline: &Outline) -> bool {
        let items = &outline.items;
        let is_comment = |item: &usize| items[*item].hints.any(Hints::COMMENTS);
        let comments = (0..items.len()).filter(is_comment);
        self.is_doubtful
            && outline.path(self.region).any(|up| is_comment(&up))
            && comments.filter(|&item| items[item].size.plain() > SENTENCE).count() > 3
    }

    fn into_content(self, outline: &Outline) -> Content {
        let Outline { document, items, .. } = outline;
        let Self { region, kept, .. } = self;
        // The lead may lie outside the region, and the parts of a list or table need their whole.
        let is_part = |tag| matches!(tag, Tag::Li | Tag::Tr | Tag::Tbody | Tag::Thead);
        let root = outline.path(region).find(|&up| kept[up] == kept[0] && !is_part(items[up].tag));
        let root = root.unwrap_or(0);

        let mut skipped = vec![false; document.len()];
        let mut texts = items[outline.subtree(root)].iter().zip(&kept[root..]).skip(1).peekable();
        for node in document.descendants(items[root].node) {
            let (tag, in_region) =
                (document.tag(node), document.contains(items[region].node, node));
            skipped[node.index()] = match texts.next_if(|(item, _)| item.node == node) {
                // An emptied cell holds its column's place, and a picture outlives its caption.
                Some(_) if matches!(tag, Tag::Td | Tag::Th) && in_region => false,
                Some((item, &kept)) => kept == 0.0 && !(in_region && is_picture(item)),
                None if is_never_prose(tag) => true,
                None if matches!(tag, Tag::None | Tag::Br) => false,
                None if in_region => {
                    Hints::of(document, node).any(Hints::FURNITURE | Hints::HIDDEN)
                }
                None => tag.is_block() || tag == Tag::Img,
            };
        }
        Content { root: items[root].node, skipped, is_empty: kept[0] == 0.0 }
    }
}

fn is_picture(item: &Item) -> bool {
    let is_marked = item.hints.without(Hints::CAPTION) != Hints::NONE;
    item.has_image && item.size.linked == 0.0 && !is_marked
}
