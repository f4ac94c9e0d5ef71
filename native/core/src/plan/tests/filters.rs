use arrow_array::cast::AsArray;
use arrow_array::types::Date32Type;
use fastrand::Rng;
use jiff::tz::TimeZone;
use serde_json::json;
use trawl_mock::rounds;

use super::*;
use crate::{Op, Value};

fn filter(json: serde_json::Value) -> Vec<Filter> {
    vec![serde_json::from_value(json).unwrap()]
}

struct Row {
    key: String,
    path: String,
    length: i64,
    n: Option<i64>,
}

type Oracle = Box<dyn Fn(&Row) -> Option<bool>>;

/// A filter, and what SQL says of it.
fn random_filter(random: &mut Rng, rows: &[Row], depth: u8) -> (Filter, Oracle) {
    let path = random.choice(rows).unwrap().path.clone();
    let text = path[..path.len() - random.usize(..12)].to_owned();
    let end = path[path.len() - random.usize(..6)..].to_owned();
    let number = random.i64(0..4);
    let ops = [
        (Op::Eq, [0, 0]),
        (Op::Lt, [-1, -1]),
        (Op::Le, [-1, 0]),
        (Op::Gt, [1, 1]),
        (Op::Ge, [0, 1]),
    ];
    let (op, orders) = random.choice(ops).unwrap();
    let holds = move |order: std::cmp::Ordering| Some(orders.contains(&(order as i8)));
    let compare = |column: &str, value| Filter::Compare { column: column.into(), op, value };
    let (column, n) = ("path".to_owned(), "n".to_owned());
    match random.u8(..if depth == 0 { 9 } else { 18 }) {
        0 => (
            compare("path", Value::Text(text.clone())),
            Box::new(move |row| holds(row.path.cmp(&text))),
        ),
        1 => (
            compare("length", Value::Int(number)),
            Box::new(move |row| holds(row.length.cmp(&number))),
        ),
        2 => (compare("n", Value::Int(number)), Box::new(move |row| holds(row.n?.cmp(&number)))),
        3 => (Filter::IsNull(n), Box::new(|row| Some(row.n.is_none()))),
        4 => (
            Filter::In { column: n, values: vec![Value::Int(number), Value::Null, Value::Int(-1)] },
            Box::new(move |row| (row.n? == number).then_some(true)),
        ),
        5 => (
            Filter::In {
                column,
                values: vec![Value::Text(path.clone()), Value::Text(text.clone())],
            },
            Box::new(move |row| Some(row.path == path || row.path == text)),
        ),
        6 => (
            Filter::StartsWith { column, text: text.clone() },
            Box::new(move |row| Some(row.path.starts_with(&text))),
        ),
        7 => (
            Filter::EndsWith { column, text: end.clone() },
            Box::new(move |row| Some(row.path.ends_with(&end))),
        ),
        8 => (
            Filter::Contains { column, text: "=1/".into() },
            Box::new(|row| Some(row.path.contains("=1/"))),
        ),
        9..12 => {
            let (filter, oracle) = random_filter(random, rows, depth - 1);
            (Filter::Not(filter.into()), Box::new(move |row| oracle(row).map(|holds| !holds)))
        }
        kind => {
            let [(a, first), (b, second)] =
                [(); 2].map(|()| random_filter(random, rows, depth - 1));
            let decisive = kind % 2 == 0;
            let oracle = move |row: &Row| match [first(row), second(row)] {
                both if both.contains(&Some(decisive)) => Some(decisive),
                [first, second] => first.and(second),
            };
            (
                if decisive { Filter::Or(vec![a, b]) } else { Filter::And(vec![a, b]) },
                Box::new(oracle),
            )
        }
    }
}

#[test]
fn filters_keep_exactly_the_rows_that_sql_keeps() {
    for seed in 0..rounds(200) {
        let random = &mut Rng::with_seed(seed);
        let place = Place::memory(seed % 3 > 0, random.usize(1..6));
        let row = |id: usize| {
            let folders =
                ["", "a/", "b/", "n=0/", "n=1/", "n=02/", "n=__HIVE_DEFAULT_PARTITION__/"];
            let [outer, inner] = [(); 2].map(|()| random.choice(folders).unwrap());
            let n = [outer, inner].iter().find_map(|folder| folder.strip_prefix("n="));
            let n = n.and_then(|text| text.trim_end_matches('/').parse().ok());
            let key = format!("d/{outer}{inner}{id}");
            Row { path: format!("{}{key}", place.base), key, length: random.i64(0..4), n }
        };
        let rows: Vec<_> = (0..150).map(row).collect();
        rows.iter().for_each(|row| place.store().put(&row.key, row.length as u64, 0));
        let (filter, oracle) = random_filter(random, &rows, 3);
        let expected =
            sorted(rows.iter().filter(|row| oracle(row) == Some(true)).map(|row| &row.key));
        let planned =
            place.query(&["d"], &[("partitionColumns", "n int")], vec![filter.clone()], None);
        assert_eq!(planned.unwrap().keys(), expected, "{seed}: {filter:?}");
    }
}

#[test]
fn a_prefix_or_a_partition_column_narrows_the_listing() {
    for ordered in [true, false] {
        let mut place = Place::memory(ordered, 100);
        for day in 1..=31 {
            place = place.with(&numbered(&format!("d/day=1970-01-{day:02}/"), 500));
        }
        let prefix = format!("{}d/day=1970-01-09/0001", place.base);
        // Listing everything takes 155 requests.
        for (json, files, most) in [
            (json!({"startsWith": {"column": "path", "text": prefix}}), 10, 2),
            (json!({"compare": {"column": "day", "op": "eq", "value": 19}}), 500, 20),
            (json!({"compare": {"column": "day", "op": "gt", "value": 99}}), 0, 3),
        ] {
            place.store().state().lists = 0;
            let planned =
                place.query(&["d"], &[("partitionColumns", "day date")], filter(json), None);
            assert_eq!(planned.unwrap().keys().len(), files);
            let lists = place.store().state().lists;
            assert!(lists <= most, "{files} files: {lists}");
        }
    }
}

#[test]
fn folders_give_values_and_a_file_outside_them_gets_nulls() {
    let place = Place::disk().with(&["d/a", "d/day=1970-01-03/Site=a%2Fb, c/b", "d/site=/c"]);
    let ddl = "day DATE, `site` string, price decimal(10, 2)";
    let columns = PartitionColumns::parse(ddl).unwrap();
    let files = place.plan(&["d"], &[("partitionColumns", ddl)]).files().unwrap().concat();
    let array = |at| columns.array(at, files.iter().map(|file| &file.values), &TimeZone::UTC);
    assert_eq!(Vec::from_iter(array(0).as_primitive::<Date32Type>()), [None, Some(2), None]);
    assert_eq!(Vec::from_iter(array(1).as_string::<i32>()), [None, Some("a/b, c"), None]);
    assert_eq!(array(2).null_count(), 3);

    let place = place.with(&["d/day=soon/e"]);
    let error = place.query(&["d"], &[("partitionColumns", ddl)], Vec::new(), None).err().unwrap();
    assert!(
        error.to_string().contains("d/day=soon/") && error.to_string().contains("'day string'")
    );
    for ddl in ["day", "day date,", "day dat"] {
        assert!(place.refusal(&["d"], &[("partitionColumns", ddl)]).contains("partitionColumns"));
    }
}

#[test]
fn floats_in_folders_are_read_and_ordered_as_in_spark() {
    let keys = ["x=-Infinity/a", "x=-0.0/a", "x=1.0E10/a", "x=Infinity/a", "x=NaN/a"];
    let place = Place::memory(true, 2).with(&keys);
    let compare = |op| json!({"compare": {"column": "x", "op": op, "value": 0.0}});
    let listed = json!({"in": {"column": "x", "values": [1e10, 0.0]}});
    for ddl in ["x double", "x float"] {
        for (json, expected) in [
            (compare("lt"), &keys[..1]),
            (compare("eq"), &keys[1..2]),
            (compare("gt"), &keys[2..]),
            (json!({"not": compare("le")}), &keys[2..]),
            (listed.clone(), &keys[1..3]),
        ] {
            let planned = place.query(&[""], &[("partitionColumns", ddl)], filter(json), None);
            assert_eq!(planned.unwrap().keys(), sorted(expected.iter().copied()));
        }
    }
}

#[test]
fn any_declaration_and_any_folder_give_a_column_or_a_refusal() {
    let types = "string|INT|double|float|decimal(38, 2)|date|timestamp|timestamp_ntz|boolean|byte";
    let words = format!("x|x |`|`a,b`| |:|,|, y int|(|)|中|{types}");
    let spellings =
        "0|1|9|-|.|E|e9999|NaN|%|%3A|%FF| |=|中|2024-01-02|T03:04|Z|true|99999999999999";
    let [types, words, spellings] =
        [types, &words, spellings].map(|all| Vec::from_iter(all.split('|')));
    let (random, mut converted) = (&mut Rng::with_seed(0), 0);
    for _ in 0..rounds(20_000) {
        let ddl = match random.bool() {
            true => garbage(random, &words, 6),
            false => format!("x {}", random.choice(&types).unwrap()),
        };
        let Ok(columns) = PartitionColumns::parse(&ddl) else { continue };
        let folder = trawl_store::Root::disk().at(format!("X={}/", garbage(random, &spellings, 4)));
        match columns.typed(&folder, &TimeZone::UTC) {
            Ok(typed) => {
                let column = columns.array(0, [columns.values(&folder.key)].iter(), &TimeZone::UTC);
                assert_eq!(column.data_type(), columns.fields()[0].data_type());
                assert_eq!(column.is_null(0), matches!(typed[0], None | Some(Value::Null)));
                converted += usize::from(column.is_valid(0));
            }
            Err(error) => assert!(error.to_string().contains(&folder.key), "{error}"),
        }
    }
    assert!(converted > 1000, "{converted}");
}

#[test]
fn times_are_compared_exclusively() {
    let place = Place::memory(true, 10);
    for (key, modified) in [("a", 1000), ("b", 1001), ("c", 2000)] {
        place.store().put(key, 1, modified);
    }
    let options =
        [("modifiedAfter", "1970-01-01T00:00:01"), ("modifiedBefore", "1970-01-01T00:00:02")];
    assert_eq!(place.keys(&[""], &options), ["b"]);
    assert_eq!(place.keys(&["a", "b", "c"], &options), ["b"]);
    let json = json!({"compare": {"column": "modificationTime", "op": "ge", "value": 1_001_000}});
    assert_eq!(place.query(&[""], &[], filter(json), None).unwrap().keys(), ["b", "c"]);
}

#[test]
fn only_what_a_listing_gives_is_exact() {
    let request = Place::disk().request(&[""], &[("fields", r#"{"length": "p"}"#)]).unwrap();
    let is_exact = |column: &str| Filter::IsNull(column.to_owned()).is_exact(&request);
    assert_eq!(["path", "length", "content"].map(is_exact), [true, false, false]);
}
