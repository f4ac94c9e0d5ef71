//! Batches on their way to Java, where `HeapBatch` reads them.
//!
//! One array holds Arrow's buffers after a table of 32-bit numbers: the count of rows, and then for
//! each column, depth first, its count of nulls and where its validity, its first buffer and its
//! last start. Arrow IPC says the same, but its headers cost more than parsing a small page does.

use arrow_array::RecordBatch;
use arrow_buffer::{Buffer, ScalarBuffer};
use arrow_data::ArrayData;
use jni::Env;
use jni::objects::JByteArray;

use super::Result;

/// The largest array that a JVM makes.
const LARGEST: usize = i32::MAX as usize - 8;

/// The most that a new array has to spare, for batches a little larger than its first.
const HEADROOM: usize = 1 << 20;

/// Copies `batch` into `spare`, which may be null, or into a new array if that does not suit.
pub fn to_java<'local>(
    env: &mut Env<'local>,
    batch: &RecordBatch,
    spare: JByteArray<'local>,
) -> Result<JByteArray<'local>> {
    let columns: Vec<_> = batch.columns().iter().map(|column| column.to_data()).collect();
    let mut layout = Layout {
        table: vec![batch.num_rows() as i32],
        buffers: Vec::new(),
        length: 4 + 16 * count(&columns),
    };
    columns.iter().for_each(|column| layout.add(column));
    let Layout { table, buffers, length } = layout;
    if length > LARGEST {
        return Err("a row holds more than Spark's limit of 2 GB; lower maxFileSize".into());
    }
    let array = if !spare.is_null() && trawl_core::read::suits(spare.len(env)?, length) {
        spare
    } else {
        JByteArray::new(env, LARGEST.min(length + HEADROOM.min(length / 8)))?
    };
    let mut offset = 0;
    for buffer in [Buffer::from_vec(table)].into_iter().chain(buffers) {
        let bytes = ScalarBuffer::<i8>::from(buffer);
        array.set_region(env, offset, &bytes)?;
        offset += bytes.len() as i32;
    }
    Ok(array)
}

fn count(columns: &[ArrayData]) -> usize {
    columns.iter().map(|column| 1 + count(column.child_data())).sum()
}

struct Layout {
    table: Vec<i32>,
    buffers: Vec<Buffer>,
    length: usize,
}

impl Layout {
    fn add(&mut self, column: &ArrayData) {
        assert_eq!(column.offset(), 0, "a reader's columns are never slices");
        let validity = column.nulls().map_or(0, |nulls| self.place(nulls.inner().sliced()));
        let mut starts = column.buffers().iter().map(|buffer| self.place(buffer.clone()));
        let first = starts.next().unwrap_or(0);
        let last = starts.next().unwrap_or(first);
        self.table.extend([column.null_count() as i32, validity, first, last]);
        column.child_data().iter().for_each(|child| self.add(child));
    }

    /// Gives where `buffer` will start.
    fn place(&mut self, buffer: Buffer) -> i32 {
        let start = self.length;
        self.length += buffer.len();
        self.buffers.push(buffer);
        start as i32
    }
}
