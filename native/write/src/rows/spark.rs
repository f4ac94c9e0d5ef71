//! Spark's `UnsafeRow`, read in place.
//!
//! A row or struct is a bitmap of nulls and then eight bytes for each field. An array starts with
//! its length, and packs its items at their own width. A value that does not fit its slot lies
//! further on, and the slot holds its size and its offset from the start of the row or array.

use super::{Cells, Leaf, Scalar, Value, Variant, take};
use crate::columns::{Type, Unit};

/// Decimals of up to this many digits lie in their slot.
const LONG_DIGITS: u8 = 18;

#[derive(Clone, Copy)]
pub(crate) struct SparkCells<'a> {
    bytes: &'a [u8],
    len: usize,
    /// Where the bitmap of nulls starts.
    nulls: usize,
    slot_width: usize,
}

/// The rows in `bytes`, of `fields` fields each. Before each is its size, as a 32-bit number.
pub(crate) fn spark_rows(mut bytes: &[u8], fields: usize) -> impl Iterator<Item = SparkCells<'_>> {
    std::iter::from_fn(move || {
        let (size, rest) = bytes.split_first_chunk()?;
        let row;
        (row, bytes) = rest.split_at(u32::from_le_bytes(*size) as usize);
        Some(SparkCells::row(row, fields))
    })
}

impl<'a> SparkCells<'a> {
    fn row(bytes: &'a [u8], len: usize) -> Self {
        Self { bytes, len, nulls: 0, slot_width: 8 }
    }

    fn array(bytes: &'a [u8], item: &Type) -> Self {
        let slot_width = match item {
            Type::Boolean | Type::Byte => 1,
            Type::Short => 2,
            Type::Int
            | Type::Float
            | Type::Date
            | Type::Interval { last: Unit::Year | Unit::Month, .. } => 4,
            _ => 8,
        };
        Self { bytes, len: u64::from_le_bytes(take(bytes, 0)) as usize, nulls: 8, slot_width }
    }
}

impl<'a> Cells<'a> for SparkCells<'a> {
    fn len(self) -> usize {
        self.len
    }

    #[inline]
    fn get(self, index: usize, kind: &'a Type) -> Value<'a, Self> {
        let Self { bytes, len, nulls, slot_width } = self;
        if bytes[nulls + index / 8] >> (index % 8) & 1 == 1 {
            return Value::Leaf(Leaf::Null);
        }
        let slot = nulls + len.div_ceil(64) * 8 + index * slot_width;
        let int = || i32::from_le_bytes(take(bytes, slot));
        let long = || i64::from_le_bytes(take(bytes, slot));
        let body = || &bytes[(long() >> 32) as usize..][..int() as usize];
        Value::Leaf(Leaf::Scalar(match kind {
            Type::Void => return Value::Leaf(Leaf::Null),
            Type::String => return Value::Leaf(Leaf::String(body())),
            Type::Binary => return Value::Leaf(Leaf::Binary(body())),
            Type::Array(item) => return Value::Array(Self::array(body(), item), item),
            Type::Struct(fields) => return Value::Struct(Self::row(body(), fields.len()), fields),
            Type::Map(key, value) => {
                let (keys, values) =
                    body()[8..].split_at(u64::from_le_bytes(take(body(), 0)) as usize);
                let keys = (Self::array(keys, key), &**key);
                return Value::Map { keys, values: (Self::array(values, value), value) };
            }
            Type::Variant => {
                let (value, names) =
                    body()[4..].split_at(u32::from_le_bytes(take(body(), 0)) as usize);
                return Value::Variant(Variant { value, names });
            }
            Type::Boolean => Scalar::Boolean(bytes[slot] != 0),
            Type::Byte => Scalar::Integer(bytes[slot].cast_signed().into()),
            Type::Short => Scalar::Integer(i16::from_le_bytes(take(bytes, slot)).into()),
            Type::Int => Scalar::Integer(int().into()),
            Type::Long => Scalar::Integer(long()),
            Type::Float => Scalar::Float(f32::from_le_bytes(take(bytes, slot))),
            Type::Double => Scalar::Double(f64::from_le_bytes(take(bytes, slot))),
            &Type::Decimal { precision, scale } => {
                let unscaled =
                    if precision <= LONG_DIGITS { long().into() } else { big_integer(body()) };
                Scalar::Decimal { unscaled, scale }
            }
            Type::Date => Scalar::Date(int()),
            Type::Time => Scalar::Time(long()),
            Type::Timestamp => Scalar::Timestamp(long()),
            Type::LocalTimestamp => Scalar::LocalTimestamp(long()),
            &Type::Interval { first, last } => {
                let count = if last <= Unit::Month { int().into() } else { long() };
                Scalar::Interval { count, first, last }
            }
        }))
    }
}

/// What Java's `BigInteger.toByteArray` wrote: two's complement, the high byte first.
fn big_integer(bytes: &[u8]) -> i128 {
    let high = i128::from(bytes[0].cast_signed());
    bytes[1..].iter().fold(high, |number, &byte| number << 8 | i128::from(byte))
}
