//! Matches many selectors in one walk.
//!
//! Each selector is filed under an id, class, tag or attribute that its element must have, so an
//! element is tested only against the few selectors that it might match.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use super::matcher::{Knowledge, Matcher, neighbour};
use super::{Alternative, Compound, Reach, Relation, Selector, Test};
use crate::tag::Tag;
use crate::tree::{Document, NodeId};

/// How many of a selector's matches are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Want {
    First,
    All,
}

#[derive(Clone, Debug)]
pub struct SelectorSet {
    wants: Vec<Want>,
    entries: Vec<Entry>,
    /// The entries that look below the scope, by what their element must have.
    by_tag: Box<[TagFile; 256]>,
    by_word: Box<[Vec<u32>; WORD_FILES]>,
    /// The tags that have entries, and `template`, whose contents the walk leaps over.
    visits: [bool; 256],
    /// The entries that look elsewhere, each by itself.
    outside: Vec<u32>,
    memos: usize,
    serial: u64,
}

/// One alternative of one selector.
#[derive(Clone, Debug)]
struct Entry {
    selector: usize,
    compound: Compound,
    reach: Reach,
    first_memo: usize,
}

#[derive(Clone, Debug, Default)]
struct TagFile {
    entries: Vec<u32>,
    /// The kinds of word under which entries for this tag are filed.
    words: u8,
}

const ID: u8 = 1;
const CLASS: u8 = 2;
const ATTRIBUTE: u8 = 4;
const WORD_FILES: usize = 1024;

/// Where an id, a class or an attribute's name is filed, whatever its letter case.
#[inline]
fn word_file(kind: u8, word: &str) -> usize {
    let word = word.as_bytes();
    let letter = |at: usize| word.get(at).map_or(0, |byte| byte | 0x20);
    let sample = [letter(0), letter(word.len() / 2), letter(word.len().wrapping_sub(1)), kind];
    let hash = u32::from_le_bytes(sample).wrapping_add((word.len() as u32) << 27);
    (hash.wrapping_mul(0x9e37_79b1) >> (32 - WORD_FILES.ilog2())) as usize
}

/// The matches of a [`SelectorSet`], and what it has learnt about the page. Keep one for each set.
#[derive(Default)]
pub struct Matches {
    found: Vec<Vec<NodeId>>,
    knowledge: Knowledge,
    /// The set and the document that the knowledge is about.
    subject: (u64, u64),
    /// For each entry like `~ p`: an earlier scope, and the nodes between which its matches lay.
    later_matches: Vec<Option<(NodeId, Range<NodeId>)>>,
}

impl Matches {
    /// The matches of the set's selector number `selector`, in document order.
    #[inline]
    pub fn of(&self, selector: usize) -> &[NodeId] {
        &self.found[selector]
    }
}

impl SelectorSet {
    pub fn new(selectors: impl IntoIterator<Item = (Selector, Want)>) -> SelectorSet {
        static SETS: AtomicU64 = AtomicU64::new(1);
        let mut set = SelectorSet {
            wants: Vec::new(),
            entries: Vec::new(),
            by_tag: Box::new(std::array::from_fn(|_| TagFile::default())),
            by_word: Box::new(std::array::from_fn(|_| Vec::new())),
            visits: std::array::from_fn(|tag| tag == Tag::Template as usize),
            outside: Vec::new(),
            memos: 0,
            serial: SETS.fetch_add(1, Ordering::Relaxed),
        };
        for (index, (selector, want)) in selectors.into_iter().enumerate() {
            for Alternative { compound, reach } in selector.alternatives {
                set.file(Entry { selector: index, compound, reach, first_memo: set.memos });
            }
            set.wants.push(want);
            set.memos += selector.memos;
        }
        set
    }

    fn file(&mut self, entry: Entry) {
        let index = self.entries.len() as u32;
        let tag = entry.compound.iter().find_map(|test| match test {
            Test::Tag(tag) => Some(*tag),
            Test::Name(_) => Some(Tag::Other),
            _ => None,
        });
        let words = entry.compound.iter().filter_map(|test| match test {
            Test::Id(id) => Some((ID, id)),
            Test::Class(class) => Some((CLASS, class)),
            Test::Attribute { name, .. } if tag.is_none() => Some((ATTRIBUTE, name)),
            _ => None,
        });
        let word = words.min_by_key(|&(kind, _)| kind);
        if entry.reach == Reach::Inside {
            for &tag in tag.as_ref().map_or(&Tag::ALL[1..], std::slice::from_ref) {
                self.visits[tag as usize] = true;
                match word {
                    Some((kind, _)) => self.by_tag[tag as usize].words |= kind,
                    None => self.by_tag[tag as usize].entries.push(index),
                }
            }
            if let Some((kind, word)) = word {
                self.by_word[word_file(kind, word)].push(index);
            }
        } else {
            self.outside.push(index);
        }
        self.entries.push(entry);
    }

    /// Finds the matches in the whole document, or else below the element `scope`. There, a
    /// selector that ends at `:scope` may match the scope, and one that goes on from it with `+` or
    /// `~` may match in its later siblings.
    pub fn select(&self, document: &Document, scope: Option<NodeId>, matches: &mut Matches) {
        if matches.subject != (self.serial, document.serial) {
            matches.subject = (self.serial, document.serial);
            matches.knowledge.begin_page(self.memos);
            matches.found.resize_with(self.wants.len(), Vec::new);
            matches.later_matches.clear();
            matches.later_matches.resize(self.outside.len(), None);
        }
        matches.knowledge.begin_scope();
        matches.found.iter_mut().for_each(Vec::clear);

        let top = scope.unwrap_or(NodeId::ROOT);
        let html = || document.children(top).find(|&child| document.tag(child) == Tag::Html);
        let scope = if top == NodeId::ROOT { html().unwrap_or(top) } else { top };
        let knowledge = &mut matches.knowledge;
        let matcher = Matcher { document: *document, scope, knowledge, first_memo: 0 };
        let found = &mut matches.found;
        let mut search = Search { set: self, matcher, found, unfinished: self.wants.len() };
        if self.outside.len() < self.entries.len() {
            search.look_below(top);
        }
        for (&entry, earlier) in self.outside.iter().zip(&mut matches.later_matches) {
            search.look_outside(&self.entries[entry as usize], earlier);
        }
    }
}

struct Search<'a> {
    set: &'a SelectorSet,
    matcher: Matcher<'a>,
    found: &'a mut [Vec<NodeId>],
    /// How many selectors want more matches.
    unfinished: usize,
}

impl Search<'_> {
    fn look_below(&mut self, top: NodeId) {
        let (set, document) = (self.set, self.matcher.document);
        let (mut next, end) = (document.following(top), document.node(top).end);
        while next < end {
            // Which nodes have a wanted tag cannot be predicted, so they are picked out unbranched.
            let first = next;
            next = end.min(NodeId(first.0 + u64::BITS));
            let nodes = document.nodes[first.index()..next.index()].iter().rev();
            let mut wanted =
                nodes.fold(0, |bits, node| 2 * bits + u64::from(set.visits[node.tag as usize]));
            while wanted != 0 {
                let element = NodeId(first.0 + wanted.trailing_zeros());
                wanted &= wanted - 1;
                if document.node(element).is_template() {
                    (next, wanted) = (document.following(element), 0);
                }
                let file = &set.by_tag[document.tag(element) as usize];
                self.try_entries(&file.entries, element);
                if file.words != 0 {
                    self.try_words(file.words, element);
                }
                if self.unfinished == 0 {
                    return;
                }
            }
        }
    }

    /// Tries the entries that are filed under the element's id, classes and attributes.
    fn try_words(&mut self, mut kinds: u8, element: NodeId) {
        let by_word = &self.set.by_word;
        let mut tried = Tried::default();
        for attribute in self.matcher.document.raw_attrs(element) {
            let mut try_word = |kind, word: &str| {
                let file = word_file(kind, word);
                if !by_word[file].is_empty() && tried.insert(file) {
                    self.try_entries(&by_word[file], element);
                }
            };
            if kinds & ATTRIBUTE != 0 {
                try_word(ATTRIBUTE, attribute.raw_name());
            }
            if kinds & CLASS != 0 && attribute.is("class") {
                attribute.value().split_ascii_whitespace().for_each(|class| try_word(CLASS, class));
                kinds &= !CLASS;
            } else if kinds & ID != 0 && attribute.is("id") {
                try_word(ID, &attribute.value());
                kinds &= !ID;
            }
            if kinds == 0 {
                return;
            }
        }
    }

    #[inline(always)]
    fn try_entries(&mut self, entries: &[u32], element: NodeId) {
        for &entry in entries {
            let entry = &self.set.entries[entry as usize];
            let first_only = self.set.wants[entry.selector] == Want::First;
            let last = self.found[entry.selector].last();
            if last.is_none_or(|&last| !first_only && last != element)
                && self.passes(entry, element)
            {
                self.found[entry.selector].push(element);
                self.unfinished -= usize::from(first_only);
            }
        }
    }

    #[inline(always)]
    fn passes(&mut self, entry: &Entry, element: NodeId) -> bool {
        self.matcher.first_memo = entry.first_memo;
        self.matcher.passes(&entry.compound, element)
    }

    fn look_outside(&mut self, entry: &Entry, earlier: &mut Option<(NodeId, Range<NodeId>)>) {
        let (document, scope) = (self.matcher.document, self.matcher.scope);
        let first_only = self.set.wants[entry.selector] == Want::First;
        let end_of = |node| document.node(node).end;
        let Range { start: mut next, mut end } = match entry.reach {
            Reach::NextSiblings(count) => {
                let step = |node, _| neighbour(&document, node, Relation::Next);
                end_of(scope)..end_of((0..count).try_fold(scope, step).unwrap_or(scope))
            }
            Reach::LaterSiblings => end_of(scope)..end_of(document.node(scope).parent),
            _ => scope..scope.next(),
        };
        // What `~ p` finds from a scope, it also found from that scope's earlier siblings. Without
        // this, a search from each item of a long list would take quadratic time.
        if let Some((sibling, span)) = earlier.take()
            && sibling <= scope
            && document.parent(sibling) == document.parent(scope)
        {
            (next, end) = (next.max(span.start), span.end);
        }

        let before = self.found[entry.selector].len();
        while next < end && !(first_only && self.found[entry.selector].len() > before) {
            if document.tag(next) != Tag::None && self.passes(entry, next) {
                self.found[entry.selector].push(next);
            }
            next = document.following(next);
        }

        let found = &mut self.found[entry.selector];
        if entry.reach == Reach::LaterSiblings && only_follows_scope(&entry.compound) {
            let span = match found[before..] {
                [] => end..end,
                [first, ..] if first_only => first..end,
                [first, ..] => first..found[found.len() - 1].next(),
            };
            *earlier = Some((scope, span));
        }
        if before > 0 {
            found.sort_unstable();
            found.dedup();
            found.truncate(if first_only { 1 } else { usize::MAX });
        }
    }
}

/// Whether all that the tests ask of the scope is that some element is a later sibling of it.
fn only_follows_scope(tests: &[Test]) -> bool {
    tests.iter().all(|test| match test {
        Test::AfterScope => true,
        Test::Related(_, tests, _) => only_follows_scope(tests),
        test => !test.uses_scope(),
    })
}

/// The word files that an element has been tried against, so that repeating a class costs nothing.
#[derive(Default)]
struct Tried([u64; WORD_FILES / 64]);

impl Tried {
    fn insert(&mut self, file: usize) -> bool {
        let (word, bit) = (&mut self.0[file / 64], 1 << (file % 64));
        let is_new = *word & bit == 0;
        *word |= bit;
        is_new
    }
}
