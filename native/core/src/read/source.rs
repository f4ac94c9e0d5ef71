//! One file's stored bytes, read a block at a time from memory, from disk or from a store.

use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::{fs, mem};

use bytes::{Bytes, BytesMut};
use trawl_store::ErrorKind;

use super::budget::Lease;
use super::fetch::{Fetched, Reply, Rest};
use super::pieces::Pieces;
use super::suits;
use super::task::Task;
use crate::plan::File;

/// One read from disk.
const BLOCK: u64 = 256 << 10;

/// Why a file could not be opened.
pub enum Unopened {
    Gone,
    Bad(io::Error),
}

pub struct Source {
    task: Arc<Task>,
    file: Arc<File>,
    origin: Origin,
    length: u64,
    position: u64,
    block: Bytes,
    block_start: u64,
    pub content_type: Option<String>,
    _lease: Option<Lease>,
}

enum Origin {
    /// The block is the whole file.
    Memory,
    Disk(Arc<fs::File>),
    Store(Pieces),
}

impl Source {
    /// `spare` is a buffer to reuse.
    pub fn open(task: &Arc<Task>, fetched: Fetched, spare: Bytes) -> Result<Self, Unopened> {
        let Fetched { file, reply } = fetched;
        let unopened = |error: trawl_store::Error| match error.kind {
            ErrorKind::NotFound => Unopened::Gone,
            _ => Unopened::Bad(blame(task, error)),
        };
        let mut source = Self::new(task.clone(), file.clone(), Origin::Memory, file.length);
        match (reply, file.location.local_path()) {
            (Some((reply, Rest { pieces, lease })), _) => {
                let mut reply = reply.map_err(unopened)?;
                (source.content_type, source._lease) = (reply.content_type.take(), Some(lease));
                source.origin = pieces.map_or(Origin::Memory, Origin::Store);
                source.accept(reply).map_err(Unopened::Bad)?;
            }
            (None, Some(path)) => {
                let open = || fs::File::open(path).and_then(|f| Ok((f.metadata()?.len(), f)));
                let failed = |error| unopened(trawl_store::Error::from_io(&file.location, &error));
                let (length, opened) = task.waiting(open).map_err(failed)?;
                (source.length, source.origin) = (length, Origin::Disk(Arc::new(opened)));
                // No position is within the spare buffer, so its old bytes are never given out.
                (source.block, source.block_start) = (spare, u64::MAX);
            }
            (None, None) => return Err(Unopened::Bad(task.too_large())),
        }
        if file.range.is_some() && source.length < file.length {
            return Err(Unopened::Bad(source.changed()));
        }
        Ok(source)
    }

    fn new(task: Arc<Task>, file: Arc<File>, origin: Origin, length: u64) -> Self {
        let (position, block, block_start, content_type, _lease) = Default::default();
        Self { task, file, origin, length, position, block, block_start, content_type, _lease }
    }

    /// A second cursor, at the start of the same file, that leaves this one's fetching alone.
    pub fn fork(&self) -> Self {
        let origin = match &self.origin {
            Origin::Memory => Origin::Memory,
            Origin::Disk(file) => Origin::Disk(file.clone()),
            Origin::Store(pieces) => Origin::Store(pieces.fork()),
        };
        let fork = Self::new(self.task.clone(), self.file.clone(), origin, self.length);
        Self { block: self.block.clone(), block_start: self.block_start, ..fork }
    }

    /// All the bytes, which must be within `maxFileSize`.
    pub fn whole(&mut self) -> io::Result<Bytes> {
        self.task.check_size(self.length)?;
        if self.block_start != 0 || self.block.len() as u64 != self.length {
            self.position = 0;
            if let Origin::Disk(file) = &self.origin {
                self.load_from_disk(&file.clone(), self.length)?;
            } else {
                let mut whole = Vec::with_capacity(self.length as usize);
                self.read_to_end(&mut whole)?;
                return Ok(whole.into());
            }
        }
        Ok(mem::take(&mut self.block))
    }

    fn load_from_disk(&mut self, file: &fs::File, size: u64) -> io::Result<()> {
        let size = size.min(self.length - self.position) as usize;
        let spare = mem::take(&mut self.block).try_into_mut().ok();
        let spare = spare.filter(|spare| suits(spare.capacity(), size));
        let mut block = spare.unwrap_or_else(|| BytesMut::zeroed(size));
        block.resize(size, 0);
        match self.task.waiting(|| file.read_exact_at(&mut block, self.position)) {
            Ok(()) => {}
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                return Err(self.changed());
            }
            Err(error) => {
                let error = trawl_store::Error::from_io(&self.file.location, &error);
                return Err(blame(&self.task, error));
            }
        }
        self.task.metrics.bytes.add(block.len() as u64);
        (self.block, self.block_start) = (block.freeze(), self.position);
        Ok(())
    }

    fn load(&mut self) -> io::Result<()> {
        let mut request = match &mut self.origin {
            Origin::Memory => return Ok(()),
            Origin::Disk(file) => {
                let file = file.clone();
                return self.load_from_disk(&file, BLOCK);
            }
            Origin::Store(pieces) => {
                self.block = Bytes::new();
                pieces.take(self.position)
            }
        };
        let reply = loop {
            match request.wait_briefly(&self.task) {
                Ok(None) => {}
                Ok(Some(reply)) => break reply.map_err(|error| blame(&self.task, error))?,
                Err(error) => {
                    self.task.fail(error.clone());
                    return Err(io::Error::other(error));
                }
            }
        };
        self.accept(reply)
    }

    /// Makes a reply the block.
    fn accept(&mut self, Reply { bytes, range, .. }: Reply) -> io::Result<()> {
        let length = bytes.as_ref().map(|bytes| bytes.len() as u64);
        match (range, length) {
            (None, None) => return Err(self.task.too_large()),
            (None, Some(length)) => self.length = length,
            (Some(range), _) if length != Some(range.end - range.start) => {
                return Err(self.changed());
            }
            (Some(range), _) => self.block_start = range.start,
        }
        self.block = bytes.unwrap_or_default();
        Ok(())
    }

    fn changed(&self) -> io::Error {
        let cause = "its length changed while it was being read";
        blame(&self.task, trawl_store::Error::new(ErrorKind::Changed, &self.file.location, cause))
    }
}

/// Tells a bad file from a failure that ends the task in either mode.
fn blame(task: &Task, error: trawl_store::Error) -> io::Error {
    use ErrorKind::{Changed, NotFound, Unreadable};
    match error.kind {
        Unreadable | Changed => {}
        NotFound => return io::Error::other("it was deleted while it was being read"),
        _ => task.fail(error.clone().into()),
    }
    io::Error::other(error.cause)
}

impl BufRead for Source {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.task.check_io()?;
        if self.position >= self.length {
            return Ok(&[]);
        }
        let within = self.position.checked_sub(self.block_start);
        if within.is_none_or(|within| within >= self.block.len() as u64) {
            self.load()?;
        }
        Ok(&self.block[(self.position - self.block_start) as usize..])
    }

    fn consume(&mut self, amount: usize) {
        self.position += amount as u64;
    }
}

impl Read for Source {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let amount = self.fill_buf()?.read(into)?;
        self.consume(amount);
        Ok(amount)
    }
}

impl Seek for Source {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(distance) => self.length.checked_add_signed(distance),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
