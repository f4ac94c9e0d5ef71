use std::io::Write;

use fastrand::Rng;
use flate2::write::GzEncoder;
use trawl_mock::rounds;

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
fn any_names_are_found_whether_quoted_or_not() {
    for seed in 0..rounds(30) {
        let random = &mut Rng::with_seed(seed);
        let keys = random_keys(random, 20, "ab中 ,\"*[%#:");
        let keys = sorted(keys.iter().map(|key| format!("m/{key}")));
        let place = Place::disk().with(&keys);
        let listed = sorted(keys.iter().filter(|_| random.u8(..4) > 0));
        let line = |key: &String| {
            let start = if key.contains(":/") { "./" } else { random.choice(["", "./"]).unwrap() };
            let path = match random.bool() {
                true => format!("{start}{}", &key[2..]),
                false => format!("{}{key}", place.base),
            };
            let end = garbage(random, &["\n", "\r\n", "\r", " \t\n"], 2);
            match path.contains(['"', ' ']) || random.bool() {
                true => format!("\"{}\"{end}", path.replace('"', "\"\"")),
                false => path + &end,
            }
        };
        place.put("m/list", listed.iter().map(line).collect::<String>());
        assert_eq!(place.keys(&["m/list"], &[MANIFEST]), listed, "{seed}");
    }
}

#[test]
fn any_bytes_give_files_or_a_refusal() {
    // No cloud's scheme can be spelt with these, so nothing leaves the disk.
    let parts =
        b"a|a|a|b/c|\n|\n|\n|\r|./|/|:|\"| |\0|\xFF\xFE|\xEF\xBB\xBF|\x1f\x8b\x08|PK\x03\x04";
    let parts: Vec<_> = parts.split(|byte| *byte == b'|').collect();
    let (place, random) = (Place::disk().with(&["a", "b/c"]), &mut Rng::with_seed(0));
    let mut found = 0;
    for _ in 0..rounds(1000) {
        let bytes = (0..random.usize(..7)).flat_map(|_| *random.choice(&parts).unwrap());
        let bytes: Vec<u8> = bytes.copied().collect();
        place.put("list", &bytes);
        match place.query(&["list"], &[MANIFEST], Vec::new(), None) {
            Ok(planned) => {
                let keys = planned.keys();
                assert!(keys.iter().all(|key| key == "a" || key == "b/c"), "{bytes:?}");
                found += keys.len();
            }
            Err(error) => assert!(error.is_usage(), "{bytes:?}: {error}"),
        }
    }
    assert!(found > 20, "{found}");
}

#[test]
fn a_thousand_paths_are_looked_up_in_one_round_trip() {
    let keys = numbered("", 4096);
    let (disk, far) = (Place::disk(), Place::memory(true, 10).with(&keys));
    disk.put("list", keys.iter().map(|key| format!("{}{key}\n", far.base)).collect::<String>());
    let scan = Scan::new(disk.request(&["list"], &[MANIFEST]).unwrap(), None, Vec::new(), None);
    let partitions = plan(&scan.unwrap(), None, &|| false).unwrap();
    assert_eq!(partitions.iter().map(Partition::file_count).sum::<u64>(), 4096);
    assert_eq!(far.store().state().rounds, 4);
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
        assert!(failure(b"a\0b\0").contains("list cannot be read: the line at byte 0"));
        assert!(failure(b"path,size\na,1").contains("no header and no other column"));
        assert!(failure(b"\x1f\x8b\x08\0\0\0\0\0\0\0").contains("list cannot be read"));
        let message = failure(b"gone\na");
        assert!(message.contains("/gone") && message.contains("ignoreMissingFiles"), "{message}");
        let planned = place.plan(&["list"], &[MANIFEST, ("ignoreMissingFiles", "true")]);
        assert_eq!((planned.keys(), planned.metrics.missing.get()), (vec!["a".into()], 1));
    }
}
