//! Ids, classes and attribute names, hashed into the files that selectors are kept in.

use super::{Relation, Test};

// The kinds of word, as bits, from the one that the fewest elements share.
pub const ID: u8 = 1;
pub const CLASS: u8 = 2;
pub const ATTRIBUTE: u8 = 4;

pub const FILES: usize = 2048;

/// Where a word is filed, whatever its letter case.
#[inline(always)]
pub fn file_of(kind: u8, word: &[u8]) -> usize {
    let letter = |at: usize| word.get(at).map_or(0, |byte| byte | 0x20);
    let sample = [letter(0), letter(word.len() / 2), letter(word.len().wrapping_sub(1)), kind];
    let hash = u32::from_le_bytes(sample).wrapping_add((word.len() as u32) << 27);
    (hash.wrapping_mul(0x9e37_79b1) >> (32 - FILES.ilog2())) as usize
}

#[derive(Clone, Copy, Debug)]
pub struct Word {
    pub kind: u8,
    pub file: usize,
}

impl Word {
    /// The most telling word that an element must have to pass the tests.
    pub fn required_by(tests: &[Test]) -> Option<Word> {
        let words = tests.iter().filter_map(|test| match test {
            Test::Id(id) => Some((ID, id)),
            Test::Class(class) => Some((CLASS, class)),
            Test::Attribute { name, .. } => Some((ATTRIBUTE, name)),
            _ => None,
        });
        let (kind, word) = words.min_by_key(|&(kind, _)| kind)?;
        Some(Word { kind, file: file_of(kind, word.as_bytes()) })
    }

    /// A word that some element earlier in the page must have, as `#main` in `#main p`.
    pub fn required_earlier_by(tests: &[Test]) -> Option<Word> {
        use Relation::{Ancestor, Earlier, Parent, Previous};
        tests.iter().find_map(|test| match test {
            Test::Related(Parent | Ancestor | Previous | Earlier, tests, _) => {
                Word::required_by(tests).or_else(|| Word::required_earlier_by(tests))
            }
            _ => None,
        })
    }
}

/// When each file's words were last met, by a clock that ticks for each element.
pub struct Sightings {
    times: Box<[u64; FILES]>,
    now: u64,
    walk_began: u64,
}

impl Default for Sightings {
    fn default() -> Self {
        Sightings { times: Box::new([0; FILES]), now: 0, walk_began: 0 }
    }
}

impl Sightings {
    pub fn begin_walk(&mut self) {
        self.walk_began = self.now;
    }

    pub fn begin_element(&mut self) {
        self.now += 1;
    }

    /// Notes a word of this element, and tells whether it is the element's first in that file.
    #[inline(always)]
    pub fn note(&mut self, file: usize) -> bool {
        std::mem::replace(&mut self.times[file], self.now) != self.now
    }

    #[inline(always)]
    pub fn met_in_this_walk(&self, word: Word) -> bool {
        self.times[word.file] > self.walk_began
    }
}
