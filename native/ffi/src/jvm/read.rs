//! The exports that read one partition.

use std::sync::Arc;
use std::time::Duration;

use jni::objects::{JByteArray, JLongArray, JObject, JString};
use jni::sys::jlong;
use jni::{EnvUnowned, jni_mangle};
use parking_lot::Mutex;
use trawl_core::{Handle, Next, Reader};

use super::{Handles, batch, from_json, guard};

static READERS: Handles<Open> = Handles::new();

struct Open {
    reader: Mutex<Reader>,
    /// Usable while another thread is inside `next`.
    handle: Handle,
}

#[jni_mangle("trawl.spark.read.ReadNative")]
pub fn open<'local>(
    mut env: EnvUnowned<'local>,
    _: JObject<'local>,
    scan: JString<'local>,
    partition: JString<'local>,
) -> jlong {
    guard(&mut env, |env| {
        let reader = Reader::open(Arc::new(from_json(env, &scan)?), from_json(env, &partition)?)?;
        Ok(READERS.insert(Open { handle: reader.handle(), reader: Mutex::new(reader) }))
    })
}

/// Waits for a batch, and gives null at the end. Closing the reader makes it throw.
#[jni_mangle("trawl.spark.read.ReadNative")]
pub fn next<'local>(
    mut env: EnvUnowned<'local>,
    _: JObject<'local>,
    reader: jlong,
    spare: JByteArray<'local>,
) -> JByteArray<'local> {
    guard(&mut env, |env| {
        let open = READERS.get(reader)?;
        let mut reader = open.reader.lock();
        loop {
            match reader.next(Duration::from_millis(100))? {
                Next::Batch(rows) => return batch::to_java(env, &rows, spare),
                Next::Done => return Ok(JByteArray::default()),
                Next::Pending => {}
            }
        }
    })
}

/// The totals so far, in the order of the metric table.
#[jni_mangle("trawl.spark.read.ReadNative")]
pub fn metrics<'local>(
    mut env: EnvUnowned<'local>,
    _: JObject<'local>,
    reader: jlong,
) -> JLongArray<'local> {
    guard(&mut env, |env| {
        let totals = READERS.get(reader)?.handle.metrics();
        let totals: Vec<_> = totals.into_iter().map(|(_, total)| total.cast_signed()).collect();
        let array = JLongArray::new(env, totals.len())?;
        array.set_region(env, 0, &totals)?;
        Ok(array)
    })
}

/// Any thread may call this, at any time.
#[jni_mangle("trawl.spark.read.ReadNative")]
pub fn close<'local>(mut env: EnvUnowned<'local>, _: JObject<'local>, reader: jlong) {
    guard(&mut env, |_| {
        if let Some(open) = READERS.remove(reader) {
            open.handle.cancel();
        }
        Ok(())
    })
}
