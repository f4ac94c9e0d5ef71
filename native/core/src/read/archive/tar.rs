//! The members of a tar.

use std::io::{self, BufRead, Read};

use tar::{EntryType, Header};

use super::{Archive, Entry, Format, Found, LONGEST_HEADERS, read_part};
use crate::read::inflate::Stream;
use crate::read::task::Task;

const BLOCK: usize = 512;

const SPARSE: &str = "it is a sparse member; pack it without --sparse";

const HARD_LINK: &str = "it is a hard link to an earlier member, whose bytes have streamed by; \
                         pack it with --hard-dereference";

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
        let Some(mut member) = archive.entries()?.next().transpose()? else { return Ok(None) };
        let mut kind = member.header().entry_type();
        let size = if kind.is_gnu_sparse() { member.header().entry_size()? } else { member.size() };
        if kind.is_file() {
            let mut extensions = member.pax_extensions()?.into_iter().flatten().flatten();
            if extensions.any(|extension| extension.key_bytes().starts_with(b"GNU.sparse.")) {
                kind = EntryType::GNUSparse;
            }
        }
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
        let found = match kind {
            EntryType::Regular if is_folder => Found::Structure,
            EntryType::Regular | EntryType::Continuous => {
                entry(body.map(|body| read_part(task, &mut part, body)).transpose()?.flatten())
            }
            EntryType::GNUSparse => entry(body.map(|_| SPARSE.into())),
            EntryType::Link => entry(body.map(|_| HARD_LINK.into())),
            EntryType::Directory | EntryType::XGlobalHeader => Found::Structure,
            _ => Found::Link,
        };
        Format::Tar.pass(&mut part)?;
        part.set_limit(size.wrapping_neg() % BLOCK as u64);
        Format::Tar.pass(&mut part)?;
        Ok(found)
    }
}
