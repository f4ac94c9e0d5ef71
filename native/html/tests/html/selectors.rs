//! Selectors match what `scraper`'s do, and what the standard says where it has none.

use std::collections::HashMap;

use scraper::{ElementRef, Html};
use trawl_html::*;

use crate::{oracle, random, real_pages, select, text_of, texts};

/// The elements of both trees, paired in document order. A browser does not look into templates.
fn pair<'a>(ours: &Document, theirs: &'a Html) -> Vec<(NodeId, ElementRef<'a>)> {
    let ours = ours.descendants(ours.root()).filter(|&node| ours.kind(node) == Kind::Element);
    let theirs = (theirs.tree.root().descendants())
        .filter(|node| !node.ancestors().any(|above| above.value().is_fragment()));
    ours.zip(theirs.filter_map(ElementRef::wrap)).collect()
}

/// Each selector twice: for all its matches, then for the first.
fn set_of(selectors: &[impl AsRef<str>]) -> SelectorSet {
    let parsed = selectors.iter().map(|css| Selector::parse(css.as_ref()).unwrap());
    SelectorSet::new(parsed.flat_map(|one| [(one.clone(), Want::All), (one, Want::First)]))
}

#[track_caller]
fn assert_matches(matches: &Matches, index: usize, expected: &[NodeId], what: impl Fn() -> String) {
    assert_eq!(matches.of(2 * index), expected, "{}", what());
    assert_eq!(matches.of(2 * index + 1).first(), expected.first(), "first of {}", what());
    assert!(matches.of(2 * index + 1).len() <= 1);
}

#[test]
fn real_pages_have_scrapers_matches() {
    #[rustfmt::skip]
    let selectors = [
        "title", "meta[name=description]", "h1, h2", "a[href]", "p", "#content p > a", ".container",
        "ul > li:nth-child(2n+1)", "div:has(> img) + *", "h2 ~ p:last-of-type", "[itemprop]",
        "a[href^='http']:not([rel~=nofollow])", "table > tbody > tr > td:first-child", "svg path",
        "noscript img, li.menu-item.active", ":is(header, footer) span:empty", "input[type=TEXT]",
    ];
    let (set, mut parser, mut matches) = (set_of(&selectors), Parser::new(), Matches::default());
    let theirs = selectors.map(|css| scraper::Selector::parse(css).unwrap());
    for (name, bytes) in real_pages().into_iter().flatten() {
        // `scraper` ignores quirks mode, in which classes and ids match in any letter case.
        let page = format!("<!DOCTYPE html>{}", decode(&bytes, &Hints::default()).0);
        let (document, html) = (parser.parse(&page).unwrap(), oracle::parse(&page));
        let ours: HashMap<_, _> =
            pair(&document, &html).iter().map(|(n, e)| (e.id(), *n)).collect();
        set.select(&document, None, &mut matches);
        for (index, selector) in theirs.iter().enumerate() {
            let found = html.select(selector).filter_map(|element| ours.get(&element.id()));
            let mut expected: Vec<_> = found.copied().collect();
            expected.sort();
            assert_matches(&matches, index, &expected, || {
                format!("{} in {name}", selectors[index])
            });
        }
    }
}

#[test]
fn random_selectors_have_scrapers_matches_in_every_scope() {
    let (mut parser, mut matches) = (Parser::new(), Matches::default());
    for mut rng in random::seeds(300) {
        // The first four start from the scope, and so may match outside it.
        let selectors: Vec<_> = (0..8)
            .map(|index| match (index, random::selector(&mut rng, 2, false)) {
                (2, _) => random::section(&mut rng),
                (3, _) => random::sideways(&mut rng),
                (0..2, css) => format!(":scope{}{css}", random::COMBINATORS[rng.usize(..4)]),
                (_, css) => format!("{css}, {}", random::selector(&mut rng, 0, false)),
            })
            .collect();
        let set = set_of(&selectors);
        let theirs: Vec<_> =
            selectors.iter().map(|s| scraper::Selector::parse(s).unwrap()).collect();
        for page in [(); 2].map(|()| random::tree(&mut rng)) {
            let (document, html) = (parser.parse(&page).unwrap(), oracle::parse(&page));
            let elements = pair(&document, &html);
            let mut scopes: Vec<_> = elements.iter().map(Some).chain([None]).collect();
            if rng.bool() {
                rng.shuffle(&mut scopes);
            }
            for scope in scopes {
                set.select(&document, scope.map(|scope| scope.0), &mut matches);
                for (index, css) in selectors.iter().enumerate() {
                    let found = matches.of(2 * index);
                    let must_find = |node| match scope {
                        Some(&(scope, _)) if index >= 4 => {
                            scope < node && document.contains(scope, node)
                        }
                        _ => true,
                    };
                    let expected: Vec<_> = (elements.iter())
                        .filter(|(node, _)| {
                            must_find(*node) || css.contains(":scope") && found.contains(node)
                        })
                        .filter(|(_, e)| theirs[index].matches_with_scope(e, scope.map(|s| s.1)))
                        .map(|(node, _)| *node)
                        .collect();
                    let scope = scope.map(|scope| scope.0);
                    assert_matches(&matches, index, &expected, || {
                        format!("{css} at {scope:?} in {page}")
                    });
                }
            }
        }
    }
}

#[test]
fn a_scope_confines_matches_unless_the_selector_starts_from_it() {
    let mut parser = Parser::new();
    let page = "<dl><dt class=x>a <i>b</i></dt><dd>c <i>d</i></dd><dd>e</dd></dl><i>f</i>";
    let document = parser.parse(page).unwrap();
    let scope = Some(select(&document, None, "dt")[0]);
    for (css, expected) in [
        ("i", "b"),
        ("dl i", "b"),
        ("dt", ""),
        ("> i", "b"),
        (":scope.x", "a b"),
        ("+ dd", "c d"),
        ("+ dd i", "d"),
        ("+ dd + dd", "e"),
        ("~ dd, i, :scope", "a b|b|c d|e"),
    ] {
        let found = select(&document, scope, css).into_iter().map(|node| text_of(&document, node));
        assert_eq!(found.collect::<Vec<_>>().join("|"), expected, "{css}");
    }
}

#[test]
fn selectors_that_scraper_lacks() {
    let page = "<!DOCTYPE html><html lang=en-GB><ul><li class=a>1<li>2 <b>R&amp;</b>D<li class=a>3\
        <li class=a lang=de-Latn-CH><i>4</i></ul><a>5</a><a href=x>6</a><select required>\
        <option selected>7<option disabled>8</select><fieldset disabled><legend><button>9</button>\
        </legend><button>10</button></fieldset><template><li>11</template>\
        <svg viewBox='0 1'><clipPath xlink:href=a>12</clipPath></svg>\
        <details open>13</details><details>14</details>";
    for (css, expected) in [
        ("li:contains('2 R&D')", "2 R&D"),
        ("li:contains(D) + li", "3"),
        ("li:contains('r&d'), body:contains('11')", ""),
        ("li:nth-child(2 of .a)", "3"),
        ("li:nth-last-child(odd of .a)", "1|4"),
        ("li:lang(en)", "1|2 R&D|3"),
        ("i:lang(fr, de-CH)", "4"),
        (":any-link", "6"),
        (":checked", "7"),
        (":is(option, button):disabled", "8|10"),
        (":is(option, button):enabled", "7|9"),
        (":open", "13"),
        (":required", "7 8"),
        ("template li, template:has(li), template:not(:empty)", ""),
        ("[viewBox] > clipPath[xlink\\:href]", "12"),
    ] {
        assert_eq!(texts(page, css).join("|"), expected, "{css}");
    }
}

#[test]
fn contains_finds_a_phrase_however_it_is_spaced() {
    let page = "<p>Unit&nbsp;price<p>Unit\r\n   <b> price</b><p>Unitprice<p>price Unit";
    assert_eq!(texts(page, ":contains('Unit price'):is(p)"), ["Unit\u{a0}price", "Unit price"]);
    assert_eq!(texts(page, "p:contains('e\u{a0}U')"), ["price Unit"]);
    assert_eq!(texts("<p>Unit<br>price", "p:contains('Unit price')"), ["Unit price"]);
}

#[test]
fn classes_and_ids_ignore_letter_case_only_in_quirks_mode() {
    let body = "<p class=Price>1<p id=Total>2";
    assert_eq!(texts(body, ".price, #total"), ["1", "2"]);
    assert_eq!(texts(&format!("<!DOCTYPE html>{body}"), ".price, #total, #Total"), ["2"]);
}

#[test]
fn classes_are_split_after_decoding() {
    let page =
        "<p class='x\n\ta'>1<p class='x&#32;&#97;'>2<p class='x\u{1}a'>3<p class=x class=a>4";
    assert_eq!(texts(page, ".a"), ["1", "2"]);
}

#[test]
fn errors_give_the_position_and_the_mend() {
    for (css, position, mend) in [
        ("", 0, "expected a selector"),
        ("div >", 4, "after the combinator"),
        ("h1, ", 2, "expected a selector"),
        ("ul > li:first", 7, ":first-child"),
        ("a[href=/x]", 6, "in quotes"),
        ("td:contains(Unit price)", 17, "in quotes"),
        ("p:is(.a, :bogus)", 7, "`:bogus` is not supported"),
        ("div.2x", 3, "`[class~=\"2x\"]`"),
        ("#1a p", 0, "`[id=\"1a\"]`"),
        ("ul > .2-col", 3, "`[class~=\"2-col\"]`"),
        ("a[rel!=next]", 5, "`:not([rel="),
        ("input:read-only", 5, "`[readonly]`"),
        ("option:selected", 6, "`:checked`"),
        ("p:matches(.a)", 1, "`:is()`"),
        (".w-1/2", 4, "`\\`"),
        ("p::before", 1, "`::before`"),
        ("a:has(b:has(c))", 7, "another `:has()`"),
        (&"a ".repeat(5000), 0, "at most 100 steps"),
    ] {
        let error = Selector::parse(css).unwrap_err();
        assert!(error.position == position && error.message.contains(mend), "{css}: {error}");
    }
}
