//! Somewhere to write that can be looked into, and made to fail at any call.

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use arrow_array::{ArrayRef, RecordBatch, StringArray};
use async_trait::async_trait;
use futures::{StreamExt, stream};
use jiff::tz::TimeZone;
use tempfile::TempDir;
use trawl_mock::{Bucket, Fault};
use trawl_store::{
    Counters, Download, Entry, Error, ErrorKind, Get, IfExists, Listing, Location, Pages, Piece,
    Result, Root, Settings, Store, Upload,
};
use trawl_write::{
    Columns, Compression, Format, Layout, Output, SaveMode, TaskOutput, TaskWriter, WriteJob,
};

/// Counts calls, and says which of them fail.
#[derive(Default)]
pub struct Plan {
    calls: AtomicUsize,
    failing: Mutex<Range<usize>>,
    /// The disk takes `key=A` for `key=a`.
    pub ignores_case: AtomicBool,
    /// The disk replaces a file as most of Hadoop's file systems do, and fails while it copies.
    pub strands_old_file: AtomicBool,
}

impl Plan {
    /// Starts the count again.
    pub fn fail(&self, calls: Range<usize>) {
        self.calls.store(0, SeqCst);
        *self.failing.lock().unwrap() = calls;
    }

    pub fn calls(&self) -> usize {
        self.calls.load(SeqCst)
    }

    fn fails_next(&self) -> bool {
        self.failing.lock().unwrap().contains(&self.calls.fetch_add(1, SeqCst))
    }
}

pub enum Ground {
    Disk(TempDir),
    Bucket(Bucket),
}

pub struct Place {
    pub ground: Ground,
    pub plan: Arc<Plan>,
    folder: Location,
    settings: Settings,
}

static PLANS: Mutex<Vec<Arc<Plan>>> = Mutex::new(Vec::new());

impl Place {
    pub fn all() -> [Self; 2] {
        [Self::disk(), Self::bucket()]
    }

    pub fn disk() -> Self {
        trawl_store::register_fallback(Box::new(|root, _| {
            let plan = PLANS.lock().unwrap()[root.authority().parse::<usize>().unwrap()].clone();
            let disk = trawl_store::open(&Root::disk(), &Settings::default())?;
            Ok(Arc::new(FailingDisk { disk, plan }))
        }));
        let (dir, plan) = (TempDir::new().unwrap(), Arc::<Plan>::default());
        let mut plans = PLANS.lock().unwrap();
        let path = format!("failing://{}{}", plans.len(), dir.path().display());
        plans.push(plan.clone());
        let folder = Location::parse(&path, None).unwrap();
        let settings = Settings { hadoop: Some(BTreeMap::new()), ..Settings::default() };
        Self { ground: Ground::Disk(dir), plan, folder, settings }
    }

    pub fn bucket() -> Self {
        let (bucket, plan) = (Bucket::start(), Arc::<Plan>::default());
        let script = plan.clone();
        bucket.intercept(move |_| script.fails_next().then_some(Fault::Status(400)));
        let folder = Location::parse("gs://data/", None).unwrap();
        let endpoint = Some(bucket.endpoint());
        let settings = Settings { endpoint, anonymous: true, ..Settings::default() };
        Self { ground: Ground::Bucket(bucket), plan, folder, settings }
    }

    /// Every file, by its path. An empty folder and an open upload are shown as empty files.
    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        let mut files = BTreeMap::new();
        match &self.ground {
            Ground::Disk(dir) => walk(dir.path(), "", &mut files),
            Ground::Bucket(bucket) => {
                for key in bucket.keys() {
                    files.insert(key.clone(), bucket.get(&key).unwrap().into());
                }
                files.extend(
                    (0..bucket.open_uploads()).map(|n| (format!(".trawl-upload-{n}"), vec![])),
                );
            }
        }
        files
    }

    /// What a reader would find.
    pub fn visible(&self) -> BTreeMap<String, Vec<u8>> {
        let mut files = self.files();
        files.retain(|name, _| !name.contains(".trawl-") && !name.ends_with('/'));
        files
    }

    pub fn output(&self, name: &str, layout: Layout, mode: SaveMode) -> Output {
        let (format, compression) = (Format::Text { strict: true }, Compression::None);
        Output {
            target: self.folder.child(name),
            layout,
            format,
            compression,
            mode,
            zone: TimeZone::UTC,
        }
    }

    pub fn job(&self, output: Output) -> trawl_write::Result<WriteJob> {
        let keyed = matches!(&output.layout, Layout::Folder { partition_by, .. } if !partition_by.is_empty());
        let columns = Columns::from_arrow(&batch(&[""], keyed).schema())?;
        WriteJob::new(output, columns, self.settings.clone())
    }

    pub fn begin(&self, output: Output) -> WriteJob {
        let mut job = self.job(output).unwrap();
        assert!(job.begin().unwrap());
        job
    }

    pub fn write(&self, output: Output, partitions: &[&[&str]]) {
        let job = self.begin(output);
        assert_eq!(job.commit(stage_all(&job, partitions)).unwrap(), None);
    }
}

pub fn folder() -> Layout {
    Layout::Folder { partition_by: vec![], max_records_per_file: None, dynamic_overwrite: false }
}

/// Partitioned by the column `key`, which is the first letter of `value`.
pub fn keyed(dynamic_overwrite: bool) -> Layout {
    Layout::Folder {
        partition_by: vec!["key".into()],
        max_records_per_file: None,
        dynamic_overwrite,
    }
}

pub fn batch(values: &[&str], keyed: bool) -> RecordBatch {
    let keys: StringArray = values.iter().map(|value| value.get(..1)).collect();
    let columns: [(_, ArrayRef); 2] =
        [("value", Arc::new(StringArray::from(values.to_vec()))), ("key", Arc::new(keys))];
    RecordBatch::try_from_iter(columns.into_iter().take(1 + usize::from(keyed))).unwrap()
}

pub fn stage(
    job: &WriteJob,
    partition: usize,
    attempt: u64,
    values: &[&str],
) -> trawl_write::Result<TaskOutput> {
    let mut writer = TaskWriter::new(job, partition, attempt)?;
    writer.write_batch(&batch(values, job.partition_columns().count() > 0))?;
    writer.finish(&mut || false)
}

pub fn stage_all(job: &WriteJob, partitions: &[&[&str]]) -> Vec<TaskOutput> {
    partitions.iter().enumerate().map(|(n, values)| stage(job, n, 0, values).unwrap()).collect()
}

/// The lines of these uncompressed files, in the order of their names.
pub fn lines(files: &BTreeMap<String, Vec<u8>>) -> Vec<&str> {
    files.values().flat_map(|bytes| str::from_utf8(bytes).unwrap().lines()).collect()
}

/// Of gzip, this insists on one member with nothing after it.
pub fn decompress(mut bytes: &[u8], compression: Compression) -> String {
    let mut text = String::new();
    match compression {
        Compression::None => bytes.read_to_string(&mut text),
        Compression::Gzip { .. } => {
            flate2::bufread::GzDecoder::new(&mut bytes).read_to_string(&mut text)
        }
        Compression::Zstd { .. } => {
            zstd::Decoder::with_buffer(&mut bytes).unwrap().read_to_string(&mut text)
        }
    }
    .unwrap();
    assert!(bytes.is_empty());
    text
}

fn walk(path: &Path, prefix: &str, files: &mut BTreeMap<String, Vec<u8>>) {
    let entries: Vec<_> = std::fs::read_dir(path).unwrap().map(|entry| entry.unwrap()).collect();
    if entries.is_empty() && !prefix.is_empty() {
        files.insert(prefix.into(), Vec::new());
    }
    for entry in entries {
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            walk(&entry.path(), &format!("{name}/"), files);
        } else {
            files.insert(name, std::fs::read(entry.path()).unwrap());
        }
    }
}

/// The real disk store, behind a [`Plan`]. Permissions would not stop a test that runs as root.
struct FailingDisk {
    disk: Arc<dyn Store>,
    plan: Arc<Plan>,
}

impl FailingDisk {
    fn disk(&self) -> Result<&dyn Store> {
        match self.plan.fails_next() {
            true => Err(Error::new(ErrorKind::Unavailable, "disk", "an injected failure")),
            false => Ok(&*self.disk),
        }
    }

    fn stored(&self, key: &str) -> String {
        if self.plan.ignores_case.load(SeqCst) { key.replace("key=A", "key=a") } else { key.into() }
    }
}

#[async_trait]
impl Store for FailingDisk {
    fn root(&self) -> &Root {
        self.disk.root()
    }

    fn lists_ranges(&self) -> bool {
        self.disk.lists_ranges()
    }

    fn list(&self, listing: Listing, counters: &Counters) -> Pages {
        match self.disk() {
            Ok(disk) => {
                disk.list(Listing { prefix: self.stored(&listing.prefix), ..listing }, counters)
            }
            Err(error) => stream::iter([Err(error)]).boxed(),
        }
    }

    async fn stat(&self, key: &str, counters: &Counters) -> Result<Option<Entry>> {
        self.disk()?.stat(&self.stored(key), counters).await
    }

    async fn get(&self, key: &str, get: Get, counters: &Counters) -> Result<Download> {
        self.disk()?.get(key, get, counters).await
    }

    async fn upload(&self, key: &str, counters: &Counters) -> Result<Box<dyn Upload>> {
        self.disk()?.upload(key, counters).await
    }

    async fn rename(
        &self,
        from: &Piece,
        to: &str,
        if_exists: IfExists,
        counters: &Counters,
    ) -> Result<()> {
        self.disk()?.rename(from, &self.stored(to), if_exists, counters).await
    }

    async fn join(
        &self,
        pieces: &[Piece],
        to: &str,
        scratch: &str,
        if_exists: IfExists,
        counters: &Counters,
    ) -> Result<()> {
        if self.plan.strands_old_file.load(SeqCst) {
            let path = |key: &str| self.root().at(key).local_path().unwrap();
            std::fs::create_dir(path(scratch)).unwrap();
            std::fs::rename(path(to), path(scratch).join("aside")).unwrap();
            std::fs::write(path(to), "cut").unwrap();
            return Err(Error::new(ErrorKind::Unavailable, "disk", "an injected failure"));
        }
        self.disk()?.join(pieces, to, scratch, if_exists, counters).await
    }

    async fn delete(&self, key: &str, counters: &Counters) -> Result<()> {
        self.disk()?.delete(key, counters).await
    }

    async fn clear(&self, folder: &str, counters: &Counters) -> Result<()> {
        self.disk()?.clear(folder, counters).await
    }
}
