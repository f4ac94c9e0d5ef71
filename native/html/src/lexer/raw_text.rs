//! Finds the end of a `<script>`, `<style>` or other element whose content is not markup.

use super::ends_name;
use crate::simd::{self, Chunk, Job, WIDTH};

/// The position of the end tag of the element `name`, or else the length of the page.
pub fn end(page: &[u8], at: usize, name: &[u8], is_script: bool) -> usize {
    simd::dispatch(Search { page, at, name, is_script })
}

struct Search<'a> {
    page: &'a [u8],
    at: usize,
    name: &'a [u8],
    is_script: bool,
}

impl Job for Search<'_> {
    type Output = usize;

    #[inline(always)]
    fn run<C: Chunk>(self) -> usize {
        let Search { page, mut at, name, is_script } = self;
        while at < page.len() {
            let (low, high) = C::pair_at(page, at);
            let mut openers = super::equal_in_pair(low, high, b'<');
            if openers != 0 {
                // The last byte's follower is in the next window, so it stays a candidate.
                let marks = u64::from(low.one_of(b"/!")) | u64::from(high.one_of(b"/!")) << WIDTH;
                openers &= marks >> 1 | 1 << 63;
            }
            while openers != 0 {
                let opener = at + openers.trailing_zeros() as usize;
                if is_tag(&page[opener..], b"</", name) {
                    return opener;
                }
                if is_script && page[opener..].starts_with(b"<!--") {
                    return end_of_commented_script(page, opener);
                }
                openers &= openers - 1;
            }
            at += 2 * WIDTH;
        }
        page.len()
    }
}

/// Between `<!--` and `-->`, a `<script>` hides the next `</script>`.
#[cold]
fn end_of_commented_script(page: &[u8], start: usize) -> usize {
    let (mut commented, mut hidden) = (false, false);
    for at in memchr::memchr2_iter(b'<', b'>', &page[start..]).map(|n| start + n) {
        let rest = &page[at..];
        if rest[0] == b'>' {
            if page[..at].ends_with(b"--") {
                (commented, hidden) = (false, false);
            }
        } else if is_tag(rest, b"</", b"script") {
            if !hidden {
                return at;
            }
            hidden = false;
        } else if rest.starts_with(b"<!--") {
            commented = true;
        } else if commented && is_tag(rest, b"<", b"script") {
            hidden = true;
        }
    }
    page.len()
}

#[inline(always)]
fn is_tag(text: &[u8], opener: &[u8], name: &[u8]) -> bool {
    text.strip_prefix(opener).is_some_and(|rest| {
        rest.get(name.len()).is_some_and(|&after| ends_name(after))
            && name.iter().zip(rest).all(|(letter, byte)| *letter == byte | 0x20)
    })
}
