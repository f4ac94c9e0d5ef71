//! The HTTP responses of a WARC.
//!
//! The `warc` crate is not used: it takes a file that is cut within a header for a whole one.

use std::io::{self, Read};

use super::http::{self, Head};
use super::{Archive, Entry, Format, Found, read_part};
use crate::read::inflate::{Stream, skip_padding};
use crate::read::task::Task;

pub struct Warc(pub Stream<'static>);

impl Archive for Warc {
    fn next(&mut self, task: &Task, body: Option<&mut Vec<u8>>) -> io::Result<Found> {
        let damaged = |cause| Format::Warc.damaged(cause);
        if !skip_padding(&mut self.0, b"\r\n")? {
            return Ok(Found::End);
        }
        let record = Head::read(&mut self.0)?;
        if !record.first_line().starts_with(b"WARC/") {
            return Err(damaged("a record does not start with WARC/"));
        } else if !record.is_whole {
            return Err(damaged("it is truncated in the headers of a record"));
        }
        let length = record.get("Content-Length").and_then(|length| length.parse().ok());
        let length = length.ok_or_else(|| damaged("a record has no Content-Length"))?;
        let kind = record.get("WARC-Type").ok_or_else(|| damaged("a record has no WARC-Type"))?;
        let is_http = record.get("Content-Type").is_some_and(|t| t.starts_with("application/http"));
        let mut block = (&mut self.0).take(length);
        let found = match kind.to_ascii_lowercase().as_str() {
            "response" => response(task, &record, &mut block, body)?,
            "request" | "revisit" | "resource" | "metadata" | "continuation" => Found::Structure,
            _ if is_http => return Err(damaged("an HTTP record has an unknown WARC-Type")),
            _ => Found::Structure,
        };
        Format::Warc.pass(&mut block)?;
        for _ in 0..2 {
            let mut line_end = Vec::with_capacity(2);
            io::BufRead::read_until(&mut (&mut self.0).take(2), b'\n', &mut line_end)?;
            if !matches!(&line_end[..], b"\r\n" | b"\n") {
                return Err(damaged("a record is truncated, or longer than its Content-Length"));
            }
        }
        Ok(found)
    }
}

fn response(
    task: &Task,
    record: &Head,
    block: &mut io::Take<&mut Stream<'static>>,
    body: Option<&mut Vec<u8>>,
) -> io::Result<Found> {
    // WARC 1.0's grammar, and so wget, puts the address in angle brackets.
    let name = record.get("WARC-Target-URI").map(|address| {
        address.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')).unwrap_or(&address).into()
    });
    let mut head = Head::read(block)?;
    while matches!(head.status(), Some(100 | 102 | 103)) && block.limit() > 0 {
        head = Head::read(block)?;
    }
    let (status, content_type) = (head.status(), head.get("Content-Type").map(String::from));
    let mut entry = Entry { name, is_response: true, status, content_type, fault: None };
    let is_web = |address: &str| address.get(..4).is_some_and(|s| s.eq_ignore_ascii_case("http"));
    if status.is_none() && !entry.name.as_deref().is_none_or(is_web) {
        // Crawlers record their DNS look-ups as responses too.
        return Ok(Found::Structure);
    }
    let Some(body) = body else { return Ok(Found::Entry(entry)) };
    entry.fault = if status.is_none() || (!head.is_whole && block.limit() > 0) {
        Some("its record does not start with the headers of an HTTP response".into())
    } else if record.get("WARC-Segment-Number").is_some() {
        Some("it is split over several records, which Trawl does not join".into())
    } else {
        let undo = |body| http::undo_encodings(task, &head, body).err().map(|why| why.to_string());
        read_part(task, block, body)?.or_else(|| undo(body))
    };
    Ok(Found::Entry(entry))
}
