use std::io::Write;

use flate2::write::GzEncoder;

use super::*;
use crate::Value;

const MANIFEST: (&str, &str) = ("manifest", "true");

#[test]
fn a_manifest_is_read_however_it_was_saved() {
    let keys = ["m/.hidden", "m/a [1].html", "m/sub/中", "other/b", "other/c"];
    for place in Place::both() {
        let place = place.with(&keys).with(&["m/unlisted"]);
        let text =
            format!("sub/中\n./a [1].html \n\n{}other/b\n../other/c\n.hidden\nsub/中", place.base);
        let marked = format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
        let mut gzip = GzEncoder::new(Vec::new(), Default::default());
        gzip.write_all(marked.as_bytes()).unwrap();
        let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let forms = [text.into_bytes(), marked.into_bytes(), gzip.finish().unwrap(), utf16];
        for (n, bytes) in forms.iter().enumerate() {
            place.put(&format!("m/list{n}"), bytes);
            assert_eq!(place.keys(&[&format!("m/list{n}")], &[MANIFEST]), keys);
        }
        assert_eq!(place.keys(&["m/list*"], &[MANIFEST, ("pathGlobFilter", "[bc]")]), keys[3..]);
    }
}

#[test]
fn executors_read_a_long_manifest_whose_paths_start_at_the_top_and_nothing_is_listed() {
    let keys = numbered("crawl-data/CC-MAIN-2024-10/segments/1707947473347.0/warc/CC-MAIN-", 1200);
    let place = Place::bucket().with(&keys);
    let manifest = "crawl-data/CC-MAIN-2024-10/warc.paths";
    place.put(manifest, keys.iter().rev().map(|key| format!("{key}\n")).collect::<String>());
    check(&place.request(&[manifest], &[MANIFEST]).unwrap(), &|| false).unwrap();
    let planned = place.plan(&[manifest], &[MANIFEST, ("numPartitions", "7")]);
    assert_eq!((planned.keys(), planned.partitions.len()), (keys, 7));
    assert!(planned.jobs > 0 && place.mock().take_stats().lists == 0);
}

#[test]
fn a_path_that_is_turned_down_by_its_name_is_not_looked_up() {
    let place = Place::bucket().with(&["a.html", "a.html.bak"]);
    place.put("list", "a.html\na.html.bak\ngone.txt");
    assert_eq!(place.keys(&["list"], &[MANIFEST, ("pathGlobFilter", "*.html")]), ["a.html"]);
    let values = vec![Value::Text(format!("{}a.html", place.base))];
    let filters = vec![Filter::In { column: "path".into(), values }];
    assert_eq!(place.query(&["list"], &[MANIFEST], filters, None).unwrap().keys(), ["a.html"]);
}

#[test]
fn what_is_wrong_with_a_manifest_is_named() {
    for place in Place::both() {
        let place = place.with(&["a"]);
        let failure = |bytes: &[u8]| {
            place.put("list", bytes);
            place.query(&["list"], &[MANIFEST], Vec::new(), None).err().unwrap().to_string()
        };
        assert!(failure(b"a\n\xFF\xFE").contains("list cannot be read: the line at byte 2"));
        assert!(failure(b"\x1f\x8b\x08\0\0\0\0\0\0\0").contains("list cannot be read"));
        let message = failure(b"gone\na");
        assert!(message.contains("/gone") && message.contains("ignoreMissingFiles"), "{message}");
        let planned = place.plan(&["list"], &[MANIFEST, ("ignoreMissingFiles", "true")]);
        assert_eq!((planned.keys(), planned.metrics.missing.get()), (vec!["a".into()], 1));
    }
}
