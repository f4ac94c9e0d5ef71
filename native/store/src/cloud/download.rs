//! Reading an object, or what is known about it.

use std::ops::Range;

use bytes::{Buf, Bytes};
use futures::{StreamExt, stream};
use http::{HeaderMap, Method, StatusCode};

use super::client::Reply;
use super::request::{Request, header, http_date};
use super::retry::{Backoff, Class, Failure};
use super::{Api, Caller};
use crate::{Download, Entry, Error, ErrorKind, Get, Object, Result};

/// A body up to this size is read at once, within the store's window. A longer one is read at its
/// consumer's pace, and gives up its slot first, so that a slow consumer blocks no other.
const READ_AT_ONCE: u64 = 1 << 20;
const LONGEST_KEY: usize = 1024;

/// The [`Object::etag`] of a GCS generation, which, unlike GCS's ETag, is the same in every answer.
pub(super) fn generation_tag(generation: &str) -> String {
    format!("#{generation}")
}

/// The [`Object::etag`] of an ETag. Azure quotes it in headers but not in listings.
pub(super) fn bare_tag(etag: &str) -> &str {
    etag.trim_start_matches("W/").trim_matches('"')
}

fn tag_of(headers: &HeaderMap) -> Option<String> {
    let etag = || Some(bare_tag(header(headers, "etag")?).to_owned());
    header(headers, "x-goog-generation").map(generation_tag).or_else(etag)
}

/// Whether the answer is about the version `tag`, if it says.
fn has_tag(headers: &HeaderMap, tag: &str) -> Option<bool> {
    Some(match tag.strip_prefix('#') {
        Some(generation) => header(headers, "x-goog-generation")? == generation,
        None => bare_tag(header(headers, "etag")?) == tag,
    })
}

fn number(headers: &HeaderMap, name: &str) -> Option<u64> {
    header(headers, name)?.parse().ok()
}

impl Caller {
    fn read_request<'a>(&self, method: Method, key: &'a str) -> Request<'a> {
        match self.api() {
            // Otherwise GCS inflates an object stored with `Content-Encoding: gzip`, and ignores Range.
            Api::Gcs => Request::new(method, key).header("accept-encoding", "gzip"),
            _ => Request::new(method, key),
        }
    }

    /// The headers of an object, if there is one.
    pub async fn head(&self, key: &str) -> Result<Option<HeaderMap>> {
        let request = self.read_request(Method::HEAD, key);
        let read =
            |headers: &HeaderMap, _: &[u8]| check_is_object(headers).map(|()| headers.clone());
        match self.call(&request, read).await {
            Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    pub async fn stat(&self, key: &str) -> Result<Option<Entry>> {
        // A long glob is tried as a name first, and a store would call that a bad request.
        let length = if self.api() == Api::Azure { key.chars().count() } else { key.len() };
        if key.is_empty() || length > LONGEST_KEY {
            return Ok(key.is_empty().then_some(Entry::Folder));
        }
        let Some(headers) = self.head(key).await? else { return Ok(None) };
        if key.ends_with('/') || header(&headers, "x-ms-meta-hdi_isfolder") == Some("true") {
            return Ok(Some(Entry::Folder));
        }
        let length = number(&headers, "x-goog-stored-content-length")
            .or_else(|| number(&headers, "content-length"));
        let modified = header(&headers, "last-modified").and_then(http_date);
        let (Some(length), Some(modified)) = (length, modified) else {
            return Err(self.error(
                ErrorKind::Unavailable,
                key,
                "the store gave no length or time",
            ));
        };
        let (key, modified) = (key.to_owned(), modified.as_millisecond());
        Ok(Some(Entry::Object(Object { key, length, modified, etag: tag_of(&headers) })))
    }

    pub async fn get(self, key: &str, get: Get) -> Result<Download> {
        let mut transfer = Transfer {
            caller: self,
            key: key.to_owned(),
            rest: get.range.unwrap_or(0..u64::MAX),
            tag: get.etag,
            end_is_known: false,
            resuming: false,
            content_type: None,
            reply: None,
            skip: 0,
            backoff: Backoff::default(),
        };
        transfer.connect().await?;
        let content_type = transfer.content_type.take();
        let length = transfer.end_is_known.then(|| transfer.remaining());
        let body = match length {
            Some(length @ ..=READ_AT_ONCE) => {
                let mut whole = Vec::with_capacity(length as usize);
                while let Some(chunk) = transfer.next().await? {
                    whole.extend_from_slice(&chunk);
                }
                stream::iter((length > 0).then(|| Ok(whole.into()))).boxed()
            }
            _ => stream::try_unfold(transfer, async |mut transfer| {
                Ok(transfer.next().await?.map(|chunk| (chunk, transfer)))
            })
            .boxed(),
        };
        Ok(Download { length, content_type, body })
    }
}

/// A proxy's login page also comes with 200.
fn check_is_object(headers: &HeaderMap) -> Result<(), Failure> {
    let signs = ["etag", "last-modified", "x-goog-generation", "x-goog-stored-content-encoding"];
    if signs.iter().any(|name| headers.contains_key(*name)) {
        return Ok(());
    }
    Err(Failure::incoherent("it has neither an ETag nor a time, so it is not an object"))
}

/// One version of an object, read over as many connections as it takes.
struct Transfer {
    caller: Caller,
    key: String,
    /// The bytes still to come.
    rest: Range<u64>,
    tag: Option<String>,
    /// Whether the store has said that `rest` ends within the object.
    end_is_known: bool,
    resuming: bool,
    content_type: Option<String>,
    reply: Option<Reply>,
    /// Bytes of `reply` that come before `rest`, because the store ignored the range.
    skip: u64,
    backoff: Backoff,
}

impl Transfer {
    fn remaining(&self) -> u64 {
        self.rest.end.saturating_sub(self.rest.start)
    }

    async fn next(&mut self) -> Result<Option<Bytes>> {
        while let Some(reply) = &mut self.reply {
            let failure = match reply.chunk().await {
                Ok(Some(mut chunk)) => {
                    let skipped = self.skip.min(chunk.len() as u64);
                    self.skip -= skipped;
                    chunk.advance(skipped as usize);
                    // A body that ends with the range is read to its end, to keep its connection.
                    if chunk.len() as u64 > self.remaining() {
                        chunk.truncate(self.remaining() as usize);
                        self.reply = None;
                    }
                    if chunk.is_empty() {
                        continue;
                    }
                    self.rest.start += chunk.len() as u64;
                    self.backoff = Backoff::default();
                    return Ok(Some(chunk));
                }
                Ok(None) if !self.end_is_known => break,
                _ if self.remaining() == 0 => break,
                Ok(None) => Failure::new(Class::Broken, "the answer ended early"),
                Err(failure) => failure,
            };
            self.reply = None;
            self.caller.recover(&self.key, failure, &mut self.backoff).await?;
            self.connect().await?;
        }
        Ok(None)
    }

    /// Asks for `rest`. Leaves no reply if there is nothing to read.
    async fn connect(&mut self) -> Result<()> {
        while self.remaining() > 0 {
            let mut request = self.caller.read_request(Method::GET, &self.key);
            request = match (self.rest.start, self.rest.end) {
                (0, u64::MAX) => request,
                (start, u64::MAX) => request.header("range", format_args!("bytes={start}-")),
                (start, end) => request.header("range", format_args!("bytes={start}-{}", end - 1)),
            };
            let reply = self.caller.attempt(&request, &self.backoff).await;
            match reply.and_then(|reply| self.accept(reply)) {
                Ok(()) => return Ok(()),
                Err(failure) if failure.status == Some(StatusCode::RANGE_NOT_SATISFIABLE) => {
                    self.check_not_shortened().await?;
                    self.rest.end = self.rest.start;
                }
                Err(failure) => self.caller.recover(&self.key, failure, &mut self.backoff).await?,
            }
        }
        self.end_is_known = true;
        Ok(())
    }

    fn accept(&mut self, mut reply: Reply) -> Result<(), Failure> {
        let headers = &reply.headers;
        check_is_object(headers)?;
        let is_same = self.tag.as_ref().and_then(|tag| has_tag(headers, tag));
        if is_same == Some(false) {
            return Err(Failure::new(Class::Final(ErrorKind::Changed), self.changed().cause));
        }
        if is_same.is_none() && self.resuming {
            let cause = "the answer broke off, and names no version from which to resume";
            return Err(Failure::new(Class::Final(ErrorKind::Unavailable), cause));
        }
        let (start, total) = match reply.status {
            StatusCode::PARTIAL_CONTENT => header(headers, "content-range")
                .and_then(parse_content_range)
                .filter(|(start, _)| *start <= self.rest.start)
                .map(|(start, total)| (start, Some(total)))
                .ok_or_else(|| Failure::incoherent("it is not the range that was asked for"))?,
            _ => (0, number(headers, "content-length")),
        };
        self.skip = self.rest.start - start;
        if let Some(total) = total {
            self.rest.end = self.rest.end.min(total);
            self.end_is_known = true;
        }
        if !self.resuming {
            self.tag = tag_of(headers);
            self.content_type = header(headers, "content-type").map(str::to_owned);
        }
        if self.resuming || !self.end_is_known || self.remaining() > READ_AT_ONCE {
            reply.slot = None;
        }
        (self.reply, self.resuming) = (Some(reply), true);
        Ok(())
    }

    /// A range that starts past the end is empty, unless a shorter object has replaced ours.
    async fn check_not_shortened(&self) -> Result<()> {
        let Some(tag) = &self.tag else { return Ok(()) };
        match self.caller.head(&self.key).await? {
            Some(headers) if !self.end_is_known && has_tag(&headers, tag) != Some(false) => Ok(()),
            _ => Err(self.changed()),
        }
    }

    fn changed(&self) -> Error {
        Error::changed(self.caller.root().at(&self.key))
    }
}

/// The first byte and the object's length, from `bytes 5-9/100`.
fn parse_content_range(value: &str) -> Option<(u64, u64)> {
    let (range, total) = value.strip_prefix("bytes ")?.split_once('/')?;
    Some((range.split_once('-')?.0.parse().ok()?, total.parse().ok()?))
}
