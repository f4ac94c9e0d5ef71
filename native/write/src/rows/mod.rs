//! One view of Spark's rows and Arrow's, so that each encoder is written once. Nothing is copied.

mod arrow;
mod spark;
mod variant;

pub(crate) use arrow::arrow_rows;
pub(crate) use spark::spark_rows;
pub(crate) use variant::{Children, Node, Variant};

use crate::columns::{Column, Type, Unit};

/// The fields of a row or struct, or the items of an array.
pub(crate) trait Cells<'a>: Copy {
    fn len(self) -> usize;

    /// The cell at `index`, which holds `kind`.
    fn get(self, index: usize, kind: &'a Type) -> Value<'a, Self>;
}

pub(crate) enum Value<'a, C> {
    Leaf(Leaf<'a>),
    Array(C, &'a Type),
    Map { keys: (C, &'a Type), values: (C, &'a Type) },
    Struct(C, &'a [Column]),
    Variant(Variant<'a>),
}

/// A value that holds no others.
#[derive(Clone, Copy)]
pub(crate) enum Leaf<'a> {
    Null,
    /// UTF-8 by intent: Spark does not check.
    String(&'a [u8]),
    Binary(&'a [u8]),
    Scalar(Scalar),
}

/// A value whose spelling needs no escaping in any format.
#[derive(Clone, Copy)]
pub(crate) enum Scalar {
    Boolean(bool),
    Integer(i64),
    Float(f32),
    Double(f64),
    Decimal {
        unscaled: i128,
        scale: u8,
    },
    /// Days since 1970.
    Date(i32),
    /// Nanoseconds since midnight.
    Time(i64),
    /// Microseconds since 1970 in UTC.
    Timestamp(i64),
    /// Microseconds since 1970 on a clock with no zone.
    LocalTimestamp(i64),
    /// `count` is months up to [`Unit::Month`], and microseconds from [`Unit::Day`].
    Interval {
        count: i64,
        first: Unit,
        last: Unit,
    },
    Uuid(u128),
}

/// The `N` bytes at `at`.
fn take<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    *bytes[at..].first_chunk().expect("Spark's binary layouts hold their values whole")
}
