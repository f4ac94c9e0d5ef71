//! The members of a zip, in the order of its central directory.
//!
//! Only the directory says where members end and whether all are there. It is read as it is
//! needed, by a cursor of its own, so that memory does not grow with the number of members.

use std::io::{self, BufRead, Read, Seek, SeekFrom};

use encoding_rs::Encoding;
use self_cell::{MutBorrow, self_cell};
use zip::read::{ArchiveOffset, Config};
use zip::unstable::read::{ZipIterable, ZipIterableFiles};
use zip::{System, ZipReadOptions};

use super::{Archive, Entry, Format, Found, decode_name};
use crate::read::inflate::Codec;
use crate::read::source::Source;
use crate::read::task::Task;

const MEMBER_MARK: &[u8] = b"PK\x03\x04";

/// More than the records that end a zip can take, with the longest comment.
const LONGEST_END: u64 = 128 << 10;

type Members<'a> = &'a mut ZipIterableFiles<Source>;

self_cell!(
    struct Directory {
        owner: MutBorrow<ZipIterable<Source>>,
        #[not_covariant]
        dependent: Members,
    }
);

pub struct Zip {
    directory: Directory,
    bodies: Source,
    charset: Option<&'static Encoding>,
    /// The stored bytes that no member has claimed yet.
    unclaimed: u64,
}

/// Whether `head` starts a zip that was to be split. If it was small, it is whole all the same.
pub fn has_split_mark(head: &[u8]) -> bool {
    let rest = head.strip_prefix(b"PK\x07\x08").or(head.strip_prefix(b"PK00"));
    rest.is_some_and(|rest| rest.starts_with(MEMBER_MARK))
}

impl Zip {
    pub fn open(mut bodies: Source, charset: Option<&'static Encoding>) -> io::Result<Self> {
        let head = bodies.fill_buf()?;
        let is_split = has_split_mark(head);
        let starts_with_member = is_split || head.starts_with(MEMBER_MARK);
        if Codec::of(head).is_some() {
            let cause = "it is a zip archive that was compressed again; store it as a plain zip";
            return Err(io::Error::other(cause));
        }
        // A cut archive must not pass for a zip that is stored in it. So the offset is not
        // detected, and an empty directory, which fits any offset, must be all there is.
        let config = Config { archive_offset: ArchiveOffset::Known(0) };
        let damaged = |cause| match is_split {
            true => io::Error::other("it is a part of a split zip; join the parts with zip -s 0"),
            false => Format::Zip.damaged(cause),
        };
        let zip = ZipIterable::try_new(bodies.fork(), config).map_err(damaged)?;
        if zip.is_empty() && starts_with_member {
            return Err(Format::Zip.damaged("its directory is missing"));
        }
        let directory = Directory::try_new(MutBorrow::new(zip), |zip| zip.borrow_mut().files());
        let directory = directory.map_err(damaged)?;
        // Windows writes names in its OEM code page, which is that of its texts only in East Asia.
        let charset = charset.filter(|charset| !charset.is_single_byte());
        let unclaimed = bodies.seek(SeekFrom::End(0))?;
        Ok(Self { directory, bodies, charset, unclaimed })
    }

    /// Makes sure that the directory ends where its count of members says, and that no members
    /// follow it: the crate falls back on an earlier directory if the last one does not fit.
    fn check_end(&mut self) -> io::Result<Found> {
        let mut end = Vec::new();
        self.directory.with_dependent_mut(|_, members| {
            members.reader_mut().take(LONGEST_END).read_to_end(&mut end)
        })?;
        let records = match end.get(..4) {
            Some(b"PK\x05\x06" | b"PK\x05\x05") => 22,
            Some(b"PK\x06\x06") => 56 + 20 + 22,
            _ => return Err(Format::Zip.damaged("it holds more members than its directory counts")),
        };
        match memchr::memmem::find(end.get(records..).unwrap_or_default(), MEMBER_MARK) {
            Some(_) => Err(Format::Zip.damaged("more members follow its end, as in joined zips")),
            None => Ok(Found::End),
        }
    }
}

impl Archive for Zip {
    fn next(&mut self, task: &Task, body: Option<&mut Vec<u8>>) -> io::Result<Found> {
        let Some(member) = self.directory.with_dependent_mut(|_, members| members.next()) else {
            return self.check_end();
        };
        let member = member.map_err(|cause| Format::Zip.damaged(cause))?;
        // Members that share their bytes let a small zip inflate to terabytes.
        let overlap = || Format::Zip.damaged("its members claim more bytes than it has");
        self.unclaimed =
            self.unclaimed.checked_sub(member.compressed_size()).ok_or_else(overlap)?;
        if member.is_dir() && member.size() == 0 {
            return Ok(Found::Structure);
        } else if member.is_symlink() {
            return Ok(Found::Link);
        }
        let mut name = match decode_name(member.name_raw(), self.charset) {
            Some(name) => name,
            None => member.name().map_err(|cause| Format::Zip.damaged(cause))?.into_owned(),
        };
        if member.system() == System::Dos {
            // PowerShell 5 and older .NET separate folders as Windows does.
            name = name.replace('\\', "/");
        }
        let read = |body| {
            task.check_size(member.size())?;
            task.read_whole(member.with_reader(&mut self.bodies, ZipReadOptions::new())?, body)
        };
        let fault = body.map(read).and_then(Result::err).map(|cause| match cause.kind() {
            io::ErrorKind::FileTooLarge => cause.to_string(),
            _ => format!("this member of the zip archive cannot be read: {cause}"),
        });
        Ok(Found::Entry(Entry { name: Some(name), fault, ..Entry::default() }))
    }
}
