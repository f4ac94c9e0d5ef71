//! Listing and fetching.

use std::fmt::Write;
use std::io::Read;
use std::ops::{Bound, Range};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{document, escape};
use crate::call::{Call, Reply, error, reply};
use crate::contents::{Contents, Query};

const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(super) fn list(contents: &Contents, call: &Call) -> Reply {
    let page = contents.list(&Query {
        prefix: call.parameter("prefix").unwrap_or(""),
        delimiter: call.parameter("delimiter"),
        from: call.parameter("start-after").map_or(Bound::Unbounded, Bound::Excluded),
        token: call.parameter("continuation-token"),
        size: call.parameter("max-keys").and_then(|size| size.parse().ok()),
    });
    let encoded = call.parameter("encoding-type") == Some("url");
    let spell =
        |key| if encoded { utf8_percent_encode(key, ENCODED).collect() } else { escape(key) };
    let mut xml = format!(
        "<Name>{}</Name><KeyCount>{}</KeyCount><IsTruncated>{}</IsTruncated>",
        call.bucket,
        page.objects.len() + page.folders.len(),
        page.next.is_some()
    );
    if encoded {
        xml += "<EncodingType>url</EncodingType>";
    }
    if let Some(token) = page.next {
        let _ = write!(xml, "<NextContinuationToken>{token}</NextContinuationToken>");
    }
    for (key, object) in page.objects {
        let _ = write!(
            xml,
            "<Contents><Key>{}</Key><Generation>{}</Generation><LastModified>{:.3}</LastModified>\
             <ETag>{}</ETag><Size>{}</Size></Contents>",
            spell(key),
            object.generation,
            object.modified,
            object.etag(),
            object.body.len()
        );
    }
    for folder in page.folders {
        let _ = write!(xml, "<CommonPrefixes><Prefix>{}</Prefix></CommonPrefixes>", spell(folder));
    }
    document("ListBucketResult", &xml)
}

pub(super) fn list_uploads(contents: &Contents, call: &Call) -> Reply {
    let prefix = call.parameter("prefix").unwrap_or("");
    let mut xml = String::from("<IsTruncated>false</IsTruncated>");
    for (id, upload) in contents.uploads.iter().filter(|(_, up)| up.key.starts_with(prefix)) {
        let key = escape(&upload.key);
        let _ = write!(xml, "<Upload><Key>{key}</Key><UploadId>{id}</UploadId></Upload>");
    }
    document("ListMultipartUploadsResult", &xml)
}

pub(crate) fn get(contents: &Contents, call: &Call) -> Reply {
    let Some(object) = contents.get(&call.key) else { return error(404, "NoSuchKey") };
    let (etag, generation) = (object.etag(), object.generation.to_string());
    if call.header("if-match").is_some_and(|wanted| wanted != etag)
        || call.header("x-goog-if-generation-match").is_some_and(|wanted| wanted != generation)
    {
        return error(412, "PreconditionFailed");
    }
    let modified = object.modified.strftime("%a, %d %b %Y %T GMT").to_string();
    let length = object.body.len();
    let stored_length = length.to_string();
    let mut headers = vec![
        ("content-type", object.content_type.as_str()),
        ("last-modified", &modified),
        ("x-goog-generation", &generation),
        ("x-goog-stored-content-length", &stored_length),
        ("x-goog-stored-content-encoding", if object.gzip_encoded { "gzip" } else { "identity" }),
    ];
    headers.extend(object.metadata.iter().map(|(name, value)| (name.as_str(), value.as_str())));
    if object.gzip_encoded {
        if !call.header("accept-encoding").is_some_and(|taken| taken.contains("gzip")) {
            // Transcoding: no length, no ETag, and Range is ignored.
            let mut inflated = Vec::new();
            if flate2::read::MultiGzDecoder::new(&*object.body).read_to_end(&mut inflated).is_err()
            {
                return error(400, "InvalidGzip");
            }
            headers.push(("transfer-encoding", "chunked"));
            return reply(200, &headers, inflated);
        }
        headers.push(("content-encoding", "gzip"));
    }
    headers.push(("etag", &etag));
    match call.header("range").and_then(|range| parse_range(range, length)) {
        None => reply(200, &headers, object.body.clone()),
        Some(range) if range.is_empty() => error(416, "InvalidRange"),
        Some(range) => {
            let served = format!("bytes {}-{}/{length}", range.start, range.end - 1);
            headers.push(("content-range", &served));
            reply(206, &headers, object.body.slice(range))
        }
    }
}

fn parse_range(header: &str, length: usize) -> Option<Range<usize>> {
    Some(match header.strip_prefix("bytes=")?.split_once('-')? {
        ("", tail) => length.saturating_sub(tail.parse().ok()?)..length,
        (first, "") => first.parse().ok()?..length,
        (first, last) => first.parse().ok()?..length.min(last.parse::<usize>().ok()? + 1),
    })
}
