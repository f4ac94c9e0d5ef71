//! Seeded specs and pages, well formed or damaged. `TRAWL_FUZZ=100` runs 100 times as many.

use fastrand::Rng;
use trawl_fields::{Hints, convert_texts, parse_type};

use super::*;

// Each list is cut at its ` ¦ `s.
const SIMPLE: &str = r#"p ¦ a ¦ div ¦ td ¦ li ¦ table ¦ * ¦ * ¦ * ¦ body ¦ .a ¦ #\31  ¦ .c\+\+ ¦ [href] ¦ [class~='a' i] ¦ :scope ¦ :root ¦ :empty ¦ :checked ¦ :disabled ¦ :lang(de, "*-CH") ¦ :contains('1 2') ¦ :contains("é\"") ¦ :nth-child(-2n+3) ¦ :nth-last-of-type(2147483647n-2147483648) ¦ :only-child"#;
const ENDINGS: &str = " ¦  ¦  ¦ ::text ¦  ::text ¦ ::attr(href) ¦  ::attr(class) ¦ ::url(href) ¦ ::html ¦ ::markdown ¦ ::table";
const ALONE: &str =
    "::article ¦ ::article(markdown) ¦ ::metadata ¦ ::markdown ¦ ::table ¦ ::text ¦ ::url(src)";
const TYPES: &str = "string ¦ byte ¦ short ¦ int ¦ long ¦ double ¦ decimal(10,2) ¦ decimal(38,38) ¦ decimal(38) ¦ boolean ¦ date ¦ timestamp ¦ timestamp_ntz";
const REGEXES: &str =
    r"[0-9.,]+ ¦ ([0-9])(x)? ¦ (x)|. ¦ (?s)^(.*)$ ¦ (?-u:\B) ¦ [^ ]{2,9} ¦ () ¦ (?i)é+";
/// What gets into a selector, a type, a regex or the JSON around them.
const SLIPS: &str = "( ¦ ) ¦ [ ¦ ] ¦ { ¦ } ¦ ' ¦ \" ¦ \\ ¦ , ¦ : ¦ :: ¦ > ¦ + ¦ ~ ¦ | ¦ & ¦ * ¦ / ¦ @ ¦ # ¦ . ¦ != ¦ /**/ ¦   ¦ \n ¦ \r\n ¦ \0 ¦ \u{a0} ¦ \u{feff} ¦ “ ¦ ： ¦ é ¦ 😀 ¦ İ ¦ 9 ¦ -1 ¦ null ¦ \\ud800 ¦ :has( ¦ :not( ¦ :host ¦ ::part(a) ¦ ::text";

const TAGS: &str = "p ¦ p class='a c++' ¦ div id=1 ¦ div class=comments ¦ a href=../é?a&amp;b ¦ a href='//h:99999' ¦ a class=a rel=author ¦ base href=https://h.example/a/b ¦ link rel=canonical href=/2024/02/30/ ¦ img src=i alt=* ¦ b ¦ i ¦ sup ¦ code ¦ pre class=lang-c ¦ br ¦ hr ¦ h1 ¦ h2 ¦ title ¦ ul ¦ ol start=999999999 ¦ li ¦ li ¦ blockquote ¦ table ¦ table ¦ caption ¦ tfoot ¦ tr ¦ td ¦ td rowspan=0 ¦ th colspan=3 rowspan=2 ¦ article ¦ main ¦ nav ¦ figure ¦ time datetime=2024-3-1 ¦ span class=byline ¦ html lang=de-CH ¦ meta name=date content=9999-12-31T23:00Z ¦ meta property=og:title content=é|_é ¦ meta charset=gbk ¦ input type=radio checked ¦ template ¦ iframe ¦ svg ¦ frameset";
const TEXTS: &str = r#"1 ¦ 99 ¦ 1 2 ¦ -0 ¦ . ¦ , ¦ e ¦ $1,234.50 ¦ 1.234,5 € ¦ 1e2147483647 ¦ .5e-2147483648 ¦ 170141183460469231731687303715884105728 ¦ １２円 ¦ yes ¦ 2024-02-29 ¦ -009999-01-01T00:00-25:59 ¦ 9999-12-31 23:59:60 ¦  UTC ¦ [Europe/Paris] ¦ Thu, 29 Feb 2024 00:30 +0900 ¦ 令和99年4月3日 ¦ 3 เม.ย. 2563 ¦ By İ Lee and Bo | 03/04/20 ¦ é" ¦ &nbsp; ¦ &#13; ¦   ¦ *`_[ ¦ ¶ ¦ <script type=application/ld+json>{"@graph":[{"@type":"Article","author":[{"@id":1},"A &amp; B"],"image":[],"datePublished":"2024"}]}</script> ¦ The harbour reopened on Monday, after a winter of repairs, and the first ferry left at dawn with all its lights on."#;

fn pick(rng: &mut Rng, list: &'static str) -> &'static str {
    rng.choice(list.split(" ¦ ").collect::<Vec<_>>()).unwrap()
}

/// The text, and one time in `odds` with a few characters lost, repeated or added.
fn damaged(rng: &mut Rng, text: &str, odds: u8) -> String {
    let mut text = text.to_owned();
    for _ in 0..if rng.u8(..odds) == 0 { rng.u8(1..4) } else { 0 } {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let end = text.floor_char_boundary(start + rng.usize(..8));
        match rng.u8(..4) {
            0 => text.replace_range(start..end, ""),
            1 => text.replace_range(start..end, &text[start..end].repeat(2)),
            _ => text.insert_str(start, pick(rng, SLIPS)),
        }
    }
    text
}

fn selector(rng: &mut Rng, brackets: u8) -> String {
    let mut css = pick(rng, SIMPLE).to_owned();
    if brackets > 0 && rng.u8(..5) == 0 {
        let function = pick(rng, ":is( ¦ :not( ¦ :has( ¦ :has(~  ¦ :nth-child(odd of ");
        css.extend([function, &selector(rng, brackets - 1), ")"]);
    }
    if rng.u8(..3) == 0 {
        css.extend([pick(rng, "  ¦  >  ¦  +  ¦  ~ "), &selector(rng, brackets)]);
    }
    css
}

fn field(rng: &mut Rng, depth: u8) -> Value {
    let start = if depth > 0 { pick(rng, " ¦  ¦ > ¦ + ¦ ~") } else { "" };
    let elements = format!("{start}{}", selector(rng, 2));
    let mut form = json!({});
    let mut set = |rng: &mut Rng, key: &str, text: &str| form[key] = damaged(rng, text, 12).into();
    let (kind, ending, alone) = (rng.u8(..10), pick(rng, ENDINGS), pick(rng, ALONE));
    match kind {
        0 | 1 => set(rng, "css", &elements),
        2 | 3 => set(rng, "css", alone),
        4 => set(rng, "css", &format!("{elements}{ending}, td{ending}")),
        _ => set(rng, "css", &(elements + ending)),
    }
    if kind < 2 && depth < 3 {
        form["fields"] = record(rng, depth + 1);
    } else if kind > 2 {
        for (key, list, odds) in
            [("type", TYPES, 2), ("regex", REGEXES, 5), ("decimalMark", ". ¦ ,", 5)]
        {
            if rng.u8(..odds) == 0 {
                let text = pick(rng, list);
                set(rng, key, text);
            }
        }
    }
    if rng.bool() { json!([form]) } else { form }
}

fn record(rng: &mut Rng, depth: u8) -> Value {
    let names = ["a", "A", "é.b"].into_iter().take(rng.usize(1..4));
    Value::Object(names.map(|name| (name.to_owned(), field(rng, depth))).collect())
}

fn page(rng: &mut Rng) -> Vec<u8> {
    let (mut page, mut open) = (String::new(), Vec::new());
    for _ in 0..rng.usize(..60) {
        match rng.u8(..8) {
            0..3 => {
                let tag = pick(rng, TAGS);
                page.extend(["<", tag, ">"]);
                open.extend(tag.split(' ').next());
            }
            3..5 => page.extend(open.pop().into_iter().flat_map(|name| ["</", name, ">"])),
            _ => {
                let text = pick(rng, TEXTS);
                page += &damaged(rng, text, 6);
            }
        }
    }
    let mut bytes = damaged(rng, &page, 3).into_bytes();
    if rng.u8(..20) == 0 {
        bytes.insert(rng.usize(..=bytes.len()), rng.u8(0x80..));
    }
    bytes
}

/// The columns of the pages, which must be valid arrays of the schema's types.
fn extract(fields: &Fields, pages: &[Vec<u8>]) -> Vec<ArrayRef> {
    let mut extractor = Extractor::new(fields, TimeZone::UTC);
    for page in pages {
        // The extractor would report a panic as the page's error.
        if let Err(error) = extractor.append_bytes(page, &Hints::default(), None) {
            let error = error.to_string();
            assert!(error.starts_with("field \""), "{error} in {}", page.escape_ascii());
        }
    }
    let columns = extractor.finish();
    for (column, field) in columns.iter().zip(&fields.schema()) {
        assert_eq!((column.data_type(), column.len()), (field.data_type(), pages.len()));
        column.to_data().validate_full().unwrap();
    }
    columns
}

/// Returns whether the spec was taken.
fn check(spec: &str, rng: &mut Rng) -> bool {
    let fields = match Fields::parse(spec) {
        Ok(fields) => fields,
        Err(error) => {
            let error = error.to_string();
            let starts = ["field \"", "fields is not valid JSON", "fields must be a JSON object"];
            assert!(starts.iter().any(|start| error.starts_with(start)), "{error}");
            return false;
        }
    };
    let pages = [(); 4].map(|()| page(rng));
    let columns = extract(&fields, &pages);

    // A value depends on neither the other fields nor the pages before.
    let (column, row) = (rng.usize(..columns.len()), rng.usize(1..pages.len()));
    let alone = fields.select(&vec![fields.schema()[column].clone()].into()).unwrap();
    let expected = columns[column].slice(row, 1);
    assert_eq!(&extract(&alone, &pages[row..=row])[0], &expected, "{}", pages[row].escape_ascii());
    true
}

#[test]
fn any_spec_is_refused_clearly_or_reads_any_page() {
    let (cases, mut taken) = (trawl_mock::rounds(2000), 0);
    for mut rng in (0..cases).map(Rng::with_seed) {
        let spec = record(&mut rng, 0).to_string();
        let spec = damaged(&mut rng, &spec, 8);
        let outcome = std::panic::catch_unwind(|| check(&spec, &mut rng.clone()));
        taken += u64::from(outcome.unwrap_or_else(|_| panic!("with the spec {spec}")));
    }
    println!("{taken} of {cases} specs were taken");
    assert!((cases / 4..cases * 3 / 4).contains(&taken), "{taken} of {cases}");
}

#[test]
fn the_first_match_is_the_first_of_all_matches() {
    let (cases, mut found) = (trawl_mock::rounds(2000), 0);
    for mut rng in (0..cases).map(Rng::with_seed) {
        let css = selector(&mut rng, 2) + pick(&mut rng, ENDINGS);
        let css = damaged(&mut rng, &css, 2);
        let Ok(all) = Fields::parse(&json!({"f": [css]}).to_string()) else { continue };
        let pages = [page(&mut rng)];
        let [all, first] =
            [all, fields(json!({"f": css}))].map(|f| to_json(&extract(&f, &pages)[0], 0));
        assert_eq!(all[0], first, "{css:?} in {}", pages[0].escape_ascii());
        found += u64::from(!first.is_null());
    }
    assert!(found > cases / 20, "{found} of {cases}");
}

#[test]
fn any_text_converts_or_is_quoted_in_an_error() {
    let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
    let types: Vec<_> = TYPES.split(" ¦ ").skip(1).map(|name| parse_type(name).unwrap()).collect();
    let (cases, mut converted) = (trawl_mock::rounds(5000), 0);
    for mut rng in (0..cases).map(Rng::with_seed) {
        let text: String = (0..rng.u8(1..3)).map(|_| pick(&mut rng, TEXTS)).collect();
        let text = damaged(&mut rng, &text, 2);
        for data_type in &types {
            match convert_texts([Some(&*text)], data_type, &zone) {
                Ok(column) => {
                    column.to_data().validate_full().unwrap();
                    converted += u64::from(column.is_valid(0));
                }
                Err(error) => assert!(error.starts_with("cannot read \""), "{error}"),
            }
        }
    }
    assert!(converted > cases / 4, "{converted} of {cases}");
}
