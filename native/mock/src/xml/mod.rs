//! GCS's XML API.

pub(crate) mod read;
mod write;

use http::Method;

use crate::call::{Call, Kind, Reply, error, reply};
use crate::contents::Contents;

pub(crate) fn answer(contents: &mut Contents, call: &Call) -> Reply {
    let has = |name| call.query.contains_key(name);
    match call.kind {
        Kind::List if has("uploads") => read::list_uploads(contents, call),
        Kind::List => read::list(contents, call),
        Kind::Head if call.key.is_empty() => reply(200, &[], ""),
        Kind::Get | Kind::Head => read::get(contents, call),
        Kind::Write | Kind::Delete => {
            let outcome = match call.method {
                Method::DELETE if has("uploadId") => write::abort_upload(contents, call),
                Method::DELETE => write::delete(contents, call),
                Method::POST if has("uploads") => write::begin_upload(contents, call),
                Method::POST if has("uploadId") => write::complete_upload(contents, call),
                Method::PUT if has("uploadId") => write::put_part(contents, call),
                Method::PUT if has("compose") => write::compose(contents, call),
                Method::PUT => write::put(contents, call),
                _ => Err((400, "NotImplemented")),
            };
            outcome.unwrap_or_else(|(status, code)| error(status, code))
        }
    }
}

fn document(root: &str, inner: &str) -> Reply {
    let body = format!("<?xml version='1.0' encoding='UTF-8'?><{root}>{inner}</{root}>");
    reply(200, &[("content-type", "application/xml")], body)
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// The text of each element called `name`.
fn elements(xml: &[u8], name: &str) -> Vec<String> {
    let entities =
        [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&amp;", "&")];
    let unescape = |text: &str| entities.iter().fold(text.to_owned(), |t, (a, b)| t.replace(a, b));
    let xml = String::from_utf8_lossy(xml);
    let starts = xml.split(&format!("<{name}>")).skip(1).map(str::to_owned).collect::<Vec<_>>();
    starts.iter().filter_map(|rest| Some(unescape(rest.split_once('<')?.0))).collect()
}
