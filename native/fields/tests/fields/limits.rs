use super::*;

#[track_caller]
fn assert_too_large(spec: impl Into<Value>, page: &str) {
    let spec = json!({"before": "title", "big": spec.into(), "after": ["title"]});
    let (values, error) = row(&fields(spec), &format!("<title>T</title>{page}"), None);
    assert_eq!(values, [json!("T"), Value::Null, json!(["T"])]);
    assert_mentions(&error.unwrap(), &["field \"big\"", "limit", "32 times"]);
}

#[test]
fn matches_inside_matches() {
    let page = "<div>".repeat(400) + &"x".repeat(100_000);
    assert_too_large(["div::html"], &page);
    assert_too_large(json!([{"css": "div", "fields": {"text": ":scope"}}]), &page);
}

#[test]
fn spanning_cells() {
    assert_too_large("table::table", &format!("<table><td colspan=1000>{}", "x".repeat(100_000)));
    let wide =
        format!("<table><tr>{}{}", "<th colspan=1000 rowspan=0>".repeat(1000), "<tr>".repeat(1000));
    assert_too_large("table::table", &wide);
    assert_too_large("table::markdown", &wide);
}

#[test]
fn each_item_of_a_long_list_may_look_for_a_later_one() {
    let page = "<dt>k<dd id=v>v".repeat(10_000);
    let pairs = json!([{"css": "dt", "fields": {"v": "~ dd::attr(id)"}}]);
    assert_eq!(value(pairs, &page), json!(vec![json!({"v": "v"}); 10_000]));
}

/// A search of all the siblings from each of these records would pass the limit many times over.
#[test]
fn records_share_their_searches_of_the_siblings() {
    let items = "<li><ul><li></ul></li><p></p>".repeat(5000);
    let page = format!("{items}<h2></h2><table id=a></table>{items}<table id=b></table>");
    for (css, count) in [
        ("+ p ~ table", 15_000),
        ("~ table", 15_000),
        ("~ h2 ~ table", 10_000),
        ("~ h2 + table ~ table", 5000),
        ("~ q", 0),
    ] {
        let ids = json!([{"css": "li", "fields": {"ids": [format!("{css}::attr(id)")]}}]);
        let records = value(ids, &page);
        let found = records.as_array().unwrap().iter().flat_map(|li| li["ids"].as_array().unwrap());
        assert_eq!(found.count(), count, "{css}");
    }
}

#[test]
fn a_search_that_records_cannot_share() {
    let spec = json!([{"css": "p", "fields": {"f": "~ q:not(:scope ~ h2 ~ q)"}}]);
    assert_too_large(spec, &"<p>".repeat(7000));
}

#[test]
fn a_long_address_in_every_link() {
    let page =
        format!("<base href=http://a/{}/>{}", "x".repeat(100_000), "<a href=b>c</a>".repeat(1000));
    assert_too_large(["a::url(href)"], &page);
    assert_too_large("body::markdown", &page);
}

#[test]
fn deep_and_wide_pages_lose_no_text() {
    for (unit, count) in
        [("<ul><li>x", 6400), ("<blockquote>x", 6400), ("<b>x", 6400), ("<table><td>x", 2000)]
    {
        for spec in ["body", "body::markdown"] {
            let text = value(spec, &unit.repeat(count));
            assert_eq!(text.as_str().unwrap().matches('x').count(), count, "{spec} of {unit}");
        }
    }
    assert_eq!(value(["div"], &("<div>".repeat(300) + "x")), json!(vec!["x"; 300]));
}
