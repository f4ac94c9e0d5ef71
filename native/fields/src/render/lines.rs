//! Plain text with a line for each block: a paragraph, a heading, an item or a table's row.

use trawl_html::{Document, Edge, Kind, NodeId, Tag};

use super::{MAY_BE_SPACE, Skips, is_unseen, plain_run, skip_space};

pub fn write_lines(document: Document, root: NodeId, skips: Skips, out: &mut String) {
    let start = out.len();
    // What separates the next word from the last.
    let mut gap = None;
    let mut preformatted = 0_usize;
    let mut walk = document.walk(root);
    while let Some(edge) = walk.next() {
        let (Edge::Open(node) | Edge::Close(node)) = edge;
        let (tag, opens) = (document.tag(node), matches!(edge, Edge::Open(_)));
        match tag {
            Tag::Td | Tag::Th => gap = gap.or(Some(' ')),
            _ if tag.is_block() => gap = Some('\n'),
            _ => {}
        }
        if tag == Tag::Pre {
            preformatted = if opens { preformatted + 1 } else { preformatted - 1 };
        }
        if !opens {
            continue;
        }
        if is_unseen(tag) || skips(node) {
            walk.skip_children();
        } else if document.kind(node) == Kind::Text {
            let text = document.text(node);
            let mut rest = &*text;
            while !rest.is_empty() {
                let words = if preformatted > 0 { rest } else { skip_space(rest) };
                if words.len() < rest.len() {
                    gap = gap.or(Some(' '));
                }
                let Some(first) = words.chars().next() else { break };
                let run = if preformatted > 0 {
                    words.len()
                } else {
                    plain_run(words, &MAY_BE_SPACE).max(first.len_utf8())
                };
                out.extend(gap.take().filter(|_| out.len() > start && !out.ends_with('\n')));
                out.push_str(&words[..run]);
                rest = &words[run..];
            }
        }
    }
    out.truncate(start + out[start..].trim_end().len());
}
