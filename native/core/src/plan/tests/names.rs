use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::time::{Duration, Instant};

use trawl_mock::{Conditions, Fault, Kind};

use super::*;

#[test]
fn any_name_is_found_by_folder_by_glob_and_by_name() {
    let names = [
        "p_09:30.html",
        "a, b.html",
        "a b.html",
        "a%20b.html",
        "a+b.html",
        "a#1",
        "中.html",
        "x[1].html",
        "x1.html",
        "q?a={1}",
        "*.htm",
        "b.htm",
        r"back\slash",
        "open[",
    ];
    let keys = sorted(names.map(|name| format!("d/{name}")));
    for place in Place::both() {
        let place = place.with(&keys);
        for path in ["d", "d/", "d/*", "?"] {
            assert_eq!(place.keys(&[path], &[]), keys, "{path}");
        }
        for key in &keys {
            assert_eq!(place.keys(&[key], &[]), [key.as_str()]);
        }
        assert_eq!(place.keys(&[r"d/x\[*"], &[]), ["d/x[1].html"]);
        let place = place.with(&["y[1]/a", "y1/b"]);
        assert_eq!(place.keys(&["y[1]"], &[]), ["y[1]/a"]);
    }
}

#[test]
fn odd_keys_are_rows_and_markers_are_not() {
    let keys = ["d//a.html", "d/a.html", "http://h/x"];
    let place = Place::bucket().with(&keys);
    for marker in ["d/", "d_$folder$", "empty/"] {
        place.put(marker, "");
    }
    for path in ["", "*", "**"] {
        assert_eq!(place.keys(&[path], &[]), keys, "{path}");
    }
    assert_eq!(place.keys(&keys, &[]), keys);
    assert_eq!(place.keys(&["empty"], &[]), [""; 0]);
    place.put("d", "");
    assert_eq!(place.keys(&["d"], &[]), keys[..2]);
}

#[test]
fn a_local_name_in_gbk_is_found_and_loads_again() {
    let place = Place::disk().with(&["d/a", "d/z"]);
    std::fs::write(place.local("d").join(OsStr::from_bytes(b"\xD6\xD0.html")), "x").unwrap();
    let keys = place.keys(&["d"], &[]);
    assert_eq!(keys.len(), 3);
    assert_eq!(place.keys(&["d/*.html"], &[]), keys[2..]);
    assert_eq!(place.keys(&[&keys[2]], &[]), keys[2..]);
}

#[test]
fn bookkeeping_is_skipped_and_counted_unless_it_is_asked_for() {
    for place in Place::both() {
        let place = place.with(&["d/_index.html", "d/_SUCCESS", "d/.DS_Store"]);
        place.put("d/e.html", "");
        for path in ["d", "d/*"] {
            let planned = place.plan(&[path], &[]);
            assert_eq!(planned.keys(), ["d/_index.html", "d/e.html"]);
            assert_eq!((planned.metrics.listed.get(), planned.metrics.skipped.get()), (2, 2));
        }
        assert_eq!(place.keys(&["d/_SUCCESS"], &[]), ["d/_SUCCESS"]);
        assert_eq!(place.keys(&["d/.*"], &[]), ["d/.DS_Store"]);
        assert_eq!(place.keys(&["d", "d/.DS_Store"], &[]).len(), 3);

        let others = [
            "_temporary/0/a",
            "_spark_metadata/0",
            "_delta_log/0.json",
            "_committed_1",
            "_started_1",
            "a._COPYING_",
            ".h/a",
            ".h/b",
        ];
        let place = place.with(&others.map(|name| format!("e/{name}"))).with(&["e/.trawl-1/part"]);
        let planned = place.plan(&["e"], &[]);
        assert_eq!((planned.keys().len(), planned.metrics.skipped.get()), (0, 8));
        assert_eq!(place.keys(&["e/*"], &[("includeHidden", "true")]).len(), others.len());
        assert_eq!(place.keys(&["e/.h"], &[]), ["e/.h/a", "e/.h/b"]);
    }
}

#[test]
fn a_file_is_read_once_however_many_paths_match_it() {
    let keys = ["d/a", "d/s/b", "d0", "e"];
    for place in Place::both() {
        let paths = ["e", "d", "d/a", "d/s", "d/*", "d/s/b", "e", "d", "*/{a,a,?}", "d0"];
        assert_eq!(place.with(&keys).keys(&paths, &[("numPartitions", "1")]), keys);
    }
}

#[test]
fn links_are_followed_but_give_no_file_twice() {
    let place = Place::disk().with(&["d/a/1", "d/b/2", "outside/3"]);
    for (link, target) in [
        ("d/a/up", ".."),
        ("d/a/to-b", "../b"),
        ("d/b/to-a", "../a"),
        ("d/latest", "b"),
        ("d/out", "../outside"),
        ("d/broken", "nowhere"),
        ("alias", "d"),
    ] {
        symlink(target, place.local(link)).unwrap();
    }
    for path in ["d", "d/*", "d/**/[0-9]"] {
        assert_eq!(place.keys(&[path], &[]), ["d/a/1", "d/b/2", "d/out/3"], "{path}");
    }
    assert_eq!(place.keys(&["alias"], &[]), ["alias/a/1", "alias/b/2", "alias/out/3"]);
    assert_eq!(place.keys(&["d/lat*/?"], &[]), ["d/latest/2"]);
}

#[test]
fn what_is_missing_is_named_and_an_empty_folder_gives_no_rows() {
    for place in Place::both() {
        let place = place.with(&["d/a.txt", "d/.git/x.html", "done/_SUCCESS"]);
        for missing in ["nowhere", "d/a", "d/a.txt/", "d/*.html", "d/**/*.html", "x[1]/*", "d,done"]
        {
            for paths in [&[missing][..], &["d", missing], &["d/a.txt", missing]] {
                let message = place.refusal(paths, &[("ignoreMissingFiles", "true")]);
                assert!(message.contains(&format!("{}{missing}", place.base)), "{message}");
            }
        }
        assert_eq!(place.keys(&["done/*", "done"], &[]), [""; 0]);
        assert_eq!(place.keys(&["d"], &[("pathGlobFilter", "*.html")]), [""; 0]);
    }
    let place = Place::disk();
    std::fs::create_dir(place.local("empty")).unwrap();
    assert_eq!(place.keys(&["empty", "e*"], &[]), [""; 0]);
}

#[test]
fn a_thousand_paths_are_looked_up_side_by_side_and_nothing_is_listed() {
    let keys = numbered("d/", 1000);
    let place = Place::memory(true, 1000).with(&keys);
    check(&place.request(&keys, &[]).unwrap(), &|| false).unwrap();
    let planned = place.plan(&keys, &[]);
    assert_eq!((planned.keys(), planned.jobs), (keys, 0));
    let state = place.store().state();
    assert!(state.lists == 0 && state.rounds <= 10, "{} rounds", state.rounds);
}

#[test]
fn a_faulty_listing_is_whole_or_an_error() {
    let keys = numbered("d/", 2500);
    let place = Place::bucket().with(&keys);
    let mut faults = [Some(Fault::EmptyPage), Some(Fault::Cut), None].into_iter().cycle();
    place.mock().intercept(move |call| (call.kind() == Kind::List).then(|| faults.next()?)?);
    assert_eq!(place.keys(&["d"], &[]), keys);

    let is_later_page = |call: &trawl_mock::Call| call.parameter("start-after").is_some();
    place.mock().intercept(move |call| {
        is_later_page(call).then(|| Fault::Body("<html>Sign in</html>".into()))
    });
    assert!(matches!(place.query(&["d"], &[], Vec::new(), None), Err(Error::Store(_))));
}

#[test]
fn planning_can_be_stopped() {
    let place = Place::bucket().with(&["d/a"]);
    place.mock().set(Conditions { list_latency_ms: 600_000, ..Conditions::default() });
    let scan = Scan::new(place.request(&["d"], &[]).unwrap(), None, Vec::new(), None).unwrap();
    let start = Instant::now();
    let stopped = plan(&scan, None, &|| start.elapsed() > Duration::from_millis(100));
    assert_eq!(stopped.err(), Some(Error::Cancelled));
}

#[test]
fn a_write_is_told_whether_it_would_replace_what_is_read() {
    let reads = |place: &Place, path: &str, options: Options, target: &str| {
        let target = Location::parse(&format!("{}{target}", place.base), None).unwrap();
        reads_at_or_below(&place.request(&[path], options).unwrap(), &target).unwrap()
    };
    for place in Place::both() {
        let place = place.with(&["d/a.html", "d/out/part.json", "d2/b.html", "m/c.html"]);
        place.put("list", "m/c.html");
        for (path, options, target, expected) in [
            ("d", &[][..], "d", true),
            ("d", &[], "d/out/", true),
            ("d", &[], "d/a.html", true),
            ("d/a.html", &[], "d", true),
            ("d*/*.html", &[], "d2", true),
            ("d", &[], "d2", false),
            ("d?", &[], "d", false),
            ("d/**/*.html", &[], "d/out", false),
            ("d", &[("recursiveFileLookup", "false")], "d/out", false),
            ("d", &[("pathGlobFilter", "*.html")], "d/out/part.json", false),
            ("list", &[("manifest", "true")], "m", true),
            ("list", &[("manifest", "true")], "d", false),
        ] {
            assert_eq!(reads(&place, path, options, target), expected, "{path} {target}");
        }
    }
    let place = Place::disk().with(&["d/sub/a"]);
    symlink("d", place.local("alias")).unwrap();
    assert!(reads(&place, "alias/*/a", &[], "d/sub") && reads(&place, "d", &[], "alias/sub"));

    let place =
        Place::disk().with(&["in/deep/a", "one/x", "one/y", "tree/sub/b", "far/c", "out/d"]);
    for (link, leads_to) in [
        ("in/deep/file.html", "../../one/x"),
        ("in/folder", "../tree"),
        ("tree/next", "../far"),
        ("far/back", "../in"),
        ("in/up", ".."),
        ("in/.hidden", "../out"),
        ("in/broken", "../out/none"),
    ] {
        symlink(leads_to, place.local(link)).unwrap();
    }
    for (path, target, expected) in [
        ("in", "one", true),
        ("in", "one/x", true),
        ("in", "tree/sub", true),
        ("in", "far/c", true),
        ("in/**/*.html", "one", true),
        ("in", "one/y", false),
        ("in", "out", false),
        ("in/**/*.html", "tree", false),
        ("in/deep", "tree", false),
    ] {
        assert_eq!(reads(&place, path, &[], target), expected, "{path} {target}");
    }
}
