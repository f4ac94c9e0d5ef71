//! The field language through its public interface, in one program to keep linking short.

mod limits;
mod markdown;
mod random;
mod schema;
mod spec;
mod tables;
mod types;
mod values;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use jiff::tz::TimeZone;
use serde_json::{Value, json};
use trawl_fields::{Extractor, Fields};

fn fields(spec: Value) -> Fields {
    Fields::parse(&spec.to_string()).unwrap()
}

/// A page's values, and its error.
fn row(fields: &Fields, page: &str, address: Option<&str>) -> (Vec<Value>, Option<String>) {
    let mut extractor = Extractor::new(fields, TimeZone::UTC);
    let error = extractor.append(page, address).err().map(|error| error.to_string());
    let columns = extractor.finish();
    for (column, field) in columns.iter().zip(&fields.schema()) {
        assert_eq!((column.data_type(), column.len()), (field.data_type(), 1));
    }
    (columns.iter().map(|column| to_json(column, 0)).collect(), error)
}

fn try_value(spec: impl Into<Value>, page: &str) -> Result<Value, String> {
    let (mut values, error) = row(&fields(json!({"f": spec.into()})), page, None);
    error.map_or(Ok(values.remove(0)), Err)
}

#[track_caller]
fn value(spec: impl Into<Value>, page: &str) -> Value {
    try_value(spec, page).unwrap()
}

#[track_caller]
fn assert_mentions(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "no {part:?} in: {message}");
    }
}

fn to_json(array: &ArrayRef, row: usize) -> Value {
    match array.data_type() {
        _ if array.is_null(row) => Value::Null,
        DataType::Utf8 => array.as_string::<i32>().value(row).into(),
        DataType::Boolean => array.as_boolean().value(row).into(),
        DataType::Int16 => array.as_primitive::<Int16Type>().value(row).into(),
        DataType::Int32 => array.as_primitive::<Int32Type>().value(row).into(),
        DataType::Int64 => array.as_primitive::<Int64Type>().value(row).into(),
        DataType::Float32 => array.as_primitive::<Float32Type>().value(row).into(),
        DataType::Float64 => array.as_primitive::<Float64Type>().value(row).into(),
        DataType::Decimal128(..) => {
            array.as_primitive::<Decimal128Type>().value_as_string(row).into()
        }
        DataType::Date32 => {
            array.as_primitive::<Date32Type>().value_as_date(row).unwrap().to_string().into()
        }
        DataType::Timestamp(..) => array
            .as_primitive::<TimestampMicrosecondType>()
            .value_as_datetime(row)
            .unwrap()
            .to_string()
            .into(),
        DataType::List(_) => {
            let items = array.as_list::<i32>().value(row);
            (0..items.len()).map(|item| to_json(&items, item)).collect()
        }
        DataType::Struct(members) => {
            let values = array.as_struct().columns().iter().map(|member| to_json(member, row));
            Value::Object(members.iter().map(|member| member.name().clone()).zip(values).collect())
        }
        other => panic!("unexpected {other}"),
    }
}
