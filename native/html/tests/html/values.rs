//! Readable text, own text, attributes and outer HTML.

use trawl_html::{Document, Edge, Hints, Kind, NodeId, Parser, Tag};

use crate::{oracle, random, real_pages, select, text_of, texts};

#[test]
fn readable_text() {
    let list = "<ul><li>one<li>two</ul><script>x()</script>";
    let frames = "<p>a <iframe><a href=x>Open</a></iframe><noembed><img></noembed>\
        <noframes><br></noframes>b";
    for (page, css, expected) in [
        (list, "body", "one two"),
        (list, "script", "x()"),
        (frames, "p", "a b"),
        (frames, "iframe", "<a href=x>Open</a>"),
        ("<table><tr><td>1", "table > tbody > tr > td", "1"),
        ("<p>a<b>b</b>c", "p", "abc"),
        ("<div>a<p>b</p>c<br>d<style>p{}</style>e<template>f</template></div>", "div", "a b c de"),
        ("<p>\r\n a &#32;\t<i> b </i> &lt;c&gt;\n", "p", "a b <c>"),
        ("<p>&nbsp;10&nbsp;kg &nbsp;", "p", "10\u{a0}kg"),
        ("<script>a &amp;&amp;\n b</script>", "script", "a &amp;&amp; b"),
        ("\0<h1>found</h1>", "h1", "found"),
        (
            "<br />\n<b>Warning</b>: on line <b>3</b><br />\n<!DOCTYPE html><html><h1>found",
            "h1",
            "found",
        ),
    ] {
        assert_eq!(texts(page, css), [expected], "{page}");
    }
}

/// Readable text by its definition, from decoded text and a walk.
fn plain_readable_text(document: &Document, root: NodeId) -> String {
    let (mut text, mut walk) = (String::new(), document.walk(root));
    while let Some(edge) = walk.next() {
        let (Edge::Open(node) | Edge::Close(node)) = edge;
        match (edge, document.tag(node)) {
            (_, tag) if tag.is_block() => text.push(' '),
            (Edge::Open(_), tag) if tag.is_unseen() && node != root => walk.skip_children(),
            (Edge::Open(_), _) if document.kind(node) == Kind::Text => text += &document.text(node),
            _ => {}
        }
    }
    text.split_ascii_whitespace().collect::<Vec<_>>().join(" ").trim().to_owned()
}

#[test]
fn readable_text_keeps_to_its_definition() {
    let mut parser = Parser::new();
    for page in random::seeds(3000).map(|mut rng| random::markup(&mut rng)) {
        let document = parser.parse(&page).unwrap();
        for node in document.nodes() {
            assert_eq!(text_of(&document, node), plain_readable_text(&document, node), "{page:?}");
        }
    }
    for (name, bytes) in real_pages().into_iter().flatten().step_by(5) {
        let document = parser.parse_bytes(&bytes, &Hints::default()).unwrap();
        let root = document.root();
        assert!(text_of(&document, root) == plain_readable_text(&document, root), "{name}");
    }
}

#[test]
fn text_is_appended_and_a_skipped_block_still_parts_words() {
    let mut parser = Parser::new();
    let document = parser.parse("<div> a<nav>menu</nav>b<i>x</i>c </div>").unwrap();
    let mut text = "kept ".to_owned();
    let skip = |node| matches!(document.tag(node), Tag::Nav | Tag::I);
    document.write_text_skipping(document.root(), skip, &mut text);
    assert_eq!(text, "kept a bc");
}

#[test]
fn own_text_is_untouched_and_whole() {
    let mut parser = Parser::new();
    let document = parser.parse("<p> a &amp;</x> b<i>no</i>\r\nc<!---->d").unwrap();
    let own: Vec<_> = document.own_text(select(&document, None, "p")[0]).collect();
    assert_eq!(own, [" a & b", "\nc", "d"]);
}

#[test]
fn attributes() {
    let mut parser = Parser::new();
    let page =
        "<body a=1><noscript><img SRC=a src=b alt='&lt;&copy=1'></noscript><body a=2 b='\"'>";
    let document = parser.parse(page).unwrap();
    let attr = |css, name| document.attr(select(&document, None, css)[0], name);
    assert_eq!(attr("img", "src").unwrap(), "a");
    assert_eq!(attr("img", "ALT").unwrap(), "<&copy=1");
    assert_eq!(attr("img", "title"), None);
    assert_eq!([attr("body", "a").unwrap(), attr("body", "b").unwrap()], ["1", "\""]);
}

fn outer_html(page: &str, css: &str) -> String {
    let (mut parser, mut html) = (Parser::new(), String::new());
    let document = parser.parse(page).unwrap();
    document.write_html(select(&document, None, css)[0], &mut html);
    html
}

#[test]
fn outer_html_is_the_standards() {
    let page = "<DIV Z='\"<&' a z=2>1 < 2&nbsp;\"<br/><!--c--><script>a<b</script>\
        <template><p>t</template><svg viewbox=0><clippath/></svg>";
    let expected = "<div z=\"&quot;&lt;&amp;\" a=\"\">1 &lt; 2&nbsp;\"<br><!--c--><script>a<b</script>\
        <template><p>t</p></template><svg viewBox=\"0\"><clipPath></clipPath></svg></div>";
    assert_eq!(outer_html(page, "div"), expected);
}

#[test]
fn a_start_tag_is_written_from_its_name_and_attributes() {
    let mut parser = Parser::new();
    for page in random::seeds(3000).map(|mut rng| random::markup(&mut rng)) {
        let document = parser.parse(&page).unwrap();
        for node in document.nodes().filter(|&node| document.kind(node) == Kind::Element) {
            let mut expected = format!("<{}", document.name(node));
            for (name, value) in document.attrs(node) {
                let value = value.replace('&', "&amp;").replace('"', "&quot;");
                expected +=
                    &format!(" {name}=\"{}\"", value.replace('<', "&lt;").replace('>', "&gt;"));
            }
            let mut html = String::new();
            document.write_html(node, &mut html);
            assert!(html.starts_with(&(expected + ">")), "{html:?} from {page:?}");
        }
    }
}

#[test]
fn outer_html_parses_to_the_same_tree() {
    let mut parser = Parser::new();
    for page in random::seeds(300).map(|mut rng| random::tree(&mut rng)) {
        let again = format!("<!DOCTYPE html>{}", outer_html(&page, "html"));
        let expected = oracle::print_ours(&parser.parse(&page).unwrap());
        assert_eq!(oracle::print_ours(&parser.parse(&again).unwrap()), expected);
    }
}
