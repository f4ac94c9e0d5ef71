//! The members of a tar.

use std::io::{self, BufRead, Read};

use tar::{EntryType, Header};

use super::{Archive, Entry, Format, Found, LONGEST_HEADERS, read_part};
use crate::read::inflate::Stream;
use crate::read::task::Task;

const BLOCK: usize = 512;

/// Whether `head` starts with a header, by its magic or, in the oldest format, by its checksum.
pub fn is_header(head: &[u8]) -> bool {
    let has_magic = matches!(head.get(257..263), Some(b"ustar\0"))
        || matches!(head.get(257..265), Some(b"ustar  \0"));
    has_magic
        || head.get(..BLOCK).map(Header::from_byte_slice).is_some_and(|header| {
            header.cksum().is_ok_and(|stated| {
                let mut summed = header.clone();
                summed.set_cksum();
                summed.cksum().is_ok_and(|sum| sum == stated)
            })
        })
}

pub struct Tar {
    input: Stream<'static>,
    /// The last block was of zeros, as the last block of a whole archive is.
    at_end_mark: bool,
}

impl Tar {
    pub fn new(input: Stream<'static>) -> Self {
        Self { input, at_end_mark: false }
    }

    /// The name, type and stored size of the next member, or `None` for a block of zeros.
    fn read_headers(&mut self) -> io::Result<Option<(String, EntryType, u64)>> {
        // The crate's iterator borrows its archive, so each member gets an archive of its own.
        let mut archive = tar::Archive::new((&mut self.input).take(LONGEST_HEADERS));
        let Some(member) = archive.entries()?.next().transpose()? else { return Ok(None) };
        let kind = member.header().entry_type();
        let size = if kind.is_gnu_sparse() { member.header().entry_size()? } else { member.size() };
        Ok(Some((String::from_utf8_lossy(&member.path_bytes()).into_owned(), kind, size)))
    }
}

impl Archive for Tar {
    fn next(&mut self, task: &Task, body: Option<&mut Vec<u8>>) -> io::Result<Found> {
        // Reading on past the end mark finds joined archives, and verifies gzip's checksum.
        if self.input.fill_buf()?.is_empty() {
            let truncated = || Format::Tar.damaged("it is truncated");
            return self.at_end_mark.then_some(Found::End).ok_or_else(truncated);
        }
        let member = self.read_headers().map_err(|cause| Format::Tar.damaged(cause))?;
        self.at_end_mark = member.is_none();
        let Some((name, kind, size)) = member else { return Ok(Found::Structure) };
        let mut part = (&mut self.input).take(size);
        let is_folder = name.ends_with('/');
        let entry = |fault| Found::Entry(Entry { name: Some(name), fault, ..Entry::default() });
        let found = match (kind, body) {
            (EntryType::Regular, _) if is_folder => Found::Structure,
            (EntryType::Regular | EntryType::Continuous, Some(body)) => {
                entry(read_part(task, &mut part, body)?)
            }
            (EntryType::GNUSparse, Some(_)) => {
                entry(Some("it is a sparse member; pack it without --sparse".into()))
            }
            (EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse, None) => {
                entry(None)
            }
            (EntryType::Directory | EntryType::XGlobalHeader, _) => Found::Structure,
            _ => Found::Link,
        };
        Format::Tar.pass(&mut part)?;
        part.set_limit(size.wrapping_neg() % BLOCK as u64);
        Format::Tar.pass(&mut part)?;
        Ok(found)
    }
}
