//! Archives and compressed files that are damaged at random.

use fastrand::Rng;
use trawl_mock::rounds;
use zip::CompressionMethod::{Bzip2, Deflated, Stored, Zstd};

use super::archives::*;
use super::*;

#[test]
fn a_cut_or_a_changed_byte_never_goes_silently_short() {
    let mut random = Rng::with_seed(11);
    let mut text = |size| (0..size).map(|_| random.alphanumeric() as u8).collect();
    let all: Vec<Member> = (0..4).map(|n| (format!("http/{n}"), text(n * 256))).collect();
    // A WARC has no end mark, so one that is cut between records is a whole, shorter one.
    let records = warc_records(&all);
    let is_whole_warc = |bytes: &[u8]| (1..4).any(|n| bytes == records[..n].concat());
    let mut shelf = Shelf::on_disk();
    for (format, archive) in every_format(&all).into_iter().enumerate() {
        for round in 0..rounds(300) {
            let mut bytes = archive.clone();
            if round % 2 == 0 {
                bytes.truncate(random.usize(..bytes.len()));
            } else {
                bytes[random.usize(..archive.len())] ^= random.u8(1..);
            }
            let options = [ENTRIES, PERMISSIVE, ("includeHidden", "true")];
            let scan = shelf.only("a", &bytes).scan(&options, &["entry", "error"]);
            let mut reader = shelf.open(&scan);
            let rows = rows(&drain(&mut reader, Duration::MAX).unwrap());
            assert!(!rows.to_string().contains("a bug in Trawl"), "{format}, {round}: {rows}");
            let found = rows.as_array().unwrap().len() as u64 + metric(&reader, "filesSkipped");
            let lost_its_magic =
                rows == json!([[null, null]]) && bytes.get(..265) != archive.get(..265);
            let excused =
                metric(&reader, "filesBad") > 0 || lost_its_magic || is_whole_warc(&bytes);
            assert!(found == 4 || excused, "format {format}, round {round}: {rows}");
        }
    }
}

/// Changes, removes or repeats a run of bytes, or writes a number that sizes go wrong with.
fn damage(bytes: &mut Vec<u8>, random: &mut Rng) {
    const NUMBERS: [&[u8]; 7] =
        [&[0xff; 8], &[0xff; 2], &[0; 4], &[0x80], b"77777777777", b"18446744073709551615", b"-1"];
    let mut run = || {
        let start = random.usize(..=bytes.len());
        start..bytes.len().min(start + (1 << random.u32(..10)))
    };
    let (here, elsewhere) = (run(), run());
    let (end, new) = match random.u8(..4) {
        0 => (here.end, here.clone().map(|_| random.u8(..)).collect()),
        1 => (here.end, Vec::new()),
        2 => (here.start, bytes[elsewhere].to_vec()),
        _ => {
            let number = random.choice(NUMBERS).unwrap();
            (bytes.len().min(here.start + number.len()), number.to_vec())
        }
    };
    bytes.splice(here.start..end, new);
}

/// Makes the damaged headers of a tar add up again, so that their values are believed.
fn mend_checksums(bytes: &mut [u8]) {
    for block in bytes.chunks_exact_mut(512).filter(|block| block[257..].starts_with(b"ustar")) {
        let mut header = tar::Header::from_byte_slice(block).clone();
        header.set_cksum();
        block.copy_from_slice(header.as_bytes());
    }
}

#[test]
fn any_damage_gives_rows_or_errors_and_no_panic() {
    let page = b"<meta charset=latin1><h1>caf\xe9</h1>\r\n".repeat(4);
    let all = vec![("http/a".into(), page.clone()), ("long/".repeat(30) + "b", gzip(&page))];
    let sent = [
        ("Content-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n", chunked(&gzip(&page))),
        ("Content-Encoding: zstd\r\nContent-Type: text/html; charset=sjis\r\n", zstd(&page)),
        ("Content-Encoding: br\r\n", BROTLI.to_vec()),
        ("Content-Encoding: deflate\r\n", gzip(&page)[10..].to_vec()),
    ];
    let mut files = [Stored, Deflated, Bzip2, Zstd].map(|method| zip(&all, method)).to_vec();
    files.extend(COMPRESSORS.map(|compress| compress(&page)));
    files.extend([tar(&all), gzip(tar(&all))]);
    files.extend(sent.map(|(headers, body)| response("http://a/", headers, &body)));

    let mut shelf = Shelf::on_disk();
    let scans = [
        shelf.scan(&[ENTRIES, PERMISSIVE, TITLE], &["entry", "title", "text", "error"]),
        shelf.scan(&[("rows", "line"), PERMISSIVE], &["value", "error"]),
    ];
    for seed in 0..rounds(200) {
        let mut random = Rng::with_seed(seed);
        shelf.files.clear();
        for (number, mut bytes) in files.iter().cloned().enumerate() {
            (0..random.u8(1..4)).for_each(|_| damage(&mut bytes, &mut random));
            mend_checksums(&mut bytes);
            shelf.put(&number.to_string(), bytes);
        }
        for scan in &scans {
            let rows = rows(&drain(&mut shelf.open(scan), Duration::MAX).unwrap());
            assert!(!rows.to_string().contains("a bug in Trawl"), "seed {seed}: {rows}");
        }
    }
}
