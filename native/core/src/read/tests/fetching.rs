//! Fetching from a bucket that is slow or unreliable.

use std::thread;

use trawl_mock::{Call, Conditions, Fault, Object};

use super::*;

const NEVER: Duration = Duration::from_secs(3600);

fn is_first_piece(call: &Call) -> bool {
    call.headers.get("range").is_some_and(|range| range.as_bytes().starts_with(b"bytes=0-"))
}

fn numbered(count: usize) -> (Shelf, Value) {
    let mut shelf = Shelf::in_bucket();
    for n in 0..count {
        shelf.put(&format!("{n:04}"), format!("{}<h1>{n}", " ".repeat(2000)));
    }
    (shelf, (0..count).map(|n| json!([n.to_string()])).collect())
}

#[test]
fn every_row_comes_once_whole_and_in_order_through_faults() {
    let (shelf, titles) = numbered(200);
    shelf.bucket().set(Conditions { fail_rate: 0.2, cut_rate: 0.05, ..Conditions::default() });
    let mut reader = shelf.open(&shelf.scan(&[TITLE], &["title"]));
    assert_eq!(rows(&drain(&mut reader, Duration::from_millis(5)).unwrap()), titles);
    let stats = shelf.bucket().take_stats();
    assert!(stats.faults > 20 && metric(&reader, "retries") > 20);
    assert_eq!((metric(&reader, "requests"), metric(&reader, "filesRead")), (stats.gets, 200));
    assert_eq!(
        metric(&reader, "bytesRead"),
        shelf.files.iter().map(|file| file.length).sum::<u64>()
    );
}

#[test]
fn a_damaged_file_is_an_error_row_and_a_retried_one_is_read() {
    let mut shelf = Shelf::in_bucket();
    shelf.put("damaged", &gzip("<h1>a")[..14]).put("slow", "<h1>b");
    let mut once = Some(Fault::Status(408));
    shelf.bucket().intercept(move |call| once.take_if(|_| call.key == "slow"));
    let rows = shelf.read(&[TITLE, PERMISSIVE], &["title", "error"]);
    assert_says(&rows[0][1], "truncated");
    assert_eq!(rows[1], json!(["b", null]));
}

#[test]
fn a_refused_identity_fails_even_when_permissive() {
    let mut shelf = Shelf::in_bucket();
    shelf.put("large.gz", [gzip("a\n"), vec![0; 5 << 20]].concat());
    // The second time, it is refused under the decoder.
    for at_the_start in [true, false] {
        let refuse = move |call: &Call| is_first_piece(call) == at_the_start;
        shelf.bucket().intercept(move |call| refuse(call).then_some(Fault::Status(401)));
        let outcome = shelf.try_read(&[("rows", "line"), PERMISSIVE], &["value"]);
        assert!(matches!(outcome, Err(Error::Store(_))), "{outcome:?}");
    }
}

#[test]
fn an_object_stored_with_a_content_encoding_and_type() {
    let (mut shelf, stored) = (Shelf::in_bucket(), gzip(b"<h1>\xcf\xf0\xe8"));
    shelf.put("a", &stored);
    let content_type = "text/html; charset=koi8-r".into();
    let object = Object { gzip_encoded: true, content_type, ..Object::new(stored.into()) };
    shelf.bucket().put_object("a", object);
    assert_eq!(shelf.read(&[TITLE], &["title"]), json!([["оПХ"]]));
}

#[test]
fn listing_columns_and_counts_fetch_nothing_and_a_limit_fetches_no_more() {
    let (shelf, _) = numbered(50);
    assert_eq!(shelf.read(&[TITLE, PERMISSIVE], &[]), json!(vec![json!([]); 50]));
    assert_eq!(shelf.read(&[], &["path", "length"])[0], json!(["gs://data/0000", 2005]));
    assert_eq!(shelf.bucket().take_stats().gets, 0);
    let mut scan = shelf.scan(&[TITLE], &["title"]);
    scan.limit = Some(2);
    assert_eq!(rows(&drain(&mut shelf.open(&scan), NEVER).unwrap()), json!([["0"], ["1"]]));
    assert_eq!(shelf.bucket().take_stats().gets, 2);
}

#[test]
fn files_behind_a_stalled_one_are_fetched_meanwhile() {
    let (shelf, _) = numbered(300);
    shelf.bucket().intercept(|call| (call.key == "0000").then_some(Fault::Delay(NEVER)));
    let mut reader = shelf.open(&shelf.scan(&[TITLE], &["title"]));
    let (rest, started) = (shelf.files[1..].iter().map(|file| file.length).sum(), Instant::now());
    while metric(&reader, "bytesRead") < rest {
        assert!(matches!(reader.next(Duration::ZERO), Ok(Next::Pending)));
        assert!(started.elapsed().as_secs() < 60, "the fetching stopped");
    }
}

#[test]
fn cancelling_is_an_error_even_within_a_decoder() {
    for (rows, opened) in [("file", 0), ("line", 1)] {
        let mut shelf = Shelf::in_bucket();
        shelf.put("large.gz", [gzip("a"), vec![0; 5 << 20]].concat());
        shelf.bucket().intercept(|call| (!is_first_piece(call)).then_some(Fault::Delay(NEVER)));
        let mut reader = shelf.open(&shelf.scan(&[("rows", rows), PERMISSIVE], &["error"]));
        let handle = reader.handle();
        thread::spawn(move || {
            while handle.task.metrics.read.get() < opened {
                thread::sleep(Duration::from_millis(10));
            }
            thread::sleep(Duration::from_millis(300));
            handle.cancel();
        });
        assert_eq!(drain(&mut reader, NEVER).unwrap_err(), Error::Cancelled);
        assert_eq!(reader.next(NEVER).unwrap_err(), Error::Cancelled);
    }
}

#[test]
fn cancelling_an_idle_reader_drops_its_requests_and_its_files() {
    for rows in ["file", "line"] {
        let (mut shelf, _) = numbered(300);
        shelf.put("large", vec![b'a'; 5 << 20]);
        let stalls = |call: &Call| matches!(&call.key[..], "0000" | "large");
        shelf.bucket().intercept(move |call| stalls(call).then_some(Fault::Delay(NEVER)));
        let reader = shelf.open(&shelf.scan(&[("rows", rows), PERMISSIVE], &["error"]));
        let wait_until = |is_so: &dyn Fn() -> bool| {
            let started = Instant::now();
            while !is_so() {
                assert!(started.elapsed().as_secs() < 60, "rows={rows}");
                thread::sleep(Duration::from_millis(5));
            }
        };
        wait_until(&|| metric(&reader, "bytesRead") > 0);
        reader.handle().cancel();
        // Whatever holds a lease or makes a request holds the task too.
        wait_until(&|| Arc::strong_count(&reader.0.task) == 1);
    }
}

#[test]
fn a_listing_that_fails_is_no_end_of_data() {
    let (shelf, _) = numbered(1);
    let failure = Error::Missing("the listing failed".into());
    let files = futures::stream::iter([Ok(shelf.files[0].clone()), Err(failure.clone())]).boxed();
    let mut reader = Reader::over(&shelf.scan(&[], &["text"]), files, Arc::default()).unwrap();
    assert_eq!(drain(&mut reader, NEVER).unwrap_err(), failure);
}

#[test]
fn pieces_of_two_versions_are_never_mixed() {
    let mut shelf = Shelf::in_bucket();
    shelf.put("large", vec![b'a'; 5 << 20]);
    shelf.bucket().put("large", vec![b'b'; 5 << 20]);
    shelf.assert_fails(&[("rows", "line")], &["value"], &["large", "replaced"]);
}
