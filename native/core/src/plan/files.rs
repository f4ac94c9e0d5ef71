//! The files of one partition, as its task reads them.

use std::ops::Range;
use std::sync::Arc;

use futures::stream::{self, BoxStream};
use futures::{FutureExt, StreamExt, TryStreamExt};
use trawl_store::{Location, Object, Root};

use super::digest::Digest;
use super::pack::PINNED_LENGTH;
use super::piece::{Files, Piece};
use super::span::{Span, split_name};
use super::survey::{Goal, Survey};
use super::work::Work;
use super::{Partition, PartitionColumns, PartitionValues};
use crate::{Error, Metrics, Result, Scan};

/// Ranges that are listed ahead of the reader.
const AHEAD: usize = 8;

/// A file to read.
#[derive(Clone, Debug, PartialEq)]
pub struct File {
    pub location: Location,
    /// Stored bytes, when it was listed.
    pub length: u64,
    /// Milliseconds since the epoch.
    pub modified: i64,
    /// Given for a large file, so that its ranges all come from one version.
    pub etag: Option<String>,
    /// With `rows=line`, the bytes that are this partition's, if not all are.
    pub range: Option<Range<u64>>,
    pub values: PartitionValues,
}

/// The files of `partition`, in key order. Poll it within the stores' runtime.
pub fn files(
    scan: Arc<Scan>,
    partition: Partition,
    metrics: Arc<Metrics>,
) -> BoxStream<'static, Result<File>> {
    let Partition { literal, pieces, unlisted, tally } = partition;
    tally.report(&metrics);
    // Named files need no selector, and that of very many paths takes a while to make.
    let lists = !unlisted.is_empty()
        || pieces.iter().any(|piece| matches!(piece.files, Files::Range { .. }));
    let survey = lists.then(|| Survey::new(&scan, &literal, metrics.store.clone())).transpose();
    let task = match (survey, PartitionColumns::of(&scan.request)) {
        (Ok(survey), Ok(columns)) => Arc::new(Task { survey, columns, metrics }),
        (Err(error), _) | (_, Err(error)) => return stream::iter([Err(error)]).boxed(),
    };

    let pieces = stream::iter(pieces).map(Ok).chain(task.clone().list_lazily(unlisted));
    let open = move |piece: Result<Piece>| task.clone().open(piece);
    let ahead = if scan.limit.is_some() { 1 } else { AHEAD };
    pieces.map(open).buffered(ahead).try_flatten().boxed()
}

struct Task {
    survey: Option<Survey>,
    columns: PartitionColumns,
    metrics: Arc<Metrics>,
}

impl Task {
    fn survey(&self) -> &Survey {
        self.survey.as_ref().expect("a partition that lists has a survey")
    }

    async fn open(
        self: Arc<Self>,
        piece: Result<Piece>,
    ) -> Result<BoxStream<'static, Result<File>>> {
        let Piece { root, load, files } = piece?;
        let files = match files {
            Files::Names(pack) => self.files(root, pack.into_objects(), None),
            Files::Slice { object, range } => {
                let range = (range != (0..object.length)).then_some(range);
                self.files(root, [object].into_iter(), range)
            }
            Files::Range { span, digest, .. } => {
                // On a task of its own, a listing goes on while the reader is busy.
                let listing =
                    self.clone().list_range(root.clone(), span, load.files as usize, digest);
                let (listing, objects) = listing.remote_handle();
                tokio::spawn(listing);
                self.files(root, objects.await?.into_iter(), None)
            }
        };
        Ok(files)
    }

    fn files(
        self: Arc<Self>,
        root: Root,
        objects: impl Iterator<Item = Object> + Send + 'static,
        range: Option<Range<u64>>,
    ) -> BoxStream<'static, Result<File>> {
        let (mut folder, mut values) = (String::new(), self.columns.values(""));
        let is_first_slice = range.as_ref().is_none_or(|range| range.start == 0);
        let file = move |Object { key, length, modified, etag }| {
            if !self.columns.fields().is_empty() && split_name(&key).0 != folder {
                folder = split_name(&key).0.into();
                values = self.columns.values(&folder);
            }
            self.metrics.listed.add(is_first_slice.into());
            let (location, etag) = (root.at(key), etag.filter(|_| length >= PINNED_LENGTH));
            Ok(File {
                location,
                length,
                modified,
                etag,
                range: range.clone(),
                values: values.clone(),
            })
        };
        stream::iter(objects.map(file)).boxed()
    }

    /// The `planned` files of a range, whatever has been added to it since.
    async fn list_range(
        self: Arc<Self>,
        root: Root,
        span: Span,
        planned: usize,
        digest: Digest,
    ) -> Result<Vec<Object>> {
        let is_complete = |objects: &[Object]| objects.len() == planned && digest.fits(objects);
        let objects = self.survey().list_again(&root, span.clone(), is_complete).await?;
        if is_complete(&objects) {
            return Ok(objects);
        }
        if let Some(objects) = digest.restore(objects, planned) {
            self.metrics.missing.add(planned.saturating_sub(objects.len()) as u64);
            return Ok(objects);
        }
        let [from, to] = [&span.from, span.to.as_ref().unwrap_or(&span.from)]
            .map(|key| root.at(key.trim_end_matches('\0')));
        Err(Error::Missing(format!(
            "of the {planned} files from {from} to {to}, one or more is gone since the job was \
             planned, or cannot be told from the many that were written since. To go on with the \
             planned files that are still there, set the option ignoreMissingFiles=true"
        )))
    }

    /// The pieces of `work`, listed in growing steps as they are asked for.
    fn list_lazily(self: Arc<Self>, work: Vec<Work>) -> BoxStream<'static, Result<Piece>> {
        let step = |(task, work, files): (Arc<Task>, Vec<Work>, u64)| async move {
            if work.is_empty() {
                return Ok::<_, Error>(None);
            }
            let goal =
                Goal { requests: u64::MAX, files: Some(files), names: true, ..Goal::default() };
            let found = task.survey().run(work, goal).await?;
            found.tally.report(&task.metrics);
            let pieces = stream::iter(found.pieces).map(Ok);
            Ok(Some((pieces, (task, found.work, files.saturating_mul(2)))))
        };
        stream::try_unfold((self, work, 1000), step).try_flatten().boxed()
    }
}
