//! Matches the selectors that start from the scope and do not stay below it.
//!
//! Records are often siblings, so a search of all later siblings from each would be quadratic. But
//! what a [`Leg`] finds from one element, it also found from that element's earlier siblings.

use std::collections::HashMap;
use std::ops::Range;

use super::matcher::{Matcher, neighbour};
use super::{Alternative, Leg, Reach, Relation, Test};
use crate::tag::Tag;
use crate::tree::NodeId;

/// By the number of a leg and a parent: one of that parent's children, and the leg's matches from it.
pub type Trails = HashMap<(usize, NodeId), (NodeId, Vec<NodeId>)>;

impl Matcher<'_> {
    /// Appends the matches to `found`, in document order.
    pub fn find_outside(
        &mut self,
        Alternative { compound, reach, legs }: &Alternative,
        first_only: bool,
        trails: &mut Trails,
        found: &mut Vec<NodeId>,
    ) {
        let (document, scope, before) = (self.document, self.scope, found.len());
        let (parent, after) = (document.node(scope).parent, document.node(scope).end);
        let range = match *reach {
            Reach::NextSiblings(count) => after..self.end_of_next(scope, count).unwrap_or(after),
            Reach::LaterSiblings => after..document.node(parent).end,
            Reach::Itself | Reach::Inside => scope..scope.next(),
        };
        self.scan(compound, range, barrier(compound), first_only, found);

        for (number, leg) in legs.iter().enumerate() {
            // All that follows a later match also follows the first.
            let Some(start) = found.drain(before..).next() else { return };
            let Some(earliest) = self.end_of_next(start, leg.next_siblings) else { return };
            let first_only = first_only || number + 1 < legs.len();
            let (known_from, matches) =
                trails.entry((number, parent)).or_insert((NodeId::NONE, Vec::new()));
            if start < *known_from {
                (*known_from, *matches) = (start, self.follow(leg, start, first_only));
            }
            let later = &matches[matches.partition_point(|&node| node < earliest)..];
            found.extend(later.iter().take(if first_only { 1 } else { usize::MAX }));
        }
    }

    /// The end of the element that is `count` siblings after `element`.
    fn end_of_next(&self, element: NodeId, count: usize) -> Option<NodeId> {
        let step = |element, _| neighbour(&self.document, element, Relation::Next);
        Some(self.document.node((0..count).try_fold(element, step)?).end)
    }

    /// The leg's matches from `start`: all of them, or the first in each later sibling.
    fn follow(&mut self, leg: &Leg, start: NodeId, first_only: bool) -> Vec<NodeId> {
        let (document, mut matches) = (self.document, Vec::new());
        let scope = std::mem::replace(&mut self.scope, start);
        self.knowledge.begin_scope();
        let mut sibling = start;
        while let Some(next) = neighbour(&document, sibling, Relation::Next) {
            self.scan(&leg.compound, next..document.node(next).end, None, first_only, &mut matches);
            sibling = next;
        }
        self.scope = scope;
        self.knowledge.begin_scope();
        matches
    }

    fn scan(
        &mut self,
        tests: &[Test],
        Range { start: mut next, end }: Range<NodeId>,
        barrier: Option<&Test>,
        first_only: bool,
        found: &mut Vec<NodeId>,
    ) {
        let document = self.document;
        while next < end {
            self.knowledge.scoped_steps += 1;
            if document.tag(next) != Tag::None {
                if self.passes(tests, next) {
                    found.push(next);
                    if first_only {
                        return;
                    }
                } else if let Some(barrier) = barrier
                    && document.parent(next) == document.parent(self.scope)
                    && self.passes(std::slice::from_ref(barrier), next)
                {
                    return;
                }
            }
            next = document.following(next);
        }
    }
}

/// A test that, once a sibling of the scope passes it, rules out that sibling and all later ones.
/// `~ p:not(:scope ~ h2 ~ p)` has one, so its search ends at the next heading.
fn barrier(tests: &[Test]) -> Option<&Test> {
    let is_required = |test: &Test| {
        tests.iter().any(|own| match (own, test) {
            (Test::Tag(own), Test::Tag(tag)) => own == tag,
            (Test::Name(own), Test::Name(name)) | (Test::Class(own), Test::Class(name)) => {
                own == name
            }
            _ => false,
        })
    };
    let is_sibling = tests.iter().any(|test| matches!(test, Test::AfterScope));
    tests.iter().find_map(|test| match test {
        Test::Related(Relation::Parent | Relation::Ancestor, tests, _) => barrier(tests),
        Test::Not(list) if is_sibling => list.iter().find_map(|excluded| match &excluded[..] {
            [rest @ .., last @ Test::Related(Relation::Earlier, ..)] => {
                rest.iter().all(is_required).then_some(last)
            }
            _ => None,
        }),
        _ => None,
    })
}
