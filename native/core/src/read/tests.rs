//! The reader, on real files and on the mock bucket.

mod archives;
mod damage;
mod fetching;
mod lines;
mod pages;

use std::io::Write;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type};
use arrow_schema::{DataType, Schema};
use futures::StreamExt;
use serde_json::{Value, json};
use tempfile::TempDir;
use trawl_mock::Bucket;
use trawl_store::{Counters, Entry, Location};

use super::*;
use crate::{ReadRequest, Session};

const PERMISSIVE: (&str, &str) = ("mode", "PERMISSIVE");
const TITLE: (&str, &str) = ("fields", r#"{"title": "h1"}"#);

/// Files on disk or in a bucket, in the order in which they were put.
struct Shelf {
    folder: TempDir,
    bucket: Option<Bucket>,
    files: Vec<File>,
}

impl Shelf {
    fn on_disk() -> Self {
        Self { folder: TempDir::new().unwrap(), bucket: None, files: Vec::new() }
    }

    fn in_bucket() -> Self {
        Self { bucket: Some(Bucket::start()), ..Self::on_disk() }
    }

    fn both() -> [Self; 2] {
        [Self::on_disk(), Self::in_bucket()]
    }

    fn bucket(&self) -> &Bucket {
        self.bucket.as_ref().unwrap()
    }

    fn session(&self) -> Session {
        let mut session = Session::local();
        session.settings.endpoint = self.bucket.as_ref().map(Bucket::endpoint);
        session.settings.anonymous = true;
        session
    }

    fn put(&mut self, name: &str, bytes: impl AsRef<[u8]>) -> &mut Self {
        let bytes = bytes.as_ref();
        let mut etag = None;
        let location = if let Some(bucket) = &self.bucket {
            bucket.put(name, bytes.to_vec());
            let location = Location::parse(&format!("gs://data/{name}"), None).unwrap();
            if bytes.len() as u64 > pieces::PIECE {
                let store = trawl_store::open(&location.root, &self.session().settings).unwrap();
                let found = trawl_store::runtime().block_on(store.stat(name, &Counters::default()));
                let Ok(Some(Entry::Object(object))) = found else { panic!("{found:?}") };
                etag = object.etag;
            }
            location
        } else {
            let path = self.folder.path().join(name);
            std::fs::write(&path, bytes).unwrap();
            Location::from_local(&path).unwrap()
        };
        let (length, values) = (bytes.len() as u64, Default::default());
        self.files.push(File { location, length, modified: 0, etag, range: None, values });
        self
    }

    /// Makes this the one file to read.
    fn only(&mut self, name: &str, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.files.clear();
        self.put(name, bytes)
    }

    /// Replaces the last file with these ranges of it.
    fn split(&mut self, ranges: impl IntoIterator<Item = Range<u64>>) -> &mut Self {
        let file = self.files.pop().unwrap();
        self.files
            .extend(ranges.into_iter().map(|range| File { range: Some(range), ..file.clone() }));
        self
    }

    fn scan(&self, options: &[(&str, &str)], columns: &[&str]) -> Scan {
        let options: Vec<_> = options.iter().map(|&(k, v)| (k.into(), v.into())).collect();
        let request = ReadRequest::new(vec!["/".into()], &options, self.session(), None).unwrap();
        let all = Schema::try_merge([request.schema(), request.metadata_columns()]).unwrap();
        let wanted = columns.iter().map(|name| all.field_with_name(name).unwrap().clone());
        let wanted = Schema::new(wanted.collect::<Vec<_>>());
        let scan = Scan::new(request, Some(&wanted), Vec::new(), None).unwrap();
        serde_json::from_str(&serde_json::to_string(&scan).unwrap()).unwrap()
    }

    fn open(&self, scan: &Scan) -> Reader {
        let files = futures::stream::iter(self.files.clone()).map(Ok).boxed();
        Reader::over(scan, files, Arc::default()).unwrap()
    }

    /// The rows, as an array of arrays.
    fn try_read(&self, options: &[(&str, &str)], columns: &[&str]) -> Result<Value> {
        Ok(rows(&drain(&mut self.open(&self.scan(options, columns)), Duration::MAX)?))
    }

    fn read(&self, options: &[(&str, &str)], columns: &[&str]) -> Value {
        self.try_read(options, columns).unwrap()
    }

    #[track_caller]
    fn assert_fails(&self, options: &[(&str, &str)], columns: &[&str], words: &[&str]) {
        let message = self.try_read(options, columns).unwrap_err().to_string();
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
    }
}

fn drain(reader: &mut Reader, wait: Duration) -> Result<Vec<RecordBatch>> {
    let mut batches = Vec::new();
    loop {
        match reader.next(wait)? {
            Next::Batch(batch) => batches.push(batch),
            Next::Pending => {}
            Next::Done => return Ok(batches),
        }
    }
}

fn rows(batches: &[RecordBatch]) -> Value {
    let row = |batch: &RecordBatch, n| -> Value {
        batch.columns().iter().map(|column| cell(column, n)).collect()
    };
    batches.iter().flat_map(|batch| (0..batch.num_rows()).map(move |n| row(batch, n))).collect()
}

fn cell(column: &arrow_array::ArrayRef, n: usize) -> Value {
    match column.data_type() {
        _ if column.is_null(n) => Value::Null,
        DataType::Utf8 => column.as_string::<i32>().value(n).into(),
        DataType::Binary => String::from_utf8_lossy(column.as_binary::<i32>().value(n)).into(),
        DataType::Int32 => column.as_primitive::<Int32Type>().value(n).into(),
        DataType::Int64 => column.as_primitive::<Int64Type>().value(n).into(),
        DataType::Struct(_) => column.as_struct().columns().iter().map(|c| cell(c, n)).collect(),
        other => panic!("no test reads {other}"),
    }
}

fn metric(reader: &Reader, name: &str) -> u64 {
    reader.handle().metrics().into_iter().find(|(known, _)| *known == name).unwrap().1
}

#[track_caller]
fn assert_says(cell: &Value, words: &str) {
    assert!(cell.as_str().is_some_and(|text| text.contains(words)), "{cell}");
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.include_checksum(true).unwrap();
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn bzip2(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

type Compress = fn(&[u8]) -> Vec<u8>;

const COMPRESSORS: [Compress; 3] = [|b| gzip(b), |b| zstd(b), |b| bzip2(b)];
