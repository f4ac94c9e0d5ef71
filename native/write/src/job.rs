//! What a write is to do, and whether it may start.

use std::fmt::Write;
use std::num::NonZeroU64;

use futures::TryStreamExt;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use trawl_store::{Counters, Entry, Listing, Location, Settings, Store, runtime};

use crate::columns::{Column, Type};
use crate::encode::Encoder;
use crate::staging::{self, Staging};
use crate::{Columns, Compression, Error, Format, Result};

/// What to do when the path exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SaveMode {
    ErrorIfExists,
    Ignore,
    Append,
    Overwrite,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Layout {
    SingleFile,
    /// Parts and `_SUCCESS`.
    Folder {
        /// Columns that go into `name=value` folders, and not into the parts.
        partition_by: Vec<String>,
        max_records_per_file: Option<NonZeroU64>,
        /// An overwrite replaces only the `name=value` folders that it writes to.
        dynamic_overwrite: bool,
    },
}

/// What a write is to make.
#[derive(Clone, Debug)]
pub struct Output {
    pub target: Location,
    pub layout: Layout,
    pub format: Format,
    pub compression: Compression,
    pub mode: SaveMode,
    /// The zone that timestamps are spelt in.
    pub zone: TimeZone,
}

/// A validated write. Its serialized form, which goes to the tasks, holds the store's secrets.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WriteJob {
    /// Its key has no slash at the end.
    pub(crate) target: Location,
    pub(crate) layout: Layout,
    pub(crate) encoder: Encoder,
    pub(crate) compression: Compression,
    pub(crate) mode: SaveMode,
    pub(crate) settings: Settings,
    pub(crate) id: String,
    /// The partition columns, by their place in the schema and their name there.
    pub(crate) partition_columns: Vec<(usize, String)>,
    /// Whether `begin` found something at the target.
    pub(crate) existed: bool,
}

impl WriteJob {
    /// Checks all that needs no request to the store.
    pub fn new(output: Output, Columns(columns): Columns, settings: Settings) -> Result<Self> {
        let Output { mut target, layout, format, compression, mode, zone } = output;
        let partition_columns = match &layout {
            Layout::Folder { partition_by, .. } => partition_columns(partition_by, &columns)?,
            Layout::SingleFile if mode == SaveMode::Append => {
                return Err(Error::Invalid(format!(
                    "cannot append to the single file {target}; use mode overwrite, or \
                     singleFile=false to add parts to a folder"
                )));
            }
            Layout::SingleFile if target.key == target.folder_key() => {
                return Err(Error::Invalid(format!(
                    "{target} names a folder, and a single file is to be written; add its name"
                )));
            }
            Layout::SingleFile => Vec::new(),
        };
        target.key.truncate(target.key.trim_end_matches('/').len());
        let is_data = |index: &usize| partition_columns.iter().all(|(at, _)| at != index);
        let data = (0..columns.len()).filter(is_data).map(|index| columns[index].clone());
        let encoder = Encoder::new(format, data.collect(), zone)?;
        let id =
            format!("{:016x}{:016x}", jiff::Timestamp::now().as_microsecond(), fastrand::u64(..));
        let existed = false;
        Ok(Self {
            target,
            layout,
            encoder,
            compression,
            mode,
            settings,
            id,
            partition_columns,
            existed,
        })
    }

    pub fn target(&self) -> &Location {
        &self.target
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Where the partition columns are in the schema. Tasks take rows with these columns moved to
    /// the end, in this order, as strings; and start a new part whenever their values change.
    pub fn partition_columns(&self) -> impl Iterator<Item = usize> {
        self.partition_columns.iter().map(|&(index, _)| index)
    }

    /// Whether the commit will delete or replace something that `begin` found.
    pub fn replaces(&self) -> bool {
        self.existed && self.mode == SaveMode::Overwrite
    }

    /// Applies the save mode and opens the staging folder. Gives `false` if there is nothing to
    /// do. After `true`, the caller owes a [`commit`](Self::commit) or an [`abort`](Self::abort).
    pub fn begin(&mut self) -> Result<bool> {
        // A rename would replace a link, where the user means to write through it.
        let link = self.target.local_path().filter(|path| path.is_symlink());
        if let Some(real) = link.and_then(|link| link.canonicalize().ok()) {
            self.target = Location::from_local(&real)?;
        }
        let store = trawl_store::open(&self.target.root, &self.settings)?;
        let found = runtime().block_on(find(&*store, &self.target))?;
        self.existed = found.is_some();
        let refusal = match (found, self.mode, &self.layout) {
            (Some(_), SaveMode::Ignore, _) => return Ok(false),
            (Some(Found::Folder), _, Layout::SingleFile) => {
                return Err(Error::FolderInTheWay(self.target.to_string()));
            }
            (Some(Found::File), _, Layout::Folder { .. }) => {
                "already exists as a file, which a folder never replaces; choose another name, \
                 or set singleFile=true"
            }
            (Some(_), SaveMode::ErrorIfExists, _) => {
                "already exists; use mode overwrite to replace it"
            }
            _ => {
                runtime().block_on(Staging::of(self)?.open())?;
                return Ok(true);
            }
        };
        Err(Error::Invalid(format!("{} {refusal}", self.target)))
    }

    /// The name of a task's part, below the target.
    pub(crate) fn part_name(&self, folder: &str, partition: usize, number: usize) -> String {
        let (format, compression) = (self.encoder.format.suffix(), self.compression.suffix());
        format!("{folder}part-{partition:05}-{}-c{number:03}{format}{compression}", self.id)
    }
}

#[derive(Clone, Copy)]
enum Found {
    File,
    Folder,
}

/// What is at `target`. A folder that holds only staging was never committed, so it is not there.
async fn find(store: &dyn Store, target: &Location) -> Result<Option<Found>> {
    let counters = Counters::default();
    let entry = match target.key.as_str() {
        "" => None,
        key => store.stat(key, &counters).await?,
    };
    if let Some(Entry::Object(_)) = entry {
        return Ok(Some(Found::File));
    }
    let mut has_staging = false;
    let mut pages = store.list(Listing::shallow(target.folder_key()), &counters);
    while let Some(page) = pages.try_next().await? {
        if !page.objects.is_empty()
            || page.folders.iter().any(|folder| !staging::is_one(&folder.key))
        {
            return Ok(Some(Found::Folder));
        }
        has_staging |= !page.folders.is_empty();
    }
    Ok(entry.filter(|_| !has_staging).map(|_| Found::Folder))
}

fn partition_columns(names: &[String], columns: &[Column]) -> Result<Vec<(usize, String)>> {
    let mut found = Vec::new();
    for name in names {
        let refuse = |why: &str| Err(Error::Invalid(format!("partitionBy names '{name}', {why}")));
        let exact = columns.iter().position(|column| column.name == *name);
        let caseless = || columns.iter().position(|c| c.name.to_lowercase() == name.to_lowercase());
        let Some(index) = exact.or_else(caseless) else {
            let all: Vec<_> = columns.iter().map(|column| column.name.as_str()).collect();
            return refuse(&format!("and the columns are {}", all.join(", ")));
        };
        let Column { name, kind } = &columns[index];
        if kind.is_nested() || matches!(kind, Type::Void) {
            return refuse("whose type cannot name a folder; cast it to a string");
        }
        if found.iter().any(|&(earlier, _)| earlier == index) {
            return refuse("and names it twice");
        }
        if found.len() + 1 == columns.len() {
            return refuse("which leaves no column to write");
        }
        found.push((index, name.clone()));
    }
    Ok(found)
}

/// Appends `name=value/`, escaped as Hive and Spark do, so that no value can leave its folder.
pub(crate) fn push_partition_folder(path: &mut String, name: &str, value: &str) {
    let value = if value.is_empty() { "__HIVE_DEFAULT_PARTITION__" } else { value };
    for (text, end) in [(name, '='), (value, '/')] {
        for c in text.chars() {
            if c.is_ascii_control() || "\"#%'*/:=?\\{[]^".contains(c) {
                _ = write!(path, "%{:02X}", u32::from(c));
            } else {
                path.push(c);
            }
        }
        path.push(end);
    }
}
