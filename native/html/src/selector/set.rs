//! Matches many selectors in one walk.
//!
//! Each selector is filed under an id, class, tag or attribute that its element must have, so an
//! element is tested only against the few selectors that it might match.

use std::sync::atomic::{AtomicU64, Ordering};

use super::matcher::{Knowledge, Matcher};
use super::outside::Trails;
use super::words::{self, ATTRIBUTE, CLASS, ID, Sightings, Word};
use super::{Alternative, Reach, Selector, Test};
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
    by_word: Box<[Vec<u32>; words::FILES]>,
    /// The files of the words that some entry has an interest in.
    watched: Box<[bool; words::FILES]>,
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
    alternative: Alternative,
    first_memo: usize,
    /// A word that a walk of the whole page meets before any match.
    herald: Option<Word>,
}

#[derive(Clone, Debug, Default)]
struct TagFile {
    entries: Vec<u32>,
    /// The kinds of word under which entries for this tag are filed.
    words: u8,
}

/// The matches of a [`SelectorSet`], and what it has learnt about the page. Keep one for each set.
#[derive(Default)]
pub struct Matches {
    found: Vec<Vec<NodeId>>,
    knowledge: Knowledge,
    sightings: Sightings,
    /// The set and the document that the knowledge is about.
    subject: (u64, u64),
    /// For each entry that looks outside the scope.
    trails: Vec<Trails>,
}

impl Matches {
    /// The matches of the set's selector number `selector`, in document order.
    #[inline]
    pub fn of(&self, selector: usize) -> &[NodeId] {
        &self.found[selector]
    }

    /// How many nodes the last search looked at because a selector names its scope. Unlike the rest
    /// of its work, that is not bounded by the size of the scope.
    pub fn scoped_steps(&self) -> usize {
        self.knowledge.scoped_steps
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
            watched: Box::new([false; words::FILES]),
            outside: Vec::new(),
            memos: 0,
            serial: SETS.fetch_add(1, Ordering::Relaxed),
        };
        for (index, (selector, want)) in selectors.into_iter().enumerate() {
            for alternative in selector.alternatives {
                let first_memo = set.memos;
                set.file(Entry { selector: index, alternative, first_memo, herald: None });
            }
            set.wants.push(want);
            set.memos += selector.memos;
        }
        set.watch_for_heralds();
        set
    }

    /// If the attributes of all elements are read anyway, it costs little to learn that there has
    /// been no `#main` yet, and that spares each `p` the search of its ancestors.
    fn watch_for_heralds(&mut self) {
        let files = &mut self.by_tag[1..Tag::ALL.len()];
        if files.iter().any(|file| file.words == 0) {
            return;
        }
        for entry in
            self.entries.iter_mut().filter(|entry| entry.alternative.reach == Reach::Inside)
        {
            entry.herald = Word::required_earlier_by(&entry.alternative.compound);
            if let Some(word) = entry.herald {
                self.watched[word.file] = true;
                files.iter_mut().for_each(|file| file.words |= word.kind);
            }
        }
    }

    fn file(&mut self, entry: Entry) {
        let index = self.entries.len() as u32;
        let tag = entry.alternative.compound.iter().find_map(|test| match test {
            Test::Tag(tag) => Some(*tag),
            Test::Name(_) => Some(Tag::Other),
            _ => None,
        });
        let word = Word::required_by(&entry.alternative.compound)
            .filter(|word| word.kind != ATTRIBUTE || tag.is_none());
        if entry.alternative.reach == Reach::Inside {
            for &tag in tag.as_ref().map_or(&Tag::ALL[1..], std::slice::from_ref) {
                self.visits[tag as usize] = true;
                match word {
                    Some(word) => self.by_tag[tag as usize].words |= word.kind,
                    None => self.by_tag[tag as usize].entries.push(index),
                }
            }
            if let Some(word) = word {
                self.by_word[word.file].push(index);
                self.watched[word.file] = true;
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
            matches.trails.clear();
            matches.trails.resize_with(self.outside.len(), Trails::new);
        }
        matches.knowledge.begin_scope();
        matches.knowledge.scoped_steps = 0;
        matches.found.iter_mut().for_each(Vec::clear);

        let top = scope.unwrap_or(NodeId::ROOT);
        let html = || document.children(top).find(|&child| document.tag(child) == Tag::Html);
        let scope = if top == NodeId::ROOT { html().unwrap_or(top) } else { top };
        let knowledge = &mut matches.knowledge;
        let matcher = Matcher { document: *document, scope, knowledge, first_memo: 0 };
        matches.sightings.begin_walk();
        let mut search = Search {
            set: self,
            matcher,
            found: &mut matches.found,
            sightings: &mut matches.sightings,
            whole_page: top == NodeId::ROOT,
            unfinished: self.wants.len(),
        };
        if self.outside.len() < self.entries.len() {
            search.look_below(top);
        }
        for (&entry, trails) in self.outside.iter().zip(&mut matches.trails) {
            search.look_outside(&self.entries[entry as usize], trails);
        }
    }
}

struct Search<'a> {
    set: &'a SelectorSet,
    matcher: Matcher<'a>,
    found: &'a mut [Vec<NodeId>],
    sightings: &'a mut Sightings,
    whole_page: bool,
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
                if !file.entries.is_empty() {
                    self.try_entries(&file.entries, element);
                }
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
        self.sightings.begin_element();
        for attribute in self.matcher.document.raw_attrs(element) {
            if kinds & ATTRIBUTE != 0 {
                self.try_word(ATTRIBUTE, attribute.raw_name().as_bytes(), element);
            }
            if kinds & CLASS != 0 && attribute.is("class") {
                attribute.any_word(|class| {
                    self.try_word(CLASS, class, element);
                    false
                });
                kinds &= !CLASS;
            } else if kinds & ID != 0 && attribute.is("id") {
                self.try_word(ID, attribute.value().as_bytes(), element);
                kinds &= !ID;
            }
            if kinds == 0 {
                return;
            }
        }
    }

    #[inline(always)]
    fn try_word(&mut self, kind: u8, word: &[u8], element: NodeId) {
        let file = words::file_of(kind, word);
        if self.set.watched[file] && self.sightings.note(file) {
            self.try_entries(&self.set.by_word[file], element);
        }
    }

    #[inline]
    fn try_entries(&mut self, entries: &[u32], element: NodeId) {
        for &entry in entries {
            let entry = &self.set.entries[entry as usize];
            if entry
                .herald
                .is_some_and(|word| self.whole_page && !self.sightings.met_in_this_walk(word))
            {
                continue;
            }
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
        self.matcher.passes(&entry.alternative.compound, element)
    }

    fn look_outside(&mut self, entry: &Entry, trails: &mut Trails) {
        let first_only = self.set.wants[entry.selector] == Want::First;
        let found = &mut self.found[entry.selector];
        let before = found.len();
        self.matcher.first_memo = entry.first_memo;
        self.matcher.find_outside(&entry.alternative, first_only, trails, found);
        if before > 0 {
            found.sort_unstable();
            found.dedup();
            found.truncate(if first_only { 1 } else { usize::MAX });
        }
    }
}
