//! One file's stored bytes, read a block at a time from memory, from disk or from a store.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::{fs, mem};

use bytes::Bytes;
use trawl_store::ErrorKind;

use super::budget::Lease;
use super::fetch::{self, Fetched, Job, Reply};
use super::task::Task;
use crate::plan::File;

/// The largest ranged request.
pub const PIECE: u64 = 4 << 20;

/// A read from disk, and the first request after a seek.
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
    Store(Ahead),
}

/// Ranged requests for what follows the block.
struct Ahead {
    pieces: VecDeque<(Range<u64>, Job<trawl_store::Result<Reply>>)>,
    /// How far to fetch ahead. It doubles up to `window` while reading is in order.
    reach: u64,
    window: u64,
    /// Where reading is expected to stop.
    horizon: u64,
}

fn horizon(file: &File) -> u64 {
    // The last line of a range ends somewhat beyond it.
    file.range
        .as_ref()
        .map_or(file.length, |range| file.length.min(range.end.saturating_add(BLOCK)))
}

/// What to fetch of a large file before its turn.
pub fn first_piece(file: &File) -> Range<u64> {
    // Whether a range starts with a line depends on the character before it.
    let start = file.range.as_ref().map_or(0, |range| range.start.saturating_sub(2));
    start..horizon(file).min(start + PIECE)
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
            (Some((reply, lease)), _) => {
                let Reply { bytes, content_type, range } = reply.map_err(unopened)?;
                source.block = bytes.ok_or_else(|| Unopened::Bad(task.too_large()))?;
                match range {
                    None => source.length = source.block.len() as u64,
                    Some(range) => {
                        source.check_piece(&range).map_err(Unopened::Bad)?;
                        source.block_start = range.start;
                        source.origin = Origin::Store(Ahead::new(lease.bytes, horizon(&file)));
                    }
                }
                (source.content_type, source._lease) = (content_type, Some(lease));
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
            Origin::Store(_) => Origin::Store(Ahead::new(BLOCK, 0)),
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
        let mut block = mem::take(&mut self.block).try_into_mut().unwrap_or_default();
        block.resize(size.min(self.length - self.position) as usize, 0);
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
        let (range, mut job) = match &mut self.origin {
            Origin::Memory => return Ok(()),
            Origin::Disk(file) => {
                let file = file.clone();
                return self.load_from_disk(&file, BLOCK);
            }
            Origin::Store(ahead) => {
                self.block = Bytes::new();
                ahead.take(self.position, self.length, |range| {
                    let (task, file) = (self.task.clone(), self.file.clone());
                    Job::spawn(fetch::get(task, file, Some(range), PIECE))
                })
            }
        };
        let reply = loop {
            match job.wait_briefly(&self.task) {
                Ok(None) => {}
                Ok(Some(reply)) => break reply.map_err(|error| blame(&self.task, error))?,
                Err(error) => {
                    self.task.fail(error.clone());
                    return Err(io::Error::other(error));
                }
            }
        };
        (self.block, self.block_start) = (reply.bytes.unwrap_or_default(), range.start);
        self.check_piece(&range)
    }

    fn check_piece(&self, range: &Range<u64>) -> io::Result<()> {
        let whole = self.block.len() as u64 == range.end - range.start;
        if whole { Ok(()) } else { Err(self.changed()) }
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

impl Ahead {
    fn new(window: u64, horizon: u64) -> Self {
        Self { pieces: VecDeque::new(), reach: window, window, horizon }
    }

    /// The piece that holds `position`. Those after it are requested as far as the reach allows.
    fn take(
        &mut self,
        position: u64,
        length: u64,
        request: impl Fn(Range<u64>) -> Job<trawl_store::Result<Reply>>,
    ) -> (Range<u64>, Job<trawl_store::Result<Reply>>) {
        while self.pieces.pop_front_if(|(range, _)| !range.contains(&position)).is_some() {}
        let mut next = self.pieces.back().map_or(position, |(range, _)| range.end);
        if position >= self.horizon {
            (self.horizon, self.reach) = (length, BLOCK);
        }
        let size = self.reach.min(PIECE);
        while self.pieces.is_empty()
            || (next < self.horizon && next + size <= position + self.reach)
        {
            let range = next..self.horizon.min(next + size);
            next = range.end;
            self.pieces.push_back((range.clone(), request(range)));
        }
        self.reach = self.window.min(2 * self.reach);
        self.pieces.pop_front().expect("the loop above leaves a piece")
    }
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
