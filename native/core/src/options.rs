//! Options, each declared once, in a table that drives parsing, suggestions and the reference page.

pub mod read;
#[cfg(test)]
mod reference;
pub mod write;

use std::collections::BTreeMap;

use crate::{Error, Result, Session};

/// One option of a `T`.
pub struct Opt<T> {
    pub name: &'static str,
    pub default: Fallback,
    /// Markdown, for the reference page.
    pub meaning: &'static str,
    /// Stores a value, or says what is wrong with it.
    pub set: fn(&mut T, &str) -> Result<(), String>,
}

/// What holds when an option is not given.
#[derive(Clone, Copy)]
pub enum Fallback {
    /// This value, set as if the user had given it.
    Value(&'static str),
    /// Something that is settled later, and that these words describe. May be empty.
    Words(&'static str),
}

/// Parsed options: those of one table, and those that reading and writing share.
#[derive(Default)]
pub struct Given<T> {
    pub options: T,
    /// From `path` and `paths`, which is how Spark passes the arguments of `load` and `save`.
    pub paths: Vec<String>,
    /// Hadoop's settings, given as options. They may hold secrets.
    pub hadoop: BTreeMap<String, String>,
    pub zone: Option<String>,
    pub endpoint: Option<String>,
    pub anonymous: Option<bool>,
}

const HADOOP_PREFIXES: [&str; 3] = ["fs.", "google.cloud.", "hadoop.security."];

/// Spark's Hive catalog adds this to the options of a table.
const ADDED_BY_SPARK: &str = "serialization.format";

/// What other sources call our options.
const SYNONYMS: &[(&str, &str)] = &[
    ("basePath", "partitionColumns"),
    ("codec", "compression"),
    ("encoding", "charset"),
    ("format", "outputFormat"),
    ("ignoreCorruptFiles", "mode"),
    ("minPartitions", "numPartitions"),
    ("recursive", "recursiveFileLookup"),
    ("selectors", "fields"),
    ("wholetext", "rows"),
];

impl<T> Given<T> {
    const SHARED: [Opt<Self>; 5] = [
        Opt {
            name: "path",
            default: Fallback::Words(""),
            meaning: "The argument of `load` or `save`.",
            set: |given, value| {
                given.paths.push(value.into());
                Ok(())
            },
        },
        Opt {
            name: "paths",
            default: Fallback::Words(""),
            meaning: "Several arguments of `load`, as a JSON array.",
            set: |given, value| {
                let paths = serde_json::from_str::<Vec<String>>(value);
                given.paths.extend(paths.map_err(|_| "expected a JSON array of strings")?);
                Ok(())
            },
        },
        Opt {
            name: "timeZone",
            default: Fallback::Words("Spark's session zone, else UTC"),
            meaning: "The zone of times that give no offset.",
            set: |given, value| text(value).map(|zone| given.zone = Some(zone)),
        },
        Opt {
            name: "endpoint",
            default: Fallback::Words("from Hadoop's settings"),
            meaning: "The store's address, such as `http://localhost:9000`.",
            set: |given, value| text(value).map(|address| given.endpoint = Some(address)),
        },
        Opt {
            name: "anonymous",
            default: Fallback::Words("from Hadoop's settings"),
            meaning: "`true` sends no credentials.",
            set: |given, value| flag(value).map(|on| given.anonymous = Some(on)),
        },
    ];

    /// Lays the shared options over the session's settings.
    pub fn apply(&self, session: &mut Session) {
        let settings = &mut session.settings;
        if !self.hadoop.is_empty() {
            settings.hadoop.get_or_insert_default().extend(self.hadoop.clone());
        }
        settings.endpoint = self.endpoint.clone().or(settings.endpoint.take());
        settings.anonymous = self.anonymous.unwrap_or(settings.anonymous);
        if let Some(zone) = &self.zone {
            session.zone.clone_from(zone);
        }
    }
}

/// Reads `pairs` by `table`. Names ignore letter case.
pub fn parse<T: Default>(table: &[Opt<T>], pairs: &[(String, String)]) -> Result<Given<T>> {
    let mut given = Given::<T>::default();
    for option in table {
        if let Fallback::Value(value) = option.default {
            option.store(&mut given.options, value)?;
        }
    }
    for (name, value) in pairs {
        if let Some(option) = find(table, name) {
            option.store(&mut given.options, value)?;
        } else if let Some(option) = find(&Given::SHARED, name) {
            option.store(&mut given, value)?;
        } else if let Some(setting) = hadoop_setting(name) {
            given.hadoop.insert(setting, value.clone());
        } else if !name.eq_ignore_ascii_case(ADDED_BY_SPARK) {
            return Err(unknown(names(table), name));
        }
    }
    Ok(given)
}

/// Parts the options of a job into those of its read and those of its write. Shared ones go to both.
pub fn divide(pairs: &[(String, String)]) -> Result<[Vec<(String, String)>; 2]> {
    let (mut reading, mut writing) = (Vec::new(), Vec::new());
    for pair @ (name, _) in pairs {
        if find(read::OPTIONS, name).is_some() {
            reading.push(pair.clone());
        } else if find(write::OPTIONS, name).is_some() {
            writing.push(pair.clone());
        } else if find(&Given::<()>::SHARED, name).is_some() || hadoop_setting(name).is_some() {
            reading.push(pair.clone());
            writing.push(pair.clone());
        } else {
            return Err(unknown(names(read::OPTIONS).chain(names(write::OPTIONS)), name));
        }
    }
    Ok([reading, writing])
}

/// The setting of Hadoop's that an option overrides, if any.
fn hadoop_setting(name: &str) -> Option<String> {
    let lower = name.to_ascii_lowercase();
    let is_hadoops = HADOOP_PREFIXES.iter().any(|prefix| lower.starts_with(prefix));
    // Hadoop's own names are in lower case, but for a few that hold a class or an account.
    let as_hadoop_spells = name.starts_with(|first: char| first.is_ascii_lowercase());
    is_hadoops.then(|| if as_hadoop_spells { name.into() } else { lower })
}

fn names<T>(table: &[Opt<T>]) -> impl Iterator<Item = &'static str> {
    table.iter().map(|option| option.name)
}

fn find<'t, T>(table: &'t [Opt<T>], name: &str) -> Option<&'t Opt<T>> {
    table.iter().find(|option| option.name.eq_ignore_ascii_case(name))
}

impl<T> Opt<T> {
    fn store(&self, target: &mut T, value: &str) -> Result<()> {
        (self.set)(target, value).map_err(|cause| bad_value(self.name, cause))
    }
}

/// The error for a value of the option `name`.
pub fn bad_value(name: &str, cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("bad value for the option {name}: {cause}"))
}

fn unknown(known: impl Iterator<Item = &'static str>, name: &str) -> Error {
    let names: Vec<_> = known.chain(names(&Given::<()>::SHARED)).collect();
    let synonym = SYNONYMS
        .iter()
        .find(|(theirs, ours)| theirs.eq_ignore_ascii_case(name) && names.contains(ours));
    let meant = synonym.map(|(_, ours)| *ours).or_else(|| name.strip_prefix("spark.hadoop."));
    Error::Invalid(match meant {
        Some(meant) => format!("unknown option '{name}'; did you mean {meant}?"),
        None => format!("unknown option '{name}'; {}", suggest(name, &names)),
    })
}

/// Names the one of `known` that `typed` is a slip for, or else all of them.
pub fn suggest(typed: &str, known: &[&str]) -> String {
    let plain = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
    let typed = plain(typed);
    let likeness = |name: &str| strsim::normalized_damerau_levenshtein(&typed, &plain(name));
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(best) if likeness(best) >= 0.55 => format!("did you mean {best}?"),
        _ => format!("expected one of {}", known.join(", ")),
    }
}

/// One of some named values, in any letter case.
pub fn choice<V: Copy>(value: &str, choices: &[(&str, V)]) -> Result<V, String> {
    let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(value.trim()));
    chosen.map(|(_, chosen)| *chosen).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        format!("'{value}' is unknown; {}", suggest(value, &names))
    })
}

pub fn flag(value: &str) -> Result<bool, String> {
    choice(value, &[("true", true), ("false", false)])
}

/// Text that is not blank, trimmed.
pub fn text(value: &str) -> Result<String, String> {
    let text = Some(value.trim()).filter(|text| !text.is_empty());
    text.map(String::from).ok_or_else(|| "it is empty".into())
}

/// A whole number above zero.
pub fn count(value: &str) -> Result<usize, String> {
    // R writes its numbers as `4.0` or `1e+05`.
    let whole =
        |number: &f64| number.fract() == 0.0 && (1.0..=f64::from(i32::MAX)).contains(number);
    let number = value.trim().parse().ok().filter(whole);
    number.map(|n| n as usize).ok_or_else(|| format!("'{value}' is not a whole number above 0"))
}

/// A number of bytes above zero. As in Spark, `k`, `m`, `g` and `t` are powers of 1024.
pub fn size(value: &str) -> Result<u64, String> {
    let lower = value.trim().to_ascii_lowercase();
    let number = lower.trim_end_matches(char::is_alphabetic);
    let power = match &lower[number.len()..] {
        "" | "b" => Some(0),
        "k" | "kb" | "kib" => Some(1),
        "m" | "mb" | "mib" => Some(2),
        "g" | "gb" | "gib" => Some(3),
        "t" | "tb" | "tib" => Some(4),
        _ => None,
    };
    let bytes = number.trim().parse::<f64>().ok().zip(power).map(|(n, p)| n * 1024_f64.powi(p));
    let bytes = bytes.filter(|bytes| (1.0..=i64::MAX as f64).contains(bytes));
    bytes
        .map(|n| n as u64)
        .ok_or_else(|| format!("'{value}' is not a size such as 512k, 64m or 1g"))
}

/// A number of bytes as [`size`] reads it.
pub fn show_size(bytes: u64) -> String {
    let units = [(30, "g"), (20, "m"), (10, "k")];
    match units.into_iter().find(|(shift, _)| bytes.trailing_zeros() >= *shift) {
        Some((shift, unit)) => format!("{}{unit}", bytes >> shift),
        None => bytes.to_string(),
    }
}
