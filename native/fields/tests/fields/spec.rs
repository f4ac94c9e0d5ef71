use super::*;

#[track_caller]
fn assert_refused(spec: &str, parts: &[&str]) {
    assert_mentions(&Fields::parse(spec).expect_err(spec).to_string(), parts);
}

#[track_caller]
fn assert_field_refused(spec: impl Into<Value>, parts: &[&str]) {
    let spec = json!({"outer": {"css": "p", "fields": {"inner": spec.into()}}}).to_string();
    assert_refused(&spec, &[&["field \"outer.inner\""], parts].concat());
}

#[test]
fn fields_keep_their_order_however_the_file_was_saved() {
    let fields =
        Fields::parse("\u{feff}{\r\n\t\"z\": \" h1 \",\r\n\t\"a b.c\": [\"p\"]\r\n}\r\n").unwrap();
    assert_eq!(fields.names().collect::<Vec<_>>(), ["z", "a b.c"]);
}

#[test]
fn bad_json_gets_its_place_and_cause() {
    assert_refused("{'title': 'h1'}", &["line 1 column 2", "json.dumps"]);
    assert_refused("{\"a\": \"h1\",\n}", &["line 2", "comma"]);
    assert_refused("{“a”: “h1”}", &["curly"]);
    assert_refused("{\"a\": \"h1\" // title\n}", &["no comments"]);
    assert_refused("{\"a\":\u{a0}\"h1\"}", &["U+00A0"]);
    assert_refused(r#"{"a": {"css": "p", "regex": "\d+"}}"#, &["double each backslash"]);
    assert_refused(r#"{"a": "a[rel="next"]"}"#, &["single quotes"]);
    assert_refused(r#"{"a": "h1""#, &["close every"]);
    assert_refused(r#"{"a": "h1"} {"b": "p"}"#, &["one object"]);
    for not_an_object in ["", "h1", "\"h1\"", "[\"h1\"]", "{}", "null"] {
        assert_refused(not_an_object, &[r#"{"title": "h1""#]);
    }
}

#[test]
fn repeated_keys_are_refused() {
    assert_refused(r#"{"a": "h1", "a": "h2"}"#, &["field \"a\"", "twice"]);
    assert_refused(
        r#"{"a": {"css": "h1", "css": "h2"}}"#,
        &["field \"a\"", "\"css\" is given twice"],
    );
    assert_refused(
        r#"{"a": {"css": "p", "fields": {"b": "i", "b": "u"}}}"#,
        &["field \"a.b\"", "twice"],
    );
}

#[test]
fn bad_selectors_get_their_position() {
    assert_field_refused("é, p::txet", &["character 5", "did you mean ::text?"]);
    assert_field_refused("h1,, h2", &["character 4", "missing"]);
    assert_field_refused("h1, p $", &["`h1, p $` at character 7"]);
    assert_field_refused("", &["missing"]);
    assert_field_refused("a::href", &["::attr(href)"]);
    assert_field_refused("a@href", &["::attr(href)"]);
    assert_field_refused("a:attr(href)", &["two colons"]);
    assert_field_refused("a::attr", &["attribute's name"]);
    assert_field_refused("a::attr(href", &["not closed"]);
    assert_field_refused("p:has(a::text)", &["character 8", "outside any brackets"]);
    assert_field_refused("a::text b", &["nothing may follow"]);
    assert_field_refused("a::attr(href)::text", &["one ending"]);
    assert_refused(r#"{"a": "+ dd"}"#, &["field \"a\"", "outside a record"]);
    assert_field_refused("li::first-child", &["one colon"]);
    assert_field_refused("main::article", &["whole page"]);
    assert_field_refused("p, table::table", &["::table"]);
}

#[test]
fn pasted_characters_never_silently_match_nothing() {
    let page = "<p class=a：b title='x\u{a0}“y”'><b>c";
    assert_eq!(value("p\u{a0}>\u{3000}b /* it's, :: */", page), "c");
    assert_eq!(value("[title='x\u{a0}“y”'].a\\：b", page), "c");
    assert_field_refused("meta[name=“author”]", &["character 11", "curly quote"]);
    assert_field_refused("meta[name='author]::attr(content)", &["character 11", "not closed"]);
    assert_field_refused("h1\0", &["U+0000", "invisible"]);
    assert_field_refused("h1，h2", &["full-width"]);
    assert_field_refused(".sale–price", &["hyphen"]);
    assert_field_refused("h1\u{200b}", &["U+200B", "invisible"]);
    assert_field_refused("<h1>a</h1>", &["without < and >"]);
    assert_refused("```json\n{\"a\": \"h1\"}\n```", &["fence"]);
}

#[test]
fn an_escape_before_an_ending_is_no_combinator() {
    let page = r#"<p id=1 class=c++ title="it's">a<b id=2>b</b>"#;
    for css in [r".c\+\+::text", r"#\31 ::text", r"[title='it\'s']::text"] {
        assert_eq!(value([css], page), json!(["a"]), "{css}");
    }
    assert_eq!(value([r"#\31  ::attr(id)"], page), json!(["1", "2"]));
}

#[test]
fn xpath_is_named() {
    for xpath in [
        "//h1",
        ".//a/@href",
        "(//p)[1]",
        "div[@id='a']",
        "h1/text()",
        "html/body/p",
        "following-sibling::dd",
        "string(//h1)",
    ] {
        assert_field_refused(xpath, &["XPath"]);
    }
    assert_field_refused(json!({"xpath": "//h1"}), &["XPath"]);
    assert_eq!(value("a[href^='//']", "<a href=//x>y"), "y");
}

#[test]
fn bad_long_forms_get_a_mend() {
    assert_field_refused(json!({"css": "p", "regexp": "a"}), &["did you mean \"regex\"?"]);
    assert_field_refused(
        json!({"css": "p", "decimalmark": ","}),
        &["did you mean \"decimalMark\"?"],
    );
    assert_field_refused(json!({"price": ".price"}), &["For a record"]);
    assert_field_refused(json!({"type": "int"}), &["\"css\" is missing"]);
    assert_field_refused(json!({"css": ["p"]}), &["whole object in a list"]);
    assert_field_refused(json!({"css": "p", "type": "float"}), &["\"double\""]);
    assert_field_refused(json!({"css": "p", "type": "bool"}), &["\"boolean\""]);
    assert_field_refused(json!({"css": "p", "type": "decimal(2,3)"}), &["decimal(10,2)"]);
    assert_field_refused(json!({"css": "p", "regex": "(a"}), &["unclosed group"]);
    assert_field_refused(json!({"css": "p", "regex": "(?<=a)b"}), &["in a group"]);
    assert_field_refused(json!({"css": "p", "regex": "\u{8}a"}), &["word boundary"]);
    assert_field_refused(json!({"css": "p", "type": "int", "fields": {"a": "b"}}), &["record"]);
    assert_field_refused(json!({"css": "p::text", "fields": {"a": "b"}}), &["ending"]);
    assert_field_refused(["h2", "h3"], &["h2, h3"]);
    assert_field_refused(3, &["a number"]);
}

#[test]
fn nesting_has_a_limit() {
    let nested = |depth| {
        (0..depth).fold(json!("b"), |inner, _| json!([{"css": "i", "fields": {"f": inner}}]))
    };
    assert_eq!(value(nested(16), ""), json!([]));
    assert_refused(&json!({"f": nested(17)}).to_string(), &["at most 16"]);
    assert_refused(&"[".repeat(100_000), &["recursion limit"]);
}
