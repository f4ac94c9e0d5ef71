//! Joining pieces into one object, on the store's side wherever it can.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use http::Method;
use quick_xml::escape::escape;

use super::multipart::{Creation, Multipart, acknowledged, result_of};
use super::request::Request;
use super::{Api, Caller, xml};
use crate::{Entry, Error, ErrorKind, Get, IfExists, Piece, Result};

const MOST_COMPOSED: usize = 32;
const MOST_PARTS: u64 = 10_000;
const LEAST_PART: u64 = 5 << 20;
/// S3 copies more than this faster as several parts at once.
const LARGEST_COPY: u64 = 256 << 20;
/// What the parts that pass through this process may hold together, over all joins in a bucket.
pub(super) const RELAY_MEMORY: u32 = 128 << 20;
const REQUESTS_AT_ONCE: usize = 64;

/// Awaits `tasks`, some at a time, and gives their results in order.
pub(super) async fn run_all<T>(
    tasks: Vec<impl Future<Output = Result<T>>>,
    at_once: usize,
) -> Result<Vec<T>> {
    stream::iter(tasks).buffered(at_once).try_collect().await
}

impl Caller {
    pub async fn join(
        &self,
        pieces: &[Piece],
        to: &str,
        scratch: &str,
        if_exists: IfExists,
    ) -> Result<()> {
        // Some stores that speak S3's API ignore the condition on the last step.
        if if_exists == IfExists::Fail && self.head(to).await?.is_some() {
            return Err(self.error(ErrorKind::Exists, to, "it already exists"));
        }
        let pieces: Vec<_> = pieces.iter().filter(|piece| piece.length > 0).cloned().collect();
        run_all(pieces.iter().map(|piece| self.check_piece(piece)).collect(), REQUESTS_AT_ONCE)
            .await?;
        match (self.api(), &pieces[..], if_exists) {
            (_, [], _) => self.put(to, Bytes::new(), if_exists).await,
            (Api::Gcs, [piece], IfExists::Replace) => {
                self.copy("x-goog-copy-source", piece, to).await
            }
            (Api::Gcs, ..) => self.compose_all(pieces, to, scratch, if_exists).await,
            (
                Api::S3 | Api::S3Express,
                [piece @ Piece { length: ..=LARGEST_COPY, .. }],
                IfExists::Replace,
            ) => self.copy("x-amz-copy-source", piece, to).await,
            _ => self.join_as_parts(&pieces, to, if_exists).await,
        }
    }

    async fn check_piece(&self, piece: &Piece) -> Result<()> {
        match self.stat(&piece.key).await? {
            Some(Entry::Object(object)) => piece.check_length(self.root(), object.length),
            _ => Err(self.error(ErrorKind::NotFound, &piece.key, "this staged object is gone")),
        }
    }

    async fn copy(&self, source_header: &'static str, from: &Piece, to: &str) -> Result<()> {
        let request = Request::new(Method::PUT, to)
            .header(source_header, self.copy_source(&from.key))
            .headers(self.client.access.creation_headers.clone());
        self.call(&request, result_of("CopyObjectResult")).await.map(drop)
    }

    /// Composes groups of pieces into `scratch`, level by level, until one group is left.
    async fn compose_all(
        &self,
        pieces: Vec<Piece>,
        to: &str,
        scratch: &str,
        if_exists: IfExists,
    ) -> Result<()> {
        let mut keys: Vec<_> = pieces.into_iter().map(|piece| piece.key).collect();
        while keys.len() > MOST_COMPOSED {
            let name = |group| format!("{scratch}composed-{}-{group}", keys.len());
            let level: Vec<_> = (0..keys.len().div_ceil(MOST_COMPOSED)).map(name).collect();
            let groups = keys.chunks(MOST_COMPOSED).zip(&level);
            let tasks =
                groups.map(|(group, key)| self.compose(group, key, IfExists::Replace)).collect();
            run_all(tasks, REQUESTS_AT_ONCE).await?;
            keys = level;
        }
        self.compose(&keys, to, if_exists).await
    }

    async fn compose(&self, keys: &[String], to: &str, if_exists: IfExists) -> Result<()> {
        let component =
            |key: &String| format!("<Component><Name>{}</Name></Component>", escape(key));
        let body = xml::document("ComposeRequest", keys.iter().map(component));
        let creation = Creation::new(self, to, if_exists);
        creation
            .commit(creation.describe(Method::PUT).flag("compose").body(body), acknowledged)
            .await
    }

    async fn join_as_parts(&self, pieces: &[Piece], to: &str, if_exists: IfExists) -> Result<()> {
        let total: u64 = pieces.iter().map(|piece| piece.length).sum();
        let least = LEAST_PART.max(total.div_ceil(MOST_PARTS));
        // Azure may refuse to copy a part, and then it must fit in memory.
        let copied = if self.api() == Api::Azure { least } else { least.max(LARGEST_COPY) };
        let parts = cut_into_parts(pieces, least, copied);
        let multipart = Multipart::begin(Creation::new(self, to, if_exists)).await?;
        let store_copies = AtomicBool::new(true);
        let tasks = (parts.iter().enumerate())
            .map(|(number, spans)| self.fill_part(&multipart, number, spans, &store_copies))
            .collect();
        let outcome = match run_all(tasks, REQUESTS_AT_ONCE).await {
            Ok(receipts) => multipart.complete(&receipts).await,
            Err(error) => Err(error),
        };
        multipart.abort().await;
        outcome
    }

    async fn fill_part(
        &self,
        multipart: &Multipart,
        number: usize,
        spans: &[Span<'_>],
        store_copies: &AtomicBool,
    ) -> Result<String> {
        if let [(piece, range)] = spans
            && store_copies.load(Relaxed)
            // S3 copies a range only from an object that is larger than the least part.
            && (piece.length > LEAST_PART || *range == (0..piece.length))
        {
            match multipart.copy_part(number, piece, range).await {
                // Behind a firewall, Azure may not read its own blobs by URL.
                Err(error) if self.api() == Api::Azure && error.kind != ErrorKind::Unavailable => {
                    store_copies.store(false, Relaxed)
                }
                outcome => return outcome,
            }
        }
        let tasks: Vec<_> = spans.iter().map(|span| self.read_span(span)).collect();
        let length = spans.iter().map(|(_, range)| range.end - range.start).sum::<u64>();
        // Its bytes are held twice: as they were read, and gathered.
        let held = (2 * length).min(RELAY_MEMORY.into()) as u32;
        let _room = self.client.relay_memory.acquire_many(held).await;
        let mut part = Vec::with_capacity(length as usize);
        let mut reads = stream::iter(tasks).buffered(REQUESTS_AT_ONCE);
        while let Some(bytes) = reads.try_next().await? {
            part.extend_from_slice(&bytes);
        }
        multipart.put_part(number, part.into()).await
    }

    async fn read_span(&self, (piece, range): &Span<'_>) -> Result<Bytes> {
        let get = Get { range: Some(range.clone()), etag: None };
        let length = range.end - range.start;
        let bytes = self.clone().get(&piece.key, get).await?.bytes(length).await?;
        let whole = bytes.filter(|bytes| bytes.len() as u64 == length);
        whole.ok_or_else(|| Error::changed(self.root().at(&piece.key)))
    }
}

type Span<'a> = (&'a Piece, Range<u64>);

/// Cuts pieces into parts of at least `least` bytes, but for the last. A part of one span, which
/// the store can copy, holds less than twice `copied`. A part of several holds at most `least`.
fn cut_into_parts(pieces: &[Piece], least: u64, copied: u64) -> Vec<Vec<Span<'_>>> {
    let mut parts: Vec<Vec<Span>> = Vec::new();
    // What the last part lacks.
    let mut lacking = 0;
    for piece in pieces {
        let mut start = piece.length.min(lacking);
        lacking -= start;
        if let Some(part) = parts.last_mut().filter(|_| start > 0) {
            part.push((piece, 0..start));
        }
        while start < piece.length {
            let rest = piece.length - start;
            let length = if rest < 2 * copied { rest } else { copied };
            parts.push(vec![(piece, start..start + length)]);
            lacking = least.saturating_sub(length);
            start += length;
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_hold_every_byte_in_order_within_the_limits() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..2000 {
            let (least, copied) = (10, random.u64(10..30));
            let mut piece = |key: usize| {
                let longest = [3, 15, 100][random.usize(..3)];
                Piece { key: key.to_string(), length: random.u64(..longest) }
            };
            let pieces: Vec<_> = (0..12).map(&mut piece).collect();
            let parts = cut_into_parts(&pieces, least, copied);
            for (number, spans) in parts.iter().enumerate() {
                let length: u64 = spans.iter().map(|(_, range)| range.end - range.start).sum();
                assert!(length >= least || number + 1 == parts.len());
                assert!(if spans.len() == 1 { length < 2 * copied } else { length <= least });
            }
            let bytes =
                |(piece, range): Span| range.map(|at| (piece.key.clone(), at)).collect::<Vec<_>>();
            let wanted = pieces.iter().map(|piece| (piece, 0..piece.length)).flat_map(bytes);
            assert!(parts.into_iter().flatten().flat_map(bytes).eq(wanted));
        }
    }
}
