//! Checks that time and memory grow in step with awkward pages: each is run at one size and at ten
//! times that size.

use std::time::Instant;

use trawl_html::{Matches, Parser, Selector, SelectorSet, Want};

const SIZE: usize = 10_000;
/// Ten times the page may cost this many times as much. Quadratic work would cost 100.
const MAX_GROWTH: f64 = 25.0;

/// A name; the page as a start, a piece to repeat with `#` as its number, and an end; a selector;
/// and one to match under each of its matches.
#[rustfmt::skip]
const CASES: &[(&str, [&str; 3], &str, &str)] = &[
    ("nested divs", ["", "<div>x", ""], "q div, div:has(q), div:contains(y)", ""),
    ("nested lists", ["", "<ul><li>x", ""], "ul li", ""),
    ("nested tables", ["", "<table><tr><td>x", ""], "td", ""),
    ("unclosed formatting", ["", "<b id=#>x", ""], "b", ""),
    ("reopened formatting", ["", "<p><b id=#>x", ""], "b", ""),
    ("misnested formatting", ["", "<b><p>x</b></p>", ""], "b", ""),
    ("text moved out of a table", ["<table>", "x<tr>", ""], "tr", ""),
    ("attributes", ["<b", " a#=1", "><p>x"], "[z] p, b.z", ""),
    ("repeated body tags", ["", "<body a#=1><p>", ""], "body.z > p", ""),
    (":nth-child", ["<ul>", "<li>x", ""], ":nth-child(3n), :nth-last-of-type(2)", ""),
    ("~", ["<ul>", "<li>x", ""], ".z ~ li", ""),
    (":has", ["<ul>", "<li>x", ""], "li:has(~ .z), ul:has(.z) li", ""),
    ("+ and ~ from each item", ["<ul>", "<li>x", "<li id=z>"], "li", "+ li, ~ #z, ~ q"),
    ("~ after + and after ~", ["", "<li>x</li><p>x</p>", "<h2></h2><hr>"], "li", "+ p ~ hr, ~ p ~ hr"),
    ("sections", ["", "<h2>x</h2><p>x", ""], "h2", "~ p:not(:scope ~ h2 ~ p)"),
];

/// The best of three times, in seconds, and the number of nodes.
fn measure(page: &str, outer: &str, inner: &str) -> (f64, usize) {
    let set = |css| SelectorSet::new(Selector::parse(css).map(|selector| (selector, Want::All)));
    let (outer, inner) = (set(outer), set(inner));
    let mut parser = Parser::new();
    let (mut scopes, mut matches) = (Matches::default(), Matches::default());
    let runs = (0..3).map(|_| {
        let start = Instant::now();
        let document = parser.parse(page).expect("the page is within the limits");
        outer.select(&document, None, &mut scopes);
        for &scope in scopes.of(0) {
            inner.select(&document, Some(scope), &mut matches);
        }
        document.write_text(document.root(), &mut String::new());
        document.write_html(document.root(), &mut String::new());
        (start.elapsed().as_secs_f64(), document.len())
    });
    runs.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are three runs")
}

fn main() {
    println!("{:28}{:>10}{:>10}{:>8}{:>8}", "", "1x, ms", "10x, ms", "time", "nodes");
    let mut steep = Vec::new();
    for &(name, [start, piece, end], outer, inner) in CASES {
        let [small, large] = [SIZE, 10 * SIZE].map(|count| {
            let pieces: String = (0..count).map(|n| piece.replace('#', &n.to_string())).collect();
            measure(&[start, &pieces, end].concat(), outer, inner)
        });
        let (time, nodes) = (large.0 / small.0, large.1 as f64 / small.1 as f64);
        println!("{name:28}{:10.2}{:10.2}{time:7.1}x{nodes:7.1}x", small.0 * 1e3, large.0 * 1e3);
        steep.extend((time.max(nodes) > MAX_GROWTH).then_some(name));
    }
    assert!(steep.is_empty(), "these grow faster than their pages: {steep:?}");
}
