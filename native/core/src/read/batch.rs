//! Gathers rows into Arrow batches of bounded size.

use std::iter::repeat_n;
use std::sync::Arc;

use arrow_array::builder::{
    ArrayBuilder, GenericByteBuilder, Int32Builder, Int64Builder, StringBuilder,
};
use arrow_array::types::{BinaryType, ByteArrayType, Utf8Type};
use arrow_array::{
    Array, ArrayRef, GenericByteArray, Int64Array, RecordBatch, RecordBatchOptions,
    TimestampMicrosecondArray,
};
use arrow_buffer::OffsetBuffer;
use arrow_schema::SchemaRef;
use bytes::Bytes;
use jiff::tz::TimeZone;
use trawl_fields::Extractor;

use crate::options::bad_value;
use crate::plan::{File, PartitionColumns};
use crate::{Column, Error, Result, Scan};

/// A batch ends with the row that takes it past this. It and its copies stay in the CPU's cache.
const MOST_BYTES: usize = 1 << 20;

/// Batches of short rows then stay below the size at which the JVM gives an array a whole region.
const MOST_ROWS: usize = 4 << 10;

/// The rows of the first batch, which is all that `show()` needs. Later batches grow.
const FIRST_ROWS: usize = 32;

/// A row's values, apart from its file's and its fields.
#[derive(Default)]
pub struct Row<'a> {
    pub entry: Option<&'a str>,
    pub status: Option<i32>,
    pub content_type: Option<&'a str>,
    pub content: Option<&'a Bytes>,
    pub text: Option<&'a str>,
    pub charset: Option<&'a str>,
    pub offset: Option<u64>,
    pub value: Option<&'a str>,
    pub error: Option<&'a str>,
}

type GetText = for<'a> fn(&Row<'a>) -> Option<&'a str>;

enum Builder {
    Text(Values<Utf8Type>, GetText),
    Content(Values<BinaryType>),
    Offset(Int64Builder),
    Status(Int32Builder),
    /// The extractor's next column.
    Field,
    Path,
    ModificationTime,
    Length,
    Partition(usize),
}

pub struct Batch {
    schema: SchemaRef,
    builders: Vec<Builder>,
    /// There if any field is evaluated. A row for which it was not called has null fields.
    pub extractor: Option<Extractor>,
    partition_columns: PartitionColumns,
    zone: TimeZone,
    /// Each file, and how many rows it has here.
    files: Vec<(Arc<File>, usize)>,
    rows: usize,
    bytes: usize,
    most_rows: usize,
    /// The rows that the query's limit still allows.
    allowed: u64,
}

impl Batch {
    pub fn new(scan: &Scan) -> Result<Self> {
        let options = &scan.request.options;
        let has_times = options.fields.is_some() || options.partition_columns.is_some();
        let zone = if has_times { scan.request.session.time_zone()? } else { TimeZone::UTC };
        let ddl = options.partition_columns.as_deref().map(PartitionColumns::parse).transpose();
        Ok(Self {
            schema: Arc::new(scan.schema()),
            builders: scan.columns.iter().map(Builder::new).collect(),
            extractor: extractor(scan, zone.clone())?,
            partition_columns: ddl.map_err(Error::Invalid)?.unwrap_or_default(),
            zone,
            files: Vec::new(),
            rows: 0,
            bytes: 0,
            most_rows: FIRST_ROWS,
            allowed: scan.limit.unwrap_or(u64::MAX),
        })
    }

    #[inline]
    pub fn push(&mut self, file: &Arc<File>, row: &Row) {
        match self.files.last_mut() {
            Some((last, rows)) if Arc::ptr_eq(last, file) => *rows += 1,
            _ => self.files.push((file.clone(), 1)),
        }
        self.rows += 1;
        self.allowed -= 1;
        for builder in &mut self.builders {
            self.bytes += builder.push(file, row);
        }
        if let Some(extractor) = self.extractor.as_mut().filter(|fields| fields.len() < self.rows) {
            extractor.append_null();
        }
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        let bytes = self.bytes + self.extractor.as_ref().map_or(0, Extractor::bytes);
        self.rows >= self.most_rows || bytes >= MOST_BYTES
    }

    pub fn is_at_limit(&self) -> bool {
        self.allowed == 0
    }

    /// The rows so far, if there are any.
    pub fn take(&mut self) -> Result<Option<RecordBatch>> {
        if self.rows == 0 {
            return Ok(None);
        }
        let mut fields = self.extractor.iter_mut().flat_map(Extractor::finish);
        let each_row = || self.files.iter().flat_map(|(file, rows)| repeat_n(&**file, *rows));
        let finish = |builder: &mut Builder| -> Option<ArrayRef> {
            Some(match builder {
                Builder::Text(texts, _) => texts.finish(),
                Builder::Content(contents) => contents.finish(),
                Builder::Offset(builder) => Arc::new(builder.finish()),
                Builder::Status(builder) => Arc::new(builder.finish()),
                Builder::Field => fields.next()?,
                Builder::Path => {
                    let mut paths = StringBuilder::with_capacity(self.rows, 0);
                    for (file, rows) in &self.files {
                        paths.append_value_n(file.location.to_string(), *rows);
                    }
                    Arc::new(paths.finish())
                }
                Builder::ModificationTime => {
                    let times = each_row().map(|file| file.modified.saturating_mul(1000));
                    Arc::new(
                        TimestampMicrosecondArray::from_iter_values(times).with_timezone("UTC"),
                    )
                }
                Builder::Length => {
                    Arc::new(Int64Array::from_iter_values(each_row().map(|f| f.length as i64)))
                }
                Builder::Partition(position) => {
                    let values = each_row().map(|file| &file.values);
                    self.partition_columns.array(*position, values, &self.zone)
                }
            })
        };
        let columns = self.builders.iter_mut().filter_map(finish).collect();
        let count = RecordBatchOptions::new().with_row_count(Some(self.rows));
        let batch = RecordBatch::try_new_with_options(self.schema.clone(), columns, &count);
        self.files.clear();
        (self.rows, self.bytes, self.most_rows) = (0, 0, MOST_ROWS.min(8 * self.most_rows));
        batch.map(Some).map_err(|error| Error::Internal(error.to_string()))
    }
}

/// A column of texts or of bytes.
struct Values<T: ByteArrayType> {
    builder: GenericByteBuilder<T>,
    /// A first value that fills the batch by itself, and so need not be copied out of its file.
    lone: Option<Bytes>,
}

impl<T: ByteArrayType> Values<T> {
    fn new() -> Self {
        Self { builder: GenericByteBuilder::new(), lone: None }
    }

    /// Says about how many bytes of the batch `value` takes.
    fn push(&mut self, value: Option<&T::Native>, stored: Option<&Bytes>) -> usize {
        assert!(self.lone.is_none(), "a full batch takes no more rows");
        let bytes: &[u8] = value.map_or(&[], AsRef::as_ref);
        if bytes.len() >= MOST_BYTES
            && self.builder.is_empty()
            && let Some(stored) = stored.filter(|all| all.as_ptr_range().contains(&bytes.as_ptr()))
        {
            self.lone = Some(stored.slice_ref(bytes));
        } else {
            self.builder.append_option(value);
        }
        bytes.len() + 4
    }

    /// Takes the values, and makes room for as many again, since growing would copy them.
    fn finish(&mut self) -> ArrayRef {
        if let Some(lone) = self.lone.take() {
            let offsets = OffsetBuffer::from_lengths([lone.len()]);
            return Arc::new(GenericByteArray::<T>::new(offsets, lone.into(), None));
        }
        let values = self.builder.finish();
        let room = values.values().len().min(MOST_BYTES);
        self.builder = GenericByteBuilder::with_capacity(values.len(), room + room / 4);
        Arc::new(values)
    }
}

/// Evaluates the selected fields or, when `error` is selected, all of them.
fn extractor(scan: &Scan, zone: TimeZone) -> Result<Option<Extractor>> {
    let Some(all) = scan.request.fields()? else { return Ok(None) };
    let schema = scan.schema();
    let as_field = |(column, field): (&Column, &arrow_schema::FieldRef)| match column {
        Column::Field(name) => Some(field.as_ref().clone().with_name(name)),
        _ => None,
    };
    let selected: arrow_schema::Fields =
        scan.columns.iter().zip(schema.fields()).filter_map(as_field).collect();
    let wanted = all.select(&selected).map_err(|cause| bad_value("fields", cause))?;
    Ok(if scan.wants(&Column::Error) {
        Some(Extractor::checking(&wanted, &all, zone))
    } else {
        (!selected.is_empty()).then(|| Extractor::new(&wanted, zone))
    })
}

impl Builder {
    fn new(column: &Column) -> Self {
        let text = |get| Self::Text(Values::new(), get);
        match column {
            Column::Path => Self::Path,
            Column::ModificationTime => Self::ModificationTime,
            Column::Length => Self::Length,
            Column::Content => Self::Content(Values::new()),
            Column::Text => text(|row| row.text),
            Column::Charset => text(|row| row.charset),
            Column::Offset => Self::Offset(Int64Builder::new()),
            Column::Value => text(|row| row.value),
            Column::Entry => text(|row| row.entry),
            Column::Status => Self::Status(Int32Builder::new()),
            Column::ContentType => text(|row| row.content_type),
            Column::Error => text(|row| row.error),
            Column::Field(_) => Self::Field,
            Column::Partition(position) => Self::Partition(*position),
        }
    }

    /// Adds a row's value, and says about how many bytes of the batch that takes.
    fn push(&mut self, file: &File, row: &Row) -> usize {
        match self {
            Self::Text(texts, get) => return texts.push(get(row), row.content),
            Self::Content(all) => return all.push(row.content.map(AsRef::as_ref), row.content),
            Self::Path | Self::Partition(_) => return file.location.key.len() + 16,
            Self::Offset(builder) => builder.append_option(row.offset.map(|offset| offset as i64)),
            Self::Status(builder) => builder.append_option(row.status),
            Self::Field | Self::ModificationTime | Self::Length => {}
        }
        8
    }
}
