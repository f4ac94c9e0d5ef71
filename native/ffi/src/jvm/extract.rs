//! The exports of `trawl_extract`.

use jni::objects::{JByteArray, JObject, JString};
use jni::sys::{jboolean, jlong};
use jni::{EnvUnowned, jni_mangle};
use parking_lot::Mutex;
use trawl_core::{PageExtractor, schema};

use super::{Handles, batch, from_json, guard, to_json};

static EXTRACTORS: Handles<Mutex<PageExtractor>> = Handles::new();

#[jni_mangle("trawl.spark.ExtractNative")]
pub fn open<'local>(
    mut env: EnvUnowned<'local>,
    _: JObject<'local>,
    call: JString<'local>,
) -> jlong {
    guard(&mut env, |env| {
        Ok(EXTRACTORS.insert(Mutex::new(PageExtractor::new(&from_json(env, &call)?)?)))
    })
}

#[jni_mangle("trawl.spark.ExtractNative")]
pub fn schema<'local>(
    mut env: EnvUnowned<'local>,
    _: JObject<'local>,
    extractor: jlong,
) -> JString<'local> {
    guard(&mut env, |env| {
        let extractor = EXTRACTORS.get(extractor)?;
        let extractor = extractor.lock();
        to_json(env, &schema::to_spark(extractor.schema()))
    })
}

/// Gives a batch of one row.
#[jni_mangle("trawl.spark.ExtractNative")]
pub fn extract<'local>(
    mut env: EnvUnowned<'local>,
    _: JObject<'local>,
    extractor: jlong,
    page: JByteArray<'local>,
    is_text: jboolean,
    spare: JByteArray<'local>,
) -> JByteArray<'local> {
    guard(&mut env, |env| {
        let page = env.convert_byte_array(&page)?;
        let extractor = EXTRACTORS.get(extractor)?;
        let row = extractor.lock().extract(&page, is_text)?;
        batch::to_java(env, &row, spare)
    })
}

#[jni_mangle("trawl.spark.ExtractNative")]
pub fn close<'local>(mut env: EnvUnowned<'local>, _: JObject<'local>, extractor: jlong) {
    guard(&mut env, |_| {
        EXTRACTORS.remove(extractor);
        Ok(())
    })
}
