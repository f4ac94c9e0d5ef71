//! One attempt at one partition: rows in, staged objects out.

use std::num::NonZeroU64;

use arrow_array::RecordBatch;
use serde::{Deserialize, Serialize};
use trawl_store::Piece;

use crate::columns::Type;
use crate::compress::{Checksum, Compressor};
use crate::job::push_partition_folder;
use crate::rows::{Cells, Leaf, Value, arrow_rows, spark_rows};
use crate::staging::Staging;
use crate::uploads::{Stop, Stream, Uploads};
use crate::{Layout, Result, WriteJob};

/// Text is compressed in runs of this size, while it is still in the cache.
const TEXT_RUN: usize = 256 << 10;

/// What an attempt has staged. Only what reaches [`WriteJob::commit`] is published.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TaskOutput {
    pub(crate) partition: usize,
    pub(crate) parts: Vec<Part>,
}

/// A part of a folder, or a piece of a single file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Part {
    pub staged: Piece,
    /// Its `name=value/` folders, if any.
    pub folder: String,
    pub checksum: Checksum,
}

/// Dropping a writer before it has finished removes what it staged.
pub struct TaskWriter {
    job: WriteJob,
    parts: Parts,
}

impl TaskWriter {
    /// `job` has begun. Attempts at one partition may run at once, under different numbers.
    pub fn new(job: &WriteJob, partition: usize, attempt: u64) -> Result<Self> {
        let parts = Parts {
            uploads: Uploads::new(Staging::of(job)?, partition, attempt),
            open: None,
            text: Vec::new(),
            folder: String::new(),
            output: TaskOutput { partition, parts: Vec::new() },
        };
        Ok(Self { job: job.clone(), parts })
    }

    /// Writes a batch that has the job's schema.
    pub fn write_batch(&mut self, batch: &RecordBatch) -> Result<()> {
        arrow_rows(batch).try_for_each(|row| self.parts.write(&self.job, row, &mut || false))
    }

    /// Writes Spark's `UnsafeRow`s, each after its size as a little-endian 32-bit number. Before
    /// and while it waits for the store, it asks `stop` whether to give up.
    pub fn write_spark_rows(&mut self, rows: &[u8], stop: &mut dyn FnMut() -> bool) -> Result<()> {
        let fields = self.job.encoder.columns.len() + self.job.partition_columns.len();
        spark_rows(rows, fields).try_for_each(|row| self.parts.write(&self.job, row, stop))
    }

    /// Waits until all is staged, asking `stop` whether to give up.
    pub fn finish(mut self, stop: &mut dyn FnMut() -> bool) -> Result<TaskOutput> {
        self.parts.close(&self.job, stop)?;
        self.parts.uploads.finish(stop)?;
        Ok(self.parts.output)
    }
}

/// The parts of one attempt. One is open at a time, and none until there is a row for it.
struct Parts {
    // Dropped before `open`, so that an abandoned upload is stopped and not completed.
    uploads: Uploads,
    open: Option<OpenPart>,
    /// Lines of the open part that are not compressed yet.
    text: Vec<u8>,
    /// The folders of the row in hand.
    folder: String,
    output: TaskOutput,
}

struct OpenPart {
    compressor: Compressor,
    stream: Stream,
    folder: String,
    /// How many more rows it takes.
    room: u64,
}

impl Parts {
    fn write<'a>(&mut self, job: &'a WriteJob, row: impl Cells<'a>, stop: Stop) -> Result<()> {
        self.folder.clear();
        for (index, (_, name)) in (job.encoder.columns.len()..).zip(&job.partition_columns) {
            let value = match row.get(index, &Type::String) {
                Value::Leaf(Leaf::String(value)) => value,
                _ => b"",
            };
            push_partition_folder(&mut self.folder, name, &String::from_utf8_lossy(value));
        }
        let part = match &mut self.open {
            Some(part) if part.room > 0 && part.folder == self.folder => part,
            _ => {
                self.close(job, stop)?;
                let next = self.start(job, stop)?;
                self.open.insert(next)
            }
        };
        job.encoder.encode(row, &mut self.text)?;
        part.room -= 1;
        if self.text.len() >= TEXT_RUN {
            part.compressor.write(&self.text)?;
            self.text.clear();
            self.uploads.send(&mut part.stream, part.compressor.take(), stop)?;
        }
        Ok(())
    }

    fn start(&mut self, job: &WriteJob, stop: Stop) -> Result<OpenPart> {
        let (opening, limit) = match job.layout {
            // The commit adds what a single file starts and ends with.
            Layout::SingleFile => (&[][..], None),
            Layout::Folder { max_records_per_file, .. } => {
                self.text.extend(job.encoder.header());
                (job.compression.opening(), max_records_per_file)
            }
        };
        Ok(OpenPart {
            compressor: Compressor::new(job.compression, opening)?,
            stream: self.uploads.start(stop)?,
            folder: self.folder.clone(),
            room: limit.map_or(u64::MAX, NonZeroU64::get),
        })
    }

    fn close(&mut self, job: &WriteJob, stop: Stop) -> Result<()> {
        let Some(OpenPart { mut compressor, mut stream, folder, .. }) = self.open.take() else {
            return Ok(());
        };
        compressor.write(&self.text)?;
        self.text.clear();
        let (mut rest, checksum) = compressor.finish()?;
        if job.layout != Layout::SingleFile {
            rest.extend(job.compression.closing([checksum]));
        }
        self.uploads.send(&mut stream, rest, stop)?;
        self.output.parts.push(Part { staged: stream.end(), folder, checksum });
        Ok(())
    }
}
