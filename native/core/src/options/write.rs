//! The options of a write, and what the name of its path implies.

use std::num::NonZeroU64;

use trawl_write::{Compression, Format, Layout};

use super::Fallback::{Value, Words};
use super::{Opt, choice, count, flag};
use crate::{Error, Result};

#[derive(Default)]
pub struct WriteOptions {
    format: Option<Kind>,
    compression: Option<Compression>,
    compression_level: Option<usize>,
    single_file: Option<bool>,
    header: bool,
    escape_formulas: bool,
    strict_text: bool,
    ignore_null_fields: Option<bool>,
    /// `Some(None)` is no limit, whatever Spark's setting says.
    max_records_per_file: Option<Option<NonZeroU64>>,
    dynamic_overwrite: Option<bool>,
}

/// Spark's settings that stand in for options that are not given.
#[derive(Default, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Defaults {
    keep_null_fields: bool,
    /// No limit, unless it is above zero.
    max_records_per_file: i64,
    dynamic_overwrite: bool,
}

#[derive(Clone, Copy)]
enum Kind {
    Json,
    Csv,
    Text,
}

// The names of values, which serve as suffixes too.
const FORMATS: &[(&str, Kind)] = &[
    ("json", Kind::Json),
    ("csv", Kind::Csv),
    ("text", Kind::Text),
    ("jsonl", Kind::Json),
    ("ndjson", Kind::Json),
    ("txt", Kind::Text),
];
const CODECS: &[(&str, Compression)] = &[
    ("gzip", Compression::GZIP),
    ("zstd", Compression::ZSTD),
    ("gz", Compression::GZIP),
    ("zst", Compression::ZSTD),
];
const NO_CODEC: &[(&str, Compression)] =
    &[("none", Compression::None), ("uncompressed", Compression::None)];

// Suffixes that promise what Trawl does not write.
const OTHER_FORMATS: [&str; 5] = ["avro", "orc", "parquet", "tsv", "xlsx"];
const OTHER_CODECS: [&str; 7] = ["br", "bz2", "deflate", "lz4", "snappy", "xz", "zip"];

pub const OPTIONS: &[Opt<WriteOptions>] = &[
    Opt {
        name: "outputFormat",
        default: Words("from the name, else `json`"),
        meaning: "`json` (JSON Lines), `csv` or `text`.",
        set: |options, value| choice(value, FORMATS).map(|kind| options.format = Some(kind)),
    },
    Opt {
        name: "compression",
        default: Words("from the name, else `none`"),
        meaning: "`none`, `gzip` or `zstd`.",
        set: |options, value| {
            choice(value, &[NO_CODEC, CODECS].concat())
                .map(|codec| options.compression = Some(codec))
        },
    },
    Opt {
        name: "compressionLevel",
        default: Words("`3`"),
        meaning: "1 to 9 for gzip, and 1 to 22 for zstd. Higher is smaller and slower.",
        set: |options, value| count(value).map(|level| options.compression_level = Some(level)),
    },
    Opt {
        name: "singleFile",
        default: Words("whether the name ends in a format's or a compression's suffix"),
        meaning: "The path is one file, and not a folder of parts.",
        set: |options, value| flag(value).map(|on| options.single_file = Some(on)),
    },
    Opt {
        name: "header",
        default: Value("true"),
        meaning: "CSV: each file starts with the names of the columns.",
        set: |options, value| flag(value).map(|on| options.header = on),
    },
    Opt {
        name: "escapeFormulas",
        default: Value("true"),
        meaning: "CSV: a string that a spreadsheet would run gets a leading `'`. A plain number does not.",
        set: |options, value| flag(value).map(|on| options.escape_formulas = on),
    },
    Opt {
        name: "strictText",
        default: Value("true"),
        meaning: "Text: a null or a line break is an error. `false` writes them as Spark does.",
        set: |options, value| flag(value).map(|on| options.strict_text = on),
    },
    Opt {
        name: "ignoreNullFields",
        default: Words("Spark's setting, else `true`"),
        meaning: "JSON: fields that are null are left out.",
        set: |options, value| flag(value).map(|on| options.ignore_null_fields = Some(on)),
    },
    Opt {
        name: "maxRecordsPerFile",
        default: Words("Spark's setting, else `0`"),
        meaning: "Folders: the most rows in a part. `0` sets no limit.",
        set: |options, value| {
            let is_off = value.trim().parse::<i64>().is_ok_and(|number| number <= 0);
            let rows = if is_off { 0 } else { count(value)? };
            options.max_records_per_file = Some(NonZeroU64::new(rows as u64));
            Ok(())
        },
    },
    Opt {
        name: "partitionOverwriteMode",
        default: Words("Spark's setting, else `static`"),
        meaning: "With `dynamic`, an overwrite replaces only the `partitionBy` folders that it writes to.",
        set: |options, value| {
            let modes = [("static", false), ("dynamic", true)];
            choice(value, &modes).map(|on| options.dynamic_overwrite = Some(on))
        },
    },
];

impl WriteOptions {
    /// Fills in what was not given, from the suffixes of `key` and from `defaults`.
    pub fn settle(
        &self,
        key: &str,
        partition_by: Vec<String>,
        defaults: &Defaults,
    ) -> Result<(Format, Compression, Layout)> {
        let name = key.trim_end_matches('/').rsplit('/').next().unwrap_or(key);
        let mut suffixes = name.split('.').skip(1).collect::<Vec<_>>();
        let named_codec = take_suffix(&mut suffixes, CODECS);
        let named_format = take_suffix(&mut suffixes, FORMATS);
        if let (None, Some(suffix)) = (named_format, suffixes.last()) {
            let is_among = |others: &[&str]| others.contains(&&*suffix.to_ascii_lowercase());
            if self.compression.is_none() && is_among(&OTHER_CODECS)
                || self.format.is_none() && is_among(&OTHER_FORMATS)
            {
                return Err(Error::Invalid(format!(
                    "the name {name} promises .{suffix}, which Trawl does not write; end it in \
                     .jsonl, .csv or .txt, and then .gz or .zst to compress"
                )));
            }
        }

        let format = match self.format.or(named_format).unwrap_or(Kind::Json) {
            Kind::Json => Format::Json {
                keep_nulls: self.ignore_null_fields.map_or(defaults.keep_null_fields, |on| !on),
            },
            Kind::Csv => Format::Csv { header: self.header, escape_formulas: self.escape_formulas },
            Kind::Text => Format::Text { strict: self.strict_text },
        };
        let compression = self.compression.or(named_codec).unwrap_or(Compression::None);
        let compression = self
            .compression_level
            .map_or(Ok(compression), |level| compression.with_level(level))?;

        let names_a_file = (named_codec.is_some() || named_format.is_some()) && !key.ends_with('/');
        let layout = if !self.single_file.unwrap_or(names_a_file) {
            let spark_limit =
                NonZeroU64::new(defaults.max_records_per_file.try_into().unwrap_or(0));
            Layout::Folder {
                partition_by,
                max_records_per_file: self.max_records_per_file.unwrap_or(spark_limit),
                dynamic_overwrite: self.dynamic_overwrite.unwrap_or(defaults.dynamic_overwrite),
            }
        } else if partition_by.is_empty() && self.max_records_per_file.flatten().is_none() {
            Layout::SingleFile
        } else {
            let splitter =
                if partition_by.is_empty() { "maxRecordsPerFile" } else { "partitionBy" };
            return Err(Error::Invalid(format!(
                "{splitter} makes several files, and {name} is to be a single file; set \
                 singleFile=false to make it a folder"
            )));
        };
        Ok((format, compression, layout))
    }
}

/// Removes the last suffix if `known` has it.
fn take_suffix<V: Copy>(suffixes: &mut Vec<&str>, known: &[(&str, V)]) -> Option<V> {
    let value = choice(suffixes.last()?, known).ok()?;
    suffixes.pop();
    Some(value)
}
