//! The exports by which the JVM's threads serve the Hadoop store.

use jni::objects::{JByteArray, JObject, JString};
use jni::sys::{jint, jlong};
use jni::{EnvUnowned, jni_mangle};
use trawl_store::hadoop;

use super::{from_json, guard, to_json};

#[jni_mangle("trawl.spark.hadoop.HadoopNative")]
pub fn register<'local>(mut env: EnvUnowned<'local>, _: JObject<'local>) {
    guard(&mut env, |_| {
        hadoop::register();
        Ok(())
    })
}

#[jni_mangle("trawl.spark.hadoop.HadoopNative")]
pub fn take<'local>(mut env: EnvUnowned<'local>, _: JObject<'local>) -> JString<'local> {
    guard(&mut env, |env| to_json(env, &hadoop::take()))
}

#[jni_mangle("trawl.spark.hadoop.HadoopNative")]
pub fn payload<'local>(
    mut env: EnvUnowned<'local>,
    _: JObject<'local>,
    call: jlong,
) -> JByteArray<'local> {
    guard(&mut env, |env| Ok(env.byte_array_from_slice(&hadoop::payload(call))?))
}

#[jni_mangle("trawl.spark.hadoop.HadoopNative")]
pub fn answer<'local>(
    mut env: EnvUnowned<'local>,
    _: JObject<'local>,
    call: jlong,
    answer: JString<'local>,
    buffer: JByteArray<'local>,
    length: jint,
) {
    guard(&mut env, |env| {
        let mut bytes = vec![0; usize::try_from(length)?];
        buffer.get_region(env, 0, &mut bytes)?;
        // This keeps the allocation.
        let bytes: Vec<u8> = bytes.into_iter().map(i8::cast_unsigned).collect();
        hadoop::answer(call, from_json(env, &answer)?, bytes.into());
        Ok(())
    })
}
