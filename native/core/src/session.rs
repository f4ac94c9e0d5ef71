//! What a job takes from its surroundings.

use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use trawl_store::{Location, Settings};

use crate::{Error, Result};

/// Spark's and Hadoop's settings, or their stand-ins where there is no JVM.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default = "Session::local")]
pub struct Session {
    /// An IANA name or an offset such as `+08:00`, for times that give no offset.
    pub zone: String,
    /// Hadoop's `fs.defaultFS`.
    pub default_fs: Option<String>,
    /// Hadoop's working directory on that file system.
    pub working_dir: Option<String>,
    /// How many tasks can run at once.
    pub cores: usize,
    pub max_partition_bytes: u64,
    pub ignore_missing_files: bool,
    pub settings: Settings,
}

impl Session {
    /// The session of a process with no JVM.
    pub fn local() -> Self {
        Self {
            zone: "UTC".into(),
            default_fs: None,
            working_dir: None,
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            max_partition_bytes: 128 << 20,
            ignore_missing_files: false,
            settings: Settings::default(),
        }
    }

    /// Where a path leads. One with no scheme resolves as it does in Spark.
    pub fn locate(&self, path: &str) -> Result<Location> {
        let mut folder = None;
        for base in [&self.default_fs, &self.working_dir].into_iter().flatten() {
            folder = Some(Location::parse(base, folder.as_ref())?);
        }
        Ok(Location::parse(path, folder.as_ref())?)
    }

    pub fn time_zone(&self) -> Result<TimeZone> {
        let name = self.zone.as_str();
        // Java reads `GMT+8` as east of Greenwich, where POSIX reads it as west.
        let offset = ["UTC", "GMT", "UT"].iter().find_map(|prefix| name.strip_prefix(prefix));
        let zone = match offset.unwrap_or(name) {
            "" | "Z" | "Etc/UTC" => Ok(TimeZone::UTC),
            offset if offset.starts_with(['+', '-']) => {
                let (sign, digits) = offset.split_at(1);
                let padding = if digits.find(':').unwrap_or(digits.len()) == 1 { "0" } else { "" };
                DateTimeParser::new().parse_time_zone(format!("{sign}{padding}{digits}"))
            }
            _ => TimeZone::get(name),
        };
        zone.map_err(|_| {
            Error::Invalid(format!(
                "the time zone '{name}' is unknown; give a name such as Europe/Paris, \
                 or an offset such as +01:00"
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zones_are_read_as_java_reads_them() {
        let hours = |zone: &str| {
            let zone = Session { zone: zone.into(), ..Session::local() }.time_zone().ok()?;
            Some(f64::from(zone.to_offset(jiff::Timestamp::UNIX_EPOCH).seconds()) / 3600.0)
        };
        for (zone, expected) in [("UTC", 0.0), ("Z", 0.0), ("GMT+8", 8.0), ("-03:30", -3.5)] {
            assert_eq!(hours(zone), Some(expected), "{zone}");
        }
        assert_eq!(hours("Asia/Tokyo"), Some(9.0));
        assert_eq!(hours("Mars/Olympus"), None);
    }
}
