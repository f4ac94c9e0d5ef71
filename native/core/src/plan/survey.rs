//! Lists work with many requests in flight, and keeps what it finds in little room.

use std::collections::BTreeSet;
use std::mem;
use std::sync::Arc;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde::{Deserialize, Serialize};
use trawl_store::{Counters, Root, Store, Stores};

use super::paths;
use super::piece::{self, Cutter, Piece};
use super::selector::{Selector, Tally};
use super::sieve::Sieve;
use super::sizing::{Load, Sizing};
use super::span::Span;
use super::split::{Sample, Splitter};
use super::work::{Kind, Work};
use crate::{ReadOptions, ReadRequest, Result, Scan, Session};

/// Requests in flight. At 200 ms a page, their replies about fill one core.
pub(super) const IN_FLIGHT: u64 = 64;

/// A local folder takes a thread and no round trip.
const DISK_THREADS: u64 = 8;

pub(super) struct Survey {
    pub options: ReadOptions,
    pub session: Session,
    pub selector: Selector,
    pub sizing: Sizing,
    pub counters: Counters,
    stores: Stores,
}

/// When a survey stops, and how it reports.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Goal {
    /// What earlier surveys found.
    pub seen: Load,
    pub requests: u64,
    /// Stop at this many files.
    pub files: Option<u64>,
    /// Stop when the paths have matched anything.
    pub any_match: bool,
    /// Name every file, where a range would do.
    pub names: bool,
}

impl Goal {
    pub fn is_met(&self, files: u64, tally: Tally) -> bool {
        self.files.is_some_and(|wanted| files >= wanted) || self.any_match && tally.matched
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Found {
    pub pieces: Vec<Piece>,
    /// The sum of the pieces.
    pub load: Load,
    pub tally: Tally,
    /// What is left.
    pub work: Vec<Work>,
}

impl Found {
    pub fn new(pieces: Vec<Piece>, tally: Tally, work: Vec<Work>) -> Self {
        Self { load: Piece::load_of(&pieces), pieces, tally, work }
    }

    pub fn add(&mut self, mut other: Found) {
        self.pieces.append(&mut other.pieces);
        self.load += other.load;
        self.tally.add(other.tally);
        self.work.append(&mut other.work);
    }

    /// Joins small pieces, but not across `gaps` or the work that is left.
    pub fn compact(&mut self, sizing: &Sizing, elsewhere: Load, mut gaps: Vec<(Root, String)>) {
        gaps.extend(self.work.iter().map(Work::start));
        gaps.sort_unstable();
        piece::compact(&mut self.pieces, &gaps, sizing.grain(elsewhere + self.load));
    }

    /// The requests that it takes to start all the work.
    pub fn waiting(&self) -> u64 {
        self.work.iter().map(Work::requests).sum()
    }

    /// Takes the work with the least keys, as much as `requests` can start.
    pub fn take_work(&mut self, requests: u64) -> Vec<Work> {
        self.work.sort_unstable();
        let left =
            |left: &mut u64, work: &Work| left.checked_sub(work.requests()).map(|n| *left = n);
        let count = self.work.iter().scan(requests, left).count();
        self.work.drain(..count).collect()
    }

    /// Forgets all but the pieces that hold the first `files`.
    pub fn keep_first(&mut self, files: u64) {
        self.pieces.sort_by(|a, b| a.start().cmp(&b.start()));
        let mut kept = Load::default();
        self.pieces.retain(|piece| {
            let is_needed = kept.files < files;
            kept += if is_needed { piece.load } else { Load::default() };
            is_needed
        });
        self.load = kept;
        self.work.clear();
    }
}

/// The result of one piece of work.
pub(super) struct Step {
    pub found: Found,
    /// From a page of keys. If the span goes on, the rest of it is the one work in `found`.
    pub sample: Option<Sample>,
}

impl Survey {
    pub fn new(scan: &Scan, literal: &[usize], counters: Counters) -> Result<Self> {
        let request = &scan.request;
        let sieve = Sieve::new(request, &scan.filters)?;
        // With manifests, the paths are theirs, and only the sieve judges the files in them.
        let patterns = match request.options.manifest {
            true => Vec::new(),
            false => paths::patterns(request, literal)?,
        };
        let selector = Selector::new(patterns, &request.options, sieve);
        Ok(Self { sizing: Sizing::new(scan), counters, ..Self::searching(request, selector) })
    }

    /// A survey that looks for files, but will not make partitions of them.
    pub fn searching(request: &ReadRequest, selector: Selector) -> Self {
        let (options, session) = (request.options.clone(), request.session.clone());
        Self {
            options,
            session,
            selector,
            sizing: Sizing::whole(),
            counters: Counters::default(),
            stores: Stores::new(&request.session.settings),
        }
    }

    pub fn store(&self, root: &Root) -> Result<Arc<dyn Store>> {
        Ok(self.stores.get(root)?)
    }

    pub fn cutter<'b>(&'b self, root: &'b Root, goal: Goal) -> Cutter<'b> {
        let marks = self.options.ignore_missing_files;
        Cutter { sizing: &self.sizing, root, seen: goal.seen, marks, pieces: Vec::new() }
    }

    /// Lists `work`, least keys first, until it is done or `goal` is reached.
    pub async fn run(&self, work: Vec<Work>, goal: Goal) -> Result<Found> {
        // Others list what lies between the work that was given.
        let gaps = work.iter().map(Work::start).collect();
        let mut waiting = BTreeSet::from_iter(work);
        let mut running = FuturesUnordered::new();
        let (mut found, mut splitter) = (Found::default(), Splitter::default());
        let (mut requests, mut busy) = (0, 0);
        loop {
            let is_done =
                |requests| requests >= goal.requests || goal.is_met(found.load.files, found.tally);
            while busy < IN_FLIGHT
                && !is_done(requests)
                && let Some(work) = waiting.pop_first()
            {
                let slots =
                    work.requests().max(u64::from(work.root.is_disk()) * IN_FLIGHT / DISK_THREADS);
                (requests, busy) = (requests + work.requests(), busy + slots);
                let files = goal.files.map(|wanted| wanted - found.load.files);
                let goal = Goal { seen: goal.seen + found.load, files, ..goal };
                running.push(async move { (slots, self.step(work, goal).await) });
            }
            let Some((slots, step)) = running.next().await else { break };
            let Step { found: mut more, sample } = step?;
            busy -= slots;
            let mut work = mem::take(&mut more.work);
            found.add(more);
            if let Some(sample) = sample.filter(|_| !goal.is_met(found.load.files, found.tally)) {
                let others = busy + waiting.len() as u64;
                match work.pop() {
                    Some(Work { root, from, kind: Kind::Keys { to, among: None } }) => {
                        let spans = splitter.split(&sample, Span { from, to }, others);
                        work = self.spans(&root, spans);
                    }
                    Some(other) => work.push(other),
                    None => splitter.finish(&sample),
                }
            }
            waiting.extend(work);
        }
        found.work = waiting.into_iter().collect();
        found.compact(&self.sizing, goal.seen, gaps);
        Ok(found)
    }

    async fn step(&self, work: Work, goal: Goal) -> Result<Step> {
        let Work { root, from, kind } = work;
        let found = match kind {
            Kind::Keys { to, among: None } => {
                return self.list_keys(&root, Span { from, to }, goal).await;
            }
            Kind::Keys { to, among: Some(folder) } => {
                self.list_among(&root, Span { from, to }, &folder, goal).await?
            }
            Kind::Folder { except } => self.list_folder(&root, from, except, goal).await?,
            Kind::Names(pack) => self.look_up(&root, pack, goal).await?,
            Kind::Manifests { files, .. } => self.read_manifests(files).await?,
        };
        Ok(Step { found, sample: None })
    }
}
