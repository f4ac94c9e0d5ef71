//! Deals pieces out to partitions that are even in work.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::iter;

use super::piece::{Files, Piece};
use super::sizing::{FILE_COST, Load, Sizing};

/// The most that the largest partition should hold, against the mean.
const EVEN: f64 = 1.2;

/// For each partition, the positions of its pieces, in order.
type Deal = Vec<Vec<usize>>;

/// Makes partitions of `pieces`, which are in order. Each partition keeps that order.
pub(super) fn balance(pieces: Vec<Piece>, sizing: &Sizing) -> Vec<Vec<Piece>> {
    let total = Piece::load_of(&pieces);
    let pieces = pieces.into_iter().flat_map(|piece| slices(piece, sizing, total));
    let mut pieces: Vec<_> = pieces.map(Some).collect();
    let works: Vec<_> = pieces.iter().flatten().map(|piece| piece.load.work).collect();
    let mut gather = |positions: Vec<usize>| {
        let mut own: Vec<_> = positions.into_iter().filter_map(|at| pieces[at].take()).collect();
        own.dedup_by(|next, piece| piece.absorb(next));
        own
    };
    Works::new(&works).deal(sizing, total).into_iter().map(&mut gather).collect()
}

/// A piece that is one large file of lines, in slices; any other piece as it is.
fn slices(piece: Piece, sizing: &Sizing, total: Load) -> Vec<Piece> {
    let object = match &piece.files {
        Files::Names(pack) if piece.load.files == 1 => pack.clone().into_objects().next(),
        _ => None,
    };
    let size = sizing.slice(total);
    let Some(object) = object.filter(|object| sizing.may_slice(object) && object.length > size)
    else {
        return vec![piece];
    };
    let size = object.length.div_ceil(object.length.div_ceil(size));
    let slice = |start: u64| {
        let range = start..object.length.min(start + size);
        let files = u64::from(start == 0);
        let load = Load { files, work: range.end - start + files * FILE_COST };
        Piece {
            root: piece.root.clone(),
            load,
            files: Files::Slice { object: object.clone(), range },
        }
    };
    (0..object.length).step_by(size as usize).map(slice).collect()
}

struct Works<'a> {
    each: &'a [u64],
    /// The sum of the works before each position, and of all.
    before: Vec<u64>,
}

impl<'a> Works<'a> {
    fn new(each: &'a [u64]) -> Self {
        let sums = each.iter().scan(0, |sum, work| {
            *sum += work;
            Some(*sum)
        });
        Self { each, before: iter::once(0).chain(sums).collect() }
    }

    fn total(&self) -> u64 {
        self.before[self.each.len()]
    }

    fn deal(&self, sizing: &Sizing, total: Load) -> Deal {
        let (count, cores) = (self.each.len(), sizing.least as usize);
        if count <= cores {
            return (0..count).map(|at| vec![at]).collect();
        }
        if sizing.exact {
            return self.deal_to(cores, u64::MAX);
        }
        let ceiling = sizing.ceiling(total);
        let least = cores.max(self.starts_from_end(ceiling).len() - 1);
        // Full waves of tasks leave no core idle, but a few large files may divide better otherwise.
        let waves = self.deal_to(least.next_multiple_of(cores).min(count), ceiling);
        let is_even = |deal: &Deal| self.largest(deal) <= self.even_share(deal.len());
        if is_even(&waves) {
            return waves;
        }
        let others =
            (least..least + 4).chain([count]).filter(|&parts| parts <= count.min(2 * least));
        others.map(|parts| self.deal_to(parts, ceiling)).find(is_even).unwrap_or(waves)
    }

    fn even_share(&self, parts: usize) -> u64 {
        (EVEN * self.total() as f64 / parts as f64) as u64
    }

    fn sum(&self, positions: &[usize]) -> u64 {
        positions.iter().map(|&at| self.each[at]).sum()
    }

    fn largest(&self, deal: &Deal) -> u64 {
        deal.iter().map(|positions| self.sum(positions)).max().unwrap_or(0)
    }

    /// Neighbours stay together, unless large files make that uneven and parting them helps.
    fn deal_to(&self, parts: usize, ceiling: u64) -> Deal {
        let in_order = self.cut(parts, ceiling);
        if self.largest(&in_order) <= self.even_share(parts) {
            return in_order;
        }
        let spread = self.spread(parts);
        let is_sound = |own: &Vec<usize>| own.len() == 1 || (1..=ceiling).contains(&self.sum(own));
        let helps = spread.iter().all(is_sound) && self.largest(&spread) < self.largest(&in_order);
        if helps { spread } else { in_order }
    }

    /// Entry `n` is the earliest position from which `n` runs reach the end, if each run is at
    /// most `cap` or a single piece.
    fn starts_from_end(&self, cap: u64) -> Vec<usize> {
        let earlier = |&end: &usize| {
            let start =
                self.before.partition_point(|&sum| sum < self.before[end].saturating_sub(cap));
            Some(start.min(end.checked_sub(1)?))
        };
        iter::successors(Some(self.each.len()), earlier).collect()
    }

    /// Cuts the pieces into `parts` runs, under the lowest cap that allows it.
    fn cut(&self, parts: usize, ceiling: u64) -> Deal {
        let (mut low, mut cap) = (0, ceiling.min(self.total()));
        while low < cap {
            let middle = low.midpoint(cap);
            if self.starts_from_end(middle).len() - 1 <= parts {
                cap = middle
            } else {
                low = middle + 1
            }
        }
        let starts = self.starts_from_end(cap);
        let mut start = 0;
        let run = |later: usize| {
            let end_at =
                |work| self.before.partition_point(|&sum| sum <= self.before[start] + work) - 1;
            let share = (self.total() - self.before[start]) / (later as u64 + 1);
            let short = end_at(share);
            let missing = self.before[start] + share - self.before[short];
            let nearest =
                short + usize::from(self.each.get(short).is_some_and(|next| missing > next / 2));
            let latest = end_at(cap).min(self.each.len() - later);
            let end = nearest.min(latest).max(start + 1).max(starts.get(later).map_or(0, |at| *at));
            (std::mem::replace(&mut start, end)..end).collect()
        };
        (0..parts).rev().map(run).collect()
    }

    /// Gives each large piece to the emptiest partition, then tops all up with runs of the rest.
    fn spread(&self, parts: usize) -> Deal {
        let small = self.total() / parts as u64 / 8;
        let (mut heavy, light): (Vec<_>, Vec<_>) =
            (0..self.each.len()).partition(|&at| self.each[at] > small);
        heavy.sort_by_key(|&at| Reverse(self.each[at]));
        let mut deal = vec![Vec::new(); parts];
        let mut loads: BinaryHeap<_> = (0..parts).map(|part| Reverse((0, part))).collect();
        for at in heavy {
            let Some(mut emptiest) = loads.peek_mut() else { break };
            let Reverse((load, part)) = &mut *emptiest;
            *load += self.each[at];
            deal[*part].push(at);
        }
        let (mut left, mut light) = (self.total(), light.into_iter().peekable());
        // From the fullest down, so that each takes its share of what the fuller ones left.
        for (done, Reverse((mut load, part))) in loads.into_sorted_vec().into_iter().enumerate() {
            let share = left / (parts - done) as u64;
            let is_last = done + 1 == parts;
            while let Some(at) = light.next_if(|&at| is_last || load + self.each[at] / 2 <= share) {
                load += self.each[at];
                deal[part].push(at);
            }
            left -= load;
            deal[part].sort_unstable();
        }
        deal.sort_unstable();
        deal
    }
}
