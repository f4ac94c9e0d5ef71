//! Arrow columns under construction. Unlike Arrow's own builders they lend out their text, so
//! that values are written in place, and they can take back a half-written row.

use std::mem;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, BooleanArray, ListArray, PrimitiveArray, StringArray, StructArray,
    downcast_primitive,
};
use arrow_buffer::{
    BooleanBuffer, Buffer, MutableBuffer, NullBuffer, NullBufferBuilder, OffsetBuffer, ScalarBuffer,
};
use arrow_schema::{DataType, FieldRef, Fields};

use crate::spec::position_of;

pub struct Column {
    nulls: NullBufferBuilder,
    pub values: Values,
}

/// A column's buffers. Write a value into them, then call [`Column::commit`].
pub enum Values {
    Text {
        offsets: Vec<i32>,
        text: String,
    },
    /// Values of one width. A boolean takes a byte until the column is finished.
    Fixed {
        data_type: DataType,
        width: usize,
        bytes: MutableBuffer,
    },
    List {
        item: FieldRef,
        offsets: Vec<i32>,
        items: Box<Column>,
    },
    Struct {
        fields: Fields,
        members: Vec<Column>,
    },
}

impl Column {
    pub fn new(data_type: &DataType) -> Column {
        let values = match data_type {
            DataType::Utf8 => Values::Text { offsets: vec![0], text: String::new() },
            DataType::List(item) => Values::List {
                item: item.clone(),
                offsets: vec![0],
                items: Box::new(Column::new(item.data_type())),
            },
            DataType::Struct(fields) => Values::Struct {
                fields: fields.clone(),
                members: fields.iter().map(|field| Column::new(field.data_type())).collect(),
            },
            fixed => Values::Fixed {
                data_type: fixed.clone(),
                width: fixed.primitive_width().unwrap_or(1),
                bytes: MutableBuffer::new(0),
            },
        };
        Column { nulls: NullBufferBuilder::new(0), values }
    }

    pub fn len(&self) -> usize {
        self.nulls.len()
    }

    /// The items of a list column.
    pub fn items(&mut self) -> &mut Column {
        let Values::List { items, .. } = &mut self.values else {
            unreachable!("not a list column")
        };
        items
    }

    /// The members of a struct column.
    pub fn members(&mut self) -> &mut [Column] {
        let Values::Struct { members, .. } = &mut self.values else {
            unreachable!("not a struct column")
        };
        members
    }

    /// Makes what was written since the last row into a row.
    pub fn commit(&mut self) {
        self.end_row(true);
    }

    pub fn push_null(&mut self) {
        match &mut self.values {
            Values::Fixed { width, bytes, .. } => bytes.extend_zeros(*width),
            Values::Struct { members, .. } => members.iter_mut().for_each(Column::push_null),
            Values::Text { .. } | Values::List { .. } => {}
        }
        self.end_row(false);
    }

    fn end_row(&mut self, valid: bool) {
        let offset =
            |end: usize| i32::try_from(end).expect("a batch holds less than 2 GiB of one field");
        match &mut self.values {
            Values::Text { offsets, text } => offsets.push(offset(text.len())),
            Values::List { offsets, items, .. } => offsets.push(offset(items.len())),
            Values::Fixed { .. } | Values::Struct { .. } => {}
        }
        self.nulls.append(valid);
    }

    /// Drops everything after the first `rows` rows, committed or not.
    pub fn truncate(&mut self, rows: usize) {
        self.nulls.truncate(rows);
        match &mut self.values {
            Values::Text { offsets, text } => {
                offsets.truncate(rows + 1);
                text.truncate(offsets[rows] as usize);
            }
            Values::Fixed { width, bytes, .. } => bytes.truncate(rows * *width),
            Values::List { offsets, items, .. } => {
                offsets.truncate(rows + 1);
                items.truncate(offsets[rows] as usize);
            }
            Values::Struct { members, .. } => {
                members.iter_mut().for_each(|member| member.truncate(rows))
            }
        }
    }

    pub fn bytes(&self) -> usize {
        self.len() / 8
            + match &self.values {
                Values::Text { text, .. } => 4 * self.len() + text.len(),
                Values::Fixed { bytes, .. } => bytes.len(),
                Values::List { items, .. } => 4 * self.len() + items.bytes(),
                Values::Struct { members, .. } => members.iter().map(Column::bytes).sum(),
            }
    }

    /// Hands the buffers to an array without a copy, and starts again with buffers of their size.
    pub fn finish(&mut self) -> ArrayRef {
        let rows = self.len();
        let nulls = self.nulls.finish();
        let take_offsets = |offsets: &mut Vec<i32>| {
            let mut next = Vec::with_capacity(offsets.len());
            next.push(0);
            OffsetBuffer::new(mem::replace(offsets, next).into())
        };
        match &mut self.values {
            Values::Text { offsets, text } => {
                // With no room to spare, every batch a little larger than the last would be copied.
                let room = text.len() + text.len() / 4;
                let text = mem::replace(text, String::with_capacity(room));
                Arc::new(StringArray::new(take_offsets(offsets), text.into_bytes().into(), nulls))
            }
            Values::Fixed { data_type, bytes, .. } => {
                let bytes = mem::replace(bytes, MutableBuffer::new(bytes.len()));
                fixed_array(data_type, bytes.into(), nulls)
            }
            Values::List { item, offsets, items } => {
                Arc::new(ListArray::new(item.clone(), take_offsets(offsets), items.finish(), nulls))
            }
            Values::Struct { fields, members } => {
                struct_array(fields, members.iter_mut().map(Column::finish).collect(), nulls, rows)
            }
        }
    }
}

fn fixed_array(data_type: &DataType, bytes: Buffer, nulls: Option<NullBuffer>) -> ArrayRef {
    fn of<T: ArrowPrimitiveType>(
        data_type: &DataType,
        bytes: Buffer,
        nulls: Option<NullBuffer>,
    ) -> ArrayRef {
        Arc::new(
            PrimitiveArray::<T>::new(ScalarBuffer::from(bytes), nulls)
                .with_data_type(data_type.clone()),
        )
    }
    macro_rules! primitive {
        ($type:ty) => {
            of::<$type>(data_type, bytes, nulls)
        };
    }
    downcast_primitive! {
        data_type => (primitive),
        _ => Arc::new(BooleanArray::new(BooleanBuffer::collect_bool(bytes.len(), |row| bytes[row] != 0), nulls)),
    }
}

fn struct_array(
    fields: &Fields,
    members: Vec<ArrayRef>,
    nulls: Option<NullBuffer>,
    rows: usize,
) -> ArrayRef {
    let array = StructArray::try_new_with_length(fields.clone(), members, nulls, rows);
    Arc::new(array.expect("every member has its struct's rows"))
}

/// The members of `array`, at any depth, that `wanted` names.
pub fn project(array: &ArrayRef, wanted: &DataType) -> ArrayRef {
    match wanted {
        _ if array.data_type() == wanted => array.clone(),
        DataType::List(item) => {
            let list = array.as_list::<i32>();
            let items = project(list.values(), item.data_type());
            Arc::new(ListArray::new(
                item.clone(),
                list.offsets().clone(),
                items,
                list.nulls().cloned(),
            ))
        }
        DataType::Struct(fields) => {
            let all = array.as_struct();
            let member = |field: &FieldRef| {
                let names = all.fields().iter().map(|field| field.name().as_str());
                let index =
                    position_of(field.name(), names).expect("the wanted fields are among all");
                project(all.column(index), field.data_type())
            };
            struct_array(
                fields,
                fields.iter().map(member).collect(),
                all.nulls().cloned(),
                all.len(),
            )
        }
        _ => unreachable!("the wanted fields have the types of all"),
    }
}
