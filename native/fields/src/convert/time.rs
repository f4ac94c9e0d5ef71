//! Dates and times in ISO 8601 or RFC 2822.

use jiff::SignedDuration;
use jiff::civil::{DateTime, Time, datetime};
use jiff::fmt::{rfc2822, temporal::Pieces};
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use super::Reason;

const EPOCH: DateTime = datetime(1970, 1, 1, 0, 0, 0, 0);
const NOT_A_DATE: Reason = r#"expected a real date in ISO 8601 (2024-03-31, 2024-03-31T09:30:00+02:00) or RFC 2822; pick one out with "regex" or ::attr(datetime), or read a string and convert it afterwards"#;
const TOO_PRECISE: Reason =
    r#"it is finer than a microsecond, and nothing is rounded; cut the excess digits with "regex""#;
const UNKNOWN_ZONE: Reason = r#"its zone's abbreviation is not one of RFC 2822's, and may stand for several offsets; cut it off with "regex" to use the session's zone"#;

/// The RFC lets any other abbreviation pass for UTC, which would silently shift the time.
const ZONE_WORDS: [&str; 12] =
    ["Z", "UT", "UTC", "GMT", "EST", "EDT", "CST", "CDT", "MST", "MDT", "PST", "PDT"];

/// A reading of a clock.
pub struct Moment {
    clock: DateTime,
    /// The clock's zone, if the text gave one.
    zone: Result<Option<TimeZone>, Reason>,
}

impl Moment {
    pub fn parse(text: &str) -> Result<Moment, Reason> {
        Moment::iso_8601(text)
            .or_else(|| Moment::rfc_2822(text))
            .or_else(|| Moment::iso_8601(&tightened(text)?))
            .ok_or(NOT_A_DATE)
    }

    fn iso_8601(text: &str) -> Option<Moment> {
        let pieces = Pieces::parse(text).ok()?;
        let zone = match pieces.to_numeric_offset() {
            Some(offset) => Some(TimeZone::fixed(offset)),
            None => pieces.to_time_zone().ok()?,
        };
        let clock = pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()));
        Some(Moment { clock, zone: Ok(zone) })
    }

    fn rfc_2822(text: &str) -> Option<Moment> {
        // A comment in brackets may follow the zone.
        let last = text.split('(').next()?.split_whitespace().next_back()?;
        if last.contains(':') {
            let clock = rfc2822::parse(&format!("{text} UT")).ok()?.datetime();
            return Some(Moment { clock, zone: Ok(None) });
        }
        let zoned = rfc2822::parse(text).ok()?;
        let is_known = last.starts_with(['+', '-'])
            || ZONE_WORDS.iter().any(|word| word.eq_ignore_ascii_case(last));
        let zone = if is_known { Ok(Some(zoned.time_zone().clone())) } else { Err(UNKNOWN_ZONE) };
        Some(Moment { clock: zoned.datetime(), zone })
    }

    /// The date as it was written, in days since the epoch.
    pub fn days(&self) -> i32 {
        (self.clock.date().duration_since(EPOCH.date()).as_hours() / 24) as i32
    }

    /// Microseconds since the epoch, where `zone` stands in for a missing offset.
    pub fn instant(&self, zone: &TimeZone) -> Result<i64, Reason> {
        let zone = self.zone.as_ref().map_err(|reason| *reason)?.as_ref().unwrap_or(zone);
        // Around a change of the clocks, Spark too takes the offset from before the change.
        let (AmbiguousOffset::Unambiguous { offset }
        | AmbiguousOffset::Gap { before: offset, .. }
        | AmbiguousOffset::Fold { before: offset, .. }) =
            zone.to_ambiguous_timestamp(self.clock).offset();
        self.microseconds(offset)
    }

    /// The clock's reading as it was written, in microseconds since the epoch.
    pub fn wall_clock(&self) -> Result<i64, Reason> {
        self.microseconds(Offset::UTC)
    }

    // Counted from the civil time, as `jiff::Timestamp` ends a day before 9999-12-31, which pages
    // use for "never".
    fn microseconds(&self, offset: Offset) -> Result<i64, Reason> {
        if self.clock.subsec_nanosecond() % 1000 != 0 {
            return Err(TOO_PRECISE);
        }
        let elapsed =
            self.clock.duration_since(EPOCH) - SignedDuration::from_secs(offset.seconds().into());
        Ok(elapsed.as_micros() as i64)
    }
}

/// Respells the loose ISO 8601 that site generators print: `2024-3-1`, and a time followed by
/// ` +0100` or ` UTC`.
fn tightened(text: &str) -> Option<String> {
    let (date, time) = text.split_at(text.find(['T', ' ']).unwrap_or(text.len()));
    let (year, rest) = date.split_once('-')?;
    let (month, day) = rest.split_once('-')?;
    let time = match time.rsplit_once(' ').filter(|(clock, _)| clock.contains(':')) {
        Some((clock, "UTC" | "GMT")) if !clock.contains(['+', '-']) => format!("{clock}Z"),
        Some((clock, offset)) if offset.starts_with(['+', '-']) => format!("{clock}{offset}"),
        _ => time.into(),
    };
    (year.len() == 4).then(|| format!("{year}-{month:0>2}-{day:0>2}{time}"))
}
