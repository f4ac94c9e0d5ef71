//! Options and columns, as a user gives and sees them.

use arrow_schema::{DataType, Field, Schema};
use trawl_core::{Mode, ReadRequest, Result, Rows, Session, schema};

fn request(options: &[(&str, &str)], user_schema: Option<&Schema>) -> Result<ReadRequest> {
    let options: Vec<_> =
        options.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    ReadRequest::new(vec!["/pages".into()], &options, Session::local(), user_schema)
}

/// The ordinary columns, then the metadata columns.
fn columns(options: &[(&str, &str)], user_schema: Option<&Schema>) -> String {
    let request = request(options, user_schema).unwrap();
    let names = |schema: Schema| {
        schema.fields().iter().map(|field| field.name().as_str()).collect::<Vec<_>>().join(" ")
    };
    format!("{} | {}", names(request.schema()), names(request.metadata_columns()))
}

fn schema_of(columns: &[(&str, DataType)]) -> Schema {
    let fields = columns.iter().map(|(name, data_type)| Field::new(*name, data_type.clone(), true));
    Schema::new(fields.collect::<Vec<_>>())
}

const FIELDS: (&str, &str) = ("fields", r#"{"title": "h1", "Text": "p"}"#);
const PERMISSIVE: (&str, &str) = ("mode", "permissive");

#[test]
fn columns_follow_the_options() {
    let of = |options| columns(options, None);
    assert_eq!(of(&[]), "path modificationTime length content | text charset");
    assert_eq!(of(&[FIELDS]), "path title Text | modificationTime length content charset");
    assert_eq!(of(&[("rows", "line")]), "path offset value | modificationTime length");
    assert_eq!(
        of(&[("rows", "entry")]),
        "path entry status contentType content | modificationTime length text charset"
    );
    let extra = ("extraColumns", "CHARSET, length,path");
    assert_eq!(
        of(&[FIELDS, PERMISSIVE, extra, ("partitionColumns", "day date")]),
        "path title Text day charset length error | modificationTime content"
    );
}

#[test]
fn a_users_schema_chooses_columns_and_types() {
    let typed = schema_of(&[("TITLE", DataType::Int32), ("length", DataType::Int64)]);
    assert_eq!(
        columns(&[FIELDS, PERMISSIVE], Some(&typed)),
        "TITLE length error | path modificationTime content charset Text"
    );
    assert_eq!(request(&[FIELDS], Some(&typed)).unwrap().schema(), typed);
    for (name, data_type, words) in [
        ("titel", DataType::Utf8, "did you mean title?"),
        ("length", DataType::Int32, "the type long, not integer"),
        ("error", DataType::Utf8, "mode=PERMISSIVE"),
    ] {
        let error = request(&[FIELDS], Some(&schema_of(&[(name, data_type)]))).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn an_inferred_schema_survives_spark_and_can_be_given_back() {
    let fields =
        r#"{"m": "::metadata", "t": "table::table", "p": {"css": "b", "type": "decimal(5,2)"}}"#;
    let options = [("fields", fields), PERMISSIVE, ("extraColumns", "modificationTime")];
    let inferred = request(&options, None).unwrap().schema();
    let returned = schema::from_spark(&schema::to_spark(&inferred)).unwrap();
    assert_eq!(request(&options, Some(&returned)).unwrap().schema(), inferred);
}

#[test]
fn options_take_any_case_and_those_that_spark_adds() {
    let given = [
        ("MAXFILESIZE", "1.5 MB"),
        ("Rows", " Line"),
        ("numpartitions", "4.0"),
        ("paths", r#"["/a", "/b,c"]"#),
        ("timezone", "+02:00"),
        ("modifiedAfter", "1970-01-02"),
        ("modifiedBefore", "1970-01-02T00:00:00Z"),
        ("serialization.format", "1"),
        ("fs.s3a.secret.key", "hush"),
    ];
    let request = request(&given, None).unwrap();
    let options = &request.options;
    assert_eq!((options.rows, options.mode), (Rows::Line, Mode::FailFast));
    assert_eq!((options.max_file_size, options.max_memory), (3 << 19, 256 << 20));
    assert_eq!(options.num_partitions, Some(4));
    assert_eq!(options.modified_after.unwrap().as_second(), 22 * 3600);
    assert_eq!(options.modified_before.unwrap().as_second(), 24 * 3600);
    assert_eq!(request.paths, ["/pages", "/a", "/b,c"]);
    assert_eq!(request.session.settings.hadoop.as_ref().unwrap()["fs.s3a.secret.key"], "hush");
    assert!(!format!("{request:?}").contains("hush"));
}

#[test]
fn a_mistake_is_told_what_was_probably_meant() {
    for (name, value, words) in [
        ("feilds", "{}", "did you mean fields?"),
        ("max_file_size", "1m", "did you mean maxFileSize?"),
        ("encoding", "gbk", "did you mean charset?"),
        ("spark.hadoop.fs.gs.auth.type", "x", "did you mean fs.gs.auth.type?"),
        ("zzz", "", "expected one of fields, extraColumns"),
        ("rows", "lines", "did you mean line?"),
        ("mode", "DROPMALFORMED", "expected one of FAILFAST, PERMISSIVE"),
        ("manifest", "ture", "did you mean true?"),
        ("maxMemory", "lots", "maxMemory: 'lots' is not a size"),
        ("maxFileSize", "3g", "at most 2000m"),
        ("numPartitions", "0", "above 0"),
        ("charset", "ebcdic", "WHATWG"),
        ("timeZone", "Mars/Olympus", "Europe/Paris"),
        ("modifiedAfter", "yesterday", "modifiedAfter: 'yesterday'"),
        ("extraColumns", "txt", "did you mean text?"),
        ("partitionColumns", "length int", "'length' is taken"),
        ("fields", r#"{"Path": "a"}"#, "'Path' is taken"),
        ("fields", r#"{"error": "a"}"#, "'error' is taken"),
        ("fields", r#"{"a": "a["}"#, "option fields"),
    ] {
        let error = request(&[(name, value)], None).unwrap_err();
        assert!(error.is_usage() && error.to_string().contains(words), "{name}: {error}");
    }
    assert!(
        request(&[FIELDS, ("rows", "line")], None).unwrap_err().to_string().contains("rows=file")
    );
}
