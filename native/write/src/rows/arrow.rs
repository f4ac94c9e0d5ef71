//! The rows of an Arrow batch.

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type,
    Int64Type, TimestampMicrosecondType,
};
use arrow_array::{Array, ArrayRef, RecordBatch};

use super::{Cells, Leaf, Scalar, Value};
use crate::columns::Type;

#[derive(Clone, Copy)]
pub(crate) enum ArrowCells<'a> {
    Fields { columns: &'a [ArrayRef], row: usize },
    Items { items: &'a ArrayRef, start: usize, end: usize },
}

pub(crate) fn arrow_rows(batch: &RecordBatch) -> impl Iterator<Item = ArrowCells<'_>> {
    (0..batch.num_rows()).map(|row| ArrowCells::Fields { columns: batch.columns(), row })
}

impl<'a> Cells<'a> for ArrowCells<'a> {
    fn len(self) -> usize {
        match self {
            Self::Fields { columns, .. } => columns.len(),
            Self::Items { start, end, .. } => end - start,
        }
    }

    fn get(self, index: usize, kind: &'a Type) -> Value<'a, Self> {
        let (array, row) = match self {
            Self::Fields { columns, row } => (&columns[index], row),
            Self::Items { items, start, .. } => (items, start + index),
        };
        if array.is_null(row) {
            return Value::Leaf(Leaf::Null);
        }
        let micros = || array.as_primitive::<TimestampMicrosecondType>().value(row);
        Value::Leaf(Leaf::Scalar(match kind {
            Type::String => {
                return Value::Leaf(Leaf::String(array.as_string::<i32>().value(row).as_bytes()));
            }
            Type::Binary => return Value::Leaf(Leaf::Binary(array.as_binary::<i32>().value(row))),
            Type::Array(item) => {
                let list = array.as_list::<i32>();
                let [start, end] = [row, row + 1].map(|at| list.value_offsets()[at] as usize);
                return Value::Array(Self::Items { items: list.values(), start, end }, item);
            }
            Type::Struct(fields) => {
                let columns = array.as_struct().columns();
                return Value::Struct(Self::Fields { columns, row }, fields);
            }
            Type::Boolean => Scalar::Boolean(array.as_boolean().value(row)),
            Type::Byte => Scalar::Integer(array.as_primitive::<Int8Type>().value(row).into()),
            Type::Short => Scalar::Integer(array.as_primitive::<Int16Type>().value(row).into()),
            Type::Int => Scalar::Integer(array.as_primitive::<Int32Type>().value(row).into()),
            Type::Long => Scalar::Integer(array.as_primitive::<Int64Type>().value(row)),
            Type::Float => Scalar::Float(array.as_primitive::<Float32Type>().value(row)),
            Type::Double => Scalar::Double(array.as_primitive::<Float64Type>().value(row)),
            &Type::Decimal { scale, .. } => {
                let unscaled = array.as_primitive::<Decimal128Type>().value(row);
                Scalar::Decimal { unscaled, scale }
            }
            Type::Date => Scalar::Date(array.as_primitive::<Date32Type>().value(row)),
            Type::Timestamp => Scalar::Timestamp(micros()),
            Type::LocalTimestamp => Scalar::LocalTimestamp(micros()),
            Type::Void | Type::Time | Type::Interval { .. } | Type::Variant | Type::Map(..) => {
                unreachable!("no Arrow type is read as {kind:?}")
            }
        }))
    }
}
