//! A row for each line.

use super::*;

const LINES: (&str, &str) = ("rows", "line");

fn ranges(mut cuts: Vec<u64>, length: usize) -> Vec<Range<u64>> {
    cuts.extend([0, length as u64]);
    cuts.sort_unstable();
    cuts.dedup();
    cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// A text with mixed line ends, and its rows.
fn sample(random: &mut fastrand::Rng, mark: &str, encode: fn(&str) -> Vec<u8>) -> (Vec<u8>, Value) {
    let (mut bytes, mut rows, mut ending) = (encode(mark), Vec::new(), "");
    for left in (0..random.usize(1..12)).rev() {
        let pieces = ["a", "é", "中", "\u{a0d}", "\u{d00}", "\u{a00}", "😀"];
        let line: String = (0..random.usize(..3)).filter_map(|_| random.choice(pieces)).collect();
        ending = match random.choice(["\n", "\r\n", "\r"]).unwrap() {
            "\n" if line.is_empty() && ending == "\r" => "\r\n",
            _ if left == 0 && !line.is_empty() && random.bool() => "",
            any => any,
        };
        rows.push(json!([if rows.is_empty() { 0 } else { bytes.len() }, line]));
        bytes.extend(encode(&(line + ending)));
    }
    (bytes, rows.into())
}

#[test]
fn each_line_comes_once_wherever_the_boundaries_fall() {
    type Encode = fn(&str) -> Vec<u8>;
    let utf8: Encode = |text| text.into();
    let little: Encode = |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Encode = |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let gb18030: Encode = |text| encoding_rs::GB18030.encode(text).0.into_owned();
    let forms = [
        ("", utf8, "utf-8"),
        ("\u{feff}", utf8, "gbk"),
        ("\u{feff}", little, "utf-8"),
        ("\u{feff}", big, "utf-8"),
        ("", little, "utf-16le"),
        ("", gb18030, "gb18030"),
    ];
    let (mut shelf, mut random) = (Shelf::on_disk(), fastrand::Rng::with_seed(7));
    for round in 0..600 {
        let (mark, encode, charset) = forms[round % forms.len()];
        let (bytes, expected) = sample(&mut random, mark, encode);
        let rarity = random.u8(1..12);
        let cuts = (0..bytes.len() as u64).filter(|_| random.u8(..rarity) == 0).collect();
        let options = [LINES, ("charset", charset)];
        assert_eq!(shelf.only("a", &bytes).read(&options, &["offset", "value"]), expected);
        shelf.split(ranges(cuts, bytes.len()));
        assert_eq!(shelf.read(&options, &["offset", "value"]), expected, "round {round}");
    }
}

#[test]
fn a_large_file_is_read_by_ranges_and_lines_may_span_them() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut lines: Vec<_> =
        (0..900).map(|n| format!("{n} ").repeat(random.usize(..3000))).collect();
    lines.insert(400, "long".repeat(5 << 18));
    let text = lines.join("\r\n") + "\r\n";
    let expected: Value = lines.iter().map(|line| json!([line])).collect();
    for mut shelf in Shelf::both() {
        assert!(shelf.put("a", &text).read(&[LINES], &["value"]) == expected);
        let cuts = (0..6).map(|_| random.u64(..text.len() as u64)).collect();
        shelf.split(ranges(cuts, text.len()));
        let mut reader = shelf.open(&shelf.scan(&[LINES, ("maxFileSize", "1k")], &["value"]));
        assert!(rows(&drain(&mut reader, Duration::MAX).unwrap()) == expected);
        assert!(metric(&reader, "bytesRead") < 5 * text.len() as u64 / 2);
        assert_eq!(metric(&reader, "filesRead"), 1);
    }
}

#[test]
fn a_compressed_file_is_read_once_even_if_it_was_split() {
    for mut shelf in Shelf::both() {
        for compress in COMPRESSORS {
            let bytes = [compress("\u{feff}one\r".as_bytes()), compress(b"\ntwo")].concat();
            shelf.only("a.txt", &bytes).split(ranges(vec![1, 9], bytes.len()));
            assert_eq!(shelf.read(&[LINES], &["offset", "value"]), json!([[0, "one"], [8, "two"]]));
        }
    }
}

#[test]
fn empty_files_have_no_lines() {
    let mut shelf = Shelf::on_disk();
    shelf.put("a", "").put("b", "\u{feff}").put("c", gzip("")).put("d", "\n");
    assert_eq!(shelf.read(&[LINES], &["value"]), json!([[""]]));
}

#[test]
fn a_line_that_does_not_decode_names_the_option() {
    let mut shelf = Shelf::on_disk();
    shelf.put("a.csv", b"tea\ncaf\xe9\nmilk\n");
    shelf.assert_fails(&[LINES], &["value"], &["a.csv", "byte 4", "charset"]);
    let rows = shelf.read(&[LINES, PERMISSIVE], &["offset", "value", "error"]);
    assert_says(&rows[1][2], "charset");
    assert_eq!((&rows[1][1], &rows[2]), (&Value::Null, &json!([9, "milk", null])));
    assert_eq!(shelf.read(&[LINES, ("charset", "latin-1")], &["value"])[1][0], "café");
}

#[test]
fn a_truncated_file_ends_in_an_error_row_and_never_in_half_a_line() {
    let text: String = (0..50_000).map(|n| format!("line {n}.\n")).collect();
    let (mut shelf, bytes) = (Shelf::on_disk(), gzip(text));
    shelf.put("cut.gz", &bytes[..bytes.len() / 2]).assert_fails(&[LINES], &[], &["truncated"]);
    let rows = shelf.read(&[LINES, PERMISSIVE], &["value", "error"]);
    let (last, whole) = rows.as_array().unwrap().split_last().unwrap();
    assert_says(&last[1], "truncated");
    assert!(whole.len() > 10_000);
    assert!(whole.iter().zip(0..).all(|(row, n)| *row == json!([format!("line {n}."), null])));
}

#[test]
fn a_limit_stops_within_a_file() {
    let mut shelf = Shelf::on_disk();
    let mut scan = shelf.put("a", "x\n".repeat(1000)).scan(&[LINES], &["offset"]);
    scan.limit = Some(40);
    let batches = drain(&mut shelf.open(&scan), Duration::MAX).unwrap();
    assert_eq!(batches.iter().map(RecordBatch::num_rows).sum::<usize>(), 40);
}
