//! A row for each file: compression, limits, modes and batches.

use super::*;

#[test]
fn compression_goes_by_the_leading_bytes() {
    for mut shelf in Shelf::both() {
        let page = "<h1>whole</h1>";
        shelf.put("plain.html.gz", page).put("twice.gz", gzip(gzip(page)));
        shelf.put("padded.gz", [gzip(page), vec![0; 700]].concat());
        shelf.put("pzstd", [b"\x50\x2a\x4d\x18\x01\0\0\0x".to_vec(), zstd(page)].concat());
        for (n, compress) in COMPRESSORS.iter().enumerate() {
            shelf.put(&format!("{n}.html"), compress(page.as_bytes()));
            let members = [compress(b"<h1>wh"), compress(b""), compress(b"ole</h1>")];
            shelf.put(&format!("{n}-members.html"), members.concat());
        }
        assert_eq!(shelf.read(&[TITLE], &["title", "text"]), json!(vec![["whole", page]; 10]));
        assert_eq!(shelf.read(&[TITLE], &["title"]), json!(vec![["whole"]; 10]));
    }
}

#[test]
fn text_that_starts_like_bzip2_is_text() {
    let mut shelf = Shelf::on_disk();
    shelf.put("a", "BZh").put("b", "BZh9 is a postcode, perhaps").put("empty", "");
    assert_eq!(shelf.read(&[], &["text"]), json!([["BZh"], ["BZh9 is a postcode, perhaps"], [""]]));
}

#[test]
fn content_is_the_stored_bytes() {
    let mut shelf = Shelf::on_disk();
    shelf.put("long", "a longer file first").put("short", "short").put("a.gz", gzip("page"));
    let stored = String::from_utf8_lossy(&gzip("page")).into_owned();
    let expected = json!([[19, "a longer file first"], [5, "short"], [gzip("page").len(), stored]]);
    assert_eq!(shelf.read(&[], &["length", "content"]), expected);
}

#[test]
fn a_file_cut_anywhere_is_bad_and_never_half_read() {
    let page = "<h1>title</h1>".repeat(40);
    for compress in COMPRESSORS {
        let (mut shelf, whole) = (Shelf::on_disk(), compress(page.as_bytes()));
        for length in 10..whole.len() {
            shelf.put(&format!("cut-{length}"), &whole[..length]);
        }
        shelf.assert_fails(&[TITLE], &["title"], &["cut-10", "truncated", "mode=PERMISSIVE"]);
        let rows = shelf.read(&[TITLE, PERMISSIVE], &["title", "text", "error"]);
        assert_eq!(rows.as_array().unwrap().len(), whole.len() - 10);
        for row in rows.as_array().unwrap() {
            assert!(row[0].is_null() && row[1].is_null() && row[2].is_string(), "{row}");
        }
    }
}

#[test]
fn max_file_size_binds_stored_and_inflated_bytes() {
    let limit = ("maxFileSize", "4k");
    for mut shelf in Shelf::both() {
        // 4 GiB when inflated, so this test would not end soon if all of it were.
        shelf.put("bomb", zstd(vec![0; 1 << 20]).repeat(4096)).put("fits", [b'a'; 4096]);
        shelf.assert_fails(&[("maxFileSize", "1m")], &["text"], &["bomb", "maxFileSize (1m)"]);
        shelf.put("large", [b'a'; 4097]).put("inflates", gzip([b'a'; 4097]));
        let rows = shelf.read(&[limit, PERMISSIVE], &["error"]);
        assert!(rows[1][0].is_null());
        [0, 2, 3].iter().for_each(|&n| assert_says(&rows[n][0], "maxFileSize (4k)"));
    }
}

#[test]
fn the_error_does_not_depend_on_the_other_columns() {
    let fields = ("fields", r#"{"title": "h1", "n": {"css": "b", "type": "int"}}"#);
    let mut shelf = Shelf::on_disk();
    shelf.put("a", "<h1>kept</h1><b>many</b>").put("b", &gzip("cut")[..12]).put("c", "<b>3");
    let all = shelf.read(&[fields, PERMISSIVE], &["error", "title", "n"]);
    assert_says(&all[0][0], "many");
    assert_says(&all[1][0], "gzip");
    assert_eq!((&all[0][1], &all[2]), (&json!("kept"), &json!([null, null, 3])));
    for columns in [&["error"][..], &["error", "title"], &["error", "content"]] {
        let some = shelf.read(&[fields, PERMISSIVE], columns);
        (0..3).for_each(|n| assert_eq!(some[n][0], all[n][0]));
    }
    assert_eq!(shelf.only("a", "<h1>t</h1><b>x").read(&[fields], &["title"]), json!([["t"]]));
    shelf.assert_fails(&[fields], &["n"], &["/a", "mode=PERMISSIVE"]);
}

#[test]
fn structs_are_pruned_and_names_ignore_case() {
    let fields =
        r#"{"item": {"css": "p", "fields": {"n": {"css": "b", "type": "int"}, "s": "i"}}}"#;
    let mut shelf = Shelf::on_disk();
    shelf.put("a", "<p><b>not a number</b><i>text</i>");
    let request = shelf.scan(&[("fields", fields)], &[]).request;
    let member = arrow_schema::Field::new("s", DataType::Utf8, true);
    let wanted = Schema::new(vec![arrow_schema::Field::new_struct("ITEM", vec![member], true)]);
    let scan = Scan::new(request, Some(&wanted), Vec::new(), None).unwrap();
    let batches = drain(&mut shelf.open(&scan), Duration::MAX).unwrap();
    assert_eq!((&*batches[0].schema(), rows(&batches)), (&wanted, json!([[["text"]]])));
}

#[test]
fn the_charset_option_and_column() {
    let mut shelf = Shelf::on_disk();
    shelf.put("a", b"<h1>\xcf\xf0\xe8");
    let rows = shelf.read(&[TITLE, ("charset", "CP1251")], &["title", "charset"]);
    assert_eq!(rows, json!([["При", "windows-1251"]]));
}

#[test]
fn a_file_that_is_gone_fails_in_both_modes_unless_ignored() {
    for mut shelf in Shelf::both() {
        shelf.put("gone", "x").put("here", "y");
        match &shelf.bucket {
            Some(bucket) => bucket.delete("gone"),
            None => std::fs::remove_file(shelf.folder.path().join("gone")).unwrap(),
        }
        shelf.assert_fails(&[PERMISSIVE], &["text"], &["/gone", "ignoreMissingFiles"]);
        let mut scan = shelf.scan(&[("ignoreMissingFiles", "true")], &["text"]);
        scan.limit = Some(1);
        let mut reader = shelf.open(&scan);
        assert_eq!(rows(&drain(&mut reader, Duration::MAX).unwrap()), json!([["y"]]));
        assert_eq!((metric(&reader, "filesMissing"), metric(&reader, "filesRead")), (1, 1));
    }
}

#[test]
fn batches_are_bounded_and_any_batching_gives_the_same_rows() {
    let (mut shelf, mut random) = (Shelf::on_disk(), fastrand::Rng::with_seed(1));
    for n in 0..200 {
        let size = if n < 40 { 1 } else { random.usize(..100_000) };
        shelf.put(&format!("{n}"), format!("<h1>{n}</h1>{}", " ".repeat(size)));
    }
    let scan = shelf.scan(&[TITLE], &["title", "content"]);
    let full = drain(&mut shelf.open(&scan), Duration::MAX).unwrap();
    assert_eq!(full[0].num_rows(), 32);
    assert!(
        full.iter().all(|batch| batch["content"].as_binary::<i32>().values().len() < 1_200_000)
    );
    assert_eq!(rows(&full)[199][0], "199");
    for wait in [0, 100, 3000].map(Duration::from_micros) {
        assert!(rows(&drain(&mut shelf.open(&scan), wait).unwrap()) == rows(&full));
    }
}

#[test]
fn large_contents_stay_whole_while_buffers_are_used_again() {
    let sizes = [3 << 20, 2 << 20, 5, 1 << 20, 4 << 20, 0, 1 << 20];
    let pages = Vec::from_iter(('a'..).zip(sizes).map(|(c, size)| [c.to_string().repeat(size)]));
    for mut shelf in Shelf::both() {
        for (n, [page]) in pages.iter().enumerate() {
            shelf.put(&n.to_string(), page);
        }
        assert!(shelf.read(&[], &["content"]) == json!(pages), "batches that are kept");
        let mut reader = shelf.open(&shelf.scan(&[], &["text"]));
        let mut seen = Vec::new();
        while let Next::Batch(batch) = reader.next(Duration::MAX).unwrap() {
            seen.extend_from_slice(rows(&[batch]).as_array().unwrap());
        }
        assert!(json!(seen) == json!(pages), "batches that are dropped");
        let members = Vec::from_iter(pages.iter().map(|[page]| ("a".into(), page.clone().into())));
        shelf.only("all", archives::tar(&members));
        assert!(shelf.read(&[archives::ENTRIES], &["content"]) == json!(pages), "entries");
    }
}

#[test]
fn a_panic_is_a_bad_file() {
    struct Panics;
    impl archive::Archive for Panics {
        fn next(&mut self, _: &Task, _: Option<&mut Vec<u8>>) -> std::io::Result<archive::Found> {
            panic!("out of luck")
        }
    }
    let mut shelf = Shelf::on_disk();
    let scan = shelf.put("good", "<h1>a").scan(&[TITLE, PERMISSIVE], &["title", "error"]);
    let mut reader = shelf.open(&scan);
    if let State::Reading(reading) = &mut *reader.0.state.lock() {
        let parts = rows::Parts::Entries(Box::new(Panics));
        reading.rows.open = Some((Arc::new(shelf.files[0].clone()), parts));
    }
    let rows = rows(&drain(&mut reader, Duration::MAX).unwrap());
    assert_says(&rows[0][1], "out of luck");
    assert_eq!((&rows[1], metric(&reader, "filesBad")), (&json!(["a", null]), 1));
}
