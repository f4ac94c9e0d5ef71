//! The options of a read.

use encoding_rs::Encoding;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::Fallback::{Value, Words};
use super::{Opt, bad_value, choice, count, flag, show_size, size, text};
use crate::{Result, Session};

/// Arrow and the JVM count a value's bytes in 31 bits, and its batch needs some room besides.
pub(crate) const LARGEST_VALUE: u64 = 2000 << 20;

/// What one row stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rows {
    #[default]
    File,
    Line,
    Entry,
}

/// What a bad file does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    #[default]
    FailFast,
    Permissive,
}

/// The values of [`OPTIONS`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReadOptions {
    pub fields: Option<String>,
    pub extra_columns: Vec<String>,
    pub partition_columns: Option<String>,
    pub rows: Rows,
    pub mode: Mode,
    /// The encoding's WHATWG name.
    pub charset: Option<String>,
    pub num_partitions: Option<usize>,
    pub max_partition_bytes: Option<u64>,
    pub recursive: bool,
    pub path_glob_filter: Option<String>,
    pub modified_before: Option<Timestamp>,
    pub modified_after: Option<Timestamp>,
    pub ignore_missing_files: bool,
    pub include_hidden: bool,
    pub manifest: bool,
    pub max_file_size: u64,
    pub max_memory: u64,
    #[serde(skip)]
    unsettled: Unsettled,
}

/// Options whose meaning depends on the session.
#[derive(Clone, Debug, Default, PartialEq)]
struct Unsettled {
    before: Option<String>,
    after: Option<String>,
    ignore_missing_files: Option<bool>,
}

pub const OPTIONS: &[Opt<ReadOptions>] = &[
    Opt {
        name: "fields",
        default: Words(""),
        meaning: "What to extract from each page, as a JSON object. See [fields](fields.md).",
        set: |o, value| text(value).map(|json| o.fields = Some(json)),
    },
    Opt {
        name: "extraColumns",
        default: Words(""),
        meaning: "Metadata columns to make ordinary, with commas between them. SQL views and \
                  sparklyr hide them otherwise.",
        set: |o, value| {
            o.extra_columns = value.split(',').filter_map(|name| text(name).ok()).collect();
            Ok(())
        },
    },
    Opt {
        name: "partitionColumns",
        default: Words(""),
        meaning: "The `key=value` folders that become columns, as DDL such as `day date`. \
                  Nothing is inferred.",
        set: |o, value| text(value).map(|ddl| o.partition_columns = Some(ddl)),
    },
    Opt {
        name: "rows",
        default: Value("file"),
        meaning: "What a row stands for: a `file`, a `line`, or an `entry`, which is a member of \
                  a tar or zip or an HTTP response of a WARC. See [reading](reading.md).",
        set: |o, value| {
            let choices = [("file", Rows::File), ("line", Rows::Line), ("entry", Rows::Entry)];
            choice(value, &choices).map(|rows| o.rows = rows)
        },
    },
    Opt {
        name: "mode",
        default: Value("FAILFAST"),
        meaning: "With `FAILFAST` a bad file fails the job. `PERMISSIVE` keeps its row and puts \
                  the cause in the column `error`.",
        set: |o, value| {
            let choices = [("FAILFAST", Mode::FailFast), ("PERMISSIVE", Mode::Permissive)];
            choice(value, &choices).map(|mode| o.mode = mode)
        },
    },
    Opt {
        name: "charset",
        default: Words("detected for pages, UTF-8 for lines"),
        meaning: "The files' encoding, as a WHATWG label such as `shift_jis`. A byte order mark \
                  overrides it.",
        set: |o, value| charset(value).map(|encoding| o.charset = Some(encoding.name().into())),
    },
    Opt {
        name: "numPartitions",
        default: Words(""),
        meaning: "Exactly this many partitions, if there are that many files or blocks.",
        set: |o, value| count(value).map(|n| o.num_partitions = Some(n)),
    },
    Opt {
        name: "maxPartitionBytes",
        default: Words("`spark.sql.files.maxPartitionBytes`"),
        meaning: "Without `numPartitions`, partitions are even in work, at most this size, and \
                  no fewer than the cores.",
        set: |o, value| size(value).map(|bytes| o.max_partition_bytes = Some(bytes)),
    },
    Opt {
        name: "recursiveFileLookup",
        default: Value("true"),
        meaning: "With `false`, a folder gives only the files directly in it.",
        set: |o, value| flag(value).map(|on| o.recursive = on),
    },
    Opt {
        name: "pathGlobFilter",
        default: Words(""),
        meaning: "Only files whose names match this glob, such as `*.html`.",
        set: |o, value| text(value).map(|glob| o.path_glob_filter = Some(glob)),
    },
    Opt {
        name: "modifiedBefore",
        default: Words(""),
        meaning: "Only files modified before this date or time, such as `2024-06-01T13:00:00`.",
        set: |o, value| text(value).map(|time| o.unsettled.before = Some(time)),
    },
    Opt {
        name: "modifiedAfter",
        default: Words(""),
        meaning: "Only files modified after this date or time.",
        set: |o, value| text(value).map(|time| o.unsettled.after = Some(time)),
    },
    Opt {
        name: "ignoreMissingFiles",
        default: Words("`spark.sql.files.ignoreMissingFiles`"),
        meaning: "Go on, and count it, when a planned file is gone.",
        set: |o, value| flag(value).map(|on| o.unsettled.ignore_missing_files = Some(on)),
    },
    Opt {
        name: "includeHidden",
        default: Value("false"),
        meaning: "Also read bookkeeping files, such as `_SUCCESS` and names that start with a dot.",
        set: |o, value| flag(value).map(|on| o.include_hidden = on),
    },
    Opt {
        name: "manifest",
        default: Value("false"),
        meaning: "The loaded files list the paths to read, one on each line.",
        set: |o, value| flag(value).map(|on| o.manifest = on),
    },
    Opt {
        name: "maxFileSize",
        default: Value("256m"),
        meaning: "A larger file or entry, stored or inflated, is a bad file. At most `2000m`. \
                  It does not bind `rows=line`, or an archive as a whole.",
        set: |o, value| {
            o.max_file_size = size(value)?;
            if o.max_file_size > LARGEST_VALUE {
                return Err(format!("a row holds at most {}", show_size(LARGEST_VALUE)));
            }
            Ok(())
        },
    },
    Opt {
        name: "maxMemory",
        default: Value("256m"),
        meaning: "The bytes that one executor fetches ahead. The largest value among its running \
                  tasks applies, and each task may always hold one file.",
        set: |o, value| size(value).map(|bytes| o.max_memory = bytes),
    },
];

impl ReadOptions {
    /// Gives their values to the options that depend on the session.
    pub(crate) fn settle(&mut self, session: &Session) -> Result<()> {
        let Unsettled { before, after, ignore_missing_files } = std::mem::take(&mut self.unsettled);
        let settle = |name, value: Option<String>| match value {
            Some(value) => {
                time(&value, session.time_zone()?).map(Some).map_err(|why| bad_value(name, why))
            }
            None => Ok(None),
        };
        self.modified_before = settle("modifiedBefore", before)?;
        self.modified_after = settle("modifiedAfter", after)?;
        self.ignore_missing_files = ignore_missing_files.unwrap_or(session.ignore_missing_files);
        Ok(())
    }

    pub fn encoding(&self) -> Option<&'static Encoding> {
        Encoding::for_label(self.charset.as_ref()?.as_bytes())
    }
}

fn charset(label: &str) -> Result<&'static Encoding, String> {
    // Python and Java spell some labels with other punctuation: `latin-1`, `euc_jp`.
    [label.into(), label.replace('_', "-"), label.replace(['_', '-'], "")]
        .iter()
        .find_map(|label: &String| Encoding::for_label_no_replacement(label.as_bytes()))
        .ok_or_else(|| {
            format!("'{label}' is not a WHATWG label such as utf-8, windows-1252, gbk or shift_jis")
        })
}

fn time(value: &str, zone: TimeZone) -> Result<Timestamp, String> {
    let local = || value.parse::<DateTime>().and_then(|time| zone.to_timestamp(time));
    value.parse().or_else(|_| local()).map_err(|_| {
        format!("'{value}' is not a time such as 2024-06-01 or 2024-06-01T13:00:00+02:00")
    })
}
