use std::time::{Duration, Instant};

use futures::future::try_join_all;
use trawl_mock::{Conditions, Fault, Kind, Shape};
use trawl_store::{ErrorKind, IfExists, Piece, contract};

use crate::*;

/// Answers the next requests with `faults`, in turn, and the rest truly.
fn play(bucket: &Bucket, faults: impl IntoIterator<Item = Option<Fault>>) {
    let mut faults = Vec::from_iter(faults).into_iter();
    bucket.intercept(move |_| faults.next().flatten());
}

fn page(keys: &[&str], tail: &str) -> Fault {
    let rest = "<Size>1</Size><LastModified>2026-01-01T00:00:00Z</LastModified>";
    let objects: String =
        keys.iter().map(|key| format!("<Contents><Key>{key}</Key>{rest}</Contents>")).collect();
    Fault::Body(format!("<ListBucketResult>{objects}{tail}</ListBucketResult>"))
}

const MORE: &str =
    "<IsTruncated>true</IsTruncated><NextContinuationToken>t</NextContinuationToken>";
const LOGIN: &str = "<!DOCTYPE html><html><body>Please log in</body></html>";

#[test]
fn a_listing_goes_on_past_empty_cut_and_strange_pages() {
    let (bucket, store) = mock();
    bucket.make_up("", Shape::Counters, 2500, &[Bytes::new()]);
    let unclosed = Fault::Body("<ListBucketResult><IsTruncated>false</IsTruncated>".into());
    let faults = [Fault::EmptyPage, Fault::Cut, unclosed, Fault::Body(LOGIN.into())];
    play(
        &bucket,
        faults.map(Some).into_iter().chain([None, Some(Fault::EmptyPage), Some(Fault::EmptyPage)]),
    );
    assert_eq!(run(keys(&*store, Listing::deep(""))).unwrap(), bucket.keys());
}

#[test]
fn a_listing_that_cannot_be_trusted_is_an_error() {
    let cases = [
        (vec![Fault::Body(LOGIN.into())], "not a whole ListBucketResult"),
        (vec![Fault::Body(String::new())], "not a whole ListBucketResult"),
        (vec![page(&["a"], "<IsTruncated>true</IsTruncated>")], "no ListObjectsV2 token"),
        (vec![page(&[], "<Contents><Key>a</Key></Contents>")], "Contents is malformed"),
        (vec![page(&["a/1", "a-1"], "")], "out of order"),
        (vec![page(&["a"], MORE), page(&["a"], "")], "out of order"),
        (vec![page(&[], MORE)], "the same token"),
        (vec![page(&["%61"], "")], "outside the prefix"),
    ];
    run(futures::future::join_all(cases.map(async |(answers, cause)| {
        let (bucket, store) = mock();
        let mut answers = answers.into_iter().cycle();
        bucket.intercept(move |_| answers.next());
        let error = keys(&*store, Listing::deep("a")).await.unwrap_err();
        assert_eq!(error.kind, ErrorKind::Unavailable);
        assert!(error.cause.contains(cause), "{error}");
    })));
}

#[test]
fn a_store_that_ignores_start_after_gives_no_key_twice() {
    let (bucket, store) = mock();
    play(&bucket, [Some(page(&["a", "b", "c"], ""))]);
    let listing = Listing { after: Some("b".into()), ..Listing::deep("") };
    assert_eq!(run(keys(&*store, listing)).unwrap(), ["c"]);
}

#[test]
fn every_object_arrives_whole_through_random_failures_and_cuts() {
    let (bucket, store) = mock();
    let body = |key: usize| format!("{key},").repeat(1000);
    (0..1000).for_each(|key| bucket.put(&key.to_string(), body(key)));
    bucket.set(Conditions { fail_rate: 0.2, cut_rate: 0.05, ..Conditions::default() });
    let counters = Counters::default();
    let fetch = async |key: usize| {
        store.get(&key.to_string(), Get::default(), &counters).await?.bytes(1 << 20).await
    };
    let bodies = run(try_join_all((0..1000).map(fetch))).unwrap();
    assert!(bodies.into_iter().enumerate().all(|(key, bytes)| bytes.unwrap() == body(key)));
    let stats = bucket.take_stats();
    assert!(stats.faults > 200);
    assert_eq!((counters.requests(), counters.retries()), (stats.gets, stats.faults));
    run(contract::check(&*store, "contract/"));
}

#[test]
fn a_long_body_is_resumed_but_never_mixed_with_its_successor() {
    let (bucket, store) = mock();
    let body: Bytes = (0..3_000_000u32).map(|at| (at % 251) as u8).collect();
    bucket.put("a", body.clone());
    play(
        &bucket,
        [Fault::Cut, Fault::Status(500), Fault::Cut, Fault::Body(LOGIN.into())].map(Some),
    );
    assert!(run(read(&*store, "a")).unwrap() == body);

    for (successor, kind) in [
        (Some(body.clone()), ErrorKind::Changed),
        (Some("short".into()), ErrorKind::Changed),
        (None, ErrorKind::NotFound),
    ] {
        bucket.put("a", body.clone());
        play(&bucket, [Some(Fault::Cut)]);
        let download = run(store.get("a", Get::default(), &Counters::default())).unwrap();
        bucket.delete("a");
        successor.into_iter().for_each(|bytes| bucket.put("a", bytes));
        assert_eq!(run(download.bytes(u64::MAX)).unwrap_err().kind, kind);
    }
}

#[test]
fn downloads_that_nobody_reads_block_no_other() {
    let (bucket, store) = mock();
    bucket.put("large", vec![0; (1 << 20) + 1]);
    let counters = Counters::default();
    let stalled = run(try_join_all((0..70).map(|_| store.get("large", Get::default(), &counters))));
    assert_eq!(run(read(&*store, "large")).unwrap().len(), (1 << 20) + 1);
    assert_eq!(stalled.unwrap().len(), 70);
}

#[test]
fn retry_after_is_honoured_and_a_silent_request_is_sent_again() {
    let (bucket, store) = mock();
    bucket.put("a", "page");
    play(&bucket, [Fault::RetryAfter(1), Fault::Delay(Duration::from_secs(600))].map(Some));
    let start = Instant::now();
    assert_eq!(run(read(&*store, "a")).unwrap(), "page");
    assert!(start.elapsed() >= Duration::from_secs(11));
}

#[test]
fn refusals_are_not_retried_and_say_what_is_wrong() {
    let (bucket, store) = mock();
    for (status, kind) in
        [(401, ErrorKind::Denied), (403, ErrorKind::Denied), (302, ErrorKind::Invalid)]
    {
        play(&bucket, [Some(Fault::Status(status))]);
        let error = run(read(&*store, "a b")).unwrap_err();
        assert_eq!(
            (error.kind, &*error.path, bucket.take_stats().gets),
            (kind, "gs://data/a b", 1)
        );
        assert_eq!(error.cause.ends_with("the identity in use is anonymous"), status != 302);
    }
    let other = open("gs://other", &anonymous(bucket.endpoint()));
    for error in
        [run(read(&*other, "a")).unwrap_err(), run(keys(&*other, Listing::deep(""))).unwrap_err()]
    {
        assert!(
            error.kind == ErrorKind::Invalid && error.cause.contains("NoSuchBucket"),
            "{error}"
        );
    }
}

#[test]
fn an_endpoint_that_never_answers_is_named() {
    // Bound, so that no other test takes the port, but not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let endpoint = format!("http://{}", socket.local_addr().unwrap());
    let error = run(read(&*open("gs://data", &anonymous(endpoint.clone())), "a")).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Unavailable);
    assert!(error.cause.starts_with(&format!("cannot reach {endpoint}/data")), "{error}");
}

/// MinIO and moto copy any range, so the mock plays S3 here.
#[test]
fn s3_is_not_asked_to_copy_a_range_of_a_small_piece() {
    let bucket = Bucket::start();
    let store = open("s3://data", &anonymous(bucket.endpoint()));
    bucket.intercept(|call| call.header("x-amz-copy-source-range").map(|_| Fault::Status(400)));
    let contents = [1, 2].map(|byte| vec![byte; 3 << 20]);
    let pieces = contents.each_ref().map(|bytes| {
        let key = format!("staging/{}", bytes[0]);
        bucket.put(&key, bytes.clone());
        Piece { key, length: bytes.len() as u64 }
    });
    run(store.join(&pieces, "out", "staging/", IfExists::Replace, &Counters::default())).unwrap();
    assert!(bucket.get("out").unwrap() == contents.concat());
}

/// A commit publishes many files at once, and Azure may refuse to copy any of them.
#[test]
fn joins_share_one_allowance_for_the_bytes_that_they_relay() {
    let bucket = Bucket::start();
    let store = open("s3://data", &anonymous(bucket.endpoint()));
    bucket.put("piece", vec![0; 2 << 20]);
    let pieces = vec![Piece { key: "piece".into(), length: 2 << 20 }; 2];
    let (report, held_mib) = std::sync::mpsc::channel();
    let mut held = 0;
    bucket.intercept(move |call| {
        held += if call.kind() == Kind::Get { 2 } else { 0 };
        held -= if call.parameter("partNumber").is_some() { 4 } else { 0 };
        report.send(held).unwrap();
        None
    });
    let counters = Counters::default();
    let join = |_| store.join(&pieces, "out", "staging/", IfExists::Replace, &counters);
    run(try_join_all((0..30).map(join))).unwrap();
    let most = held_mib.try_iter().max().unwrap();
    assert!((4..=64).contains(&most), "{most} MiB");
}
