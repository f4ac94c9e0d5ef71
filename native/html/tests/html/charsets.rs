//! Each link of the charset chain.

use trawl_html::{Encoding, Hints, Parser, decode};

use crate::{files, real_pages, select, text_of};

fn body(page: &[u8], hints: &Hints) -> String {
    let mut parser = Parser::new();
    let document = parser.parse_bytes(page, hints).unwrap();
    text_of(&document, select(&document, None, "body")[0])
}

#[test]
fn pages_as_people_save_them() {
    let late = format!("<!--{}--><meta charset=windows-1251>", "x".repeat(60_000));
    let content_type = "<meta http-equiv=Content-Type content='text/html; charset=gb2312'>";
    let cases: [(&str, &[u8], &str); 10] = [
        ("<meta charset=latin1>", b"caf\xe9\x80", "café€"),
        (content_type, b"\xe9\x46", "镕"),
        ("<meta charset=Shift_JIS>", b"\x93\xfa\x96\x7b\x8c\xea", "日本語"),
        (&late, b"\xcf\xf0\xe8\xe2\xe5\xf2", "Привет"),
        ("<meta charset=gbk>", "中文".as_bytes(), "中文"),
        ("<meta charset=utf-8>", b"\xc3\xa9 caf\xe9 x", "é caf\u{fffd} x"),
        ("<meta charset=utf-16>", b"\xc3\xa9\xff", "é\u{fffd}"),
        ("<meta charset=iso-2022-jp>", b"\x1b$BF|K\\\x1b(B", "日本"),
        ("<?xml version='1.0' encoding='koi8-r'?>", b"\xc4\xc1", "да"),
        ("<p>", b"\xcf\xf0\xe8\xe2\xe5\xf2, \xea\xe0\xea \xe4\xe5\xeb\xe0?", "Привет, как дела?"),
    ];
    for (head, bytes, expected) in cases {
        assert_eq!(body(&[head.as_bytes(), bytes].concat(), &Hints::default()), expected);
    }
}

#[test]
fn a_bom_beats_everything_and_is_dropped() {
    let page = "\u{feff}<meta charset=gbk>é😀";
    let hints = Hints { charset: Encoding::for_label(b"latin1"), ..Hints::default() };
    let little = page.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big = page.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for (bytes, name) in [(Vec::from(page), "UTF-8"), (little, "UTF-16LE"), (big, "UTF-16BE")] {
        let (text, encoding) = decode(&bytes, &hints);
        assert_eq!((&*text, encoding.name()), (&page[3..], name));
    }
}

#[test]
fn hints_rank_around_valid_utf8_and_the_declaration() {
    let charset = Encoding::for_label(b"koi8-r");
    let response_type = Some("text/html; Charset=\"big5\"");
    let stored_type = Some("text/html;charset=euc-kr");
    let name = |page: &[u8], hints| decode(page, &hints).1.name();
    let (declared, utf8) = (b"<meta charset=gbk>", "<meta charset=gbk>é".as_bytes());

    assert_eq!(name(utf8, Hints { charset, response_type, stored_type }), "KOI8-R");
    assert_eq!(name(utf8, Hints { charset: None, response_type, stored_type }), "UTF-8");
    assert_eq!(name(declared, Hints { charset: None, response_type, stored_type }), "Big5");
    let stored = Hints { charset: None, response_type: Some("text/html"), stored_type };
    assert_eq!(name(declared, stored), "GBK");
    assert_eq!(name(b"<!--<meta charset=gbk>-->", stored), "EUC-KR");
    assert_eq!(name(b"plain", Hints::default()), "UTF-8");
}

#[test]
fn html5lib_encoding_cases() {
    let Some(data) = trawl_mock::test_data("html5lib-tests") else { return };
    // The cases expect this where the page declares nothing.
    let hints = Hints { stored_type: Some("text/html; charset=windows-1252"), ..Hints::default() };
    let (mut count, mut failures) = (0, Vec::new());
    for file in files(&data.join("html5lib/encoding")) {
        // One character for each byte, so that the file can be cut as text.
        let cases: String = std::fs::read(file).unwrap().into_iter().map(char::from).collect();
        for case in cases.split("#data\n").skip(1) {
            let (page, label) = case.split_once("\n#encoding\n").unwrap();
            let bytes: Vec<_> = page.chars().map(|byte| byte as u8).collect();
            let found = decode(&bytes, &hints).1;
            // One case was saved again as UTF-8, which outranks what it declares.
            let resaved = page.contains("Yahoo! JAPAN") && str::from_utf8(&bytes).is_ok();
            if Some(found) != Encoding::for_label(if resaved { b"utf-8" } else { label.as_bytes() })
            {
                failures.push(format!("{page:.300}\ngave {found:?}, not {label}"));
            }
            count += 1;
        }
    }
    assert!(failures.is_empty() && count > 80, "of {count}:\n{}", failures.join("\n"));
}

#[test]
fn only_four_real_pages_gain_a_replacement_character() {
    let Some(pages) = real_pages() else { return };
    let count = |bytes: &[u8]| memchr::memmem::find_iter(bytes, "\u{fffd}").count();
    let damaged = pages.filter_map(|(name, bytes)| {
        let (text, encoding) = decode(&bytes, &Hints::default());
        (count(text.as_bytes()) > count(&bytes)).then(|| (name, encoding.name()))
    });
    let damaged: Vec<_> = damaged.collect();
    assert!(damaged.len() == 4 && damaged.iter().all(|page| page.1 == "UTF-8"), "{damaged:?}");
}
