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

/// A reading of a clock, and that clock's zone if the text gave one.
pub struct Moment {
    clock: DateTime,
    zone: Option<TimeZone>,
}

impl Moment {
    pub fn parse(text: &str) -> Result<Moment, Reason> {
        if let Ok(pieces) = Pieces::parse(text) {
            let zone = match pieces.to_numeric_offset() {
                Some(offset) => Some(TimeZone::fixed(offset)),
                None => pieces.to_time_zone().map_err(|_| NOT_A_DATE)?,
            };
            let clock = pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()));
            return Ok(Moment { clock, zone });
        }
        let zoned = rfc2822::parse(text).map_err(|_| NOT_A_DATE)?;
        Ok(Moment { clock: zoned.datetime(), zone: Some(zoned.time_zone().clone()) })
    }

    /// The date as it was written, in days since the epoch.
    pub fn days(&self) -> i32 {
        (self.clock.date().duration_since(EPOCH.date()).as_hours() / 24) as i32
    }

    /// Microseconds since the epoch, where `zone` stands in for a missing offset.
    pub fn instant(&self, zone: &TimeZone) -> Result<i64, Reason> {
        // Around a change of the clocks, Spark too takes the offset from before the change.
        let (AmbiguousOffset::Unambiguous { offset }
        | AmbiguousOffset::Gap { before: offset, .. }
        | AmbiguousOffset::Fold { before: offset, .. }) =
            self.zone.as_ref().unwrap_or(zone).to_ambiguous_timestamp(self.clock).offset();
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
