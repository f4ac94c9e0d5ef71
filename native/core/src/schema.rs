//! Arrow schemas to and from the JSON of Spark's `StructType`, the form in which they travel.
//!
//! Everything is nullable, as it is in Spark's file sources.

use std::sync::Arc;

use arrow_schema::{DataType, Field, Fields, Schema, TimeUnit};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};

use crate::{Error, Result};

pub fn timestamp() -> DataType {
    DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()))
}

fn plain_types() -> [(&'static str, DataType); 13] {
    [
        ("string", DataType::Utf8),
        ("binary", DataType::Binary),
        ("boolean", DataType::Boolean),
        ("byte", DataType::Int8),
        ("short", DataType::Int16),
        ("integer", DataType::Int32),
        ("long", DataType::Int64),
        ("float", DataType::Float32),
        ("double", DataType::Float64),
        ("date", DataType::Date32),
        ("timestamp", timestamp()),
        ("timestamp_ntz", DataType::Timestamp(TimeUnit::Microsecond, None)),
        ("void", DataType::Null),
    ]
}

/// Reads `StructType.json`.
pub fn from_spark(schema: &Value) -> Result<Schema> {
    Ok(Schema::new(read_fields(schema)?))
}

fn read_fields(parent: &Value) -> Result<Fields> {
    let fields = parent["fields"].as_array();
    let fields = fields.ok_or_else(|| Error::Invalid(format!("{parent} is not a schema")))?;
    let read = |field: &Value| {
        let name = field["name"].as_str().unwrap_or_default();
        Ok(Field::new(name, read_type(name, &field["type"])?, true))
    };
    fields.iter().map(read).collect()
}

fn read_type(column: &str, spark: &Value) -> Result<DataType> {
    let child = |name, key: &str, nullable| {
        read_type(column, &spark[key]).map(|child| Field::new(name, child, nullable))
    };
    Ok(match spark["type"].as_str() {
        Some("struct") => DataType::Struct(read_fields(spark)?),
        Some("array") => DataType::List(Arc::new(child("element", "elementType", true)?)),
        Some("map") => {
            let pair = vec![child("key", "keyType", false)?, child("value", "valueType", true)?];
            DataType::Map(Arc::new(Field::new_struct("entries", pair, false)), false)
        }
        Some("udt") => read_type(column, &spark["sqlType"])?,
        _ => spark.as_str().and_then(read_plain_type).ok_or_else(|| {
            Error::Invalid(format!(
                "the column `{column}` has the type {spark}, which Trawl does not support; \
                 make it a string"
            ))
        })?,
    })
}

fn read_plain_type(name: &str) -> Option<DataType> {
    match name.split_once('(') {
        Some(("decimal", rest)) => {
            let (precision, scale) = rest.strip_suffix(')')?.split_once(',')?;
            Some(DataType::Decimal128(precision.parse().ok()?, scale.trim().parse().ok()?))
        }
        Some(("char" | "varchar", _)) => Some(DataType::Utf8),
        _ => plain_types().into_iter().find(|(known, _)| *known == name).map(|(_, arrow)| arrow),
    }
}

/// Writes `StructType.json`.
pub fn to_spark(schema: &Schema) -> Value {
    spark_type(&DataType::Struct(schema.fields.clone()))
}

fn spark_type(arrow: &DataType) -> Value {
    match arrow {
        DataType::Struct(fields) => {
            let field = |field: &Arc<Field>| {
                let spark = spark_type(field.data_type());
                json!({"name": field.name(), "type": spark, "nullable": true, "metadata": {}})
            };
            json!({"type": "struct", "fields": fields.iter().map(field).collect::<Value>()})
        }
        DataType::List(element) => {
            let element = spark_type(element.data_type());
            json!({"type": "array", "elementType": element, "containsNull": true})
        }
        _ => type_name(arrow).into(),
    }
}

/// Spark's name for a type that holds no others.
pub(crate) fn type_name(arrow: &DataType) -> String {
    if let DataType::Decimal128(precision, scale) = arrow {
        return format!("decimal({precision},{scale})");
    }
    let known = plain_types().into_iter().find(|(_, known)| known == arrow);
    known.map_or_else(|| arrow.to_string(), |(name, _)| name.into())
}

/// For `#[serde(with = "crate::schema")]`.
pub fn serialize<S: Serializer>(schema: &Schema, serializer: S) -> Result<S::Ok, S::Error> {
    to_spark(schema).serialize(serializer)
}

/// For `#[serde(with = "crate::schema")]`.
pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Schema, D::Error> {
    from_spark(&Value::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}
