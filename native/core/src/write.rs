//! From a user's path and options to a [`WriteJob`].

mod inputs;

use serde::Deserialize;
use trawl_store::holds_secret;
use trawl_write::Output;
pub use trawl_write::{
    Columns, Error as WriteError, JsonLines, SaveMode, TaskOutput, TaskWriter, WriteJob,
};

use crate::options::write::{Defaults, OPTIONS};
use crate::{Error, Result, Session, options};
pub use inputs::Inputs;

/// Checks a write to `path`, where there is no JVM. It does no I/O.
pub fn job(
    path: &str,
    options: &[(String, String)],
    mode: SaveMode,
    columns: Columns,
    session: &Session,
) -> Result<WriteJob> {
    let options = [options, &[("path".into(), path.into())]].concat();
    let request = WriteRequest {
        options,
        mode,
        session: session.clone(),
        printed: Vec::new(),
        defaults: Defaults::default(),
    };
    request.job(columns)
}

/// The option in which Spark passes the arguments of `partitionBy`, as a JSON array.
const PARTITION_BY: &str = "__partition_columns";

/// A write as Spark hands it over.
#[derive(Deserialize)]
pub struct WriteRequest {
    options: Vec<(String, String)>,
    mode: SaveMode,
    session: Session,
    /// The names of the options whose values Spark shows in its plans and logs.
    printed: Vec<String>,
    defaults: Defaults,
}

impl WriteRequest {
    /// Checks the write. It does no I/O.
    pub fn job(self, columns: Columns) -> Result<WriteJob> {
        let Self { mut options, mode, mut session, printed, defaults } = self;
        let mut shown = options.iter().filter(|(name, _)| printed.contains(name));
        if let Some((name, _)) = shown.find(|(name, value)| holds_secret(name, value)) {
            let setting = if name.eq_ignore_ascii_case("endpoint") { "*" } else { name };
            return Err(Error::Invalid(format!(
                "the option {name} holds a secret, and Spark prints this write option in its \
                 plans and logs; give it in the setting spark.hadoop.{setting} instead"
            )));
        }
        let partition_by = match options.extract_if(.., |(name, _)| name == PARTITION_BY).last() {
            Some((_, names)) => serde_json::from_str(&names)
                .map_err(|error| options::bad_value(PARTITION_BY, error))?,
            None => Vec::new(),
        };
        let given = options::parse(OPTIONS, &options)?;
        given.apply(&mut session);
        let [path] = &given.paths[..] else {
            let mend = "a write needs one path: give it to save(), or in the option path";
            return Err(Error::Invalid(mend.into()));
        };
        let target = session.locate(path)?;
        let (format, compression, layout) =
            given.options.settle(&target.key, partition_by, &defaults)?;
        let output =
            Output { target, layout, format, compression, mode, zone: session.time_zone()? };
        Ok(WriteJob::new(output, columns, session.settings)?)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// The job as JSON, or the refusal.
    fn check(path: &str, options: &[(&str, &str)]) -> Result<Value, String> {
        let printed: Vec<_> = options.iter().map(|(name, _)| name).collect();
        let request = json!({
            "options": ([options, &[("path", path)]].concat()),
            "mode": "Overwrite",
            "session": {},
            "printed": printed,
            "defaults": {"keepNullFields": false, "maxRecordsPerFile": 7, "dynamicOverwrite": true},
        });
        let columns = Columns::from_spark(&json!({"fields": [{"name": "a", "type": "string"}]}));
        let job = serde_json::from_value::<WriteRequest>(request).unwrap().job(columns.unwrap());
        job.map(|job| json!(job)).map_err(|error| error.to_string())
    }

    #[test]
    fn the_name_gives_what_the_options_leave_out() {
        for (path, options, expected) in [
            ("/d/out", &[][..], "Json None Folder"),
            ("/d.csv/json", &[], "Json None Folder"),
            ("/d/out.v2", &[("compression", "ZSTD")], "Json Zstd Folder"),
            ("/d/out.jsonl.gz", &[], "Json Gzip SingleFile"),
            ("/d/OUT.CSV.ZST", &[], "Csv Zstd SingleFile"),
            ("/d/out.gz", &[("outputformat", "text")], "Text Gzip SingleFile"),
            ("/d/out.txt.gz/", &[], "Text Gzip Folder"),
            ("/d/out.csv", &[("singleFile", "false")], "Csv None Folder"),
            (
                "/d/out",
                &[("singleFile", "true"), ("maxRecordsPerFile", "0")],
                "Json None SingleFile",
            ),
            ("/d/out.parquet", &[("outputFormat", "json")], "Json None Folder"),
        ] {
            let job = check(path, options).unwrap();
            let variant = |value: &Value| value.to_string().split('"').nth(1).unwrap().to_owned();
            let settled = [&job["encoder"]["format"], &job["compression"], &job["layout"]];
            assert_eq!(settled.map(variant).join(" "), expected, "{path}");
        }
    }

    #[test]
    fn options_come_before_sparks_settings() {
        let folder = |options| {
            let folder = &check("/d/out", options).unwrap()["layout"]["Folder"];
            json!([folder["max_records_per_file"], folder["dynamic_overwrite"]])
        };
        assert_eq!(folder(&[]), json!([7, true]));
        let given = [("maxRecordsPerFile", "0"), ("partitionOverwriteMode", "STATIC")];
        assert_eq!(folder(&given), json!([null, false]));
    }

    #[test]
    fn refusals_name_the_mend_and_no_secret() {
        for (path, option, mend) in [
            ("/o", ("compresion", "gzip"), "did you mean compression?"),
            ("/o", ("compression", "gzipp"), "did you mean gzip?"),
            ("/o", ("compressionLevel", "3"), "set compression to gzip or zstd"),
            ("/o.gz", ("compressionLevel", "10"), "1 to 9"),
            ("/o.txt.bz2", ("header", "true"), "promises .bz2"),
            ("/o.tsv.gz", ("header", "true"), "promises .tsv"),
            ("/o.csv", ("maxRecordsPerFile", "5"), "singleFile=false"),
            ("/o.csv", (PARTITION_BY, r#"["a"]"#), "singleFile=false"),
            ("/o", (PARTITION_BY, r#"["b"]"#), "the columns are a"),
            ("/o", (PARTITION_BY, r#"["A"]"#), "no column to write"),
            ("/o/", ("singleFile", "true"), "names a folder"),
            (
                "/o",
                ("fs.azure.account.key.a.dfs", "hunter2"),
                "spark.hadoop.fs.azure.account.key.a.dfs",
            ),
            ("/o", ("fs.gs.auth.service.account.private.key", "hunter2"), "spark.hadoop.fs.gs"),
            ("/o", ("fs.azure.sas.c.a", "sig=hunter2"), "spark.hadoop.fs.azure.sas.c.a"),
            ("/o", ("fs.s3a.secret.key", "hunter2"), "spark.hadoop.fs.s3a.secret.key"),
            ("/o", ("fs.s3a.bucket.my-provider.encryption.key", "hunter2"), "spark.hadoop."),
            ("/o", ("fs.azure.account.key.sas.dfs.core.windows.net", "hunter2"), "spark.hadoop."),
            ("/o", ("fs.azure.sas.provider.a.blob.core.windows.net", "hunter2"), "spark.hadoop."),
            ("/o", ("fs.azure.sas.url.a.blob.core.windows.net", "sig=hunter2"), "spark.hadoop."),
            ("/o", ("endpoint", "http://me:hunter2@localhost"), "spark.hadoop."),
        ] {
            let refusal = check(path, &[option]).unwrap_err();
            assert!(refusal.contains(mend) && !refusal.contains("hunter2"), "{refusal}");
        }
        for harmless in [
            ("fs.gs.auth.service.account.json.keyfile", "/k.json"),
            ("fs.s3a.encryption.key", "arn:aws:kms:eu-west-1:1:key/1"),
            ("fs.s3a.bucket.key-data.path.style.access", "true"),
            ("fs.s3a.bucket.www.sas.com.endpoint.region", "eu-west-1"),
            ("fs.azure.account.auth.type.sas.dfs.core.windows.net", "OAuth"),
            ("fs.azure.sas.token.provider.type.a.dfs.core.windows.net", "com.example.Tokens"),
        ] {
            check("/o", &[harmless]).unwrap();
        }
    }
}
