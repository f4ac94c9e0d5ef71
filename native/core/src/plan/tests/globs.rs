use fastrand::Rng;
use regex::Regex;
use trawl_mock::rounds;

use super::*;
use crate::glob::{self, Segment};

/// Parts of a glob, each with the regular expression that it means.
const PARTS: [(&str, &str); 19] = [
    ("a", "a"),
    ("b", "b"),
    ("中", "中"),
    ("-", "-"),
    (r"\*", r"\*"),
    ("*", "[^/]*"),
    ("*", "[^/]*"),
    ("?", "[^/]"),
    ("[a-b]", "[ab]"),
    ("[!a中]", "[^a中/]"),
    ("[*-]", r"[*\-]"),
    ("[]a]", "[a]"),
    (r"[^\*-0]", r"[^*-0]"),
    ("[b-b0-a]", "[0ab]"),
    ("a{,-,{}}", "a-?"),
    (r"{[,a],\,,\0}", "[a0]"),
    ("{a,b-,{中,ab}}", "(a|b-|中|ab)"),
    ("{a/b,?}", "(a/b|[^/])"),
    ("a**b", "a.*b"),
];

fn random_glob(random: &mut Rng) -> (String, String) {
    let (mut glob, mut regex) = (String::new(), String::new());
    for depth in 0..random.usize(1..=3) {
        if depth > 0 {
            glob.push('/');
            regex.push('/');
        }
        if random.usize(..5) == 0 {
            glob.push_str("**/");
            regex.push_str("([^/]*/)*");
        }
        for _ in 0..random.usize(1..=2) {
            let (part, meaning) = random.choice(PARTS).unwrap();
            if !(glob.ends_with('*') && part == "*") {
                glob.push_str(part);
                regex.push_str(meaning);
            }
        }
    }
    (glob, regex)
}

fn exists_as_typed(glob: &str, keys: &[String]) -> bool {
    let folder = format!("{}/", glob.trim_end_matches('/'));
    keys.iter().any(|key| key == glob || key.starts_with(&folder))
}

#[test]
fn globs_take_what_their_regular_expressions_match() {
    let mut matched = 0;
    for seed in 0..rounds(350) {
        let random = &mut Rng::with_seed(seed);
        let keys = random_keys(random, 150, "aabb中-*0");
        let place = Place::memory(seed % 3 > 0, random.usize(1..12)).with(&keys);
        let (globs, regexes): (Vec<_>, Vec<_>) =
            (0..random.usize(1..=2)).map(|_| random_glob(random)).unzip();
        if globs.iter().any(|glob| glob::is_glob(glob) && exists_as_typed(glob, &keys)) {
            continue;
        }
        let recursive = random.usize(..4) > 0;
        let oracle = |regex: &str, below: &str| {
            let regex = Regex::new(&format!("^({regex})(/{below})?$")).unwrap();
            sorted(keys.iter().filter(|key| regex.is_match(key)))
        };
        let options = [("recursiveFileLookup", if recursive { "true" } else { "false" })];
        let planned = place.query(&globs, &options, Vec::new(), None);
        if regexes.iter().any(|regex| oracle(regex, ".*").is_empty()) {
            assert!(matches!(planned, Err(Error::Missing(_))), "{seed}: {globs:?}");
        } else {
            let expected = oracle(&regexes.join("|"), if recursive { ".*" } else { "[^/]*" });
            assert_eq!(planned.unwrap().keys(), expected, "{seed}: {globs:?}");
            matched += 1;
        }
    }
    assert!(matched > 70, "{matched}");
}

/// Whether `pattern` matches the file of these `names`, or a folder above it.
fn gives(pattern: &[Segment], names: &[&str]) -> bool {
    match (pattern, names) {
        ([], _) => true,
        (_, []) => false,
        ([Segment::Name(last)], _) if last.is_empty() => true,
        ([Segment::Name(own), rest @ ..], [name, below @ ..]) => own == name && gives(rest, below),
        ([Segment::Wildcard(wildcard), rest @ ..], [name, below @ ..]) => {
            wildcard.matches(name) && gives(rest, below)
        }
        ([Segment::AnyDepth, rest @ ..], [_, below @ ..]) => {
            gives(rest, names) || gives(pattern, below)
        }
    }
}

#[test]
fn any_text_is_a_bad_glob_or_takes_what_trying_each_key_takes() {
    let parts =
        r"a a a 中 / / * * * ** ** ? ? [ ] [! - {a, { } } , \".split(' ').collect::<Vec<_>>();
    let (mut matched, mut bad) = (0, 0);
    for seed in 0..rounds(20) {
        let random = &mut Rng::with_seed(seed);
        let keys = random_keys(random, 40, r"aaaaa中中*[]{},-\");
        let place = Place::memory(seed % 2 == 0, random.usize(1..12)).with(&keys);
        for _ in 0..100 {
            let text = garbage(random, &parts, 8);
            let glob = Location::parse(&format!("{}{text}", place.base), None).unwrap().key;
            if glob.is_empty() || exists_as_typed(&glob, &keys) {
                continue;
            }
            let expected = glob::parse(&glob).map(|patterns| {
                let is_given = |key: &&String| {
                    let names: Vec<_> = key.split('/').collect();
                    patterns.iter().any(|pattern| gives(pattern, &names))
                };
                sorted(keys.iter().filter(is_given))
            });
            match (place.query(&[&glob], &[], Vec::new(), None), expected) {
                (Ok(planned), Ok(expected)) if !expected.is_empty() => {
                    assert_eq!(planned.keys(), expected, "{seed}: {glob}");
                    matched += 1;
                }
                (Err(Error::Missing(_)), Ok(expected)) if expected.is_empty() => {}
                (Err(Error::Invalid(_)), Err(_)) => bad += 1,
                (planned, expected) => panic!("{seed}: {glob}: {:?}, {expected:?}", planned.err()),
            }
        }
    }
    assert!(matched > 200 && bad > 200, "{matched} matched, {bad} bad");
}

#[test]
fn two_stars_cross_folders() {
    let pages = ["dir/1.html", "dir/a/2.html", "dir/a/b/3.html", "dir/a/b/c/4.html"];
    for place in Place::both() {
        let place = place.with(&pages).with(&["dir/a/5.txt", "dir/.git/6.html", "dir2/7.html"]);
        for glob in ["dir/**/*.html", "dir/**.html", "dir/**/**/?.html"] {
            assert_eq!(place.keys(&[glob], &[]), pages, "{glob}");
        }
        assert_eq!(place.keys(&["dir/**"], &[("pathGlobFilter", "*.{htm,html}")]), pages);
        assert_eq!(
            place.keys(&["dir/*/"], &[("recursiveFileLookup", "false")]),
            ["dir/a/2.html", "dir/a/5.txt"]
        );
    }
}

#[test]
fn a_bad_glob_says_how_to_mend_it() {
    let place = Place::disk().with(&["a"]);
    let too_many = "{0,1}".repeat(40);
    for (glob, mend) in [
        ("x[1", r"write \["),
        ("x{a,b", r"write \{"),
        ("[z-a]", "write a-z"),
        ("*\\", r"write \\"),
        (&too_many, "manifest=true"),
    ] {
        let message = place.refusal(&[glob], &[]);
        assert!(message.contains(glob) && message.contains(mend), "{message}");
    }
    assert!(place.refusal(&["a"], &[("pathGlobFilter", "s/*.txt")]).contains("holds no slash"));
}

#[test]
fn many_stars_take_no_exponential_time() {
    let place = Place::memory(true, 10).with(&["a".repeat(200), "a/".repeat(100) + "a"]);
    assert!(place.refusal(&[&("*a".repeat(40) + "b")], &[]).contains("matches nothing"));
    assert!(place.refusal(&[&("**/a/".repeat(30) + "b")], &[]).contains("matches nothing"));
}

#[test]
fn thousands_of_alternatives_are_not_each_tried_on_every_name() {
    let keys = numbered("d/", 20_000);
    let place = Place::memory(false, 5000).with(&keys);
    let glob = format!("d/0{}*", "{0,1,2,3,4,5,6,7,8,9}".repeat(4));
    assert_eq!(place.plan(&[glob], &[]).keys(), keys[..10_000]);
}

#[test]
fn a_glob_lists_only_what_can_match() {
    let place = Place::memory(true, 100);
    for site in 0..20 {
        for (year, count) in [(2023, 1000), (2024, 5), (2025, 1000)] {
            numbered(&format!("d/s{site:02}/{year}/"), count)
                .iter()
                .for_each(|key| place.put(key, "x"));
        }
    }
    let place = place.with(&["d/index.html", "d/top.html"]);
    // Listing everything takes 402 requests.
    for (glob, recursive, files, most) in [
        ("d/*/2024/*", "true", 100, 70),
        ("d/*.html", "true", 2, 4),
        ("d", "false", 2, 4),
        ("d/s{03,17}/202[4]", "true", 10, 3),
        ("d/s[01]7/2025/0000?.html", "true", 20, 10),
    ] {
        place.store().state().lists = 0;
        assert_eq!(place.plan(&[glob], &[("recursiveFileLookup", recursive)]).keys().len(), files);
        let lists = place.store().state().lists;
        assert!(lists <= most, "{glob}: {lists}");
    }
}
