//! From paths to partitions, without ever holding an object for each file.
//!
//! The `paths` become `work`: spans of keys on stores that list ranges, and folders elsewhere. A
//! `survey` lists that work, many requests at once, first on the driver and then, if there is much
//! of it, in [`Job`]s. It keeps the files that the `selector` takes, as `piece`s, and `balance`
//! deals those out to [`Partition`]s. A task gets its partition's [`files`] back.

mod balance;
mod digest;
mod files;
mod folders;
mod manifest;
mod overlap;
mod pack;
mod partition_columns;
mod paths;
mod piece;
mod ranges;
mod scale;
mod selector;
mod sieve;
mod sizing;
pub(crate) mod span;
mod split;
mod survey;
#[cfg(test)]
mod tests;
mod work;

use serde::{Deserialize, Serialize};
use trawl_store::Counters;

pub use files::{File, files};
pub use overlap::reads_at_or_below;
pub(crate) use overlap::{canonical, is_at_or_below};
pub use partition_columns::{PartitionColumns, PartitionValues};
use paths::Paths;
use piece::Piece;
use selector::Tally;
pub use selector::is_bookkeeping;
use sieve::Sieve;
pub use sizing::FILE_COST;
use sizing::{Load, Sizing};
use survey::{Found, Goal, Survey};
use work::Work;

use crate::{Error, ReadRequest, Result, Rows, Scan};

/// The driver lists this many pages of keys before it calls on the executors. A Spark job would
/// take longer, and the files on them are few enough to name, which saves listing them again.
const OPENING_REQUESTS: u64 = 48;

/// After this many requests a job reports, so that what is left can be shared out afresh. The
/// driver lists as many folders by itself.
const JOB_REQUESTS: u64 = 2048;

/// With 64 requests in flight each, this many jobs ask more than a bucket will serve.
const MOST_JOBS: usize = 32;

/// A job judges the size of its pieces by what it knows of the whole, so many jobs at the start
/// would send back many small pieces. There is one for each this many files already found.
const FILES_PER_JOB: u64 = 1 << 16;

/// Above this, a limit on lines or entries is taken to want most of the input.
const LARGEST_LAZY_LIMIT: u64 = 100_000;

/// Says whether to give up. It is called on the waiting thread, many times a second.
pub type Stop<'a> = &'a dyn Fn() -> bool;

/// Executors that can list.
pub trait Cluster {
    /// Calls [`run_job`] on each job, side by side. The outcomes may come in any order.
    fn run(&mut self, jobs: Vec<Job>) -> Result<Vec<Outcome>>;
}

/// A share of the listing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    literal: Vec<usize>,
    work: Vec<Work>,
    goal: Goal,
}

/// What a [`Job`] found, and what it left.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome(Found);

/// The input of one task.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Partition {
    /// The positions of the paths that look like globs, but exist as typed.
    #[serde(default, skip_serializing_if = "is_default")]
    literal: Vec<usize>,
    pieces: Vec<Piece>,
    /// What a limit left unlisted, to be listed only if the other partitions give too few rows.
    #[serde(default, skip_serializing_if = "is_default")]
    unlisted: Vec<Work>,
    /// What planning passed over. The first partition reports it.
    #[serde(default, skip_serializing_if = "is_default")]
    tally: Tally,
}

/// The driver keeps every partition as JSON, so what is empty is left out.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Partition {
    /// Its planned files and their bytes, after all filters; `None` if it has yet to list them.
    /// A file that is in slices counts with its first.
    pub fn size(&self) -> Option<(u64, u64)> {
        let Load { files, work } = Piece::load_of(&self.pieces);
        self.unlisted.is_empty().then_some((files, work - files * FILE_COST))
    }

    /// How many files it is known to have.
    pub fn file_count(&self) -> u64 {
        Piece::load_of(&self.pieces).files
    }
}

/// Fails if a path is missing, or a glob is wrong or matches nothing. It lists no more than that
/// takes.
pub fn check(request: &ReadRequest, stop: Stop) -> Result<()> {
    Sieve::new(request, &[])?;
    wait(paths::check(request), stop)
}

/// Lists the input of `scan`, and cuts it into partitions. With no cluster, this process lists it
/// all.
pub fn plan(
    scan: &Scan,
    mut cluster: Option<&mut dyn Cluster>,
    stop: Stop,
) -> Result<Vec<Partition>> {
    let request = &scan.request;
    let paths = wait(Paths::resolve(request), stop)?;
    let survey = Survey::new(scan, &paths.literal, Counters::default())?;
    let mut found = wait(paths.start(request, &survey), stop)?;

    // A file is a row, but it may hold no line or entry, and one that is gone may be ignored.
    let is_row_each = request.options.rows == Rows::File && !request.options.ignore_missing_files;
    let limit = scan.limit.filter(|&rows| is_row_each || rows <= LARGEST_LAZY_LIMIT);
    let mut is_opening = true;
    while !found.work.is_empty() && limit.is_none_or(|rows| found.load.files < rows) {
        let stays = match is_opening {
            true => !found.work.iter().any(Work::is_large_manifest),
            false => found.work.iter().all(|work| work.root.is_disk()),
        };
        let cluster = cluster.as_deref_mut().filter(|_| !stays);
        let jobs = if cluster.is_some() { job_count(&found, request.session.cores) } else { 1 };
        // Each round sorts all that waits, so a million folders must not take a thousand rounds.
        let share = JOB_REQUESTS.max(found.waiting() / 4 / jobs as u64);
        let names = is_opening && found.work.iter().any(Work::is_keys);
        let goal = Goal {
            seen: found.load,
            files: limit.map(|rows| rows - found.load.files),
            requests: if names { OPENING_REQUESTS } else { share },
            names,
            any_match: false,
        };
        let work = found.take_work(share * jobs as u64);
        let outcomes = match cluster {
            Some(cluster) => {
                let job = |work| Job { literal: paths.literal.clone(), work, goal };
                run_all(cluster, share_out(work, jobs).into_iter().map(job).collect())?
            }
            None => vec![wait(survey.run(work, goal), stop)?],
        };
        outcomes.into_iter().for_each(|outcome| found.add(outcome));
        found.compact(&survey.sizing, Load::default(), Vec::new());
        is_opening = false;
    }
    // The listing does not say which of several paths it found a file for.
    if !found.tally.matched || request.paths.len() > 1 {
        wait(paths.check_listed(request), stop)?;
    }
    if let (Some(rows), true) = (limit, is_row_each) {
        found.keep_first(rows);
    }
    Ok(partitions(found, &survey.sizing, &paths.literal))
}

/// Does one job, on an executor.
pub fn run_job(scan: &Scan, job: Job, stop: Stop) -> Result<Outcome> {
    let survey = Survey::new(scan, &job.literal, Counters::default())?;
    wait(survey.run(job.work, job.goal), stop).map(Outcome)
}

fn job_count(found: &Found, cores: usize) -> usize {
    let called_for = (found.load.files / FILES_PER_JOB).max(found.waiting() / JOB_REQUESTS).max(2);
    (called_for as usize).min(cores.clamp(1, MOST_JOBS))
}

/// Neighbours are alike in size, so they go to different jobs.
fn share_out(work: Vec<Work>, jobs: usize) -> Vec<Vec<Work>> {
    let mut shares = vec![Vec::new(); jobs.min(work.len())];
    work.into_iter().enumerate().for_each(|(at, work)| shares[at % jobs].push(work));
    shares
}

fn run_all(cluster: &mut dyn Cluster, jobs: Vec<Job>) -> Result<Vec<Found>> {
    let sent = jobs.len();
    let outcomes = cluster.run(jobs)?;
    if outcomes.len() != sent {
        return Err(Error::Internal(format!("{} of {sent} listing jobs reported", outcomes.len())));
    }
    Ok(outcomes.into_iter().map(|Outcome(found)| found).collect())
}

fn partitions(mut found: Found, sizing: &Sizing, literal: &[usize]) -> Vec<Partition> {
    found.compact(sizing, Load::default(), Vec::new());
    let empty = || Partition { literal: literal.to_vec(), ..Partition::default() };
    let dealt = balance::balance(found.pieces, sizing).into_iter();
    let mut partitions: Vec<_> = dealt.map(|pieces| Partition { pieces, ..empty() }).collect();
    if !found.work.is_empty()
        || partitions.is_empty() && found.tally.skipped + found.tally.missing > 0
    {
        partitions.push(Partition { unlisted: found.work, ..empty() });
    }
    if let Some(first) = partitions.first_mut() {
        first.tally = found.tally;
    }
    partitions
}

/// Runs `future` on this thread, so that listing uses the core that its task was granted.
fn wait<T>(future: impl Future<Output = Result<T>>, stop: Stop) -> Result<T> {
    trawl_store::wait(future, stop).unwrap_or(Err(Error::Cancelled))
}
