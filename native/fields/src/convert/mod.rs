//! Text to typed values. Nothing is rounded, and nothing ambiguous is guessed.

mod number;
pub mod seams;
mod time;

use std::fmt;

use arrow_array::ArrayRef;
use arrow_buffer::MutableBuffer;
use arrow_schema::{DataType, TimeUnit};
use jiff::tz::TimeZone;

use crate::column::{Column, Values};
use crate::spec::types;
pub use number::DecimalMark;
use number::Number;
use time::Moment;

/// How much of a text that does not convert an error quotes.
const QUOTED_BYTES: usize = 100;

/// Why a text is not a value of some type, with the likely mend.
pub type Reason = &'static str;

/// The type of a single value. Those that a spec cannot name come from a user's schema.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    String,
    Boolean,
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
    Decimal {
        precision: u8,
        scale: u8,
    },
    Date,
    Timestamp,
    LocalTimestamp,
}

impl Kind {
    pub fn decimal(precision: u8, scale: u8) -> Option<Kind> {
        ((1..=38).contains(&precision) && scale <= precision)
            .then_some(Kind::Decimal { precision, scale })
    }

    pub fn is_number(self) -> bool {
        use Kind::*;
        matches!(self, Byte | Short | Int | Long | Float | Double | Decimal { .. })
    }

    pub fn of(data_type: &DataType) -> Option<Kind> {
        Some(match *data_type {
            DataType::Utf8 => Kind::String,
            DataType::Boolean => Kind::Boolean,
            DataType::Int8 => Kind::Byte,
            DataType::Int16 => Kind::Short,
            DataType::Int32 => Kind::Int,
            DataType::Int64 => Kind::Long,
            DataType::Float32 => Kind::Float,
            DataType::Float64 => Kind::Double,
            DataType::Decimal128(precision, scale) => {
                Kind::decimal(precision, scale.try_into().ok()?)?
            }
            DataType::Date32 => Kind::Date,
            DataType::Timestamp(TimeUnit::Microsecond, Some(_)) => Kind::Timestamp,
            DataType::Timestamp(TimeUnit::Microsecond, None) => Kind::LocalTimestamp,
            _ => return None,
        })
    }

    pub fn data_type(self) -> DataType {
        match self {
            Kind::String => DataType::Utf8,
            Kind::Boolean => DataType::Boolean,
            Kind::Byte => DataType::Int8,
            Kind::Short => DataType::Int16,
            Kind::Int => DataType::Int32,
            Kind::Long => DataType::Int64,
            Kind::Float => DataType::Float32,
            Kind::Double => DataType::Float64,
            Kind::Decimal { precision, scale } => {
                DataType::Decimal128(precision, scale.cast_signed())
            }
            Kind::Date => DataType::Date32,
            Kind::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
            Kind::LocalTimestamp => DataType::Timestamp(TimeUnit::Microsecond, None),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Kind::Decimal { precision, scale } => write!(formatter, "decimal({precision},{scale})"),
            Kind::LocalTimestamp => formatter.write_str("timestamp_ntz"),
            plain => formatter.write_str(&format!("{plain:?}").to_lowercase()),
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Conversion {
    pub kind: Kind,
    pub mark: DecimalMark,
}

impl Conversion {
    /// Adds a row to the column: the text's value, or null if it is empty or does not convert.
    /// `digits` is working space.
    pub fn push<'t>(
        self,
        text: &'t str,
        zone: &TimeZone,
        digits: &mut String,
        column: &mut Column,
    ) -> Result<(), Unreadable<'t>> {
        let written = match &mut column.values {
            Values::Text { text: out, .. } => {
                out.push_str(text);
                Some(Ok(()))
            }
            Values::Fixed { bytes, .. } => Some(trim(text))
                .filter(|text| !text.is_empty())
                .map(|text| self.write(text, zone, digits, bytes)),
            Values::List { .. } | Values::Struct { .. } => {
                unreachable!("not a column of single values")
            }
        };
        if written == Some(Ok(())) {
            column.commit()
        } else {
            column.push_null()
        }
        written.unwrap_or(Ok(())).map_err(|reason| Unreadable {
            text: trim(text),
            kind: self.kind,
            reason,
        })
    }

    fn write(
        self,
        text: &str,
        zone: &TimeZone,
        digits: &mut String,
        out: &mut MutableBuffer,
    ) -> Result<(), Reason> {
        let number = |digits| Number::parse(text, self.mark, digits);
        match self.kind {
            Kind::String => unreachable!("a string has no fixed width"),
            Kind::Boolean => out.push(u8::from(boolean(text)?)),
            Kind::Byte => out.push(number(digits)?.integer::<i8>()?),
            Kind::Short => out.push(number(digits)?.integer::<i16>()?),
            Kind::Int => out.push(number(digits)?.integer::<i32>()?),
            Kind::Long => out.push(number(digits)?.integer::<i64>()?),
            Kind::Float => out.push(number(digits)?.float::<f32>()?),
            Kind::Double => out.push(number(digits)?.float::<f64>()?),
            Kind::Decimal { precision, scale } => {
                out.push(number(digits)?.decimal(precision, scale)?)
            }
            Kind::Date => out.push(Moment::parse(text)?.days()),
            Kind::Timestamp => out.push(Moment::parse(text)?.instant(zone)?),
            Kind::LocalTimestamp => out.push(Moment::parse(text)?.wall_clock()?),
        }
        Ok(())
    }
}

/// A text that is not a value of its type.
pub struct Unreadable<'a> {
    pub text: &'a str,
    pub kind: Kind,
    pub reason: Reason,
}

impl fmt::Display for Unreadable<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let quoted = &self.text[..self.text.floor_char_boundary(QUOTED_BYTES)];
        let cut = if quoted.len() < self.text.len() { "..." } else { "" };
        write!(formatter, "cannot read \"{quoted}{cut}\" as {}", self.kind)
    }
}

/// Reads the name of a type, as Spark SQL spells it.
pub fn parse_type(name: &str) -> Result<DataType, String> {
    types::parse(name).map(Kind::data_type)
}

/// Converts texts as fields do, into a column of a type from [`parse_type`].
pub fn convert_texts<'a>(
    texts: impl IntoIterator<Item = Option<&'a str>>,
    data_type: &DataType,
    zone: &TimeZone,
) -> Result<ArrayRef, String> {
    let kind = Kind::of(data_type).ok_or_else(|| format!("a text cannot become {data_type}"))?;
    let conversion = Conversion { kind, mark: DecimalMark::Point };
    let (mut column, mut digits) = (Column::new(data_type), String::new());
    for text in texts {
        match text {
            Some(text) => conversion
                .push(text, zone, &mut digits, &mut column)
                .map_err(|error| error.to_string())?,
            None => column.push_null(),
        }
    }
    Ok(column.finish())
}

/// Strips white space, and the invisible marks that pages put around numbers and dates.
fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| {
        c.is_whitespace()
            || matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
    })
}

/// Takes the words that Spark's own cast takes.
fn boolean(text: &str) -> Result<bool, Reason> {
    let is_among = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_among(["true", "t", "yes", "y", "1"]) {
        Ok(true)
    } else if is_among(["false", "f", "no", "n", "0"]) {
        Ok(false)
    } else {
        Err("expected true, false, yes, no, 1 or 0; read other words as a string")
    }
}
