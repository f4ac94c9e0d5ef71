//! The exports that write: the driver's three steps, and a task's.

use jni::objects::{JByteArray, JObject, JString};
use jni::sys::{jint, jlong};
use jni::{Env, EnvUnowned, jni_mangle, jni_sig, jni_str};
use parking_lot::Mutex;
use serde_json::json;
use trawl_core::Error;
use trawl_core::write::{Columns, Inputs, TaskWriter, WriteJob, WriteRequest};

use super::{Handles, from_json, guard, to_json};

/// Gives the job and what Scala needs to know of it, or JSON's null if there is nothing to do.
#[jni_mangle("trawl.spark.write.WriteNative")]
pub fn begin<'local>(
    mut env: EnvUnowned<'local>,
    _: JObject<'local>,
    request: JString<'local>,
    schema: JString<'local>,
) -> JString<'local> {
    guard(&mut env, |env| {
        let columns = Columns::from_spark(&from_json(env, &schema)?).map_err(Error::from)?;
        let mut job = from_json::<WriteRequest>(env, &request)?.job(columns)?;
        let begun = job.begin().map_err(Error::from)?.then(|| {
            json!({
                "job": job,
                "target": job.target().to_string(),
                "partitionColumns": job.partition_columns().collect::<Vec<_>>(),
                "replaces": job.replaces(),
            })
        });
        to_json(env, &begun)
    })
}

#[jni_mangle("trawl.spark.write.WriteNative")]
pub fn protect<'local>(
    mut env: EnvUnowned<'local>,
    _: JObject<'local>,
    job: JString<'local>,
    inputs: JString<'local>,
) {
    guard(&mut env, |env| {
        let job: WriteJob = from_json(env, &job)?;
        Ok(from_json::<Inputs>(env, &inputs)?.protect_from(&job)?)
    })
}

/// Gives a warning, or null.
#[jni_mangle("trawl.spark.write.WriteNative")]
pub fn commit<'local>(
    mut env: EnvUnowned<'local>,
    _: JObject<'local>,
    job: JString<'local>,
    outputs: JString<'local>,
) -> JString<'local> {
    guard(&mut env, |env| {
        let warning = from_json::<WriteJob>(env, &job)?.commit(from_json(env, &outputs)?)?;
        Ok(warning.map(|text| env.new_string(text)).transpose()?.unwrap_or_default())
    })
}

#[jni_mangle("trawl.spark.write.WriteNative")]
pub fn abort<'local>(mut env: EnvUnowned<'local>, _: JObject<'local>, job: JString<'local>) {
    guard(&mut env, |env| Ok(from_json::<WriteJob>(env, &job)?.abort()?))
}

static WRITERS: Handles<Mutex<Option<TaskWriter>>> = Handles::new();

const FINISHED: &str = "the task's writer has finished";

#[jni_mangle("trawl.spark.write.WriteNative")]
pub fn open<'local>(
    mut env: EnvUnowned<'local>,
    _: JObject<'local>,
    job: JString<'local>,
    partition: jint,
    attempt: jlong,
) -> jlong {
    guard(&mut env, |env| {
        let job = from_json(env, &job)?;
        let writer = TaskWriter::new(&job, partition.try_into()?, attempt.try_into()?)?;
        Ok(WRITERS.insert(Mutex::new(Some(writer))))
    })
}

#[jni_mangle("trawl.spark.write.WriteNative")]
pub fn write<'local>(
    mut env: EnvUnowned<'local>,
    _: JObject<'local>,
    handle: jlong,
    rows: JByteArray<'local>,
    length: jint,
    task: JObject<'local>,
) {
    guard(&mut env, |env| {
        let mut bytes = vec![0; usize::try_from(length)?];
        rows.get_region(env, 0, &mut bytes)?;
        let bytes: Vec<u8> = bytes.into_iter().map(i8::cast_unsigned).collect();
        let slot = WRITERS.get(handle)?;
        let mut slot = slot.lock();
        let writer = slot.as_mut().ok_or(FINISHED)?;
        Ok(writer.write_spark_rows(&bytes, &mut || is_killed(env, &task))?)
    })
}

#[jni_mangle("trawl.spark.write.WriteNative")]
pub fn finish<'local>(
    mut env: EnvUnowned<'local>,
    _: JObject<'local>,
    handle: jlong,
    task: JObject<'local>,
) -> JString<'local> {
    guard(&mut env, |env| {
        let writer = WRITERS.get(handle)?.lock().take();
        let output = writer.ok_or(FINISHED)?.finish(&mut || is_killed(env, &task))?;
        to_json(env, &output)
    })
}

/// Removes what a writer has staged, unless it has finished.
#[jni_mangle("trawl.spark.write.WriteNative")]
pub fn close<'local>(mut env: EnvUnowned<'local>, _: JObject<'local>, handle: jlong) {
    guard(&mut env, |_| {
        WRITERS.remove(handle);
        Ok(())
    })
}

/// Asks Spark's `TaskContext`. If that call throws, the task stops with its exception.
fn is_killed(env: &mut Env, task: &JObject) -> bool {
    let killed = env.call_method(task, jni_str!("isInterrupted"), jni_sig!("()Z"), &[]);
    killed.and_then(|killed| killed.z()).unwrap_or(true)
}
