use trawl_fields::Hints;

use super::*;

#[test]
fn readable_text() {
    let page = "<ul><li>one<li>two</ul><script>x()</script>";
    assert_eq!(value("body", page), "one two");
    assert_eq!(value("script", page), "x()");
    assert_eq!(value("table > tbody > tr > td", "<table><tr><td>1"), "1");
    assert_eq!(value("p", "<p>a<b>b</b>c"), "abc");
    assert_eq!(value("h1", "<h1>\n a &amp;\t b </h1><h1>c</h1>"), "a & b");
    assert_eq!(value("h1", "<h1></h1>"), "");
    assert_eq!(value("h1", ""), Value::Null);
}

#[test]
fn lists_are_in_document_order() {
    assert_eq!(value(["h2, h3"], "<h3>a</h3><h2>b</h2><h3>c</h3>"), json!(["a", "b", "c"]));
    assert_eq!(value(["h2"], "<p>"), json!([]));
}

#[test]
fn attributes_come_from_matches_that_have_them() {
    let page = "<a>0</a><a HREF='?a&amp;b'>1</a><a href>2</a><svg viewBox='0 1'></svg>";
    assert_eq!(value("a::attr(href)", page), "?a&b");
    assert_eq!(value(["a::ATTR( 'HREF' )"], page), json!(["?a&b", ""]));
    assert_eq!(value("svg::attr(viewBox)", page), "0 1");
    assert_eq!(value("use::attr(xlink:href)", "<svg><use/><use xlink:href=#i /></svg>"), "#i");
    assert_eq!(value("p ::attr(@click.once)", "<p><b></b><b @click.once=go></b>"), "go");
    assert_eq!(value("::attr(href)", page), "?a&b");
    assert_eq!(value("img::attr(src)", "<body><noscript><img src=a></noscript>"), "a");
}

#[test]
fn each_part_of_a_list_has_its_own_ending() {
    let page = "<meta content=m><img src=i><h1>h</h1><a href=l title='a, b::c'>t</a>";
    assert_eq!(value(["a::attr(href), h1, img::attr(src)"], page), json!(["i", "h", "l"]));
    assert_eq!(value("h1, meta::attr(content)", page), "m");
    assert_eq!(value(["a::text, [href]::text"], page), json!(["t"]));
    assert_eq!(value(":is(b, a)[title='a, b::c']::attr(href)", page), "l");
}

#[test]
fn text_nodes_are_as_in_scrapy() {
    let page = "<div> a &lt;<div>b<i>c</i></div>d </div><p><b>e</b></p><p>f</p>";
    assert_eq!(value(["div::text"], page), json!([" a <", "b", "d "]));
    assert_eq!(value(["div ::text"], page), json!([" a <", "b", "c", "d "]));
    assert_eq!(value(["div > ::text"], page), json!(["b", "c"]));
    assert_eq!(value("p::text", page), "f");
    assert_eq!(value(["::text"], "<p>a<b>b"), json!(["a", "b"]));
    assert_eq!(value(["p::text"], "<p>a</x>b&amp;c<!---->d"), json!(["ab&c", "d"]));
}

#[test]
fn outer_html() {
    assert_eq!(value("p::html", "<p class=a>b &amp; <br>c"), r#"<p class="a">b &amp; <br>c</p>"#);
    assert_eq!(value("::html", "a"), "<html><head></head><body>a</body></html>");
}

#[test]
fn urls_resolve_against_base_then_address_then_canonical() {
    let url = |head: &str, href: &str, address| {
        let page = format!("{head}<a href='{href}'>");
        row(&fields(json!({"f": "a::url(href)"})), &page, address).0.remove(0)
    };
    let canonical = "<link rel='Canonical' href='https://c.example/x/y'>";
    let address = Some("http://w.example/p/q?r");
    assert_eq!(url("", " ../a b", None), " ../a b");
    assert_eq!(url("<base href=/b/><link rel=canonical href=/c>", "a", None), "a");
    assert_eq!(url(canonical, "a", None), "https://c.example/x/a");
    assert_eq!(url(canonical, " ../é b ", address), "http://w.example/%C3%A9%20b");
    assert_eq!(
        url(&format!("<base target=t><base href=/b/>{canonical}"), "a", None),
        "https://c.example/b/a"
    );
    assert_eq!(url("<base href=//b.example/>", "a", address), "http://b.example/a");
    assert_eq!(url("<base href=ftp://b.example/>", "//h/a", None), "ftp://h/a");
    let unused = "<template><base href=http://t.example/></template>";
    assert_eq!(url(unused, "a", address), "http://w.example/p/a");
    assert_eq!(url("", "", address), "http://w.example/p/q?r");
    assert_eq!(url("", "mailto:a@b.example", address), "mailto:a@b.example");
    assert_eq!(url("", "http://[", address), "http://[");
}

#[test]
fn regex_keeps_its_first_group() {
    let page = "<p>no</p><p>SKU-12-x</p>";
    assert_eq!(value(json!([{"css": "p", "regex": r"-(\d+)-(x)"}]), page), json!([null, "12"]));
    assert_eq!(value(json!({"css": "p", "regex": r"\d+"}), page), Value::Null);
    assert_eq!(
        value(json!({"css": "p:contains('SKU')", "regex": r"\d+", "type": "int"}), page),
        12
    );
    assert_eq!(value(json!({"css": "p", "regex": "(x)?no"}), page), Value::Null);
}

#[test]
fn records_search_inside_their_match() {
    let page =
        "<h2>outside</h2><div id=a><h2>A</h2><ul><li>1<i>x</i><li>2</ul></div><div id=b>B</div>";
    let spec = json!([{"css": "div", "fields": {
        "id": "::attr(id)", "name": "h2", "own": ["::text"], "all": ":scope", "self": "div",
        "items": [{"css": "> ul > li", "fields": {"n": {"css": "::text", "type": "int"}, "note": "i"}}],
        "list": {"css": "ul", "fields": {"first": "li"}},
    }}]);
    let expected = json!([
        {"id": "a", "name": "A", "own": [], "all": "A 1x 2", "self": null,
         "items": [{"n": 1, "note": "x"}, {"n": 2, "note": null}], "list": {"first": "1x"}},
        {"id": "b", "name": null, "own": ["B"], "all": "B", "self": null, "items": [], "list": null},
    ]);
    assert_eq!(value(spec, page), expected);
}

#[test]
fn records_reach_siblings_and_group_fields() {
    let pairs = json!([{"css": "dt", "fields": {"key": ":scope", "value": "+ dd"}}]);
    let page = "<dl><dt>a<dd>1<dt>b<dt>c<dd>3</dl>";
    let expected = json!([{"key": "a", "value": "1"}, {"key": "b", "value": null}, {"key": "c", "value": "3"}]);
    assert_eq!(value(pairs, page), expected);
    assert_eq!(value(json!({"fields": {"k": "dt", "v": "dd"}}), page), json!({"k": "a", "v": "1"}));
    let group = json!({"fields": {"id": "::attr(id)", "text": ["::text"]}});
    assert_eq!(value(group, "<p id=a>b"), json!({"id": "a", "text": ["b"]}));
}

#[test]
fn article_and_metadata() {
    let prose = "The harbour reopened on Monday, after a winter of repairs, and the first ferry left at dawn.";
    let page = format!(
        "<html lang=en><title>Harbour reopens</title><link rel=canonical href=https://n.example/a/b>
         <meta property=og:image content=/i.png><nav><a href=/>Home</a> <a href=/s>Sport</a></nav>
         <article><p>{prose} {prose}</p><p>See <a href=c>the  plan</a>. {prose}</p><pre>a\n  b</pre><p>{prose}</p></article>"
    );
    assert_eq!(
        value("::article", &page),
        format!("{prose} {prose}\nSee the plan. {prose}\na\n  b\n{prose}")
    );
    assert_eq!(
        value("::article(markdown)", &page),
        format!(
            "{prose} {prose}\n\nSee [the plan](https://n.example/a/c). {prose}\n\n```\na\n  b\n```\n\n{prose}"
        )
    );
    let metadata = json!({
        "title": "Harbour reopens", "description": null, "author": null, "published": null, "language": "en",
        "canonical": "https://n.example/a/b", "site": value("::metadata", &page)["site"], "image": "https://n.example/i.png",
    });
    assert_eq!(value("::metadata", &page), metadata);
    assert_eq!(value("::article", ""), Value::Null);
}

#[test]
fn a_bad_value_spares_the_others() {
    let spec = json!({"a": [{"css": "b", "type": "int"}], "t": "h1", "r": {"css": "p", "fields": {"d": {"css": "b", "type": "date"}}}});
    let (values, error) =
        row(&fields(spec), "<h1>T</h1><p><b>1</b><b>two</b><b>3</b><b>four</b>", None);
    assert_eq!(values, [json!([1, null, 3, null]), json!("T"), json!({"d": null})]);
    let error = error.unwrap();
    assert_mentions(
        &error,
        &[r#"field "a": cannot read "two" as int"#, r#"field "r.d": cannot read "1" as date"#],
    );
    assert!(!error.contains("four"));
}

#[test]
fn batches_hold_their_own_rows() {
    let mut extractor = Extractor::new(&fields(json!({"t": "p", "l": ["p"]})), TimeZone::UTC);
    for _ in 0..2 {
        assert_eq!(extractor.bytes(), 0);
        extractor
            .append_bytes(b"<meta charset=latin1><p>caf\xe9\x80", &Hints::default(), None)
            .unwrap();
        extractor.append_null();
        extractor.append("<meta charset=latin1><p>é<p>b", None).unwrap();
        assert!(extractor.bytes() >= "café€café€ééb".len());
        let columns = extractor.finish();
        let rows: Vec<Value> = (0..columns[0].len())
            .map(|row| json!([to_json(&columns[0], row), to_json(&columns[1], row)]))
            .collect();
        assert_eq!(
            rows,
            [json!(["café€", ["café€"]]), json!([null, null]), json!(["é", ["é", "b"]])]
        );
    }
    assert_eq!(extractor.finish()[1].len(), 0);
}
