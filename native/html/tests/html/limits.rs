//! Pages that are huge, deep or wide. How their time grows is measured by `benches/scaling.rs`.

use trawl_html::{Kind, MAX_DEPTH, Matches, ParseError, Parser, Selector, SelectorSet, Want};

use crate::{select, text_of, texts};

fn numbered(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

/// Checks, on a 1 MB stack, that the page keeps every `x` in a tree of bounded depth and size.
fn assert_bounded(page: String, xs: usize) {
    let check = move || {
        let mut parser = Parser::new();
        let document = parser.parse(&page).unwrap();
        let mut depths = vec![0; document.len()];
        for node in document.nodes().filter(|&node| document.kind(node) == Kind::Element) {
            depths[node.index()] = depths[document.parent(node).unwrap().index()] + 1;
        }
        let depth = depths.into_iter().max().unwrap();
        assert!(depth <= MAX_DEPTH + 2, "depth {depth} in {page:.40}");
        assert!(document.len() < page.len(), "{} nodes in {page:.40}", document.len());
        assert_eq!(text_of(&document, document.root()).matches('x').count(), xs, "{page:.40}");

        let mut html = String::new();
        document.write_html(document.root(), &mut html);
        assert_eq!(html.matches('x').count(), xs);
        assert!(select(&document, None, "q *, :has(q), q ~ *").is_empty());
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn unclosed_tags_lose_no_text() {
    for piece in ["<ul><li>x", "<b>x", "<b><i><font size=1>x", "<a>x", "<div>x"] {
        assert_bounded(piece.repeat(64_000), 64_000);
    }
    assert_bounded(numbered(64_000, |n| format!("<b id={n}>x")), 64_000);
    assert_bounded(numbered(64_000, |n| format!("<p><b id={n}>x")), 64_000);
    for piece in ["<table><tr><td>x", "<table><td>x", "<svg><g>x", "<math><mi>x", "<b><div>x</b>"] {
        assert_bounded(piece.repeat(3000), 3000);
    }
}

#[test]
fn elements_past_the_depth_limit_become_siblings_and_close_in_step() {
    let page = format!("<div id=a>{}x{}y</div>z", "<div>".repeat(2000), "</div>".repeat(2000));
    assert_eq!(texts(&page, "#a"), ["x y"]);
    assert_eq!(texts(&page, "div").len(), 2001);
}

#[test]
fn a_tag_with_100_000_attributes() {
    let attributes = numbered(100_000, |n| format!(" a{n}={n}"));
    for name in ["div", "b", "body"] {
        let page = format!("<body><p><{name}{attributes} a0=again>x{}", "<p>x".repeat(1000));
        let mut parser = Parser::new();
        let document = parser.parse(&page).unwrap();
        let element = select(&document, None, "[a99999='99999']")[0];
        assert_eq!(document.attrs(element).count(), 100_000);
        assert_eq!(text_of(&document, document.root()).matches('x').count(), 1001);
    }
}

#[test]
fn deep_or_long_pages_are_parsed_as_any_other() {
    let nested = format!("{}x", "<div>".repeat(300));
    assert_eq!(texts(&nested, "div:not(:has(div))"), ["x"]);
    assert_eq!(texts(&nested, "div:has(div)").len(), 299);

    let drawing = format!("<svg>{}</svg><h1>x", "<path d='M0 0'/>".repeat(12_000));
    assert_eq!(texts(&drawing, "svg > path").len(), 12_000);
    assert_eq!(texts(&drawing, "body > h1"), ["x"]);

    assert_eq!(texts(&format!("{}<h1>x", "some text. ".repeat(2_000_000)), "h1"), ["x"]);
}

#[test]
fn wide_lists() {
    let page = format!("<ul><li class=a>{}<li class=z></ul>", "<li>".repeat(99_998));
    for (css, count) in [
        ("li:nth-child(2n)", 50_000),
        ("li:nth-last-of-type(3)", 1),
        (".a ~ li", 99_999),
        (".z ~ li", 0),
        ("li:has(~ .z)", 99_999),
        ("ul:has(> .z) > li", 100_000),
    ] {
        assert_eq!(texts(&page, css).len(), count, "{css}");
    }
}

#[test]
fn the_paragraphs_of_each_of_many_sections() {
    let page = "<h2>a</h2><p>b<p>c".repeat(30_000);
    let mut parser = Parser::new();
    let document = parser.parse(&page).unwrap();
    let until_heading = Selector::parse("~ p:not(:scope ~ h2 ~ p)").unwrap();
    let (set, mut matches) = (SelectorSet::new([(until_heading, Want::All)]), Matches::default());
    let counts = select(&document, None, "h2").into_iter().map(|heading| {
        set.select(&document, Some(heading), &mut matches);
        matches.of(0).len()
    });
    assert!(counts.eq([2; 30_000]));
}

#[test]
fn markup_that_would_take_quadratic_work_is_refused() {
    let bold = format!("<b title={}>", "x".repeat(100_000));
    let mut parser = Parser::new();
    for page in [
        "<table><td><object></table>".repeat(5000),
        [bold, "<div>".repeat(500), "</b>".repeat(100)].concat(),
    ] {
        assert_eq!(parser.parse(&page).err(), Some(ParseError::TooTangled), "{page:.40}");
    }
    assert_eq!(parser.parse("<p>").unwrap().len(), 5);
}
