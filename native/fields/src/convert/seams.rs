//! Digits that a page sets apart by markup alone. As text, `$19<sup>99</sup>` is `$1999`, and a
//! number with a footnote or a power gains a digit.

use std::ops::Range;

use trawl_html::{Document, Kind, NodeId, Tag};

use super::Reason;

pub const RUN_TOGETHER: Reason = "its last digits are in an element of their own, as cents or a footnote are; \
    read the parts as fields of their own, or an attribute such as ::attr(content)";

/// Whether `text[number]` ends in digits that are raised, or that look like the cents of a number
/// with no decimal mark. `text` is the readable text of `element`.
pub fn runs_together(
    document: Document,
    element: NodeId,
    text: &str,
    number: Range<usize>,
    point: char,
) -> bool {
    let digits = |text: &str| text.bytes().filter(u8::is_ascii_digit).count();
    let first = digits(&text[..number.start]);
    let end = first + digits(&text[number.clone()]);
    let is_digit = |c: char| c.is_ascii_digit();
    let has_fraction = text[number].trim_matches(|c| !is_digit(c)).contains(point);

    // The digits so far, and the parent of the last text if that ended in one.
    let (mut seen, mut open) = (0, None);
    for node in document.descendants(element).filter(|&node| document.kind(node) == Kind::Text) {
        let parent = document.parent(node).unwrap_or(element);
        let tag = document.tag(parent);
        if parent != element && tag.is_unseen() {
            continue;
        }
        let piece = document.text(node);
        if (first + 1..end).contains(&seen)
            && open.is_some_and(|other| other != parent)
            && piece.starts_with(is_digit)
            && (tag == Tag::Sup || (seen + 2 == end && digits(&piece) >= 2 && !has_fraction))
        {
            return true;
        }
        seen += digits(&piece);
        open = piece.ends_with(is_digit).then_some(parent);
    }
    false
}
