//! The planner as a whole: on disk, on the mock bucket, and on a store in memory.

mod changes;
mod filters;
mod globs;
mod manifests;
mod memory;
mod names;
mod partitions;
mod splitting;

use std::sync::Arc;

use futures::TryStreamExt;
use serde::de::DeserializeOwned;
use tempfile::TempDir;
use trawl_mock::Bucket;
use trawl_store::Location;

use super::*;
use crate::{Filter, Metrics, Session};
use memory::Memory;

type Options<'a> = &'a [(&'a str, &'a str)];

/// Somewhere to put files. Paths are given and returned without its `base`.
struct Place {
    base: String,
    session: Session,
    backing: Backing,
}

enum Backing {
    Disk(TempDir),
    Bucket(Bucket),
    Memory(Arc<Memory>),
}

impl Place {
    fn new(base: String, backing: Backing) -> Self {
        Self { base, backing, session: Session { cores: 2, ..Session::local() } }
    }

    fn disk() -> Self {
        let folder = TempDir::with_prefix("plan").unwrap();
        Self::new(
            format!("{}/", Location::from_local(folder.path()).unwrap()),
            Backing::Disk(folder),
        )
    }

    fn bucket() -> Self {
        let bucket = Bucket::start();
        let endpoint = bucket.endpoint();
        let mut place = Self::new("gs://data/".into(), Backing::Bucket(bucket));
        place.session.settings.endpoint = Some(endpoint);
        place.session.settings.anonymous = true;
        place
    }

    fn both() -> [Self; 2] {
        [Self::disk(), Self::bucket()]
    }

    /// A store with pages of `page` keys, which lists ranges if it is `ordered`.
    fn memory(ordered: bool, page: usize) -> Self {
        let memory = Memory::new(ordered, page);
        Self::new(memory.root.to_string(), Backing::Memory(memory))
    }

    fn mock(&self) -> &Bucket {
        let Backing::Bucket(bucket) = &self.backing else { panic!("not a bucket") };
        bucket
    }

    fn store(&self) -> &Memory {
        let Backing::Memory(memory) = &self.backing else { panic!("not in memory") };
        memory
    }

    fn local(&self, key: &str) -> std::path::PathBuf {
        let Backing::Disk(folder) = &self.backing else { panic!("not on disk") };
        folder.path().join(key)
    }

    fn put(&self, key: &str, bytes: impl AsRef<[u8]>) {
        let bytes = bytes.as_ref();
        match &self.backing {
            Backing::Disk(_) => {
                std::fs::create_dir_all(self.local(key).parent().unwrap()).unwrap();
                std::fs::write(self.local(key), bytes).unwrap();
            }
            Backing::Bucket(bucket) => bucket.put(key, bytes.to_vec()),
            Backing::Memory(memory) => memory.put(key, bytes.len() as u64, 0),
        }
    }

    fn with(self, keys: &[impl AsRef<str>]) -> Self {
        keys.iter().for_each(|key| self.put(key.as_ref(), "x"));
        self
    }

    fn request(&self, paths: &[impl AsRef<str>], options: Options) -> Result<ReadRequest> {
        let paths = paths.iter().map(|path| format!("{}{}", self.base, path.as_ref())).collect();
        let options: Vec<_> = options.iter().map(|&(k, v)| (k.into(), v.into())).collect();
        ReadRequest::new(paths, &options, self.session.clone(), None)
    }

    fn query(
        &self,
        paths: &[impl AsRef<str>],
        options: Options,
        filters: Vec<Filter>,
        limit: Option<u64>,
    ) -> Result<Planned> {
        let scan = Arc::new(Scan::new(self.request(paths, options)?, None, filters, limit)?);
        let mut cluster = Executors { scan: &scan, jobs: 0 };
        let partitions = sent(&plan(&scan, Some(&mut cluster), &|| false)?);
        let (jobs, base) = (cluster.jobs, self.base.clone());
        Ok(Planned { scan, partitions, jobs, base, metrics: Arc::default() })
    }

    fn plan(&self, paths: &[impl AsRef<str>], options: Options) -> Planned {
        self.query(paths, options, Vec::new(), None).unwrap()
    }

    /// The keys of a read, in order, after the check that `load()` makes.
    fn keys(&self, paths: &[&str], options: Options) -> Vec<String> {
        check(&self.request(paths, options).unwrap(), &|| false).unwrap();
        self.plan(paths, options).keys()
    }

    /// The message with which `load()` fails. Planning fails alike.
    fn refusal(&self, paths: &[&str], options: Options) -> String {
        let error = self.request(paths, options).and_then(|request| check(&request, &|| false));
        assert_eq!(self.query(paths, options, Vec::new(), None).err(), error.clone().err());
        error.unwrap_err().to_string()
    }
}

/// Runs jobs one by one, and sends everything as JSON, as Spark does.
struct Executors<'a> {
    scan: &'a Scan,
    jobs: usize,
}

impl Cluster for Executors<'_> {
    fn run(&mut self, jobs: Vec<Job>) -> Result<Vec<Outcome>> {
        self.jobs += jobs.len();
        let run = |job| Ok(sent(&run_job(&sent(self.scan), sent(job), &|| false)?));
        jobs.iter().rev().map(run).collect()
    }
}

fn sent<T: Serialize + DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

struct Planned {
    scan: Arc<Scan>,
    partitions: Vec<Partition>,
    jobs: usize,
    base: String,
    metrics: Arc<Metrics>,
}

impl Planned {
    /// The files of each partition, which must be in key order.
    fn files(&self) -> Result<Vec<Vec<File>>> {
        let read = |partition: &Partition| {
            let files = files(self.scan.clone(), partition.clone(), self.metrics.clone());
            let files: Vec<_> = trawl_store::runtime().block_on(files.try_collect())?;
            let is_lazy = partition.size().is_none();
            assert!(is_lazy || files.is_sorted_by_key(|file| &file.location));
            Ok(files)
        };
        self.partitions.iter().map(read).collect()
    }

    fn keys(&self) -> Vec<String> {
        let key = |file: &File| file.location.to_string()[self.base.len()..].to_owned();
        sorted(self.files().unwrap().iter().flatten().map(key))
    }
}

fn sorted(keys: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    let mut keys: Vec<_> = keys.into_iter().map(Into::into).collect();
    keys.sort_unstable();
    keys
}

fn numbered(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|n| format!("{prefix}{n:05}.html")).collect()
}

/// Up to `most` of `parts`, in any order.
fn garbage(random: &mut fastrand::Rng, parts: &[&str], most: usize) -> String {
    (0..random.usize(1..=most)).map(|_| *random.choice(parts).unwrap()).collect()
}

/// Random keys, none of which is also the folder of another.
fn random_keys(random: &mut fastrand::Rng, count: usize, alphabet: &str) -> Vec<String> {
    let alphabet: Vec<char> = alphabet.chars().collect();
    let (depth, length) = (random.usize(1..=4), random.usize(1..=5));
    let mut key = || {
        let names = (0..random.usize(1..=depth)).map(|_| {
            let chars = (0..random.usize(1..=length)).map(|_| random.choice(&alphabet).unwrap());
            chars.collect::<String>()
        });
        names.collect::<Vec<_>>().join("/")
    };
    let keys = sorted((0..count).map(|_| key()).collect::<std::collections::BTreeSet<_>>());
    let is_folder = |key: &String| {
        let folder = format!("{key}/");
        keys.get(keys.partition_point(|key| *key < folder)).is_some_and(|k| k.starts_with(&folder))
    };
    keys.iter().filter(|key| !is_folder(key)).cloned().collect()
}
