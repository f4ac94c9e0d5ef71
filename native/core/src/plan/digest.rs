//! A few bytes by which a task knows the files that were planned for a range of keys.

use std::cmp::Reverse;
use std::hash::{DefaultHasher, Hasher};

use serde::{Deserialize, Serialize};
use trawl_store::Object;

/// How many files can be told apart one by one. The hash's other 32 bits rule out chance.
const SUSPECTS: usize = 96;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Digest {
    /// The XOR of the keys' hashes, in halves, which any JSON library can carry.
    hash: [u64; 2],
    newest: i64,
}

impl Digest {
    pub fn new(objects: &[Object]) -> Self {
        let hash = objects.iter().fold(0, |all, object| all ^ hash(object));
        let newest = objects.iter().map(|object| object.modified).max().unwrap_or(i64::MIN);
        Self { hash: [(hash >> 64) as u64, hash as u64], newest }
    }

    pub fn add(&mut self, other: Digest) {
        self.hash = [self.hash[0] ^ other.hash[0], self.hash[1] ^ other.hash[1]];
        self.newest = self.newest.max(other.newest);
    }

    /// Whether these are the planned keys.
    pub fn fits(&self, objects: &[Object]) -> bool {
        self.hash == Self::new(objects).hash
    }

    /// Leaves in `objects` the `planned` files that this is the digest of, and says so. If some
    /// are gone, it leaves those that are no newer than the plan, and returns false.
    pub fn restore(&self, objects: &mut Vec<Object>, planned: usize) -> bool {
        let hashes: Vec<_> = objects.iter().map(hash).collect();
        let expected = u128::from(self.hash[0]) << 64 | u128::from(self.hash[1]);
        let excess = hashes.iter().fold(expected, |all, hash| all ^ hash);
        let explains = |added: &Vec<usize>| {
            added.len() + planned == objects.len()
                && added.iter().fold(0, |all, &at| all ^ hashes[at]) == excess
        };
        let mut by_age: Vec<_> = (0..objects.len()).collect();
        by_age.sort_by_key(|&at| Reverse(objects[at].modified));
        let newer = by_age.partition_point(|&at| objects[at].modified > self.newest);
        // Times alone are not enough: a file that was written again is newer but planned, and
        // one that was added may bear the same second as the newest planned, or an earlier one.
        let guesses = [
            by_age[..newer].to_vec(),
            hashes.iter().position(|&hash| hash == excess).into_iter().collect(),
            subset_with_hash(&by_age[..by_age.len().min(SUSPECTS)], &hashes, excess),
        ];
        let added = guesses.iter().find(|guess| explains(guess));
        let mut keep = vec![true; objects.len()];
        added.unwrap_or(&guesses[0]).iter().for_each(|&at| keep[at] = false);
        let mut keep = keep.into_iter();
        objects.retain(|_| keep.next() == Some(true));
        added.is_some()
    }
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
