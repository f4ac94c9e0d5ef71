//! The spelling of numbers, times and intervals, which JSON and CSV share.

use std::io::{self, Write};

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, civil};

use crate::columns::Unit;
use crate::rows::Scalar;

const SECOND: i64 = 1_000_000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

impl Scalar {
    /// Whether JSON takes the spelling without quotes.
    pub(super) fn is_json_literal(self) -> bool {
        match self {
            Self::Boolean(_) | Self::Integer(_) | Self::Decimal { .. } => true,
            Self::Float(number) => number.is_finite(),
            Self::Double(number) => number.is_finite(),
            _ => false,
        }
    }

    pub(super) fn spell(self, zone: &TimeZone, out: &mut Vec<u8>) {
        let written = match self {
            Self::Boolean(truth) => write!(out, "{truth}"),
            Self::Integer(number) => out.write_all(itoa::Buffer::new().format(number).as_bytes()),
            Self::Float(number) => float(number, out),
            Self::Double(number) => float(number, out),
            Self::Decimal { unscaled, scale } => decimal(unscaled, scale.into(), out),
            Self::Date(days) => date(days.into(), out),
            Self::Time(nanos) => time(nanos / 1000, out),
            Self::Timestamp(micros) => timestamp(micros, zone, out),
            Self::LocalTimestamp(micros) => date_and_time(micros, out),
            Self::Interval { count, first, last } => interval(count, first, last, out),
            Self::Uuid(bits) => {
                let hex = format!("{bits:032x}");
                let groups = [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &hex[group]);
                out.write_all(groups.join("-").as_bytes())
            }
        };
        written.expect("a vector takes every write");
    }
}

/// The fewest digits that read back as `number`, or Java's name for what is not a number.
fn float(number: impl Into<f64> + serde::Serialize + Copy, out: &mut Vec<u8>) -> io::Result<()> {
    match number.into() {
        f64::INFINITY => out.write_all(b"Infinity"),
        f64::NEG_INFINITY => out.write_all(b"-Infinity"),
        wide if wide.is_nan() => out.write_all(b"NaN"),
        _ => Ok(serde_json::to_writer(out, &number)?),
    }
}

fn decimal(unscaled: i128, scale: usize, out: &mut Vec<u8>) -> io::Result<()> {
    out.extend((unscaled < 0).then_some(b'-'));
    write!(out, "{:01$}", unscaled.unsigned_abs(), scale + 1)?;
    if scale > 0 {
        out.insert(out.len() - scale, b'.');
    }
    Ok(())
}

fn date(days: i64, out: &mut Vec<u8>) -> io::Result<()> {
    // Spark's years go far beyond jiff's, and the calendar repeats every 400 of them.
    const CYCLE: i64 = 146_097;
    let date = civil::date(1970, 1, 1) + SignedDuration::from_hours(days.rem_euclid(CYCLE) * 24);
    match i64::from(date.year()) + days.div_euclid(CYCLE) * 400 {
        year @ 0..=9999 => write!(out, "{year:04}")?,
        year => write!(out, "{year:+05}")?,
    }
    write!(out, "-{:02}-{:02}", date.month(), date.day())
}

/// Shows milliseconds, as Spark does, and microseconds where there are any.
fn time(micros: i64, out: &mut Vec<u8>) -> io::Result<()> {
    write!(
        out,
        "{:02}:{:02}:{:02}",
        micros / HOUR,
        micros % HOUR / MINUTE,
        micros % MINUTE / SECOND
    )?;
    match micros % SECOND {
        fraction if fraction % 1000 == 0 => write!(out, ".{:03}", fraction / 1000),
        fraction => write!(out, ".{fraction:06}"),
    }
}

fn date_and_time(micros: i64, out: &mut Vec<u8>) -> io::Result<()> {
    date(micros.div_euclid(DAY), out)?;
    out.push(b'T');
    time(micros.rem_euclid(DAY), out)
}

fn timestamp(micros: i64, zone: &TimeZone, out: &mut Vec<u8>) -> io::Result<()> {
    // ISO 8601 has no offsets with seconds, such as zones had before 1900: those are put in UTC.
    let offset = Timestamp::from_microsecond(micros)
        .map(|instant| i64::from(zone.to_offset(instant).seconds()) * SECOND)
        .ok()
        .filter(|offset| offset % MINUTE == 0)
        .unwrap_or(0);
    date_and_time(micros + offset, out)?;
    if offset == 0 {
        return out.write_all(b"Z");
    }
    let sign = if offset < 0 { '-' } else { '+' };
    write!(out, "{sign}{:02}:{:02}", offset.abs() / HOUR, offset.abs() % HOUR / MINUTE)
}

/// The SQL literal, such as `INTERVAL '1 02:03' DAY TO MINUTE`, which is what Spark reads.
fn interval(count: i64, first: Unit, last: Unit, out: &mut Vec<u8>) -> io::Result<()> {
    write!(out, "INTERVAL '{}", if count < 0 { "-" } else { "" })?;
    let mut rest = count.unsigned_abs();
    for unit in Unit::ALL.into_iter().filter(|unit| (first..=last).contains(unit)) {
        let (size, separator, digits) = match unit {
            Unit::Year => (12, "", 1),
            Unit::Month => (1, "-", 1),
            Unit::Day => (DAY as u64, "", 1),
            Unit::Hour => (HOUR as u64, " ", 2),
            Unit::Minute => (MINUTE as u64, ":", 2),
            Unit::Second => (SECOND as u64, ":", 2),
        };
        write!(out, "{}{:0digits$}", if unit == first { "" } else { separator }, rest / size)?;
        rest %= size;
    }
    if last == Unit::Second && rest > 0 {
        write!(out, ".{}", format!("{rest:06}").trim_end_matches('0'))?;
    }
    write!(out, "' {}", first.name())?;
    if first == last { Ok(()) } else { write!(out, " TO {}", last.name()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_at_the_edges_are_spelt_in_full() {
        let zone = TimeZone::fixed(jiff::tz::Offset::from_seconds(-(3 * 3600 + 1800)).unwrap());
        let interval = |count, first, last| Scalar::Interval { count, first, last };
        for (scalar, text) in [
            (Scalar::Float(0.1), "0.1"),
            (Scalar::Double(-0.0), "-0.0"),
            (Scalar::Float(f32::NEG_INFINITY), "-Infinity"),
            (Scalar::Decimal { unscaled: -5, scale: 3 }, "-0.005"),
            (Scalar::Decimal { unscaled: 120, scale: 0 }, "120"),
            (Scalar::Date(-719_529), "-0001-12-31"),
            (Scalar::Date(i32::MAX), "+5881580-07-11"),
            (Scalar::Timestamp(-1), "1969-12-31T20:29:59.999999-03:30"),
            (Scalar::Timestamp(i64::MAX), "+294247-01-10T04:00:54.775807Z"),
            (Scalar::LocalTimestamp(1_500_000), "1970-01-01T00:00:01.500"),
            (interval(-14, Unit::Year, Unit::Month), "INTERVAL '-1-2' YEAR TO MONTH"),
            (interval(26 * HOUR, Unit::Hour, Unit::Hour), "INTERVAL '26' HOUR"),
            (
                interval(DAY + 10, Unit::Day, Unit::Second),
                "INTERVAL '1 00:00:00.00001' DAY TO SECOND",
            ),
            (Scalar::Uuid(0xab << 120 | 1), "ab000000-0000-0000-0000-000000000001"),
        ] {
            let mut out = Vec::new();
            scalar.spell(&zone, &mut out);
            assert_eq!(String::from_utf8(out).unwrap(), text);
        }
    }
}
