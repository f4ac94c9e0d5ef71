//! The forms that a match can take, besides the text and the HTML that the parser writes.

pub mod grid;
pub mod lines;
pub mod links;
pub mod markdown;

use trawl_html::{NodeId, Tag};

/// Says which nodes to leave out, with all that is in them.
pub type Skips<'a> = &'a dyn Fn(NodeId) -> bool;

/// Whether a browser never shows what is in the element.
fn is_unseen(tag: Tag) -> bool {
    matches!(tag, Tag::Head | Tag::Script | Tag::Style | Tag::Iframe | Tag::Noembed | Tag::Noframes)
}
