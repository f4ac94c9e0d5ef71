//! A few bytes by which a task knows the files that were planned for a range of keys.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hasher};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use trawl_store::Object;

/// How many files can be told apart one by one. The hash's other 32 bits rule out chance.
const SUSPECTS: usize = 96;

/// The characters in one file's mark, which carry 48 bits of its hash.
const MARK: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Digest {
    /// The XOR of the keys' hashes, in halves, which any JSON library can carry.
    hash: [u64; 2],
    newest: i64,
    /// A mark for each file, if the read must go on when some are gone. The hash cannot then tell
    /// a file that was added from one that was written again.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    marks: String,
}

impl Digest {
    pub fn new(objects: &[Object], is_marked: bool) -> Self {
        let hash = objects.iter().fold(0, |all, object| all ^ hash(object));
        let newest = objects.iter().map(|object| object.modified).max().unwrap_or(i64::MIN);
        let marks = objects.iter().filter(|_| is_marked).map(mark).collect();
        Self { hash: [(hash >> 64) as u64, hash as u64], newest, marks }
    }

    pub fn add(&mut self, other: &Digest) {
        self.hash = [self.hash[0] ^ other.hash[0], self.hash[1] ^ other.hash[1]];
        self.newest = self.newest.max(other.newest);
        self.marks.push_str(&other.marks);
    }

    /// Whether these are the planned keys.
    pub fn fits(&self, objects: &[Object]) -> bool {
        self.hash == Self::new(objects, false).hash
    }

    /// Those of `objects` that are among the `planned` files of this digest. Without marks, that is
    /// `None` if some are gone, or cannot be told from the files that were added.
    pub fn restore(&self, mut objects: Vec<Object>, planned: usize) -> Option<Vec<Object>> {
        if self.marks.is_empty() {
            let added: HashSet<_> = self.added(&objects, planned)?.into_iter().collect();
            let kept = objects.into_iter().enumerate().filter(|(at, _)| !added.contains(at));
            return Some(kept.map(|(_, object)| object).collect());
        }
        let marks: HashSet<_> = self.marks.as_bytes().chunks(MARK).collect();
        objects.retain(|object| marks.contains(mark(object).as_bytes()));
        Some(objects)
    }

    /// The positions of the objects without which the rest are the planned files.
    fn added(&self, objects: &[Object], planned: usize) -> Option<Vec<usize>> {
        let hashes: Vec<_> = objects.iter().map(hash).collect();
        let expected = u128::from(self.hash[0]) << 64 | u128::from(self.hash[1]);
        let excess = hashes.iter().fold(expected, |all, hash| all ^ hash);
        let unexplained = |added: &[usize]| added.iter().fold(excess, |all, &at| all ^ hashes[at]);
        let mut by_age: Vec<_> = (0..objects.len()).collect();
        by_age.sort_by_key(|&at| Reverse(objects[at].modified));
        let newest_and_some_more = |count| {
            let (added, rest) = by_age.split_at(count);
            let suspects = &rest[..rest.len().min(SUSPECTS)];
            [added, &subset_with_hash(suspects, &hashes, unexplained(added))].concat()
        };
        // Times alone are not enough: a file that was written again is newer but planned, and
        // one that was added may bear the same second as the newest planned, or an earlier one.
        let guesses = [
            newest_and_some_more(by_age.partition_point(|&at| objects[at].modified > self.newest)),
            newest_and_some_more(0),
            hashes.iter().position(|&hash| hash == excess).into_iter().collect(),
        ];
        guesses
            .into_iter()
            .find(|added| added.len() + planned == objects.len() && unexplained(added) == 0)
    }
}

fn mark(object: &Object) -> String {
    STANDARD.encode(&hash(object).to_le_bytes()[..MARK / 4 * 3])
}

/// `DefaultHasher::new` has fixed keys, and a driver runs the same library as its executors.
fn hash(object: &Object) -> u128 {
    let mut hasher = DefaultHasher::new();
    hasher.write(object.key.as_bytes());
    let high = hasher.finish();
    hasher.write_u8(0xFF);
    u128::from(high) << 64 | u128::from(hasher.finish())
}

/// The `suspects` whose hashes XOR to `wanted`, if any do, by Gaussian elimination over bits.
fn subset_with_hash(suspects: &[usize], hashes: &[u128], wanted: u128) -> Vec<usize> {
    // Each row is a hash, and the set of suspects that it is the XOR of.
    let mut basis: Vec<(u128, u128)> = Vec::new();
    let reduce = |basis: &[(u128, u128)], start| {
        basis.iter().fold(start, |row: (u128, u128), by| row.min((row.0 ^ by.0, row.1 ^ by.1)))
    };
    for (bit, &at) in suspects.iter().enumerate() {
        basis.push(reduce(&basis, (hashes[at], 1 << bit)));
    }
    let (_, members) = reduce(&basis, (wanted, 0));
    let chosen = suspects.iter().enumerate().filter(|(bit, _)| members >> bit & 1 == 1);
    chosen.map(|(_, &at)| at).collect()
}
