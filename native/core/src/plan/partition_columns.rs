//! Columns whose values are in the names of `key=value` folders.

use std::str::FromStr;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, PrimitiveArray};
use arrow_schema::{DataType, Field};
use jiff::tz::TimeZone;
use percent_encoding::percent_decode_str;
use trawl_fields::{convert_texts, parse_type};
use trawl_store::Location;

use crate::filter::Value;
use crate::options::bad_value;
use crate::{Error, ReadRequest, Result};

/// What Hive and Spark write in place of a null.
const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// The option `partitionColumns`.
#[derive(Clone, Debug, Default)]
pub struct PartitionColumns(Vec<Field>);

/// A file's value for each of the [`PartitionColumns`]. The files of a folder share them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PartitionValues(Arc<[Option<String>]>);

impl PartitionColumns {
    /// Reads DDL such as `day date, site string`.
    pub fn parse(ddl: &str) -> Result<Self, String> {
        let (mut in_name, mut in_type) = (false, false);
        let ends_column = |c| {
            in_name ^= c == '`';
            in_type = !in_name && (c == '(' || in_type && c != ')');
            c == ',' && !in_name && !in_type
        };
        ddl.split(ends_column)
            .map(|column| field(column.trim()))
            .collect::<Result<_, _>>()
            .map(Self)
    }

    /// The columns of a read, which may be none.
    pub fn of(request: &ReadRequest) -> Result<Self> {
        let columns = request.options.partition_columns.as_deref().map(Self::parse).transpose();
        Ok(columns.map_err(|cause| bad_value("partitionColumns", cause))?.unwrap_or_default())
    }

    pub fn fields(&self) -> &[Field] {
        &self.0
    }

    /// The column at `position`, with a row for each of `rows`.
    pub fn array<'a>(
        &self,
        position: usize,
        rows: impl Iterator<Item = &'a PartitionValues>,
        zone: &TimeZone,
    ) -> ArrayRef {
        let texts = rows.map(|values| values.0[position].as_deref());
        convert(texts, self.0[position].data_type(), zone).expect("planning converted them")
    }

    /// The values of the files directly in `folder`. Planning has checked them with `typed`.
    pub(crate) fn values(&self, folder: &str) -> PartitionValues {
        PartitionValues(self.0.iter().map(|field| text(field, folder).flatten()).collect())
    }

    /// The values that the path of `folder` has settled.
    pub(crate) fn typed(&self, folder: &Location, zone: &TimeZone) -> Result<Vec<Option<Value>>> {
        let typed = |field: &Field, text: Option<String>| {
            let array = convert([text.as_deref()].into_iter(), field.data_type(), zone);
            array.and_then(|array| first_value(&array)).map_err(|cause| {
                Error::Invalid(format!(
                    "{folder}: bad value for the partition column '{0}': {cause}. \
                     To take any text, declare '{0} string' in the option partitionColumns",
                    field.name()
                ))
            })
        };
        let value = |field| text(field, &folder.key).map(|text| typed(field, text)).transpose();
        self.0.iter().map(value).collect()
    }
}

fn field(column: &str) -> Result<Field, String> {
    let parts = match column.strip_prefix('`') {
        Some(quoted) => quoted.split_once('`'),
        None => column.split_once(|c: char| c.is_whitespace() || c == ':'),
    };
    let parts = parts.map(|(name, rest)| (name, rest.trim_start_matches([' ', ':']).trim()));
    let Some((name, kind)) = parts.filter(|(name, kind)| !name.is_empty() && !kind.is_empty())
    else {
        return Err(format!("'{column}' needs a name and a type, as in 'day date, site string'"));
    };
    let data_type = parse_type(kind).map_err(|cause| format!("'{column}': {cause}"))?;
    Ok(Field::new(name, data_type, true))
}

/// The text of the outermost folder for `field`, if there is one. The inner `None` is a null.
fn text(field: &Field, folder: &str) -> Option<Option<String>> {
    let unescape = |text| percent_decode_str(text).decode_utf8_lossy();
    let mut pairs = folder.split('/').filter_map(|name| name.split_once('='));
    let (_, text) = pairs.find(|(key, _)| unescape(*key).eq_ignore_ascii_case(field.name()))?;
    Some((!text.is_empty() && text != NULL).then(|| unescape(text).into_owned()))
}

/// Converts as fields do, but for floats: a folder may be named `NaN` or `-Infinity`, where a page
/// that says so has no number.
fn convert<'a>(
    texts: impl Iterator<Item = Option<&'a str>>,
    data_type: &DataType,
    zone: &TimeZone,
) -> Result<ArrayRef, String> {
    match data_type {
        DataType::Float32 => floats::<Float32Type>(texts),
        DataType::Float64 => floats::<Float64Type>(texts),
        _ => convert_texts(texts, data_type, zone),
    }
}

fn floats<'a, T: ArrowPrimitiveType<Native: FromStr>>(
    texts: impl Iterator<Item = Option<&'a str>>,
) -> Result<ArrayRef, String> {
    let parse = |text: &str| text.trim().parse().map_err(|_| format!("{text:?} is not a number"));
    let numbers = texts.map(|text| text.map(parse).transpose());
    Ok(Arc::new(
        numbers
            .collect::<Result<Vec<Option<T::Native>>, _>>()
            .map(PrimitiveArray::<T>::from_iter)?,
    ))
}

fn first_value(array: &ArrayRef) -> Result<Value, String> {
    fn of<T: ArrowPrimitiveType>(array: &ArrayRef) -> T::Native {
        array.as_primitive::<T>().value(0)
    }
    Ok(match array.data_type() {
        _ if array.is_null(0) => Value::Null,
        DataType::Utf8 => Value::Text(array.as_string::<i32>().value(0).into()),
        DataType::Boolean => Value::Bool(array.as_boolean().value(0)),
        DataType::Int8 => Value::Int(of::<Int8Type>(array).into()),
        DataType::Int16 => Value::Int(of::<Int16Type>(array).into()),
        DataType::Int32 => Value::Int(of::<Int32Type>(array).into()),
        DataType::Int64 => Value::Int(of::<Int64Type>(array)),
        DataType::Date32 => Value::Int(of::<Date32Type>(array).into()),
        DataType::Timestamp(..) => Value::Int(of::<TimestampMicrosecondType>(array)),
        DataType::Float32 => Value::Float(of::<Float32Type>(array).into()),
        DataType::Float64 => Value::Float(of::<Float64Type>(array)),
        DataType::Decimal128(..) => {
            // Filters hold 64 bits, so a wider number need only compare as beyond them all.
            let unscaled = of::<Decimal128Type>(array);
            unscaled.try_into().map_or(Value::Float(unscaled as f64 * f64::INFINITY), Value::Int)
        }
        other => return Err(format!("a folder's name cannot hold the type {other}")),
    })
}
