//! The main content: label the boilerplate, locate the region, then prune it.

mod label;
mod locate;
mod prune;

use trawl_html::{Document, NodeId, Tag};

use self::label::{Genre, Page};
use crate::headline;
use crate::outline::{Outline, is_never_prose};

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
    if best.is_doubtful || best.kept[0] < 150.0 {
        let listing = read_as(Genre::Listing);
        if listing.kept[0] > 3.0 * best.kept[0] {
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
    fn into_content(self, outline: &Outline) -> Content {
        let Outline { document, items, .. } = outline;
        let Self { region, kept, .. } = self;
        // The lead may lie outside the region, and the parts of a list or table need their whole.
        let is_part = |tag| matches!(tag, Tag::Li | Tag::Tr | Tag::Tbody | Tag::Thead);
        let root = outline.path(region).find(|&up| kept[up] == kept[0] && !is_part(items[up].tag));
        let root = root.unwrap_or(0);

        // Nodes without text, such as images and spaces, stay if they are in the region or in a
        // block that is kept whole.
        let mut skipped = vec![true; document.len()];
        let mut next = root;
        while next < items[root].end {
            let item = &items[next];
            if next == region
                || (kept[next] == item.size.text && !outline.subtree(next).contains(&region))
            {
                skipped[item.node.index()..][..document.subtree_len(item.node)].fill(false);
                next = item.end;
            } else {
                next += 1;
            }
        }
        for index in outline.subtree(root) {
            // An emptied cell still holds its column's place.
            let is_cell = matches!(items[index].tag, Tag::Td | Tag::Th);
            skipped[items[index].node.index()] = kept[index] == 0.0 && !is_cell;
        }
        for node in document.descendants(items[root].node) {
            skipped[node.index()] |= is_never_prose(document.tag(node));
        }
        Content { root: items[root].node, skipped, is_empty: kept[0] == 0.0 }
    }
}
