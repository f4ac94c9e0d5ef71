//! Files that list the paths to read, one a line.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Read};
use std::sync::Arc;

use bytes::{Buf, Bytes};
use futures::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use tokio::sync::mpsc;
use trawl_store::{Body, Entry, Get, Location, Object, Root, runtime};

use super::pack::{Pack, Sorter};
use super::selector::Tally;
use super::span::split_name;
use super::survey::{Found, Goal, Survey};
use super::work::{Kind, Work};
use crate::read::lines::Lines;
use crate::{Error, Result};

/// Paths in one piece of work, and in one message from the thread that reads lines.
const BATCH: usize = 256;

const MANIFESTS_AT_ONCE: usize = 16;

/// No store takes a longer path, so a file with such a line is not a manifest.
const LONGEST_PATH: usize = 4096;

/// How many relative paths are tried in finding what they are relative to.
const PROBES: usize = 4;

impl Survey {
    /// Makes work of the paths in `manifests`.
    pub async fn read_manifests(&self, manifests: Vec<Location>) -> Result<Found> {
        let mut work = Vec::new();
        for (root, names) in self.named_in(manifests).await? {
            let mut names =
                names.into_sorted().filter(|file| self.selector.sieve.may_pass(&root, &file.key));
            while let batch @ [first, ..] = &names.by_ref().take(BATCH).collect::<Vec<_>>()[..] {
                let kind = Kind::Names(Pack::new(batch));
                work.push(Work { root: root.clone(), from: first.key.clone(), kind });
            }
        }
        Ok(Found::new(Vec::new(), Tally { matched: true, ..Tally::default() }, work))
    }

    /// The keys that `manifests` name, by store.
    pub async fn named_in(&self, manifests: Vec<Location>) -> Result<BTreeMap<Root, Sorter>> {
        let named = Mutex::default();
        let reads = stream::iter(manifests).map(|manifest| self.read_manifest(manifest, &named));
        reads.buffer_unordered(MANIFESTS_AT_ONCE).try_collect::<()>().await?;
        Ok(named.into_inner())
    }

    async fn read_manifest(
        &self,
        manifest: Location,
        named: &Mutex<BTreeMap<Root, Sorter>>,
    ) -> Result<()> {
        let bad = |cause: &dyn std::fmt::Display| {
            Error::Invalid(format!("the manifest {manifest} cannot be read: {cause}"))
        };
        let download =
            self.store(&manifest.root)?.get(&manifest.key, Get::default(), &self.counters).await?;
        let (sender, mut batches) = mpsc::channel(4);
        let reading = tokio::task::spawn_blocking(move || send_lines(download.body, &sender));
        let working_folder = self.session.locate(".")?;
        let mut base = None;
        while let Some(paths) = batches.recv().await {
            if base.is_none() && paths.iter().any(|path| Location::is_relative(path)) {
                base = Some(self.find_base(&manifest, &paths).await?);
            }
            let mut named = named.lock();
            for path in paths {
                let base = base
                    .as_ref()
                    .filter(|_| Location::is_relative(&path))
                    .unwrap_or(&working_folder);
                let Location { root, key } = locate(&path, base).map_err(|error| bad(&error))?;
                named.entry(root).or_default().push(Object {
                    key,
                    length: 0,
                    modified: 0,
                    etag: None,
                });
            }
        }
        reading
            .await
            .map_err(|panic| Error::Internal(panic.to_string()))?
            .map_err(|cause| bad(&cause))
    }

    /// What relative paths start from: the manifest's folder, or the nearest one above it in which
    /// they exist. Common Crawl's start from the top of the bucket.
    async fn find_base(&self, manifest: &Location, paths: &[String]) -> Result<Location> {
        let (store, (own, _)) = (self.store(&manifest.root)?, split_name(&manifest.key));
        let folders = own.match_indices('/').rev().map(|(at, _)| &own[..=at]).chain([""]);
        for folder in folders.map(|folder| manifest.root.at(folder)).collect::<Vec<_>>() {
            for path in paths
                .iter()
                .filter(|path| Location::is_relative(path))
                .take(PROBES)
                .collect::<Vec<_>>()
            {
                match store.stat(&locate(path, &folder)?.key, &self.counters).await {
                    Ok(Some(Entry::Object(_))) => return Ok(folder),
                    // S3 refuses, rather than denies the existence of, what one may not list.
                    Err(error) if error.kind == trawl_store::ErrorKind::Unavailable => {
                        return Err(error.into());
                    }
                    _ => {}
                }
            }
        }
        Ok(manifest.root.at(own))
    }

    /// Learns the length and time of each file in `names`.
    pub async fn look_up(&self, root: &Root, names: Pack, goal: Goal) -> Result<Found> {
        let store = self.store(root)?;
        let stat = |Object { key, .. }| {
            let (store, counters) = (Arc::clone(&store), self.counters.clone());
            async move { store.stat(&key, &counters).await.map(|entry| (key, entry)) }
        };
        // These requests are as small as a fetch is, so the store's own window is what bounds them.
        let at_once = if root.is_disk() { 4 } else { BATCH };
        let mut entries = stream::iter(names.into_objects()).map(stat).buffered(at_once);
        let (mut taken, mut tally) = (Vec::new(), Tally::default());
        while let Some((key, entry)) = entries.try_next().await? {
            let fault = match entry {
                Some(Entry::Object(object)) => {
                    taken
                        .extend(self.selector.sieve.passes_named(root, &object)?.then_some(object));
                    continue;
                }
                None if self.options.ignore_missing_files => {
                    tally.missing += 1;
                    continue;
                }
                None => {
                    "does not exist. A manifest has one path a line, with no header and no other \
                     column. To go on without missing files, set the option ignoreMissingFiles=true"
                }
                Some(Entry::Folder) => "is a folder. A manifest names each file",
            };
            return Err(Error::Missing(format!("{} is in a manifest, but {fault}", root.at(key))));
        }
        let mut cutter = self.cutter(root, goal);
        cutter.names(taken.into_iter());
        Ok(Found::new(cutter.pieces, tally, Vec::new()))
    }
}

/// In a bucket `//` is part of a key, so only dots at the start of a path are resolved.
fn locate(path: &str, base: &Location) -> Result<Location> {
    if Location::is_relative(path) && !path.starts_with('.') && !base.root.is_disk() {
        return Ok(base.child(path));
    }
    Ok(Location::parse(path, Some(base))?)
}

/// Sends the lines of `body` that are not blank, until they end or nobody listens.
fn send_lines(body: Body, sender: &mpsc::Sender<Vec<String>>) -> Result<(), String> {
    let input = BufReader::new(Blocking { body, chunk: Bytes::new() });
    let mut lines = Lines::new(input, None).map_err(|error| error.to_string())?;
    let mut batch = Vec::new();
    while let Some(line) = lines.next_line().map_err(|error| error.to_string())? {
        let is_path = |text: &str| text.len() <= LONGEST_PATH && !text.contains('\0');
        let Some(text) = line.text().ok().filter(|text| is_path(text)) else {
            return Err(format!(
                "the line at byte {} is not a path in UTF-8, of at most {LONGEST_PATH} bytes",
                line.offset
            ));
        };
        batch.extend(Some(unquote(text.trim())).filter(|path| !path.is_empty()));
        if batch.len() == BATCH && sender.blocking_send(std::mem::take(&mut batch)).is_err() {
            return Ok(());
        }
    }
    sender.blocking_send(batch).or(Ok(()))
}

/// A list that was saved as CSV of one column has some or all of its lines in quotes.
fn unquote(line: &str) -> String {
    let quoted = line.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    quoted.map_or_else(|| line.into(), |path| path.replace(r#""""#, r#"""#))
}

/// A download, for a thread that may block.
struct Blocking {
    body: Body,
    chunk: Bytes,
}

impl Read for Blocking {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.chunk.is_empty() {
            let next = runtime().handle().block_on(self.body.try_next());
            let Some(chunk) = next.map_err(io::Error::other)? else { return Ok(0) };
            self.chunk = chunk;
        }
        (&mut self.chunk).reader().read(into)
    }
}
