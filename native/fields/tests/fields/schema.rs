use arrow_schema::{Field, Fields as Columns, TimeUnit};

use super::*;

const PAGE: &str = "<h1>12</h1><div><b>1.5</b><i>x</i></div><table><tr><td>1<td>2</table>";

fn shop() -> Fields {
    fields(json!({
        "id": "h1",
        "offers": [{"css": "div", "fields": {"price": "b", "count": {"css": "i", "type": "int"}}}],
        "grid": "table::table",
        "meta": "::metadata",
    }))
}

fn columns<const N: usize>(columns: [(&str, DataType); N]) -> Columns {
    columns.into_iter().map(|(name, data_type)| Field::new(name, data_type, true)).collect()
}

fn list(item: DataType) -> DataType {
    DataType::List(Field::new("element", item, true).into())
}

fn prices(price: DataType) -> Columns {
    columns([("offers", list(DataType::Struct(columns([("price", price)]))))])
}

#[test]
fn a_schema_sets_the_types_that_it_names() {
    let user = columns([
        ("path", DataType::Utf8),
        ("grid", list(list(DataType::Int64))),
        ("ID", DataType::Int16),
    ]);
    let typed = shop().retype(&user).unwrap().retype(&prices(DataType::Float32)).unwrap();
    let (values, _) = row(&typed, PAGE, None);
    assert_eq!(values[..3], [json!(12), json!([{"price": 1.5, "count": null}]), json!([[1, 2]])]);
}

#[test]
fn metadata_takes_types_and_is_pruned() {
    let published = DataType::Struct(columns([(
        "published",
        DataType::Timestamp(TimeUnit::Microsecond, None),
    )]));
    let selected = shop().select(&columns([("meta", published)])).unwrap();
    let page = "<meta property=article:published_time content=2024-05-06>";
    assert_eq!(
        row(&selected, page, None),
        (vec![json!({"published": "2024-05-06 00:00:00"})], None)
    );
}

#[test]
fn unselected_fields_are_not_evaluated() {
    assert!(row(&shop(), PAGE, None).1.is_some());
    let selected = shop().select(&prices(DataType::Utf8)).unwrap();
    assert_eq!(selected.schema(), prices(DataType::Utf8));
    assert_eq!(row(&selected, PAGE, None), (vec![json!([{"price": "1.5"}])], None));

    let no_members =
        shop().select(&columns([("offers", list(DataType::Struct(Columns::empty())))])).unwrap();
    assert_eq!(row(&no_members, PAGE, None), (vec![json!([{}])], None));
    assert_eq!(row(&shop().select(&Columns::empty()).unwrap(), PAGE, None), (vec![], None));
}

#[test]
fn checking_reports_fields_that_it_does_not_hand_out() {
    for (wanted, expected) in
        [(prices(DataType::Utf8), vec![json!([{"price": "1.5"}])]), (Columns::empty(), vec![])]
    {
        let mut extractor =
            Extractor::checking(&shop().select(&wanted).unwrap(), &shop(), TimeZone::UTC);
        assert_mentions(&extractor.append(PAGE, None).unwrap_err().to_string(), &["offers.count"]);
        assert_eq!(
            extractor.finish().iter().map(|column| to_json(column, 0)).collect::<Vec<_>>(),
            expected
        );
    }
}

#[test]
fn a_schema_that_does_not_fit_is_refused() {
    let refusal = |wanted| shop().select(&wanted).unwrap_err().to_string();
    assert_mentions(
        &refusal(columns([("id", list(DataType::Utf8))])),
        &["\"id\"", "array<string>", "in a list"],
    );
    assert_mentions(
        &refusal(columns([("offers", DataType::Utf8)])),
        &["array<struct<price:string,count:int>>"],
    );
    assert_mentions(&refusal(prices(DataType::Binary)), &["\"offers.price\"", "binary"]);
    assert_mentions(&refusal(columns([("ofers", DataType::Utf8)])), &["did you mean \"offers\"?"]);
}
