//! Batches on their way to Java.

use arrow_array::RecordBatch;
use arrow_buffer::ScalarBuffer;
use arrow_ipc::writer::StreamEncoder;
use jni::Env;
use jni::objects::JByteArray;

use super::Result;

/// An Arrow IPC stream of this one batch. The encoder only borrows the batch's buffers, so the copy
/// into Java's array is the only one.
pub fn to_ipc<'local>(env: &mut Env<'local>, batch: &RecordBatch) -> Result<JByteArray<'local>> {
    let parts = StreamEncoder::try_new(&batch.schema())?.encode(batch)?;
    let length: usize = parts.iter().map(|part| part.len()).sum();
    if i32::try_from(length).is_err() {
        return Err("a row holds more than Spark's limit of 2 GB; lower maxFileSize".into());
    }
    let array = JByteArray::new(env, length)?;
    let mut offset = 0;
    for part in parts {
        let bytes = ScalarBuffer::<i8>::from(part);
        array.set_region(env, offset, &bytes)?;
        offset += bytes.len() as i32;
    }
    Ok(array)
}
