//! Makes the rows of one file after another, and applies the mode to the bad ones.

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::{io, mem};

use bytes::Bytes;
use trawl_html::{Encoding, Hints};

use super::LARGEST_SPARE;
use super::archive::{self, Archive, Entry, Format, Found};
use super::batch::{Batch, Row};
use super::fetch::Fetched;
use super::inflate::{self, Codec};
use super::lines::Lines;
use super::source::{Source, Unopened};
use super::task::Task;
use crate::options::read::LARGEST_VALUE;
use crate::plan::{self, File};
use crate::{Column, Error, Mode, ReadOptions, Result, Rows, Scan};

pub struct RowMaker {
    pub batch: Batch,
    task: Arc<Task>,
    options: ReadOptions,
    charset: Option<&'static Encoding>,
    needs: Needs,
    /// The file that has more rows to give.
    pub open: Option<(Arc<File>, Parts)>,
    spare: Bytes,
    entry_body: Vec<u8>,
    inflated: Vec<u8>,
}

/// The work that the selected columns call for.
#[derive(Clone, Copy)]
struct Needs {
    opening: bool,
    body: bool,
    inflating: bool,
    decoding: bool,
}

pub enum Parts {
    Lines(Lines),
    Entries(Box<dyn Archive>),
}

/// Why no more rows of a file can be made.
enum Stop {
    BadFile(io::Error),
    Job(Error),
}

impl From<io::Error> for Stop {
    fn from(cause: io::Error) -> Self {
        Self::BadFile(cause)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Job(error)
    }
}

impl RowMaker {
    pub fn new(scan: &Scan, task: Arc<Task>) -> Result<Self> {
        let batch = Batch::new(scan)?;
        let options = scan.request.options.clone();
        let wants = |columns: &[Column]| columns.iter().any(|column| scan.wants(column));
        let decoding = match options.rows {
            Rows::Line => wants(&[Column::Value, Column::Error]),
            _ => wants(&[Column::Text, Column::Charset]),
        };
        let inflating = decoding || batch.extractor.is_some() || wants(&[Column::Error]);
        let body = inflating || wants(&[Column::Content]);
        let needs = Needs { opening: scan.fetches(), body, inflating, decoding };
        let charset = options.encoding();
        let (open, spare, entry_body, inflated) = Default::default();
        Ok(Self { batch, task, options, charset, needs, open, spare, entry_body, inflated })
    }

    pub fn is_within_file(&self) -> bool {
        self.open.is_some()
    }

    /// Makes the one row of a file, or gets ready to [`resume`](Self::resume) with its parts.
    pub fn begin(&mut self, fetched: Fetched) -> Result<()> {
        let file = fetched.file.clone();
        if !self.needs.opening {
            self.batch.push(&file, &Row::default());
            return Ok(());
        }
        self.attempt(&file, |this| this.open(&file, fetched))
    }

    /// Makes some more rows of the open file.
    pub fn resume(&mut self) -> Result<()> {
        let Some((file, mut parts)) = self.open.take() else { return Ok(()) };
        self.attempt(&file, |this| {
            let more = match &mut parts {
                Parts::Lines(lines) => this.add_lines(&file, lines)?,
                Parts::Entries(archive) => this.add_entry(&file, archive.as_mut())?,
            };
            Ok(more.then_some(parts))
        })
    }

    /// Runs one step on a file. A failure or a panic in it makes the file a bad one.
    fn attempt(
        &mut self,
        file: &Arc<File>,
        step: impl FnOnce(&mut Self) -> Result<Option<Parts>, Stop>,
    ) -> Result<()> {
        let outcome = catch_unwind(AssertUnwindSafe(|| step(self)));
        for buffer in [&mut self.entry_body, &mut self.inflated] {
            buffer.clear();
            buffer.shrink_to(LARGEST_SPARE);
        }
        let cause = match outcome {
            Ok(Ok(parts)) => {
                self.open = parts.map(|parts| (file.clone(), parts));
                return Ok(());
            }
            Ok(Err(Stop::Job(error))) => return Err(error),
            Ok(Err(Stop::BadFile(cause))) => cause.to_string(),
            Err(panic) => trawl_fields::bug_report(panic),
        };
        self.add(file, &Row { error: Some(&cause), ..Row::default() })
    }

    #[inline]
    fn add(&mut self, file: &Arc<File>, row: &Row) -> Result<()> {
        if let Some(cause) = row.error {
            self.task.check()?;
            self.task.metrics.bad.add(1);
            if self.options.mode == Mode::FailFast {
                let entry = row.entry.map(|name| format!(", entry {name}")).unwrap_or_default();
                let path = format!("{}{entry}", file.location);
                return Err(Error::BadFile { path, cause: cause.into() });
            }
        }
        self.batch.push(file, row);
        Ok(())
    }

    fn open(&mut self, file: &Arc<File>, fetched: Fetched) -> Result<Option<Parts>, Stop> {
        // A file that is split is counted once, by its first range.
        let count = u64::from(file.range.as_ref().is_none_or(|range| range.start == 0));
        let mut source = match Source::open(&self.task, fetched, mem::take(&mut self.spare)) {
            Ok(source) => source,
            Err(Unopened::Bad(cause)) => return Err(cause.into()),
            Err(Unopened::Gone) if self.options.ignore_missing_files => {
                self.task.metrics.missing.add(count);
                return Ok(None);
            }
            Err(Unopened::Gone) => return Err(Error::gone(&file.location).into()),
        };
        self.task.metrics.read.add(count);
        match (self.options.rows, file.range.clone()) {
            (Rows::Line, None) => return Ok(Some(Parts::Lines(Lines::new(source, self.charset)?))),
            (Rows::Line, Some(range)) => {
                return Ok(Lines::within(source, range, self.charset)?.map(Parts::Lines));
            }
            (Rows::Entry, _) => {
                if let Some(format) = archive::recognise(&mut source)? {
                    return Ok(Some(Parts::Entries(format.open(source, self.charset)?)));
                }
            }
            (Rows::File, _) => {}
        }
        let stored = if self.needs.body { source.whole()? } else { Bytes::new() };
        self.add_page(file, &Entry::default(), &stored, source.content_type.as_deref())?;
        if file.location.root.is_disk() {
            self.spare = stored;
        }
        Ok(None)
    }

    /// Fills the batch, and says whether there may be more lines.
    fn add_lines(&mut self, file: &Arc<File>, lines: &mut Lines) -> Result<bool, Stop> {
        while !self.batch.is_full() && !self.batch.is_at_limit() {
            let Some(line) = lines.next_line()? else { return Ok(false) };
            let text = if self.needs.decoding { line.text() } else { Ok(Cow::Borrowed("")) };
            let (value, error) = (text.as_deref().ok(), text.as_ref().err().map(String::as_str));
            self.add(file, &Row { offset: Some(line.offset), value, error, ..Row::default() })?;
        }
        Ok(true)
    }

    /// Takes one step through an archive, and says whether there may be more.
    fn add_entry(&mut self, file: &Arc<File>, archive: &mut dyn Archive) -> Result<bool, Stop> {
        let mut body = mem::take(&mut self.entry_body);
        match archive.next(&self.task, self.needs.body.then_some(&mut body))? {
            Found::End => return Ok(false),
            Found::Structure => {}
            Found::Entry(entry) if entry.is_response || !self.is_hidden(&entry) => {
                let stored = Bytes::from(body);
                self.add_page(file, &entry, &stored, None)?;
                body = stored.try_into_mut().map(Vec::from).unwrap_or_default();
            }
            Found::Entry(_) | Found::Link => self.task.metrics.skipped.add(1),
        }
        self.entry_body = body;
        Ok(true)
    }

    fn is_hidden(&self, member: &Entry) -> bool {
        let mut names = member.name.iter().flat_map(|path| path.split('/'));
        !self.options.include_hidden
            && names.any(|name| !matches!(name, "" | "." | "..") && plan::is_bookkeeping(name))
    }

    /// Adds the row of a file or an entry.
    fn add_page(
        &mut self,
        file: &Arc<File>,
        entry: &Entry,
        stored: &Bytes,
        stored_type: Option<&str>,
    ) -> Result<()> {
        let mut row = Row {
            entry: entry.name.as_deref(),
            status: entry.status,
            content_type: entry.content_type.as_deref(),
            error: entry.fault.as_deref(),
            content: entry.fault.is_none().then_some(stored),
            ..Row::default()
        };
        if row.error.is_some() || !self.needs.inflating {
            return self.add(file, &row);
        }
        let hints = Hints { charset: self.charset, response_type: row.content_type, stored_type };
        let mut inflated = mem::take(&mut self.inflated);
        let page = self.inflate(entry, stored, &mut inflated).map_err(|cause| cause.to_string());
        let decoded = page.as_ref().ok().filter(|_| self.needs.decoding);
        let decoded = decoded.map(|page| trawl_html::decode(page, &hints));
        if let Some((text, encoding)) = &decoded {
            row.text = Some(text.as_ref()).filter(|text| text.len() as u64 <= LARGEST_VALUE);
            row.charset = Some(encoding.name());
        }
        let outcome = page.and_then(|page| {
            if decoded.is_some() && row.text.is_none() {
                return Err("its text is too long for one value; read it with rows=line".into());
            }
            self.extract(page, row.text, &hints, row.entry.filter(|_| entry.is_response))
        });
        row.error = outcome.as_ref().err().map(String::as_str);
        self.add(file, &row)?;
        self.inflated = inflated;
        Ok(())
    }

    fn inflate<'a>(
        &self,
        entry: &Entry,
        stored: &'a [u8],
        inflated: &'a mut Vec<u8>,
    ) -> io::Result<&'a [u8]> {
        // A crawl holds downloads of every kind, and one that we cannot open is no fault in it.
        if Codec::of(stored).is_none_or(|codec| codec == Codec::Xz && entry.is_response) {
            return Ok(stored);
        }
        self.task.read_whole(inflate::stream(stored)?, inflated)?;
        Ok(inflated)
    }

    /// Evaluates the fields, on `text` if the page has been decoded already.
    fn extract(
        &mut self,
        page: &[u8],
        text: Option<&str>,
        hints: &Hints,
        address: Option<&str>,
    ) -> Result<(), String> {
        let Some(extractor) = &mut self.batch.extractor else { return Ok(()) };
        if let (Rows::File, Some(format)) = (self.options.rows, Format::of(page)) {
            return Err(format.refusal());
        }
        let outcome = match text {
            Some(text) => extractor.append(text, address),
            None => extractor.append_bytes(page, hints, address),
        };
        outcome.map_err(|cause| cause.to_string())
    }
}
