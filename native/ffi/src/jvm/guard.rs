//! The one way in from Java: no error and no panic gets past it as anything but an exception.

use std::any::Any;

use jni::errors::ErrorPolicy;
use jni::objects::JString;
use jni::strings::{JNIStr, JNIString};
use jni::{Env, EnvUnowned, jni_str};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub type Failure = Box<dyn std::error::Error>;
pub type Result<T> = std::result::Result<T, Failure>;

/// PySpark prints this class as its message alone, which suits a mistake of the user's.
const MISTAKE: &JNIStr = jni_str!("java/lang/IllegalArgumentException");
const FAILURE: &JNIStr = jni_str!("trawl/spark/TrawlException");

/// Runs the body of an export. If it fails or panics, Java throws when the export returns.
pub fn guard<'local, T: Default + 'local>(
    env: &mut EnvUnowned<'local>,
    body: impl FnOnce(&mut Env<'local>) -> Result<T>,
) -> T {
    env.with_env(body).resolve::<Throw>()
}

pub fn from_json<T: DeserializeOwned>(env: &Env, json: &JString) -> Result<T> {
    parse_json(&json.try_to_string(env)?)
}

pub fn parse_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    // serde's own message may quote a value, and requests hold secrets.
    serde_json::from_str(json).map_err(|error| {
        let (name, column) = (std::any::type_name::<T>(), error.column());
        format!(
            "Trawl's library cannot read a {name} (at column {column}); \
             the driver and the executors must run the same version of Trawl"
        )
        .into()
    })
}

pub fn to_json<'local>(env: &mut Env<'local>, value: &impl Serialize) -> Result<JString<'local>> {
    Ok(env.new_string(serde_json::to_string(value)?)?)
}

struct Throw;

impl<T: Default> ErrorPolicy<T, Failure> for Throw {
    type Captures<'local: 'method, 'method> = ();

    fn on_error<'local: 'method, 'method>(
        env: &mut Env<'local>,
        _: &mut (),
        failure: Failure,
    ) -> jni::errors::Result<T> {
        let is_mistake = failure.downcast_ref().is_some_and(trawl_core::Error::is_usage);
        throw(env, if is_mistake { MISTAKE } else { FAILURE }, failure.to_string())
    }

    fn on_panic<'local: 'method, 'method>(
        env: &mut Env<'local>,
        _: &mut (),
        payload: Box<dyn Any + Send>,
    ) -> jni::errors::Result<T> {
        throw(env, FAILURE, trawl_core::bug_report(payload))
    }
}

fn throw<T: Default>(env: &mut Env, class: &JNIStr, message: String) -> jni::errors::Result<T> {
    // An exception from a call back into Java is the true cause, so it stays.
    if !env.exception_check() {
        // This looks in the loader of the native method's class, not in the thread's.
        let class = env.find_class(class)?;
        // A throw that works is reported as an error too.
        let _ = env.throw_new(class, JNIString::new(message));
    }
    Ok(T::default())
}
