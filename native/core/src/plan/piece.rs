//! Runs of neighbouring files: what listing yields, and what partitions are made of.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use trawl_store::{Object, Root};

use super::digest::Digest;
use super::pack::Pack;
use super::sizing::{Load, Sizing};
use super::span::{Span, past_key};

/// The keys in one page of a listing on GCS and S3.
pub(super) const PAGE: u64 = 1000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Piece {
    pub root: Root,
    pub load: Load,
    pub files: Files,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Files {
    /// The task lists them again. `listed` counts the keys in the span, taken or not.
    Range {
        span: Span,
        listed: u64,
        digest: Digest,
    },
    Names(Pack),
    /// Some bytes of a file that is read by lines.
    Slice {
        object: Object,
        range: Range<u64>,
    },
}

impl Piece {
    pub fn named(root: &Root, objects: &[Object]) -> Self {
        Self {
            root: root.clone(),
            load: Load::of(objects),
            files: Files::Names(Pack::new(objects)),
        }
    }

    pub fn load_of(pieces: &[Piece]) -> Load {
        pieces.iter().fold(Load::default(), |load, piece| load + piece.load)
    }

    pub fn start(&self) -> (&Root, &str) {
        let key = match &self.files {
            Files::Range { span, .. } => &span.from,
            Files::Names(pack) => pack.first_key(),
            Files::Slice { object, .. } => &object.key,
        };
        (&self.root, key)
    }

    /// Takes in the piece that follows this one, if the two can be told as one.
    pub fn absorb(&mut self, next: &Piece) -> bool {
        match (&mut self.files, &next.files) {
            _ if self.root != next.root => return false,
            (Files::Names(pack), Files::Names(more)) => pack.append(more),
            (
                Files::Range { span, listed, digest },
                Files::Range { span: following, listed: more, digest: other },
            ) if span.to.as_ref() == Some(&following.from) && !ends_range(*listed, *more) => {
                span.to.clone_from(&following.to);
                *listed += more;
                digest.add(other);
            }
            (Files::Slice { object, range }, Files::Slice { object: other, range: more })
                if object == other && range.end == more.start =>
            {
                range.end = more.end;
            }
            _ => return false,
        }
        self.load += next.load;
        true
    }
}

/// A task lists its ranges side by side, so they are short; and they end where a page is nearly
/// full, so that few requests are spent on part of one.
fn ends_range(listed: u64, more: u64) -> bool {
    let room = listed.next_multiple_of(PAGE) - listed;
    more > room && (room < PAGE / 6 || listed > 5 * PAGE)
}

/// Sorts `pieces`, and joins neighbours while they stay small. No join crosses one of the sorted
/// `gaps`, where files that are not known yet may belong.
pub(super) fn compact(pieces: &mut Vec<Piece>, gaps: &[(Root, String)], grain: Load) {
    pieces.sort_by(|a, b| a.start().cmp(&b.start()));
    let gaps_before =
        |piece: &Piece| gaps.partition_point(|(root, key)| (root, key.as_str()) <= piece.start());
    pieces.dedup_by(|next, piece| {
        (piece.load + next.load).fits(grain)
            && gaps_before(piece) == gaps_before(next)
            && piece.absorb(next)
    });
}

/// Cuts files, which come in order, into pieces small enough to be dealt out evenly.
pub(super) struct Cutter<'a> {
    pub sizing: &'a Sizing,
    pub root: &'a Root,
    /// All that is known to be in the read. The more that is, the larger a piece may be.
    pub seen: Load,
    /// Whether a range carries a mark for each of its files.
    pub marks: bool,
    pub pieces: Vec<Piece>,
}

impl Cutter<'_> {
    /// Makes pieces that name their files.
    pub fn names(&mut self, objects: impl Iterator<Item = Object>) {
        let mut objects = objects.peekable();
        let mut batch = Vec::new();
        while objects.peek().is_some() {
            batch.clear();
            batch.extend(objects.by_ref().take(8 * PAGE as usize));
            for run in self.runs(&batch) {
                self.pieces.push(Piece::named(self.root, run));
            }
        }
    }

    /// Makes ranges that tile `span`, which holds `objects` among `listed` keys.
    pub fn ranges(&mut self, span: Span, objects: &[Object], listed: usize) {
        let (mut from, mut done) = (span.from, 0);
        for run in self.runs(objects) {
            let share = |taken: usize| (taken * listed / objects.len()) as u64;
            let listed = share(done + run.len()) - share(done);
            done += run.len();
            let past = past_key(&run[run.len() - 1].key);
            let to = span.to.clone().filter(|_| done == objects.len()).unwrap_or(past);
            let span = Span { from: std::mem::replace(&mut from, to.clone()), to: Some(to) };
            self.pieces.push(match run {
                [object] if self.sizing.may_slice(object) => Piece::named(self.root, run),
                _ => {
                    let digest = Digest::new(run, self.marks);
                    let files = Files::Range { span, listed, digest };
                    Piece { root: self.root.clone(), load: Load::of(run), files }
                }
            });
        }
    }

    fn runs<'b>(&mut self, objects: &'b [Object]) -> Vec<&'b [Object]> {
        self.seen += Load::of(objects);
        let grain = self.sizing.grain(self.seen);
        let (mut runs, mut start, mut load) = (Vec::new(), 0, Load::default());
        for at in 0..objects.len() {
            let one = Load::of(&objects[at..=at]);
            if at > start && !(load + one).fits(grain) {
                runs.push(&objects[start..at]);
                (start, load) = (at, Load::default());
            }
            load += one;
        }
        runs.extend((start < objects.len()).then(|| &objects[start..]));
        runs
    }
}
