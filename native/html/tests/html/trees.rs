//! The tree is the standard's.

use trawl_html::{Hints, Parser, decode};

use crate::{files, oracle, random, real_pages};

fn difference(parser: &mut Parser, page: &str) -> Option<String> {
    let ours = oracle::print_ours(&parser.parse(page).unwrap());
    let theirs = oracle::print_theirs(&oracle::parse(page));
    let same = ours.lines().zip(theirs.lines()).take_while(|(a, b)| a == b).count();
    let excerpt = |tree: &str| {
        tree.lines().skip(same.saturating_sub(3)).take(7).collect::<Vec<_>>().join("\n")
    };
    (ours != theirs).then(|| format!("ours:\n{}\ntheirs:\n{}", excerpt(&ours), excerpt(&theirs)))
}

#[test]
fn html5lib_cases_pass_wherever_html5ever_passes() {
    let Some(data) = trawl_mock::test_data("html5lib-tests") else { return };
    let mut parser = Parser::new();
    let (mut passed, mut failed_by_html5ever) = (0, 0);
    for file in files(&data.join("html5lib/tree-construction")) {
        if file.extension().is_none_or(|extension| extension != "dat") {
            continue;
        }
        let cases = format!("\n\n{}", std::fs::read_to_string(&file).unwrap());
        for case in cases.split("\n\n#data\n").skip(1) {
            if case.contains("\n#document-fragment\n") || case.contains("\n#script-on\n") {
                continue;
            }
            let page = case.split_once("#errors\n").unwrap().0;
            let page = page.strip_suffix('\n').unwrap_or(page);
            let expected = case.split_once("\n#document\n").unwrap().1.trim_end();
            if oracle::print_ours(&parser.parse(page).unwrap()).trim_end() == expected {
                passed += 1;
            } else {
                let theirs = oracle::print_theirs(&oracle::parse(page));
                assert_ne!(theirs.trim_end(), expected, "{}: {page:?}", file.display());
                println!("html5ever too fails {page:?}");
                failed_by_html5ever += 1;
            }
        }
    }
    println!("{passed} cases pass; html5ever too fails the other {failed_by_html5ever}");
    assert!(passed > 1400, "only {passed} cases ran");
}

#[test]
fn real_pages_have_scrapers_tree() {
    let mut parser = Parser::new();
    for (name, bytes) in real_pages().into_iter().flatten() {
        if let Some(difference) = difference(&mut parser, &decode(&bytes, &Hints::default()).0) {
            panic!("{name}\n{difference}");
        }
    }
}

#[test]
fn random_markup_has_scrapers_tree() {
    let mut parser = Parser::new();
    for mut rng in random::seeds(30_000) {
        let mut page = random::markup(&mut rng);
        // html5ever keeps the line break in `<pre>&#10`, where the standard drops it.
        if page.ends_with("&#10") || difference(&mut parser, &page).is_none() {
            continue;
        }
        // Cut out whatever the difference does not need.
        for length in (1..40).rev() {
            for at in (0..page.len()).rev() {
                if let Some(shorter) = page.get(..at).zip(page.get(at + length..))
                    && let shorter = [shorter.0, shorter.1].concat()
                    && difference(&mut parser, &shorter).is_some()
                {
                    page = shorter;
                }
            }
        }
        panic!("{page:?}\n{}", difference(&mut parser, &page).unwrap());
    }
}
