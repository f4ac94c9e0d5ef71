//! A row for each member of a tar or a zip, and for each response of a WARC.

use std::io::Cursor;

use flate2::Compression;
use flate2::write::{DeflateEncoder, ZlibEncoder};
use zip::CompressionMethod::{self, Deflated, Stored};
use zip::write::SimpleFileOptions;

use super::*;

pub const ENTRIES: (&str, &str) = ("rows", "entry");

/// `<h1>br</h1>` as one stored block of Brotli.
pub const BROTLI: &[u8] = b"\x0b\x05\x80<h1>br</h1>\x03";

pub type Member = (String, Vec<u8>);

fn members<const N: usize>(members: [(&str, &[u8]); N]) -> Vec<Member> {
    members.map(|(name, bytes)| (name.into(), bytes.into())).into()
}

pub fn tar(members: &[Member]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

/// Written as a stream is, with each member's sizes after its bytes.
pub fn zip(members: &[Member], method: CompressionMethod) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut archive = zip::ZipWriter::new_stream(Cursor::new(&mut bytes));
    for (name, bytes) in members {
        archive.start_file(name, SimpleFileOptions::default().compression_method(method)).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap();
    bytes
}

fn record(kind: &str, address: &str, block: &[u8]) -> Vec<u8> {
    let headers = format!(
        "WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {address}\r\n\
         Content-Type: application/http\r\ncontent-length: {}\r\n\r\n",
        block.len()
    );
    [headers.as_bytes(), block, b"\r\n\r\n"].concat()
}

pub fn response(address: &str, headers: &str, body: &[u8]) -> Vec<u8> {
    record(
        "response",
        address,
        &[format!("HTTP/1.1 200 OK\r\n{headers}\r\n").as_bytes(), body].concat(),
    )
}

pub fn warc_records(members: &[Member]) -> Vec<Vec<u8>> {
    members.iter().map(|(name, bytes)| response(name, "", bytes)).collect()
}

pub fn chunked(bytes: &[u8]) -> Vec<u8> {
    let chunk =
        |part: &[u8]| [format!("{:x};x=y\r\n", part.len()).as_bytes(), part, b"\r\n"].concat();
    [bytes.chunks(11).flat_map(chunk).collect(), b"0\r\nTrailer: 1\r\n\r\n".to_vec()].concat()
}

pub fn every_format(members: &[Member]) -> Vec<Vec<u8>> {
    let (tar, records) = (tar(members), warc_records(members));
    let mut all = vec![zip(members, Stored), zip(members, Deflated), records.concat()];
    all.extend([gzip(records.concat()), gzip(&tar), zstd(&tar), bzip2(&tar), tar]);
    all
}

#[test]
fn archives_are_told_by_content_and_fields_work_per_entry() {
    let long = format!("http/{}é.html", "long/".repeat(40));
    let inner = gzip("<h1>two");
    let all = members([("http/a", b"<h1>one"), (&long, &inner), ("http/empty", b"")]);
    let expected = json!([["http/a", "one"], [long, "two"], ["http/empty", null]]);
    for mut shelf in Shelf::both() {
        for archive in every_format(&all) {
            shelf.only("a.html", archive);
            assert_eq!(shelf.read(&[ENTRIES, TITLE], &["entry", "title"]), expected);
            assert_eq!(shelf.read(&[ENTRIES], &[]), json!([[], [], []]));
            shelf.assert_fails(&[TITLE], &["title"], &["a.html", "rows=entry"]);
        }
        shelf.only("loose.tar", "<h1>loose").put("loose.gz", gzip("<h1>packed"));
        shelf.put("empty.tar", tar(&[])).put("empty.zip", zip(&[], Stored));
        let expected = json!([[null, "loose"], [null, "packed"]]);
        assert_eq!(shelf.read(&[ENTRIES, TITLE], &["entry", "title"]), expected);
    }
}

#[test]
fn folders_links_and_bookkeeping_give_no_rows() {
    let all = members([("d/", b""), ("d/_index.html", b"a"), ("__MACOSX/d/._index.html", b"b")]);
    let mut link = tar::Header::new_gnu();
    link.set_entry_type(tar::EntryType::Symlink);
    link.set_size(0);
    let mut links = tar::Builder::new(Vec::new());
    links.append_link(&mut link, "link", "d").unwrap();
    let mut shelf = Shelf::on_disk();
    shelf.put("joined.tar", [links.into_inner().unwrap(), tar(&all)].concat());
    shelf.put("a.zip", zip(&all, Deflated));
    let mut reader = shelf.open(&shelf.scan(&[ENTRIES], &["content"]));
    assert_eq!(rows(&drain(&mut reader, Duration::MAX).unwrap()), json!([["a"], ["a"]]));
    assert_eq!(metric(&reader, "filesSkipped"), 3);
    let with_hidden = shelf.read(&[ENTRIES, ("includeHidden", "true")], &["content"]);
    assert_eq!(with_hidden, json!([["a"], ["b"], ["a"], ["b"]]));
    shelf.assert_fails(&[("rows", "line")], &["value"], &["rows=entry"]);
}

#[test]
fn members_whose_bytes_are_not_in_place_are_bad_entries() {
    let mut header = tar::Header::new_ustar();
    header.set_size(0);
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_pax_extensions([("GNU.sparse.major", &b"1"[..])]).unwrap();
    archive.append_data(&mut header, "holes", &b""[..]).unwrap();
    header.set_entry_type(tar::EntryType::Link);
    archive.append_link(&mut header, "again", "holes").unwrap();
    let mut shelf = Shelf::on_disk();
    shelf.put("a", archive.into_inner().unwrap()).put("b.tar.xz", b"\xfd7zXZ\0\0\x04");
    let rows = shelf.read(&[ENTRIES, PERMISSIVE], &["error"]);
    for (n, words) in ["sparse", "--hard-dereference", "xz"].into_iter().enumerate() {
        assert_says(&rows[n][0], words);
    }
}

#[test]
fn limits_and_modes_work_per_entry() {
    let cut = gzip("cut");
    let all =
        members([("http/large", &[b'a'; 2000]), ("http/cut", &cut[..12]), ("http/ok", b"ok")]);
    let (mut shelf, limit) = (Shelf::on_disk(), ("maxFileSize", "1k"));
    for archive in every_format(&all) {
        shelf.only("a", archive).assert_fails(
            &[ENTRIES, limit],
            &["text"],
            &["/a, entry http/large"],
        );
        let rows = shelf.read(&[ENTRIES, limit, PERMISSIVE], &["text", "error"]);
        assert_says(&rows[0][1], "maxFileSize");
        assert_says(&rows[1][1], "truncated");
        assert_eq!(rows[2], json!(["ok", null]));
    }
}

#[test]
fn large_archives_stream_from_a_bucket_with_few_requests() {
    let member = |n: usize| (format!("http/{n}"), format!("{n:08}").repeat(4000).into_bytes());
    let all: Vec<_> = (0..320).map(member).collect();
    let expected: Value =
        all.iter().map(|(_, bytes)| json!([str::from_utf8(bytes).unwrap()])).collect();
    let mut shelf = Shelf::in_bucket();
    for archive in [tar(&all), zip(&all, Stored), warc_records(&all).concat()] {
        assert!(shelf.only("a", archive).read(&[ENTRIES], &["content"]) == expected);
        assert!(shelf.bucket().take_stats().gets <= 7);
    }
}

#[test]
fn a_zip_whose_directory_runs_backwards_is_not_fetched_over_and_over() {
    let all: Vec<_> = (10..50).map(|n| (format!("{n}"), vec![n; 250_000])).collect();
    let mut archive = zip(&all, Stored);
    let (start, end) = (memchr::memmem::find(&archive, b"PK\x01\x02").unwrap(), archive.len() - 22);
    let backwards =
        archive[start..end].rchunks((end - start) / all.len()).collect::<Vec<_>>().concat();
    archive[start..end].copy_from_slice(&backwards);
    let mut shelf = Shelf::in_bucket();
    let scan = shelf.put("a", &archive).scan(&[ENTRIES, PERMISSIVE], &["entry", "error"]);
    let mut reader = shelf.open(&scan);
    let expected: Value = all.iter().rev().map(|(name, _)| json!([name, null])).collect();
    assert_eq!(rows(&drain(&mut reader, Duration::MAX).unwrap()), expected);
    assert!(metric(&reader, "bytesRead") < 3 * archive.len() as u64);
}

#[test]
fn a_warc_gives_its_responses_with_their_encodings_undone() {
    let page = b"<h1>page</h1>";
    let mut zlib = ZlibEncoder::new(Vec::new(), Compression::fast());
    let mut raw = DeflateEncoder::new(Vec::new(), Compression::fast());
    zlib.write_all(page).and(raw.write_all(page)).unwrap();
    let bodies = [
        ("Transfer-Encoding: chunked\r\n", chunked(page)),
        ("transfer-encoding: Chunked\r\nContent-Encoding: GZIP\r\n", chunked(&gzip(page))),
        ("Content-Encoding: gzip, zstd\r\n", zstd(gzip(page))),
        ("Content-Encoding: deflate\r\n", zlib.finish().unwrap()),
        ("Content-Encoding: deflate\r\n", raw.finish().unwrap()),
        ("Content-Encoding: br\r\n", BROTLI.to_vec()),
    ];
    let mut shelf = Shelf::on_disk();
    for (headers, body) in &bodies {
        let text = if body == BROTLI { "<h1>br</h1>" } else { "<h1>page</h1>" };
        let cut = response("http://a/", headers, &body[..body.len() * 2 / 3]);
        shelf.only("a", [response("http://a/", headers, body), cut].concat());
        let rows = shelf.read(&[ENTRIES, PERMISSIVE], &["content", "error"]);
        assert_eq!(rows[0], json!([text, null]), "{headers}");
        assert!(rows[1][0].is_null() && rows[1][1].is_string(), "{headers}: {rows}");
    }
    let stale = "Transfer-Encoding: chunked\r\nContent-Encoding: gzip, utf-8\r\nnot a header\r\n";
    shelf.only("a", response("http://a/", stale, b"\r\n<p>"));
    assert_eq!(shelf.read(&[ENTRIES], &["content"]), json!([["\r\n<p>"]]));
}

#[test]
fn a_response_has_a_status_a_type_a_charset_and_an_address() {
    let not_found =
        b"HTTP/1.1 100 Continue\r\n\r\nHTTP/2 404\nContent-Type: text/html; charset=koi8-r\n\n\
                      <meta charset=gbk><a href=b>\xcf\xf0\xe8";
    let records = [
        record("request", "http://a/d/", b"GET /d/ HTTP/1.1\r\n\r\n"),
        record("response", "dns:a", b"20240101\na. 60 IN A 127.0.0.1\n"),
        record("response", "<http://a/.d/>", not_found),
        record("revisit", "http://a/d/", b"HTTP/1.1 304 Not Modified\r\n\r\n"),
    ];
    let mut shelf = Shelf::on_disk();
    shelf.put("a.warc.gz", records.map(gzip).concat());
    let fields = ("fields", r#"{"name": "a", "link": "a::url(href)"}"#);
    let rows = shelf.read(&[ENTRIES, fields], &["entry", "status", "contentType", "name", "link"]);
    let content_type = "text/html; charset=koi8-r";
    assert_eq!(rows, json!([["http://a/.d/", 404, content_type, "оПХ", "http://a/.d/b"]]));
}

#[test]
fn a_zip_that_is_cut_or_miscounted_never_passes_for_a_smaller_one() {
    let mut shelf = Shelf::on_disk();
    for inner in [zip(&members([("inner", b"x")]), Stored), zip(&[], Stored)] {
        let outer = zip(&members([("inner.zip", &inner), ("b", &[b'b'; 300])]), Stored);
        shelf.only("cut", &outer[..inner.len() + 100]);
        shelf.assert_fails(&[ENTRIES], &["entry"], &["zip archive is damaged"]);
    }
    let mut miscounted = zip(&members([("a", b"a"), ("b", b"b")]), Stored);
    let end = miscounted.len();
    (miscounted[end - 14], miscounted[end - 12]) = (1, 1);
    shelf.only("short", miscounted).assert_fails(&[ENTRIES], &["entry"], &["more members"]);
}

#[test]
fn joined_zips_never_pass_for_the_first_and_trailing_padding_is_harmless() {
    let (mut shelf, first) = (Shelf::on_disk(), zip(&members([("a", b"a")]), Stored));
    for second in [members([("b", b"b")]), members([("b", b"longer"), ("c", b"")])] {
        shelf.only("joined", [first.clone(), zip(&second, Stored)].concat());
        shelf.assert_fails(&[ENTRIES], &["entry"], &["zip archive is damaged"]);
    }
    shelf.only("padded", [first, vec![0; 900]].concat());
    assert_eq!(shelf.read(&[ENTRIES], &["entry"]), json!([["a"]]));
}

#[test]
fn a_zip_whose_members_share_their_bytes_is_refused() {
    let archive = zip(&members([("a", &[b'a'; 50_000])]), Stored);
    let (start, end) = (memchr::memmem::find(&archive, b"PK\x01\x02").unwrap(), archive.len() - 22);
    let directory = archive[start..end].repeat(100);
    let mut tail = archive[end..].to_vec();
    (tail[8], tail[10]) = (100, 100);
    tail[12..16].copy_from_slice(&(directory.len() as u32).to_le_bytes());
    let mut shelf = Shelf::on_disk();
    shelf.put("bomb", [&archive[..start], &directory, &tail].concat());
    let rows = shelf.read(&[ENTRIES, PERMISSIVE], &["error"]);
    assert_eq!(rows.as_array().unwrap().len(), 2);
    assert_says(&rows[1][0], "claim more bytes");
}

#[test]
fn a_tar_that_runs_on_in_zeros_is_an_unfinished_one() {
    let (mut shelf, archive) = (Shelf::on_disk(), tar(&members([("a", b"a")])));
    shelf.only("padded", [archive.clone(), vec![0; 1 << 20]].concat());
    assert_eq!(shelf.read(&[ENTRIES], &["entry"]), json!([["a"]]));
    for start in [archive, Vec::new()] {
        shelf.only("unfinished", [start, vec![0; 5 << 20]].concat());
        shelf.assert_fails(&[ENTRIES], &["entry"], &["unfinished download"]);
    }
}

/// A header as GNU tar writes those of its volumes, with no magic and perhaps no size.
fn volume_header(kind: u8, name: &[u8], size: Option<u64>) -> Vec<u8> {
    let mut header = tar::Header::new_old();
    let fields = header.as_old_mut();
    fields.name[..name.len()].copy_from_slice(name);
    (fields.linkflag, fields.size) = ([kind], [0; 12]);
    size.into_iter().for_each(|size| header.set_size(size));
    header.set_cksum();
    header.as_bytes().into()
}

#[test]
fn a_label_is_passed_over_and_a_continued_member_is_bad() {
    let (label, rest) = (volume_header(b'V', b"label", None), tar(&members([("b", b"b")])));
    let mut shelf = Shelf::on_disk();
    shelf.put("a", [label, volume_header(b'M', b"a", Some(512)), vec![b'a'; 512], rest].concat());
    let rows = shelf.read(&[ENTRIES, PERMISSIVE], &["entry", "error"]);
    assert_says(&rows[0][1], "another volume");
    assert_eq!((&rows[0][0], &rows[1]), (&json!("a"), &json!(["b", null])));
}

/// A zip of one empty member, as Windows writes it.
fn windows_zip(name: &[u8]) -> Vec<u8> {
    let stand_in = "x".repeat(name.len());
    let mut archive = zip(&members([(&stand_in, b"")]), Stored);
    let directory = memchr::memmem::find(&archive, b"PK\x01\x02").unwrap();
    archive[directory + 5] = 0;
    for at in [30, directory + 46] {
        archive[at..at + name.len()].copy_from_slice(name);
    }
    archive
}

#[test]
fn names_in_legacy_charsets_and_with_backslashes() {
    let tar = |name| [volume_header(b'0', name, Some(0)), vec![0; 1024]].concat();
    let mut shelf = Shelf::on_disk();
    for (archive, charset, name) in [
        // The second byte of this character is that of a backslash.
        (windows_zip(b"d\\\x95\x5c.html"), "shift_jis", "d/表.html"),
        (windows_zip("中.html".as_bytes()), "gbk", "中.html"),
        (windows_zip(b"caf\x82.html"), "windows-1252", "café.html"),
        (tar(b"caf\xe9\\.html"), "windows-1252", "café\\.html"),
        (tar(b"caf\xe9.html"), "utf-8", "caf\u{fffd}.html"),
    ] {
        let rows = shelf.only("a", archive).read(&[ENTRIES, ("charset", charset)], &["entry"]);
        assert_eq!(rows, json!([[name]]));
    }
}

#[test]
fn archives_that_cannot_be_read_never_pass_for_pages() {
    let mut shelf = Shelf::on_disk();
    for (head, name) in [(b"7z\xbc\xaf\x27\x1c", "7z"), (b"Rar!\x1a\x07", "RAR")] {
        shelf.only("a", head);
        shelf.assert_fails(&[ENTRIES], &["entry"], &[name, "as a tar or a zip"]);
        shelf.assert_fails(&[TITLE], &["title"], &[name, "as a tar or a zip"]);
        shelf.assert_fails(&[("rows", "line")], &["value"], &[name, "as a tar or a zip"]);
    }
    let whole = zip(&members([("a", &[b'a'; 300])]), Stored);
    shelf.only("a.z01", [b"PK\x07\x08", &whole[..200]].concat());
    shelf.assert_fails(&[ENTRIES], &["entry"], &["split zip"]);
}
