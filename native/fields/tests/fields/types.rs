use trawl_fields::{convert_texts, parse_type};

use super::*;

fn convert(kind: &str, mark: &str, text: &str) -> Result<Value, String> {
    try_value(
        json!({"css": "p::attr(x)", "type": kind, "decimalMark": mark}),
        &format!("<p x=\"{text}\">"),
    )
}

#[track_caller]
fn assert_reads(kind: &str, mark: &str, expected: impl Into<Value>, texts: &[&str]) {
    let expected = expected.into();
    for text in texts {
        assert_eq!(convert(kind, mark, text), Ok(expected.clone()), "{text}");
    }
}

#[track_caller]
fn assert_refuses(kind: &str, mark: &str, cause: &str, texts: &[&str]) {
    for text in texts {
        assert_mentions(
            &convert(kind, mark, text).expect_err(text),
            &["field \"f\"", text, kind, cause],
        );
    }
}

#[test]
fn numbers_carry_currencies_and_groups() {
    let money = "decimal(10,2)";
    assert_reads(
        money,
        ".",
        "1234.50",
        &[
            "1234.5",
            "+1,234.50",
            " $1,234.50 ",
            "US$ 1,234.5",
            "1 234.50 €",
            "CHF 1'234.50",
            "1234.500",
            "Rs.1,234.50",
            "\u{200f}1\u{202f}234.5\u{a0}₪",
            "1.2345e3",
            "001234.50",
        ],
    );
    assert_reads(
        money,
        ",",
        "1234.50",
        &["1.234,50", "1234,5 €", "R$ 1.234,50", "1 234,50 zł", "kr. 1.234,50"],
    );
    assert_reads(money, ".", "-0.50", &["-.5", "−0.50", "-$0.50", "$-0.5", "- £ .50"]);
    assert_reads(
        "long",
        ".",
        1_234_567,
        &["1,234,567", "₹12,34,567", "1234567.00", "1234567.", "1,234,567円"],
    );
    assert_reads("int", ",", 1200, &["1.200,- €", "1200,–"]);
    assert_reads("int", ".", i32::MIN, &["-2,147,483,648"]);
    assert_reads("double", ".", 0.0015, &["1.5e-3", ".0015", "0.00150"]);
    assert_reads("decimal(38,0)", ".", "9".repeat(38), &[&"9".repeat(38)]);
    assert_reads("int", ".", 0, &["0", "-0", "0e999999999"]);
}

#[test]
fn the_other_convention_names_its_key() {
    assert_refuses(
        "double",
        ".",
        "decimalMark",
        &["12,50", "1.234,50", "0,500", "1.234.567", "12,5 €", "1 234,5"],
    );
    assert_refuses("double", ",", "decimalMark", &["12.50", "1,234.50"]);
    assert_refuses("int", ".", "decimalMark", &["1.000", "12.345"]);
    assert_refuses("decimal(10,2)", ".", "decimalMark", &["€1.500"]);
}

#[test]
fn nothing_is_rounded() {
    assert_refuses("decimal(10,2)", ".", "nothing is rounded", &["1.299", "1e-3"]);
    assert_refuses("int", ".", "nothing is rounded", &["1.5"]);
    assert_refuses("int", ".", "range", &["2147483648", "1e999999999"]);
    assert_refuses("long", ".", "range", &["9223372036854775808", &"9".repeat(60)]);
    assert_refuses("decimal(4,2)", ".", "range", &["100", "-100.00"]);
    assert_refuses("double", ".", "range", &["1e400", "1e-400"]);
    assert_refuses("timestamp", ".", "microsecond", &["2024-01-01T00:00:00.1234567Z"]);
}

#[test]
fn other_text_is_not_a_number() {
    assert_refuses(
        "double",
        ".",
        "regex",
        &[
            "n/a",
            "NaN",
            "inf",
            "$",
            "-",
            "5 stars",
            "5k",
            "$5M",
            "5 M€",
            "50%",
            "50¢",
            "(12)",
            "10-20",
            "$10 $20",
            "1,23,4",
            "1,234 567",
            "12 34",
            "--5",
            "5-",
            "1.2.3",
            "0x10",
            "1e",
            "1_000",
        ],
    );
}

#[test]
fn empty_text_is_null_except_as_a_string() {
    for kind in ["int", "double", "decimal(5,1)", "boolean", "date", "timestamp"] {
        assert_reads(kind, ".", Value::Null, &["", " \u{a0}\n"]);
    }
    assert_reads("string", ".", "", &[""]);
}

#[test]
fn booleans() {
    assert_reads("boolean", ".", true, &["true", " YES", "1"]);
    assert_reads("boolean", ".", false, &["False", "n", "0"]);
    assert_refuses("boolean", ".", "true", &["in stock", "2"]);
}

#[test]
fn dates_are_as_written() {
    assert_reads(
        "date",
        ".",
        "2024-02-29",
        &["2024-02-29", "20240229", "2024-02-29T23:30:00-08:00", "Thu, 29 Feb 2024 00:30:00 +0900"],
    );
    assert_reads("date", ".", "1969-12-31", &["1969-12-31 23:59"]);
    assert_refuses("date", ".", "ISO 8601", &["2023-02-29", "01/02/2024", "March 3, 2024", "2024"]);
    assert_refuses(
        "date",
        ".",
        "ISO 8601",
        &["1-2-2024", "24-1-2", "2024-1-", "2024-1-2 10:00 - 12:00"],
    );
}

#[test]
fn timestamps_with_no_offset_are_in_the_given_zone() {
    let berlin = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
    for (text, utc) in [
        ("2024-07-01T12:00:00", "2024-07-01 10:00:00"),
        ("2024-01-01", "2023-12-31 23:00:00"),
        ("2024-07-01 12:00:00.250000000Z", "2024-07-01 12:00:00.250"),
        ("2024-07-01T12:00+0530", "2024-07-01 06:30:00"),
        ("Mon, 01 Jul 2024 12:00:00 GMT", "2024-07-01 12:00:00"),
        ("1 Jul 2024 12:00 EST", "2024-07-01 17:00:00"),
        ("Mon, 01 Jul 2024 12:00:00", "2024-07-01 10:00:00"),
        ("Mon, 01 Jul 2024 12:00:00 UTC", "2024-07-01 12:00:00"),
        ("1 Jul 2024 12:00 +0900 (JST)", "2024-07-01 03:00:00"),
        ("2024-07-01 12:00:00 -0500", "2024-07-01 17:00:00"),
        ("2024-07-01T12:00:00 UTC", "2024-07-01 12:00:00"),
        ("2024-7-1 12:00:00", "2024-07-01 10:00:00"),
        ("2024-03-31T02:30:00", "2024-03-31 01:30:00"),
        ("2024-10-27T02:30:00", "2024-10-27 00:30:00"),
        ("9999-12-31T23:59:59Z", "9999-12-31 23:59:59"),
    ] {
        let mut extractor = Extractor::new(
            &fields(json!({"f": {"css": "body", "type": "timestamp"}})),
            berlin.clone(),
        );
        extractor.append(text, None).unwrap();
        assert_eq!(to_json(&extractor.finish()[0], 0), utc, "{text}");
    }
}

#[test]
fn an_unknown_zone_is_not_taken_for_utc() {
    assert_refuses("timestamp", ".", "zone", &["1 Jul 2024 12:00 CEST", "1 Jul 2024 12:00 A"]);
    assert_reads("date", ".", "2024-07-01", &["1 Jul 2024 12:00 CEST"]);
}

#[test]
fn printed_decimals_read_back_exactly() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..300 {
        let (whole, cents) = (random.u64(..) >> random.u32(..64), random.u8(..100));
        let (mark, group) =
            random.choice([(".", ","), (",", "."), (",", " "), (".", "'")]).unwrap();
        let digits = whole.to_string();
        let groups: Vec<_> = digits
            .as_bytes()
            .rchunks(3)
            .rev()
            .map(|group| str::from_utf8(group).unwrap())
            .collect();
        let text = format!("{}{mark}{cents:02} €", groups.join(group));
        assert_reads("decimal(22,2)", mark, format!("{whole}.{cents:02}"), &[&text]);
    }
}

#[test]
fn texts_convert_without_a_page() {
    let short = parse_type("SMALLINT").unwrap();
    let column = convert_texts([Some("7"), None], &short, &TimeZone::UTC).unwrap();
    assert_eq!([to_json(&column, 0), to_json(&column, 1)], [json!(7), Value::Null]);
    assert_eq!(
        convert_texts([Some("x")], &short, &TimeZone::UTC).unwrap_err(),
        r#"cannot read "x" as short"#
    );
}

#[test]
fn cents_and_footnotes_never_join_the_number() {
    let price = json!({"css": "p", "type": "decimal(10,2)"});
    let cut = json!({"css": "p", "regex": r"\$([\d.]+)", "type": "double"});
    for (spec, page) in [
        (&price, "<p>$19<sup>99</sup>"),
        (&price, "<p><span>19</span><span class=cents>99</span> €"),
        (&price, "<p>12.5<sup>1</sup>"),
        (&cut, "<p>2 for <script>7</script><iframe>8</iframe>$19<small>99</small>, 3 left"),
        (&json!({"css": "::table", "type": "int"}), "<table><td>1<td>10<sup>3</sup>"),
    ] {
        let error = try_value(spec.clone(), page).expect_err(page);
        assert_mentions(&error, &["field \"f\"", "element of their own"]);
    }
    for (page, expected) in [
        ("<p><sup>$</sup>19<sup>.99</sup>", "19.99"),
        ("<p><span>19<span>.</span></span><span>99</span>", "19.99"),
        ("<p>19.<sup>99</sup>", "19.99"),
        ("<p><i>1</i><i>9</i><i>9</i><i>9</i>", "1999.00"),
        ("<p><i>$</i>19<!---->99", "1999.00"),
    ] {
        assert_eq!(value(price.clone(), page), expected, "{page}");
    }
    assert_eq!(value(cut.clone(), "<p>$1.08<b>45</b>"), 1.0845);
    assert_eq!(value(cut, "<p>10<sup>3</sup> for $5, was 6<sup>99</sup>"), 5.0);
    assert_eq!(value("p", "<p>$19<sup>99</sup>"), "$1999");
}

#[test]
fn prices_as_shops_around_the_world_write_them() {
    let prices = [
        "1 200 $ CA",
        "$US 1200",
        "USD $1,200",
        "Rs. 1,200/-",
        "1 200:-",
        "R 1 200",
        "S/ 1,200.00",
        "QAR 1,200",
        "1200 Euro",
        "1 200 р.",
        "１，２００円",
        "＄1200",
        "MOP$1,200",
    ];
    assert_reads("int", ".", 1200, &prices);
    assert_refuses("double", ".", "regex", &["5 TSD €", "5 MLN €", "5 €M", "OFF $5", "5/", "5:"]);
}
