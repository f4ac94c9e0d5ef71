//! Tar, zip and WARC, recognised by their content and read one entry at a time.

mod http;
mod tar;
mod warc;
mod zip;

use std::io::{self, BufRead, Read, Seek};

use encoding_rs::Encoding;

use super::inflate::{self, Stream, peek};
use super::source::Source;
use super::task::Task;

/// Enough leading bytes to tell a [`Format`].
pub const HEAD: u64 = 512;

/// The most bytes in the headers of one entry.
const LONGEST_HEADERS: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Tar,
    Zip,
    Warc,
    /// Recognised only to be refused, since it would pass for a page with no matches.
    Foreign(&'static str),
}

pub trait Archive: Send {
    /// Takes one short step, and fills `body`, if there is one, with the bytes of an entry.
    ///
    /// An error means that the archive is damaged, so that the rest cannot be found.
    fn next(&mut self, task: &Task, body: Option<&mut Vec<u8>>) -> io::Result<Found>;
}

pub enum Found {
    Entry(Entry),
    /// A symbolic link or a device, which has a name and no bytes.
    Link,
    /// A folder, padding, or a WARC record that is not a response.
    Structure,
    End,
}

#[derive(Default)]
pub struct Entry {
    /// A member's name, or a response's address.
    pub name: Option<String>,
    pub is_response: bool,
    pub status: Option<i32>,
    pub content_type: Option<String>,
    /// Why this one entry is bad.
    pub fault: Option<String>,
}

impl Format {
    /// The format of inflated bytes that start with `head`.
    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            _ if tar::is_header(head) => Some(Self::Tar),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            _ if zip::has_split_mark(head) => Some(Self::Zip),
            [b'W', b'A', b'R', b'C', b'/', b'0'..=b'9', b'.', ..] => Some(Self::Warc),
            [b'7', b'z', 0xbc, 0xaf, 0x27, 0x1c, ..] => Some(Self::Foreign("7z")),
            [b'R', b'a', b'r', b'!', 0x1a, 0x07, ..] => Some(Self::Foreign("RAR")),
            _ => None,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Tar => "tar",
            Self::Zip => "zip",
            Self::Warc => "WARC",
            Self::Foreign(name) => name,
        }
    }

    /// Why such a file cannot be taken for a page or a text.
    pub fn refusal(self) -> String {
        let mend = match self {
            Self::Foreign(_) => "Trawl does not read that format, so pack it as a tar or a zip",
            _ => "to read what it holds, set the option rows=entry",
        };
        format!("it is a {} archive; {mend}", self.name())
    }

    /// `charset` is for the names of members that are not in UTF-8.
    pub fn open(
        self,
        source: Source,
        charset: Option<&'static Encoding>,
    ) -> io::Result<Box<dyn Archive>> {
        Ok(match self {
            Self::Tar => Box::new(tar::Tar::open(inflate::stream(source)?, charset)?),
            Self::Zip => Box::new(zip::Zip::open(source, charset)?),
            Self::Warc => Box::new(warc::Warc(inflate::stream(source)?)),
            Self::Foreign(_) => return Err(io::Error::other(self.refusal())),
        })
    }

    fn damaged(self, cause: impl std::fmt::Display) -> io::Error {
        io::Error::other(format!("the {} archive is damaged: {cause}", self.name()))
    }

    /// Passes over the rest of `part`, all of which must be there.
    fn pass(self, part: &mut io::Take<&mut Stream<'static>>) -> io::Result<()> {
        while part.limit() > 0 {
            match part.fill_buf()?.len() {
                0 => return Err(self.damaged("it is truncated")),
                count => part.consume(count),
            }
        }
        Ok(())
    }
}

/// The format of a file, which may be compressed, or `None` for a loose page.
pub fn recognise(source: &mut Source) -> io::Result<Option<Format>> {
    let head = peek(&mut inflate::stream(&mut *source)?, HEAD)?;
    source.rewind()?;
    let is_empty_tar = head == [0; HEAD as usize];
    Ok(Format::of(&head).or(is_empty_tar.then_some(Format::Tar)))
}

/// A member's name, if it is valid in UTF-8 or else in `charset`.
fn decode_name(name: &[u8], charset: Option<&'static Encoding>) -> Option<String> {
    let encodings = [Some(encoding_rs::UTF_8), charset.filter(|known| known.is_ascii_compatible())];
    let decode = |encoding: &'static Encoding| {
        encoding.decode_without_bom_handling_and_without_replacement(name).map(String::from)
    };
    encodings.into_iter().flatten().find_map(decode)
}

/// Reads the rest of `part` into `body`. Too large a part is left unread, and that is the fault.
fn read_part(
    task: &Task,
    part: &mut io::Take<impl Read>,
    body: &mut Vec<u8>,
) -> io::Result<Option<String>> {
    if let Err(too_large) = task.check_size(part.limit()) {
        return Ok(Some(too_large.to_string()));
    }
    body.reserve(part.limit() as usize);
    task.read_whole(part, body).map(|()| None)
}
