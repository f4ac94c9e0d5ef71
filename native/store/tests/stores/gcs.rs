use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use trawl_mock::{Fault, Kind, Object};
use trawl_store::{Entry, ErrorKind, IfExists, Piece, contract};

use crate::*;

#[test]
fn keeps_the_contract() {
    let (bucket, store) = mock();
    run(contract::check(&*store, "contract/"));
    let odd =
        ["d/a.html", "d//a.html", "http://h/x", "a/../b", "b", "./c", "t\tab ", "p_09:30.html"];
    run(contract::check_names(&*store, "odd/", &odd));
    assert_eq!((bucket.keys().len(), bucket.open_uploads()), (0, 0));
}

#[test]
fn markers_and_leading_slashes_are_keys_of_their_own() {
    let (bucket, store) = mock();
    let names = ["/d", "d", "d/", "d/a"];
    names.iter().for_each(|key| bucket.put(key, *key));
    assert_eq!(run(keys(&*store, Listing::deep(""))).unwrap(), names);
    assert_eq!(run(read(&*store, "/d")).unwrap(), "/d");
    assert_eq!(run(store.stat("d/", &Counters::default())), Ok(Some(Entry::Folder)));
    assert_eq!(run(store.stat(&"x".repeat(2000), &Counters::default())), Ok(None));
}

#[test]
fn a_gzip_encoded_object_is_read_as_it_is_stored() {
    let (bucket, store) = mock();
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all("<p>page</p>".repeat(1000).as_bytes()).unwrap();
    let stored = Bytes::from(encoder.finish().unwrap());
    let content_type = "text/html; charset=gbk".to_owned();
    bucket.put_object(
        "a",
        Object { gzip_encoded: true, content_type, ..Object::new(stored.clone()) },
    );
    let mut cuts = 2..;
    bucket.intercept(move |_| (cuts.next() < Some(4)).then_some(Fault::Cut));
    let download = run(store.get("a", Get::default(), &Counters::default())).unwrap();
    assert_eq!(download.content_type.as_deref(), Some("text/html; charset=gbk"));
    assert_eq!(run(download.bytes(1 << 20)), Ok(Some(stored)));
}

fn staged(bucket: &Bucket, count: usize) -> Vec<Piece> {
    let piece = |number| {
        let key = format!("staging/{number}");
        bucket.put(&key, format!("{number:04}"));
        Piece { key, length: 4 }
    };
    (0..count).map(piece).collect()
}

#[test]
fn compose_nests_as_deep_as_it_must_and_reads_nothing() {
    let (bucket, store) = mock();
    let pieces = staged(&bucket, 32 * 32 + 1);
    run(store.join(&pieces, "out", "staging/", IfExists::Fail, &Counters::default())).unwrap();
    let wanted: String = (0..pieces.len()).map(|number| format!("{number:04}")).collect();
    assert_eq!(bucket.get("out").unwrap(), wanted);
    assert_eq!(bucket.take_stats().gets, 0);
}

#[test]
fn a_write_whose_answer_is_lost_knows_its_own_object() {
    let (bucket, store) = mock();
    let counters = Counters::default();
    let mut seen = std::collections::HashSet::new();
    bucket.intercept(move |call| {
        let commits = call.parameter("compose").is_some()
            || call.method == "POST" && call.parameter("uploadId").is_some();
        (commits && seen.insert(call.key.clone())).then_some(Fault::LostReply)
    });
    run(store.join(&staged(&bucket, 2), "out", "staging/", IfExists::Fail, &counters)).unwrap();
    assert_eq!(bucket.get("out").unwrap(), "00000001");
    run(async {
        let mut upload = store.upload("large", &counters).await?;
        upload.write(vec![7; 9 << 20].into()).await?;
        upload.finish().await
    })
    .unwrap();
    assert_eq!((bucket.get("large").unwrap().len(), counters.retries()), (9 << 20, 2));
}

#[test]
fn of_two_writers_that_both_saw_no_object_one_fails() {
    let (bucket, store) = mock();
    bucket.put("out", "theirs");
    let mut first = true;
    bucket.intercept(move |call| {
        let looks = call.kind() == Kind::Head && call.key == "out";
        (looks && std::mem::take(&mut first)).then_some(Fault::Status(404))
    });
    let outcome =
        run(store.rename(&staged(&bucket, 1)[0], "out", IfExists::Fail, &Counters::default()));
    assert_eq!(outcome.unwrap_err().kind, ErrorKind::Exists);
    assert_eq!(bucket.get("out").unwrap(), "theirs");
}

#[test]
fn a_dropped_upload_aborts_itself() {
    let (bucket, store) = mock();
    let (report, aborts) = std::sync::mpsc::channel();
    bucket.intercept(move |call| {
        let aborts = call.kind() == Kind::Delete && call.parameter("uploadId").is_some();
        aborts.then(|| report.send(call.key.clone()));
        None
    });
    let mut upload = run(store.upload("a", &Counters::default())).unwrap();
    run(upload.write(vec![0; 9 << 20].into())).unwrap();
    drop(upload);
    assert_eq!(aborts.recv_timeout(std::time::Duration::from_secs(60)).unwrap(), "a");
    assert_eq!(bucket.get("a"), None);
}

#[test]
fn clearing_aborts_the_open_uploads_of_that_folder_only() {
    let (bucket, store) = mock();
    leave_upload_open(&*store, "staging/a");
    leave_upload_open(&*store, "staging2/b");
    run(store.clear("staging/", &Counters::default())).unwrap();
    assert_eq!(bucket.open_uploads(), 1);

    bucket.put("staging/c", "x");
    bucket.intercept(|call| call.parameter("uploads").map(|_| Fault::Status(403)));
    run(store.clear("staging/", &Counters::default())).unwrap();
    assert_eq!(bucket.keys(), [""; 0]);
}
