//! HTTP responses as crawlers store them, which is however servers sent them.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};
use std::mem;

use flate2::bufread::{DeflateDecoder, ZlibDecoder};

use super::LONGEST_HEADERS;
use crate::read::inflate::{self, Codec, named};
use crate::read::task::Task;

/// More content encodings than this on one response are refused.
const MOST_ENCODINGS: usize = 8;

/// A first line and headers, of a WARC record or a response. Lines that make no sense are ignored.
pub struct Head {
    bytes: Vec<u8>,
    /// Whether the blank line that ends it was found.
    pub is_whole: bool,
}

impl Head {
    pub fn read(input: &mut impl BufRead) -> io::Result<Self> {
        let (mut input, mut bytes) = (input.take(LONGEST_HEADERS), Vec::with_capacity(1024));
        loop {
            let start = bytes.len();
            input.read_until(b'\n', &mut bytes)?;
            if let line @ (b"" | b"\n" | b"\r\n") = &bytes[start..] {
                let is_whole = !line.is_empty();
                return Ok(Self { bytes, is_whole });
            }
        }
    }

    fn lines(&self) -> impl Iterator<Item = &[u8]> {
        let mut start = 0;
        memchr::memchr_iter(b'\n', &self.bytes)
            .map(move |end| &self.bytes[mem::replace(&mut start, end + 1)..end])
    }

    pub fn first_line(&self) -> &[u8] {
        self.lines().next().unwrap_or(&self.bytes)
    }

    /// The status, if the first line is that of a response in any version of HTTP.
    pub fn status(&self) -> Option<i32> {
        let mut words = self.first_line().strip_prefix(b"HTTP/")?.split(u8::is_ascii_whitespace);
        str::from_utf8(words.by_ref().skip(1).find(|word| !word.is_empty())?).ok()?.parse().ok()
    }

    fn all(&self, name: &str) -> impl Iterator<Item = Cow<'_, str>> {
        self.lines().filter_map(move |line| {
            let (start, rest) = line.split_at_checked(name.len())?;
            let value = rest.trim_ascii_start().strip_prefix(b":")?.trim_ascii();
            start.eq_ignore_ascii_case(name.as_bytes()).then(|| String::from_utf8_lossy(value))
        })
    }

    /// The last header of this name.
    pub fn get(&self, name: &str) -> Option<Cow<'_, str>> {
        self.all(name).last()
    }
}

/// Replaces a body as it was sent with the bytes that a browser would see.
///
/// Some crawlers undo an encoding and keep its header, so a body that plainly lacks a stated
/// encoding is left as it is. So is one whose encoding is unknown, as browsers leave it.
pub fn undo_encodings(task: &Task, head: &Head, body: &mut Vec<u8>) -> io::Result<()> {
    let stated = head.all("Content-Encoding").chain(head.all("Transfer-Encoding"));
    let stated = stated.collect::<Vec<_>>().join(",").to_ascii_lowercase();
    if stated.split(',').count() > MOST_ENCODINGS {
        return Err(io::Error::other(format!("it states more than {MOST_ENCODINGS} encodings")));
    }
    for encoding in stated.rsplit(',').map(str::trim) {
        if let Some(plain) = undo(task, encoding, body)? {
            *body = plain;
        }
    }
    Ok(())
}

fn undo(task: &Task, encoding: &str, sent: &[u8]) -> io::Result<Option<Vec<u8>>> {
    let decoder = match (encoding, sent) {
        (_, []) => return Ok(None),
        ("chunked", _) if chunk(sent).is_some() => {
            let damaged = || io::Error::other("its chunks are damaged or truncated");
            return join_chunks(sent).map(Some).ok_or_else(damaged);
        }
        ("gzip" | "x-gzip" | "zstd", _) if Codec::of(sent).is_some() => inflate::stream(sent)?,
        // The standard means zlib's format, and many servers send it without zlib's header.
        ("deflate", &[method, flags, ..])
            if method & 0x0f == 8 && u16::from_be_bytes([method, flags]) % 31 == 0 =>
        {
            named("deflate", ZlibDecoder::new(sent))
        }
        ("deflate", _) => named("deflate", DeflateDecoder::new(sent)),
        ("br", _) => named("brotli", brotli_decompressor::Decompressor::new(sent, 4096)),
        _ => return Ok(None),
    };
    let mut plain = Vec::new();
    task.read_whole(decoder, &mut plain)?;
    Ok(Some(plain))
}

/// The size of the chunk that `sent` starts with, and what follows the line that states it.
fn chunk(sent: &[u8]) -> Option<(usize, &[u8])> {
    sent.first().filter(|digit| digit.is_ascii_hexdigit())?;
    match httparse::parse_chunk_size(sent).ok()? {
        httparse::Status::Complete((used, size)) => Some((size.try_into().ok()?, &sent[used..])),
        httparse::Status::Partial => None,
    }
}

fn join_chunks(mut sent: &[u8]) -> Option<Vec<u8>> {
    let mut plain = Vec::with_capacity(sent.len());
    loop {
        let (size, rest) = chunk(sent)?;
        if size == 0 {
            return Some(plain);
        }
        let (data, rest) = rest.split_at_checked(size)?;
        plain.extend_from_slice(data);
        sent = rest.strip_prefix(b"\r\n")?;
    }
}
