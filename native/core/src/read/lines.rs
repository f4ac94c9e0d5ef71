//! Cuts a stream, or a range of a file, into lines that end with LF, CRLF or CR.
//!
//! A line belongs to the range that holds its first byte.

use std::borrow::Cow;
use std::io::{self, BufRead, Seek, SeekFrom};
use std::mem;
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::archive::{self, Format};
use super::inflate::{self, Codec, Stream, peek};
use super::source::Source;
use crate::options::show_size;

/// The most bytes in a line.
const LONGEST: usize = 256 << 20;

/// How much is added to the buffer at a time.
const REFILL: usize = 128 << 10;

pub struct Lines {
    input: Stream<'static>,
    encoding: &'static Encoding,
    /// LF in that encoding. In none of them is a line end part of another character.
    line_feed: &'static [u8],
    buffer: Vec<u8>,
    /// A copy of the start of the buffer, if that is valid UTF-8. Checking many lines at once and
    /// copying them costs less than checking each.
    checked: String,
    /// The length of the byte order mark.
    mark: u64,
    /// The offset of the buffer in the inflated file.
    base: u64,
    /// The first byte of the buffer that has not been used.
    cursor: usize,
    /// Lines that start here or later are another range's.
    end: u64,
    longest: usize,
    /// The cursor is within a line that is not ours, or that was too long.
    skipping: bool,
    after_carriage_return: bool,
}

pub struct Line<'a> {
    /// Where it starts in the inflated file. The first line is at 0, byte order mark or not.
    pub offset: u64,
    /// `None` if it is too long.
    bytes: Option<&'a [u8]>,
    checked: Option<&'a str>,
    encoding: &'static Encoding,
}

impl Lines {
    /// All the lines of `input`, which may be compressed. A byte order mark overrides `charset`.
    pub fn new(
        input: impl BufRead + Send + 'static,
        charset: Option<&'static Encoding>,
    ) -> io::Result<Self> {
        let mut input = inflate::stream(input)?;
        let head = peek(&mut input, archive::HEAD)?;
        Self::starting_at(0, input, &head, charset)
    }

    /// The lines that start in `range`. A compressed file cannot be entered midway, so all its
    /// lines go to the range that starts at 0.
    pub(super) fn within(
        mut source: Source,
        range: Range<u64>,
        charset: Option<&'static Encoding>,
    ) -> io::Result<Option<Self>> {
        let head = peek(&mut (Box::new(source.fork()) as Stream), archive::HEAD)?;
        if Codec::of(&head).is_some() || binary_archive(&head).is_some() {
            return (range.start == 0).then(|| Self::new(source, charset)).transpose();
        }
        let (encoding, mark) = encoding_of(&head, charset);
        let width = line_feed(encoding).len() as u64;
        let start = match range.start {
            start if start <= mark as u64 => 0,
            start => start.next_multiple_of(width) - width,
        };
        source.seek(SeekFrom::Start(start))?;
        let lines = Self::starting_at(start, Box::new(source), &head, charset)?;
        Ok(Some(Self { end: range.end, skipping: range.start > mark as u64, ..lines }))
    }

    fn starting_at(
        mut base: u64,
        mut input: Stream<'static>,
        head: &[u8],
        charset: Option<&'static Encoding>,
    ) -> io::Result<Self> {
        if let Some(format) = binary_archive(head) {
            return Err(io::Error::other(format.refusal()));
        }
        let (encoding, mark) = encoding_of(head, charset);
        if base == 0 {
            input.read_exact(&mut [0; 3][..mark])?;
            base = mark as u64;
        }
        Ok(Self {
            input,
            encoding,
            line_feed: line_feed(encoding),
            buffer: Vec::new(),
            checked: String::new(),
            mark: mark as u64,
            base,
            cursor: 0,
            end: u64::MAX,
            longest: LONGEST,
            skipping: false,
            after_carriage_return: false,
        })
    }

    #[inline]
    pub fn next_line(&mut self) -> io::Result<Option<Line<'_>>> {
        if self.skipping && !self.skip_rest()? {
            return Ok(None);
        }
        let width = self.line_feed.len();
        if mem::take(&mut self.after_carriage_return) {
            while self.unused().len() < width && self.refill()? {}
            if self.unused().starts_with(self.line_feed) {
                self.cursor += width;
            }
        }
        let (offset, encoding) = (self.offset(), self.encoding);
        if offset >= self.end {
            return Ok(None);
        }
        let mut length = 0;
        let ending = loop {
            let (passed, ending) = self.scan(length);
            length += passed;
            if ending > 0 {
                break ending;
            } else if length > self.longest {
                self.skipping = true;
                break 0;
            } else if !self.refill()? {
                length = self.unused().len();
                break 0;
            }
        };
        let line = self.cursor..self.cursor + length;
        self.cursor = line.end + ending;
        let bytes = (length <= self.longest).then_some(&self.buffer[line.clone()]);
        let checked = self.checked.get(line);
        let offset = if offset == self.mark { 0 } else { offset };
        Ok((length + ending > 0).then_some(Line { offset, bytes, checked, encoding }))
    }

    /// Passes the rest of a line without holding it. Says whether a line of ours may follow.
    fn skip_rest(&mut self) -> io::Result<bool> {
        loop {
            let (passed, ending) = self.scan(0);
            self.cursor += passed + ending;
            if ending > 0 {
                self.skipping = false;
                return Ok(true);
            } else if self.offset() >= self.end || !self.refill()? {
                return Ok(false);
            }
        }
    }

    /// Looks for a line end, from `skip` bytes after the cursor. Gives the bytes of the whole
    /// characters passed, and the bytes of the line end, which are 0 if there is none.
    #[inline]
    fn scan(&mut self, skip: usize) -> (usize, usize) {
        let bytes = &self.buffer[self.cursor + skip..];
        let width = self.line_feed.len();
        let found = match self.line_feed {
            [_] => memchr::memchr2(b'\n', b'\r', bytes),
            wide => memchr::memchr2_iter(b'\n', b'\r', bytes)
                .find(|&at| wide[at % 2] == b'\n' && bytes.get(at ^ 1) == Some(&0)),
        };
        self.after_carriage_return = found.is_some_and(|at| bytes[at] == b'\r');
        let whole_characters = |count: usize| count & !(width - 1);
        found.map_or((whole_characters(bytes.len()), 0), |at| (whole_characters(at), width))
    }

    fn refill(&mut self) -> io::Result<bool> {
        self.base = self.offset();
        self.buffer.drain(..mem::take(&mut self.cursor));
        if self.buffer.len() < REFILL {
            self.buffer.shrink_to(4 * REFILL);
        }
        let bytes = self.input.fill_buf()?;
        let count = bytes.len().min(REFILL);
        self.buffer.extend_from_slice(&bytes[..count]);
        self.input.consume(count);
        self.checked.clear();
        if self.encoding == UTF_8 && self.buffer.len() <= 2 * REFILL {
            let whole_lines = memchr::memrchr2(b'\n', b'\r', &self.buffer).unwrap_or(0);
            self.checked += simdutf8::basic::from_utf8(&self.buffer[..whole_lines]).unwrap_or("");
        }
        Ok(count > 0)
    }

    fn unused(&self) -> &[u8] {
        &self.buffer[self.cursor..]
    }

    fn offset(&self) -> u64 {
        self.base + self.cursor as u64
    }
}

impl<'a> Line<'a> {
    /// The line without its end, or why it is bad.
    #[inline]
    pub fn text(&self) -> Result<Cow<'a, str>, String> {
        match self.bytes.and(self.checked) {
            Some(text) => Ok(Cow::Borrowed(text)),
            None => self.decode(),
        }
    }

    fn decode(&self) -> Result<Cow<'a, str>, String> {
        let Self { offset, bytes, encoding, .. } = *self;
        let Some(bytes) = bytes else {
            let limit = show_size(LONGEST as u64);
            return Err(format!("the line at byte {offset} is longer than the limit of {limit}"));
        };
        let text = if encoding == UTF_8 {
            simdutf8::basic::from_utf8(bytes).ok().map(Cow::Borrowed)
        } else {
            encoding.decode_without_bom_handling_and_without_replacement(bytes)
        };
        text.ok_or_else(|| {
            format!(
                "the line at byte {offset} is not valid {}; \
                 give the file's encoding in the option charset",
                encoding.name()
            )
        })
    }
}

fn binary_archive(head: &[u8]) -> Option<Format> {
    Format::of(head).filter(|format| *format != Format::Warc)
}

/// The encoding of a file that starts with `head`, and the length of its byte order mark.
fn encoding_of(head: &[u8], charset: Option<&'static Encoding>) -> (&'static Encoding, usize) {
    Encoding::for_bom(head).unwrap_or((charset.unwrap_or(UTF_8), 0))
}

fn line_feed(encoding: &'static Encoding) -> &'static [u8] {
    match encoding {
        wide if wide == UTF_16LE => b"\n\0",
        wide if wide == UTF_16BE => b"\0\n",
        _ => b"\n",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &[u8], step: usize, longest: usize) -> Vec<(u64, Option<String>)> {
        let input = io::BufReader::with_capacity(step, io::Cursor::new(text.to_vec()));
        let mut lines = Lines { longest, ..Lines::new(input, None).unwrap() };
        let mut all = Vec::new();
        while let Some(line) = lines.next_line().unwrap() {
            all.push((line.offset, line.text().ok().map(String::from)));
        }
        all
    }

    #[test]
    fn a_line_past_the_limit_is_bad_and_the_next_is_found() {
        let long = "x".repeat(1000);
        let text = format!("{}\n{long}\r\nnext\r{long}", &long[..600]);
        for step in [1, 7, 4096] {
            let expected = [
                (0, Some(long[..600].into())),
                (601, None),
                (1603, Some("next".into())),
                (1608, None),
            ];
            assert_eq!(read(text.as_bytes(), step, 600), expected);
        }
    }

    #[test]
    fn utf16_survives_reads_that_cut_a_character() {
        let text = format!("\u{feff}{}", "\u{a0d}\u{d00}\u{a00}\r\n".repeat(200));
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<u8> = text.encode_utf16().flat_map(order).collect();
            let line = |n: u64| (2 * n.min(1) + 10 * n, Some("\u{a0d}\u{d00}\u{a00}".into()));
            assert_eq!(read(&bytes, 3, 100), (0..200).map(line).collect::<Vec<_>>());
        }
    }
}
