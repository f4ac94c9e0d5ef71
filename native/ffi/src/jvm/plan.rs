//! The exports that take a read from its options to its partitions.

use std::cell::RefCell;

use jni::objects::{JObject, JString};
use jni::sys::{jboolean, jlong};
use jni::{Env, EnvUnowned, jni_mangle, jni_sig, jni_str};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use trawl_core::plan::{self, Cluster, Job, Outcome, Partition};
use trawl_core::{Error, Filter, METRICS, ReadRequest, Rows, Scan, Session, schema};

use super::guard::parse_json;
use super::{Result, from_json, guard, to_json};

/// What Spark is told that the path and the other listed columns of a file take.
const LISTED_ROW_BYTES: u64 = 128;

/// A read as Spark hands it over.
#[derive(Deserialize)]
struct Load {
    options: Vec<(String, String)>,
    session: Session,
    schema: Option<Value>,
}

#[jni_mangle("trawl.spark.read.PlanNative")]
pub fn request<'local>(
    mut env: EnvUnowned<'local>,
    _: JObject<'local>,
    load: JString<'local>,
) -> JString<'local> {
    guard(&mut env, |env| {
        let load: Load = from_json(env, &load)?;
        let schema = load.schema.as_ref().map(schema::from_spark).transpose()?;
        to_json(env, &ReadRequest::new(Vec::new(), &load.options, load.session, schema.as_ref())?)
    })
}

/// Checks that the paths exist, and gives the columns.
#[jni_mangle("trawl.spark.read.PlanNative")]
pub fn check<'local>(
    mut env: EnvUnowned<'local>,
    this: JObject<'local>,
    request: JString<'local>,
) -> JString<'local> {
    guard(&mut env, |env| {
        let request: ReadRequest = from_json(env, &request)?;
        let caller = Caller::new(env, &this);
        plan::check(&request, &|| caller.wants_to_stop())?;
        let ordinary = schema::to_spark(&request.schema());
        let metadata = schema::to_spark(&request.metadata_columns());
        to_json(env, &json!({"ordinary": ordinary, "metadata": metadata}))
    })
}

#[jni_mangle("trawl.spark.read.PlanNative")]
pub fn is_exact<'local>(
    mut env: EnvUnowned<'local>,
    _: JObject<'local>,
    request: JString<'local>,
    filter: JString<'local>,
) -> jboolean {
    guard(&mut env, |env| {
        Ok(from_json::<Filter>(env, &filter)?.is_exact(&from_json(env, &request)?))
    })
}

/// Whether the listing alone tells how many rows there are.
#[jni_mangle("trawl.spark.read.PlanNative")]
pub fn counts_rows<'local>(
    mut env: EnvUnowned<'local>,
    _: JObject<'local>,
    request: JString<'local>,
) -> jboolean {
    guard(&mut env, |env| Ok(from_json::<ReadRequest>(env, &request)?.options.rows == Rows::File))
}

/// A negative `limit` is none.
#[jni_mangle("trawl.spark.read.PlanNative")]
pub fn scan<'local>(
    mut env: EnvUnowned<'local>,
    _: JObject<'local>,
    request: JString<'local>,
    columns: JString<'local>,
    filters: JString<'local>,
    limit: jlong,
) -> JString<'local> {
    guard(&mut env, |env| {
        let columns = schema::from_spark(&from_json(env, &columns)?)?;
        let (request, filters) = (from_json(env, &request)?, from_json(env, &filters)?);
        to_json(env, &Scan::new(request, Some(&columns), filters, limit.try_into().ok())?)
    })
}

/// Gives a line of totals, which are null where they are not known, and then a partition a line.
#[jni_mangle("trawl.spark.read.PlanNative")]
pub fn plan<'local>(
    mut env: EnvUnowned<'local>,
    this: JObject<'local>,
    scan: JString<'local>,
    cluster: JObject<'local>,
) -> JString<'local> {
    guard(&mut env, |env| {
        let scan: Scan = from_json(env, &scan)?;
        let caller = Caller::new(env, &this);
        let mut cluster = SparkCluster { caller: &caller, cluster: &cluster };
        let partitions = plan::plan(&scan, Some(&mut cluster), &|| caller.wants_to_stop())?;
        let sizes: Option<Vec<_>> = partitions.iter().map(Partition::size).collect();
        let files = sizes.as_ref().map(|sizes| sizes.iter().map(|size| size.0).sum::<u64>());
        let bytes = sizes.as_ref().map(|sizes| sizes.iter().map(|size| size.1).sum::<u64>());
        let totals = json!({
            "rows": files.filter(|_| scan.request.options.rows == Rows::File),
            "bytes": files.zip(bytes).map(|(files, bytes)| {
                files * LISTED_ROW_BYTES + if scan.fetches() { bytes } else { 0 }
            }),
        });
        Ok(env.new_string(format!("{totals}\n{}", to_lines(&partitions)?))?)
    })
}

#[jni_mangle("trawl.spark.read.PlanNative")]
pub fn run_job<'local>(
    mut env: EnvUnowned<'local>,
    this: JObject<'local>,
    scan: JString<'local>,
    job: JString<'local>,
) -> JString<'local> {
    guard(&mut env, |env| {
        let (scan, job): (Scan, Job) = (from_json(env, &scan)?, from_json(env, &job)?);
        let caller = Caller::new(env, &this);
        let outcome = plan::run_job(&scan, job, &|| caller.wants_to_stop())?;
        to_json(env, &outcome)
    })
}

#[jni_mangle("trawl.spark.read.PlanNative")]
pub fn metric_table<'local>(mut env: EnvUnowned<'local>, _: JObject<'local>) -> JString<'local> {
    guard(&mut env, |env| {
        let table =
            METRICS.iter().map(|m| json!({"name": m.name, "label": m.label, "unit": m.unit}));
        to_json(env, &table.collect::<Value>())
    })
}

fn to_lines(values: &[impl Serialize]) -> Result<String> {
    let lines: serde_json::Result<Vec<_>> = values.iter().map(serde_json::to_string).collect();
    Ok(lines?.join("\n"))
}

/// The Java thread that is waiting in an export.
struct Caller<'a, 'local> {
    env: RefCell<&'a mut Env<'local>>,
    native: &'a JObject<'local>,
}

impl<'a, 'local> Caller<'a, 'local> {
    fn new(env: &'a mut Env<'local>, native: &'a JObject<'local>) -> Self {
        Self { env: RefCell::new(env), native }
    }

    fn wants_to_stop(&self) -> bool {
        let mut env = self.env.borrow_mut();
        let answer = env.call_method(self.native, jni_str!("wantsToStop"), jni_sig!("()Z"), &[]);
        answer.and_then(|answer| answer.z()).unwrap_or(true)
    }
}

/// Runs listing jobs as a Spark job.
struct SparkCluster<'c, 'a, 'local> {
    caller: &'c Caller<'a, 'local>,
    cluster: &'c JObject<'local>,
}

impl Cluster for SparkCluster<'_, '_, '_> {
    fn run(&mut self, jobs: Vec<Job>) -> trawl_core::Result<Vec<Outcome>> {
        let outcomes = self.caller.env.borrow_mut().with_local_frame(4, |env| {
            let jobs = env.new_string(to_lines(&jobs)?)?;
            let signature = jni_sig!("(Ljava/lang/String;)Ljava/lang/String;");
            let lines =
                env.call_method(self.cluster, jni_str!("run"), signature, &[(&jobs).into()]);
            let lines = env.cast_local::<JString>(lines?.l()?)?.try_to_string(env)?;
            lines.lines().map(parse_json).collect::<Result<Vec<Outcome>>>()
        });
        // If Spark threw, its exception is still pending, and the guard lets that one through.
        outcomes.map_err(|failure| Error::Internal(failure.to_string()))
    }
}
