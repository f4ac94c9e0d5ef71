//! Carries out the moves of error recovery, and puts the nodes back in document order.

use super::{Arena, Kind, NodeId};

#[derive(Clone, Copy, Debug)]
pub enum Move {
    Detach(NodeId),
    Append { node: NodeId, parent: NodeId },
    InsertBefore { node: NodeId, sibling: NodeId },
    AppendChildren { of: NodeId, parent: NodeId },
}

/// The tree as a linked list of marks, one where each node opens and one where it closes. Any
/// subtree or run of siblings is then a stretch of the list, which moves in constant time.
struct Tour {
    links: Vec<Link>,
}

#[derive(Clone, Copy)]
struct Link {
    previous: u32,
    next: u32,
}

fn opening(node: NodeId) -> u32 {
    2 * node.0
}

fn closing(node: NodeId) -> u32 {
    2 * node.0 + 1
}

impl Tour {
    fn link(&self, mark: u32) -> Link {
        self.links[mark as usize]
    }

    fn join(&mut self, previous: u32, next: u32) {
        self.links[previous as usize].next = next;
        self.links[next as usize].previous = previous;
    }

    /// Adds the next node. Whatever is outside the tree is a ring of its own.
    fn add(&mut self, node: NodeId, parent: NodeId) {
        let ring = [closing(node), opening(node)].map(|mark| Link { previous: mark, next: mark });
        self.links.extend(ring);
        if parent != NodeId::NONE {
            self.insert(opening(node), closing(node), closing(parent));
        }
    }

    fn cut(&mut self, first: u32, last: u32) {
        self.join(self.link(first).previous, self.link(last).next);
        self.join(last, first);
    }

    fn insert(&mut self, first: u32, last: u32, before: u32) {
        self.join(self.link(before).previous, first);
        self.join(last, before);
    }

    fn apply(&mut self, change: Move) {
        let (first, last, before) = match change {
            Move::Detach(node) => return self.cut(opening(node), closing(node)),
            Move::Append { node, parent } => (opening(node), closing(node), closing(parent)),
            Move::InsertBefore { node, sibling } => {
                (opening(node), closing(node), opening(sibling))
            }
            Move::AppendChildren { of, .. } if self.link(opening(of)).next == closing(of) => return,
            Move::AppendChildren { of, parent } => {
                (self.link(opening(of)).next, self.link(closing(of)).previous, closing(parent))
            }
        };
        self.cut(first, last);
        self.insert(first, last, before);
    }
}

pub fn reorder(arena: &mut Arena, page: &str) {
    let mut tour = Tour { links: Vec::with_capacity(2 * arena.nodes.len()) };
    let mut moves = std::mem::take(&mut arena.moves).into_iter().peekable();
    for (index, node) in arena.nodes.iter().enumerate() {
        tour.add(NodeId(index as u32), node.parent);
        while let Some((_, change)) = moves.next_if(|&(count, _)| count == index + 1) {
            tour.apply(change);
        }
    }

    let mut nodes = std::mem::replace(&mut arena.nodes, std::mem::take(&mut arena.spare));
    let mut open = arena.push(NodeId::NONE, nodes[0]);
    let mut mark = opening(NodeId::ROOT);
    while open != NodeId::NONE {
        mark = tour.link(mark).next;
        let node = nodes[mark as usize / 2];
        if node.kind == Kind::Text {
            arena.push_text(page, open, node.span, node.origin);
            mark += 1;
        } else if mark.is_multiple_of(2) {
            open = arena.push(open, node);
        } else {
            arena.close(open);
            open = arena.nodes[open.index()].parent;
        }
    }
    nodes.clear();
    arena.spare = nodes;
}
