//! How much work files are, and how much of it a partition should get.

use std::ops::{Add, AddAssign};

use serde::{Deserialize, Serialize};
use trawl_store::Object;

use super::pack::PINNED_LENGTH;
use crate::{Rows, Scan};

/// Opening a file is as much work as reading this many bytes of it.
pub const FILE_COST: u64 = 16 << 10;

/// A partition is at least this many pieces, so it misses its share by at most one such part.
const PIECES_PER_PARTITION: u64 = 8;

/// A query that opens no file gains nothing from more tasks, and each costs the driver memory.
const MOST_LISTING_PARTITIONS: u64 = 2000;

/// A limit gets another core for each this many rows.
const ROWS_PER_CORE: u64 = 64;

/// Slices cost nothing once joined again, so a small read is cut finer, to come out more even.
const FEWEST_SLICES: u64 = 512;

const COMPRESSED: [&str; 7] = ["gz", "gzip", "tgz", "zst", "zstd", "bz2", "bzip2"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Load {
    pub files: u64,
    /// Bytes, and [`FILE_COST`] for each file.
    pub work: u64,
}

impl Load {
    pub fn of(objects: &[Object]) -> Self {
        let work = objects.iter().map(|object| object.length + FILE_COST).sum();
        Self { files: objects.len() as u64, work }
    }

    pub fn fits(self, most: Load) -> bool {
        self.files <= most.files && self.work <= most.work
    }
}

impl Add for Load {
    type Output = Load;

    fn add(self, other: Load) -> Load {
        Load { files: self.files + other.files, work: self.work + other.work }
    }
}

impl AddAssign for Load {
    fn add_assign(&mut self, other: Load) {
        *self = *self + other;
    }
}

pub(super) struct Sizing {
    /// There are this many partitions or more, if there is enough to divide.
    pub least: u64,
    /// There are exactly `least`.
    pub exact: bool,
    max_bytes: u64,
    /// Partitions outgrow `max_bytes` sooner than this number.
    most: u64,
    slices: bool,
}

impl Sizing {
    pub fn new(scan: &Scan) -> Self {
        let (options, session) = (&scan.request.options, &scan.request.session);
        let cores = session.cores.max(1) as u64;
        let useful = scan.limit.map_or(cores, |rows| rows.div_ceil(ROWS_PER_CORE).clamp(1, cores));
        let is_listing = !scan.fetches() && options.max_partition_bytes.is_none();
        Self {
            least: options.num_partitions.map_or(useful, |count| count as u64),
            exact: options.num_partitions.is_some(),
            max_bytes: options.max_partition_bytes.unwrap_or(session.max_partition_bytes).max(1),
            most: if is_listing { MOST_LISTING_PARTITIONS.max(cores) } else { u64::MAX },
            slices: options.rows == Rows::Line,
        }
    }

    /// For files that all go together.
    pub fn whole() -> Self {
        Self { least: 1, exact: true, max_bytes: u64::MAX, most: 1, slices: false }
    }

    /// The most work that a partition should have, unless the count is exact.
    pub fn ceiling(&self, total: Load) -> u64 {
        self.max_bytes.max(total.work / self.most)
    }

    /// The largest piece of several files, in a read of `seen` or more.
    pub fn grain(&self, seen: Load) -> Load {
        let share = seen.work / self.least;
        let share = if self.exact { share } else { share.min(self.ceiling(seen)) };
        Load { files: seen.files / self.least, work: share / PIECES_PER_PARTITION }
    }

    /// Whether a file can be read in slices, and is large enough to be worth it.
    pub fn may_slice(&self, object: &Object) -> bool {
        let is_compressed = |(_, suffix): (&str, &str)| {
            COMPRESSED.iter().any(|known| known.eq_ignore_ascii_case(suffix))
        };
        self.slices
            && object.length > self.shortest_slice()
            && !object.key.rsplit_once('.').is_some_and(is_compressed)
    }

    /// The most bytes in one slice of a file.
    pub fn slice(&self, total: Load) -> u64 {
        let size = self.grain(total).work.min(total.work / FEWEST_SLICES);
        size.max(self.shortest_slice() / PIECES_PER_PARTITION).max(1)
    }

    fn shortest_slice(&self) -> u64 {
        if self.exact { 1 } else { self.max_bytes.min(PINNED_LENGTH) }
    }
}
