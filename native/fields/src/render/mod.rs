//! The forms that a match can take, besides the text and the HTML that the parser writes.

pub mod grid;
pub mod lines;
pub mod links;
pub mod markdown;

use trawl_html::{NodeId, Tag};

/// Says which nodes to leave out, with all that is in them.
pub type Skips<'a> = &'a dyn Fn(NodeId) -> bool;

/// A set of bytes that costs one load to ask.
struct ByteSet([bool; 256]);

impl ByteSet {
    const fn of(bytes: &[u8]) -> ByteSet {
        let (mut set, mut index) = ([false; 256], 0);
        while index < bytes.len() {
            set[bytes[index] as usize] = true;
            index += 1;
        }
        ByteSet(set)
    }

    #[inline]
    fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }
}

/// ASCII's white space, and the first bytes of the rest of Unicode's.
const MAY_BE_SPACE: ByteSet = ByteSet::of(b"\t\n\x0b\x0c\r \xc2\xe1\xe2\xe3");

/// `text.trim_start()`, quicker over a page's indentation.
#[inline]
fn skip_space(text: &str) -> &str {
    let text = text.trim_ascii_start();
    if text.bytes().next().is_some_and(|byte| MAY_BE_SPACE.has(byte)) {
        text.trim_start()
    } else {
        text
    }
}

/// The length of the start of `text` that is words with no byte in `stops`, and single spaces
/// between them. `stops` must hold those of [`MAY_BE_SPACE`].
#[inline]
fn plain_run(text: &str, stops: &ByteSet) -> usize {
    let bytes = text.as_bytes();
    // A space is judged by the byte after it, with no branch that each word would mispredict.
    let stops_at = |at: usize| stops.has(bytes[at + usize::from(bytes[at] == b' ')]);
    let last = bytes.len() - 1;
    (0..last).find(|&at| stops_at(at)).unwrap_or(last + usize::from(!stops.has(bytes[last])))
}

/// Whether a browser never shows what is in the element.
fn is_unseen(tag: Tag) -> bool {
    tag == Tag::Head || tag.is_unseen()
}
