//! Spark 4's `VARIANT`, in the binary encoding that Parquet specifies.

use super::{Leaf, Scalar, take};
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub(crate) struct Variant<'a> {
    pub value: &'a [u8],
    /// The dictionary of field names, which the specification calls the metadata.
    pub names: &'a [u8],
}

pub(crate) enum Node<'a> {
    Leaf(Leaf<'a>),
    Parent(Children<'a>),
}

/// The fields of an object, with their names, or the items of an array.
pub(crate) struct Children<'a> {
    /// An object's numbers in the dictionary.
    ids: Option<Numbers<'a>>,
    offsets: Numbers<'a>,
    values: Variant<'a>,
    left: std::ops::Range<usize>,
}

/// Packed unsigned numbers of one to four bytes.
#[derive(Clone, Copy)]
struct Numbers<'a> {
    bytes: &'a [u8],
    width: usize,
}

impl<'a> Numbers<'a> {
    /// The low two bits of `bits` give the width.
    fn new(bytes: &'a [u8], bits: u8) -> Self {
        Self { bytes, width: usize::from(bits & 3) + 1 }
    }

    fn get(self, index: usize) -> usize {
        let bytes = &self.after(index)[..self.width];
        bytes.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte))
    }

    fn after(self, count: usize) -> &'a [u8] {
        &self.bytes[count * self.width..]
    }
}

impl<'a> Variant<'a> {
    pub fn node(self) -> Result<Node<'a>> {
        let (header, body) = (self.value[0] >> 2, &self.value[1..]);
        Ok(match self.value[0] & 3 {
            0 => Node::Leaf(primitive(header, body)?),
            1 => Node::Leaf(Leaf::String(&body[..header.into()])),
            basic_type => {
                let is_object = basic_type == 2;
                let is_large = header >> if is_object { 4 } else { 2 } & 1 == 1;
                let size = Numbers::new(body, if is_large { 3 } else { 0 });
                let count = size.get(0);
                let ids = is_object.then(|| Numbers::new(size.after(1), header >> 2));
                let offsets =
                    Numbers::new(ids.map_or(size.after(1), |ids| ids.after(count)), header);
                let values = Self { value: offsets.after(count + 1), ..self };
                Node::Parent(Children { ids, offsets, values, left: 0..count })
            }
        })
    }

    fn name(self, id: usize) -> &'a [u8] {
        // The count of names, then one more offset than that, then the names.
        let numbers = Numbers::new(&self.names[1..], self.names[0] >> 6);
        &numbers.after(numbers.get(0) + 2)[numbers.get(id + 1)..numbers.get(id + 2)]
    }
}

impl Children<'_> {
    pub fn is_object(&self) -> bool {
        self.ids.is_some()
    }
}

impl<'a> Iterator for Children<'a> {
    type Item = (Option<&'a [u8]>, Variant<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        let index = self.left.next()?;
        let name = self.ids.map(|ids| self.values.name(ids.get(index)));
        Some((
            name,
            Variant { value: &self.values.value[self.offsets.get(index)..], ..self.values },
        ))
    }
}

fn primitive(type_id: u8, body: &[u8]) -> Result<Leaf<'_>> {
    let int = |at| i32::from_le_bytes(take(body, at));
    let long = |at| i64::from_le_bytes(take(body, at));
    let decimal = |unscaled| Scalar::Decimal { unscaled, scale: body[0] };
    Ok(Leaf::Scalar(match type_id {
        0 => return Ok(Leaf::Null),
        1 | 2 => Scalar::Boolean(type_id == 1),
        3 => Scalar::Integer(body[0].cast_signed().into()),
        4 => Scalar::Integer(i16::from_le_bytes(take(body, 0)).into()),
        5 => Scalar::Integer(int(0).into()),
        6 => Scalar::Integer(long(0)),
        7 => Scalar::Double(f64::from_le_bytes(take(body, 0))),
        8 => decimal(int(1).into()),
        9 => decimal(long(1).into()),
        10 => decimal(i128::from_le_bytes(take(body, 1))),
        11 => Scalar::Date(int(0)),
        12 => Scalar::Timestamp(long(0)),
        13 => Scalar::LocalTimestamp(long(0)),
        14 => Scalar::Float(f32::from_le_bytes(take(body, 0))),
        15 => return Ok(Leaf::Binary(&body[4..][..int(0) as usize])),
        16 => return Ok(Leaf::String(&body[4..][..int(0) as usize])),
        20 => Scalar::Uuid(u128::from_be_bytes(take(body, 0))),
        _ => {
            return Err(Error::Value(format!(
                "a variant holds a value of the unknown type {type_id}; apply to_json to the column"
            )));
        }
    }))
}
