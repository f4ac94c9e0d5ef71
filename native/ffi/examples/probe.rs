//! A stand-in for the library, with what tests/test_jvm.py needs and users must not be given: an
//! export that panics, and the store contract on Hadoop.

#[path = "../src/jvm/guard.rs"]
mod guard;
#[path = "../src/jvm/hadoop.rs"]
mod hadoop;

use jni::objects::{JObject, JString};
use jni::{EnvUnowned, jni_mangle};
use trawl_store::{Location, contract};

use guard::{from_json, guard, to_json};

#[jni_mangle("trawl.spark.Probe")]
pub fn panic<'local>(mut env: EnvUnowned<'local>, _: JObject<'local>) {
    guard(&mut env, |_| panic!("on purpose, {}", 1 + 1))
}

#[jni_mangle("trawl.spark.Probe")]
pub fn check_contract<'local>(
    mut env: EnvUnowned<'local>,
    _: JObject<'local>,
    folder: JString<'local>,
    settings: JString<'local>,
) {
    guard(&mut env, |env| {
        let folder = Location::parse(&folder.try_to_string(env)?, None)?;
        let store = trawl_store::open(&folder.root, &from_json(env, &settings)?)?;
        trawl_store::runtime().block_on(contract::check(&*store, &folder.folder_key()));
        Ok(())
    })
}
