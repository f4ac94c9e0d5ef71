use super::*;

fn table(rows: &str) -> Value {
    value("table::table", &format!("<table>{rows}</table>"))
}

#[test]
fn spans_are_filled_in() {
    let rows = "<caption>c</caption><tr><th rowspan=2>a<th colspan=' 2px'>b<tr><td>c<td rowspan=0>d<tr><td colspan=2>e<tr><td>f";
    assert_eq!(
        table(rows),
        json!([["a", "b", "b"], ["a", "c", "d"], ["e", "e", "d"], ["f", null, "d"]])
    );
}

#[test]
fn odd_spans_follow_the_standard() {
    assert_eq!(
        table("<tr><td colspan=0>a<td colspan=-2>b<td rowspan=x>c<tr>"),
        json!([["a", "b", "c"], []])
    );
    assert_eq!(
        table("<tr><td colspan=99999999999999999999999>a")[0].as_array().unwrap().len(),
        1000
    );
    assert_eq!(
        table("<tr><td>a<td rowspan=2>b<tr><td colspan=3>c"),
        json!([["a", "b"], ["c", "b", "c"]])
    );
}

#[test]
fn groups_bound_rowspans_and_the_footer_is_last() {
    let rows = "<thead><tr><th rowspan=9>h<tfoot><tr><td>f<tbody><tr><td>b";
    assert_eq!(table(rows), json!([["h"], ["b"], ["f"]]));
    assert_eq!(value("tbody::table", &format!("<table>{rows}")), json!([["b"]]));
}

#[test]
fn a_table_in_a_cell_is_that_cell_s_text() {
    let page = "<table><tr><td>a<table><tr><td>b<td>c</table><td>d</table>";
    assert_eq!(value(["::table"], page), json!([[["a b c", "d"]], [["b", "c"]]]));
}

#[test]
fn a_wrapper_gives_the_table_in_it() {
    let page = "<div></div><div><div><table><tr><td>1,000<td></table></div></div>";
    assert_eq!(value(json!([{"css": "div::table", "type": "int"}]), page), json!([[[1000, null]]]));
    assert_eq!(value("p::table", "<p>"), Value::Null);
}
