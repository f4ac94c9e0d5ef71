//! The members of a tar.

use std::io::{self, BufRead, Read};

use encoding_rs::Encoding;
use tar::{EntryType, Header};

use super::{Archive, Entry, Format, Found, LONGEST_HEADERS, decode_name, read_part};
use crate::read::inflate::{Stream, peek};
use crate::read::task::Task;

const BLOCK: usize = 512;

/// Tar pads to a whole record, of 10 KB unless it is told otherwise. A download that was given its
/// room in advance and never finished ends in far more zeros.
const MOST_PADDING: usize = 4 << 20;

const CONTINUED: &str = "it is the rest of a member of another volume; pack it as one volume";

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
    charset: Option<&'static Encoding>,
    /// The bytes of zeros since the last member. A whole archive ends with some.
    padding: usize,
}

impl Tar {
    pub fn open(
        mut input: Stream<'static>,
        charset: Option<&'static Encoding>,
    ) -> io::Result<Self> {
        // GNU tar leaves the size of a volume's label blank, which the crate refuses.
        let head = peek(&mut input, BLOCK as u64)?;
        if head.len() == BLOCK && Header::from_byte_slice(&head).entry_type().as_byte() == b'V' {
            input.read_exact(&mut [0; BLOCK])?;
        }
        Ok(Self { input, charset, padding: 0 })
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
        let name = member.path_bytes();
        let name = decode_name(&name, self.charset)
            .unwrap_or_else(|| String::from_utf8_lossy(&name).into_owned());
        Ok(Some((name, kind, size)))
    }
}

impl Archive for Tar {
    fn next(&mut self, task: &Task, body: Option<&mut Vec<u8>>) -> io::Result<Found> {
        // Reading on past the end mark finds joined archives, and verifies gzip's checksum.
        if self.input.fill_buf()?.is_empty() {
            let truncated = || Format::Tar.damaged("it is truncated");
            return (self.padding > 0).then_some(Found::End).ok_or_else(truncated);
        }
        let member = self.read_headers().map_err(|cause| Format::Tar.damaged(cause))?;
        self.padding = if member.is_none() { self.padding + BLOCK } else { 0 };
        if self.padding > MOST_PADDING {
            return Err(Format::Tar.damaged("it runs on in zeros, as an unfinished download does"));
        }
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
            _ if kind.as_byte() == b'M' => entry(body.map(|_| CONTINUED.into())),
            EntryType::Directory | EntryType::XGlobalHeader => Found::Structure,
            _ => Found::Link,
        };
        Format::Tar.pass(&mut part)?;
        part.set_limit(size.wrapping_neg() % BLOCK as u64);
        Format::Tar.pass(&mut part)?;
        Ok(found)
    }
}
