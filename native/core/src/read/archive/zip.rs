//! The members of a zip, in the order of its central directory.
//!
//! Only the directory says where members end and whether all are there. It is read as it is
//! needed, by a cursor of its own, so that memory does not grow with the number of members.

use std::io::{self, BufRead, Read};

use self_cell::{MutBorrow, self_cell};
use zip::ZipReadOptions;
use zip::read::{ArchiveOffset, Config};
use zip::unstable::read::{ZipIterable, ZipIterableFiles};

use super::{Archive, Entry, Format, Found};
use crate::read::inflate::Codec;
use crate::read::source::Source;
use crate::read::task::Task;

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
}

impl Zip {
    pub fn open(mut bodies: Source) -> io::Result<Self> {
        let head = bodies.fill_buf()?;
        let starts_with_member = head.starts_with(b"PK\x03\x04");
        if Codec::of(head).is_some() {
            let cause = "it is a zip archive that was compressed again; store it as a plain zip";
            return Err(io::Error::other(cause));
        }
        // A cut archive must not pass for a zip that is stored in it. So the offset is not
        // detected, and an empty directory, which fits any offset, must be all there is.
        let config = Config { archive_offset: ArchiveOffset::Known(0) };
        let damaged = |cause| Format::Zip.damaged(cause);
        let zip = ZipIterable::try_new(bodies.fork(), config).map_err(damaged)?;
        if zip.is_empty() && starts_with_member {
            return Err(Format::Zip.damaged("its directory is missing"));
        }
        let directory = Directory::try_new(MutBorrow::new(zip), |zip| zip.borrow_mut().files());
        let directory = directory.map_err(damaged)?;
        Ok(Self { directory, bodies })
    }

    /// Makes sure that the directory ends where its count of members says.
    fn check_end(&mut self) -> io::Result<Found> {
        let mut mark = [0; 4];
        self.directory
            .with_dependent_mut(|_, members| members.reader_mut().read_exact(&mut mark))?;
        match &mark {
            b"PK\x05\x06" | b"PK\x06\x06" | b"PK\x05\x05" => Ok(Found::End),
            _ => Err(Format::Zip.damaged("it holds more members than its directory counts")),
        }
    }
}

impl Archive for Zip {
    fn next(&mut self, task: &Task, body: Option<&mut Vec<u8>>) -> io::Result<Found> {
        let Some(member) = self.directory.with_dependent_mut(|_, members| members.next()) else {
            return self.check_end();
        };
        let member = member.map_err(|cause| Format::Zip.damaged(cause))?;
        if member.is_dir() && member.size() == 0 {
            return Ok(Found::Structure);
        } else if member.is_symlink() {
            return Ok(Found::Link);
        }
        let name = member.name().map_err(|cause| Format::Zip.damaged(cause))?.into_owned();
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
