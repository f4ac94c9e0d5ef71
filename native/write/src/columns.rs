//! The names and types of what is written, from Spark's schema or Arrow's.

use arrow_schema::{DataType, Fields, Schema, TimeUnit};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::{Error, Result};

/// The columns of the rows to write.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Columns(pub(crate) Vec<Column>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Column {
    pub name: String,
    pub kind: Type,
}

/// Spark's types, which include all that Trawl reads into Arrow.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Type {
    Void,
    Boolean,
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
    Decimal { precision: u8, scale: u8 },
    String,
    Binary,
    Date,
    Time,
    Timestamp,
    LocalTimestamp,
    Interval { first: Unit, last: Unit },
    Variant,
    Array(Box<Type>),
    Map(Box<Type>, Box<Type>),
    Struct(Vec<Column>),
}

/// A field of an interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Unit {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
}

impl Unit {
    pub const ALL: [Self; 6] =
        [Self::Year, Self::Month, Self::Day, Self::Hour, Self::Minute, Self::Second];

    pub fn name(self) -> &'static str {
        ["YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"][self as usize]
    }

    fn parse(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|unit| unit.name().eq_ignore_ascii_case(name))
    }
}

impl Type {
    pub fn is_nested(&self) -> bool {
        matches!(self, Self::Variant | Self::Array(_) | Self::Map(..) | Self::Struct(_))
    }
}

impl Columns {
    /// Reads what Spark's `StructType.json` gives.
    pub fn from_spark(schema: &Json) -> Result<Self> {
        spark_fields(schema).map(Self)
    }

    pub fn from_arrow(schema: &Schema) -> Result<Self> {
        arrow_fields(schema.fields()).map(Self)
    }
}

fn unwritable(name: &str, kind: impl std::fmt::Display) -> Error {
    Error::Invalid(format!(
        "column '{name}' holds the type {kind}, which cannot be written; cast it to a string"
    ))
}

/// Refuses a name used twice: a reader would keep only one of the two values.
fn distinct(columns: Vec<Column>) -> Result<Vec<Column>> {
    let mut names = std::collections::HashSet::new();
    match columns.iter().find(|column| !names.insert(column.name.as_str())) {
        Some(Column { name, .. }) => {
            Err(Error::Invalid(format!("two columns are named '{name}'; rename or drop one")))
        }
        None => Ok(columns),
    }
}

fn spark_fields(parent: &Json) -> Result<Vec<Column>> {
    let columns = parent["fields"].as_array().into_iter().flatten().map(|field| {
        let name = field["name"].as_str().unwrap_or_default();
        Ok(Column { name: name.to_owned(), kind: spark_type(name, &field["type"])? })
    });
    distinct(columns.collect::<Result<_>>()?)
}

fn spark_type(column: &str, json: &Json) -> Result<Type> {
    let inner = |key: &str| spark_type(column, &json[key]);
    match json["type"].as_str() {
        Some("struct") => spark_fields(json).map(Type::Struct),
        Some("array") => Ok(Type::Array(inner("elementType")?.into())),
        Some("map") => Ok(Type::Map(inner("keyType")?.into(), inner("valueType")?.into())),
        Some("udt") => inner("sqlType"),
        _ => json.as_str().and_then(spark_leaf).ok_or_else(|| unwritable(column, json)),
    }
}

fn spark_leaf(name: &str) -> Option<Type> {
    let words: Vec<_> = name.split([' ', '(', ',', ')']).filter(|word| !word.is_empty()).collect();
    Some(match words[..] {
        ["void"] => Type::Void,
        ["boolean"] => Type::Boolean,
        ["byte"] => Type::Byte,
        ["short"] => Type::Short,
        ["integer"] => Type::Int,
        ["long"] => Type::Long,
        ["float"] => Type::Float,
        ["double"] => Type::Double,
        ["decimal", precision, scale] => {
            Type::Decimal { precision: precision.parse().ok()?, scale: scale.parse().ok()? }
        }
        ["string" | "char" | "varchar", ..] => Type::String,
        ["binary"] => Type::Binary,
        ["date"] => Type::Date,
        ["time", ..] => Type::Time,
        ["timestamp"] => Type::Timestamp,
        ["timestamp_ntz"] => Type::LocalTimestamp,
        ["interval", first @ last] | ["interval", first, "to", last] => {
            Type::Interval { first: Unit::parse(first)?, last: Unit::parse(last)? }
        }
        ["variant"] => Type::Variant,
        _ => return None,
    })
}

fn arrow_fields(fields: &Fields) -> Result<Vec<Column>> {
    let columns = fields.iter().map(|field| {
        let name = field.name();
        Ok(Column { name: name.clone(), kind: arrow_type(name, field.data_type())? })
    });
    distinct(columns.collect::<Result<_>>()?)
}

fn arrow_type(column: &str, data_type: &DataType) -> Result<Type> {
    Ok(match data_type {
        DataType::Boolean => Type::Boolean,
        DataType::Int8 => Type::Byte,
        DataType::Int16 => Type::Short,
        DataType::Int32 => Type::Int,
        DataType::Int64 => Type::Long,
        DataType::Float32 => Type::Float,
        DataType::Float64 => Type::Double,
        &DataType::Decimal128(precision, scale @ 0..) => {
            Type::Decimal { precision, scale: scale.unsigned_abs() }
        }
        DataType::Utf8 => Type::String,
        DataType::Binary => Type::Binary,
        DataType::Date32 => Type::Date,
        DataType::Timestamp(TimeUnit::Microsecond, Some(_)) => Type::Timestamp,
        DataType::Timestamp(TimeUnit::Microsecond, None) => Type::LocalTimestamp,
        DataType::List(item) => Type::Array(arrow_type(column, item.data_type())?.into()),
        DataType::Struct(fields) => Type::Struct(arrow_fields(fields)?),
        other => return Err(unwritable(column, other)),
    })
}
