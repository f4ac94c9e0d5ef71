//! Publishes what the tasks staged. At no step are both the old output and the new one lost.

use std::collections::{BTreeSet, HashMap};
use std::sync::OnceLock;

use futures::{StreamExt, TryStreamExt, stream};
use trawl_store::{ErrorKind, IfExists, Listing, Piece, runtime};

use crate::compress::{Checksum, Compressor};
use crate::staging::Staging;
use crate::task::{Part, TaskOutput};
use crate::{Error, Layout, Result, SaveMode, WriteJob};

const SUCCESS: &str = "_SUCCESS";

/// Calls that the driver has under way at once. The store may allow fewer.
const CONCURRENCY: usize = 64;

impl WriteJob {
    /// Publishes the output of one attempt at each partition, and clears the staging whether or
    /// not that worked, unless it may hold the old file. If only the clearing fails the write has
    /// succeeded, and a warning is given.
    pub fn commit(&self, mut outputs: Vec<TaskOutput>) -> Result<Option<String>> {
        outputs.sort_by_key(|output| output.partition);
        outputs.dedup_by_key(|output| output.partition);
        let commit = Commit { job: self, staging: Staging::of(self)? };
        let published = runtime().block_on(async {
            match self.layout {
                Layout::SingleFile => commit.single_file(outputs).await,
                Layout::Folder { dynamic_overwrite, .. } => {
                    let dynamic = dynamic_overwrite && !self.partition_columns.is_empty();
                    commit.folder(outputs, dynamic).await
                }
            }
        });
        if let Err(error @ Error::Displaced { .. }) = published {
            return Err(error);
        }
        let cleared = self.abort();
        published?;
        Ok(cleared.err().map(|error| {
            let staging = self.target.root.at(commit.staging.folder);
            format!("the output is complete, but the staging folder {staging} remains: {error}")
        }))
    }

    /// Clears the staging and its open uploads, and touches nothing else.
    pub fn abort(&self) -> Result<()> {
        Ok(runtime().block_on(Staging::of(self)?.close())?)
    }
}

struct Commit<'a> {
    job: &'a WriteJob,
    staging: Staging,
}

/// A staged part and the key that it gets.
struct Move {
    from: Piece,
    to: String,
}

/// Something of the old output.
enum Old {
    Object(String),
    Folder(String),
}

impl Commit<'_> {
    /// The start of a file, up to its first row.
    fn head(&self) -> Result<(Vec<u8>, Checksum)> {
        let mut compressor = Compressor::new(self.job.compression, self.job.compression.opening())?;
        compressor.write(&self.job.encoder.header())?;
        compressor.finish()
    }

    async fn single_file(&self, outputs: Vec<TaskOutput>) -> Result<()> {
        let Self { job, staging: staging @ Staging { store, counters, .. } } = self;
        let parts: Vec<Part> = outputs.into_iter().flat_map(|output| output.parts).collect();
        let (head, checksum) = self.head()?;
        let checksums = parts.iter().map(|part| part.checksum);
        let tail = job.compression.closing([checksum].into_iter().chain(checksums));
        let mut pieces = Vec::new();
        // A head that says nothing is needed only if it is all there is: zstd has no empty file.
        if parts.is_empty()
            || !job.compression.opening().is_empty()
            || !job.encoder.header().is_empty()
        {
            pieces.push(staging.put("head", head).await?);
        }
        pieces.extend(parts.into_iter().map(|part| part.staged));
        if !tail.is_empty() {
            pieces.push(staging.put("tail", tail).await?);
        }
        let key = &job.target.key;
        if job.target.root.is_disk() {
            // Hadoop would check the new file against the checksums that it left for an old one.
            let (folder, name) = key.split_at(key.rfind('/').map_or(0, |slash| slash + 1));
            let checksums = format!("{folder}.{name}.crc");
            if job.target.root.at(&checksums).local_path().is_some_and(|path| path.exists()) {
                store.delete(&checksums, counters).await?;
            }
        }
        let if_exists =
            if job.mode == SaveMode::Overwrite { IfExists::Replace } else { IfExists::Fail };
        let scratch = staging.key("join/");
        let Err(cause) = store.join(&pieces, key, &scratch, if_exists, counters).await else {
            return Ok(());
        };
        if cause.kind == ErrorKind::Exists && job.mode == SaveMode::Ignore {
            return Ok(());
        }
        // Most of Hadoop's file systems cannot replace a file, so the old one is moved to `scratch`.
        // Their renames may copy, so a file at `key` is no sign that either one is whole there.
        if if_exists == IfExists::Replace
            && !store.lists_ranges()
            && self.may_hold_old(&scratch).await
        {
            let scratch = job.target.root.at(scratch).to_string();
            return Err(Error::Displaced { path: job.target.to_string(), scratch, cause });
        }
        Err(cause.into())
    }

    async fn may_hold_old(&self, scratch: &str) -> bool {
        let Staging { store, counters, .. } = &self.staging;
        let new = &Piece::joined(&[], scratch).key;
        let pages = store.list(Listing::shallow(scratch), counters);
        let found = pages.try_any(async |page| page.objects.iter().any(|file| file.key != *new));
        found.await.unwrap_or(true)
    }

    /// Removes `_SUCCESS`, publishes, deletes the old output, and writes `_SUCCESS`.
    async fn folder(&self, outputs: Vec<TaskOutput>, dynamic: bool) -> Result<()> {
        const OLD: &str = "the old output is as it was";
        const MIXED: &str =
            "the old output is whole, but may lack _SUCCESS and have new parts beside it";
        const NEW_AND_OLD: &str =
            "the new output is whole, but lacks _SUCCESS and has old parts beside it";
        const NEW: &str = "the new output is whole, but lacks _SUCCESS";
        let Self { job, staging: Staging { store, counters, .. } } = self;
        let failed =
            |left| move |cause| Error::Commit { path: job.target.to_string(), left, cause };
        let success = &job.target.child(SUCCESS).key;
        let mark_success = || store.put(success, Default::default(), counters);

        let moves = self.moves(outputs).await?;
        // Listed before publishing, so that nothing new can be taken for old.
        let old = match job.mode {
            SaveMode::Overwrite => self.list_old(&moves, dynamic).await.map_err(failed(OLD))?,
            _ => Vec::new(),
        };
        let had_success = store.stat(success, counters).await.map_err(failed(OLD))?.is_some();
        if had_success {
            if matches!(job.mode, SaveMode::ErrorIfExists | SaveMode::Ignore) {
                return self.lose_race();
            }
            store.delete(success, counters).await.map_err(failed(MIXED))?;
        }
        let published =
            each(&moves, |Move { from, to }| store.rename(from, to, IfExists::Replace, counters));
        if let Err(cause) = published.await {
            let restored = self.unpublish(&moves).await.is_ok()
                && (!had_success || mark_success().await.is_ok());
            return Err(failed(if restored { OLD } else { MIXED })(cause));
        }
        self.delete_old(&old, &moves).await.map_err(failed(NEW_AND_OLD))?;
        mark_success().await.map_err(failed(NEW))
    }

    /// On a file system that ignores letter case, the parts for `key=A/` land in an old `key=a/`.
    /// That folder must stay: its old parts were listed under the new spelling.
    async fn delete_old(&self, old: &[Old], moves: &[Move]) -> trawl_store::Result<()> {
        let Staging { store, counters, .. } = &self.staging;
        let new_part_below: HashMap<String, &str> = (moves.iter())
            .flat_map(|Move { to, .. }| {
                self.folders_above(to).map(|folder| (folder.to_lowercase(), &to[folder.len()..]))
            })
            .collect();
        let deleted = each(old, async |old| match old {
            Old::Object(key) => store.delete(key, counters).await,
            Old::Folder(key) => {
                if let Some(part) = new_part_below.get(&key.to_lowercase())
                    && store.stat(&format!("{key}{part}"), counters).await?.is_some()
                {
                    return Ok(());
                }
                store.clear(key, counters).await
            }
        });
        deleted.await
    }

    /// Another job has committed to the folder since `begin` found it free.
    fn lose_race(&self) -> Result<()> {
        match self.job.mode {
            SaveMode::Ignore => Ok(()),
            _ => Err(Error::Invalid(format!(
                "{} already exists: another job wrote it meanwhile",
                self.job.target
            ))),
        }
    }

    async fn moves(&self, outputs: Vec<TaskOutput>) -> Result<Vec<Move>> {
        let job = self.job;
        let key = |folder: &str, partition, number| {
            job.target.child(&job.part_name(folder, partition, number)).key
        };
        let mut moves = Vec::new();
        for TaskOutput { partition, parts } in outputs {
            for (number, Part { staged, folder, .. }) in parts.into_iter().enumerate() {
                moves.push(Move { from: staged, to: key(&folder, partition, number) });
            }
        }
        // As in Spark, no rows make one empty part, so that the folder can be read.
        if moves.is_empty() && job.partition_columns.is_empty() {
            let (mut empty, checksum) = self.head()?;
            empty.extend(job.compression.closing([checksum]));
            moves.push(Move { from: self.staging.put("empty", empty).await?, to: key("", 0, 0) });
        }
        Ok(moves)
    }

    /// The folders between the target and the new parts, each before those inside it.
    fn folders<'m>(&self, moves: &'m [Move]) -> BTreeSet<&'m str> {
        moves.iter().flat_map(|Move { to, .. }| self.folders_above(to)).collect()
    }

    fn folders_above<'m>(&self, part: &'m str) -> impl Iterator<Item = &'m str> + use<'m> {
        let top = self.job.target.folder_key().len();
        part[top..].match_indices('/').map(move |(slash, _)| &part[..=top + slash])
    }

    /// All that is in the folders being replaced. Those that get new parts are listed, and any
    /// other is taken whole.
    async fn list_old(&self, moves: &[Move], dynamic: bool) -> trawl_store::Result<Vec<Old>> {
        let Staging { store, counters, folder: staging, .. } = &self.staging;
        let top = self.job.target.folder_key();
        let replaced: BTreeSet<&str> = match dynamic {
            true => moves.iter().map(|Move { to, .. }| to.trim_end_matches(|c| c != '/')).collect(),
            false => self.folders(moves).into_iter().chain([top.as_str()]).collect(),
        };
        let listings =
            replaced.iter().map(|&folder| store.list(Listing::shallow(folder), counters));
        let mut pages = stream::iter(listings).flatten_unordered(CONCURRENCY);
        let mut old = Vec::new();
        while let Some(page) = pages.try_next().await? {
            let keys = page.objects.into_iter().map(|object| object.key);
            old.extend(keys.filter(|key| !replaced.contains(key.as_str())).map(Old::Object));
            for folder in page.folders {
                let is_replaced = replaced.contains(folder.key.as_str());
                // It may lead out of the output, or to an old folder that is about to be deleted.
                if is_replaced && folder.target.is_some() {
                    let link = self.job.target.root.at(folder.key.trim_end_matches('/'));
                    let cause = "new parts belong here, but this is a symbolic link; remove it";
                    return Err(trawl_store::Error::new(ErrorKind::Invalid, link, cause));
                }
                if folder.key != *staging && !is_replaced {
                    old.push(match folder.target {
                        // A link goes, and what it leads to stays.
                        Some(_) => Old::Object(folder.key.trim_end_matches('/').to_owned()),
                        None => Old::Folder(folder.key),
                    });
                }
            }
        }
        Ok(old)
    }

    /// Takes the new parts away again, with the folders that this leaves empty.
    async fn unpublish(&self, moves: &[Move]) -> trawl_store::Result<()> {
        let Staging { store, counters, .. } = &self.staging;
        each(moves, |Move { to, .. }| store.delete(to, counters)).await?;
        if !store.lists_ranges() {
            for folder in self.folders(moves).into_iter().rev() {
                store.delete(folder, counters).await?;
            }
        }
        Ok(())
    }
}

/// Runs `call` on many items at once. After a failure it starts no more, but waits for those under
/// way: one that was dropped might still land after the caller had undone the rest.
async fn each<'a, T, F: Future<Output = trawl_store::Result<()>>>(
    items: &'a [T],
    call: impl Fn(&'a T) -> F,
) -> trawl_store::Result<()> {
    let failure = OnceLock::new();
    let calls = stream::iter(items.iter().take_while(|_| failure.get().is_none()));
    let run = async |item| {
        if let Err(error) = call(item).await {
            failure.get_or_init(|| error);
        }
    };
    calls.for_each_concurrent(CONCURRENCY, &run).await;
    failure.into_inner().map_or(Ok(()), Err)
}
