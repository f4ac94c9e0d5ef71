//! The reading half of GCS's JSON API, which Hadoop's connector uses.

use std::ops::Bound;

use serde_json::{Value, json};

use crate::call::{Call, Kind, Reply, reply};
use crate::contents::{Contents, Object, Query};
use crate::{NAME, xml};

pub(crate) fn answer(contents: &Contents, call: &Call) -> Reply {
    let error = |code: u16, why| (code, json!({"error": {"code": code, "message": why}}));
    let (status, body) = match (call.kind, contents.get(&call.key)) {
        (Kind::Get, _) => return xml::read::get(contents, call),
        (Kind::List, _) => (200, list(contents, call)),
        (Kind::Head, Some(object)) => (200, describe(&call.key, object)),
        (Kind::Head, None) if call.key.is_empty() => {
            let made = "2020-01-01T00:00:00Z";
            (200, json!({"name": NAME, "timeCreated": made, "updated": made}))
        }
        (Kind::Head, None) => error(404, "No such object"),
        (Kind::Write | Kind::Delete, _) => error(400, "The mock's JSON API only reads"),
    };
    reply(status, &[("content-type", "application/json")], body.to_string())
}

fn list(contents: &Contents, call: &Call) -> Value {
    let page = contents.list(&Query {
        prefix: call.parameter("prefix").unwrap_or(""),
        delimiter: call.parameter("delimiter"),
        from: call.parameter("startOffset").map_or(Bound::Unbounded, Bound::Included),
        token: call.parameter("pageToken"),
        size: call.parameter("maxResults").and_then(|size| size.parse().ok()),
    });
    let items: Vec<_> = page.objects.iter().map(|(key, object)| describe(key, object)).collect();
    let mut listing = json!({"items": items, "prefixes": page.folders});
    if let Some(token) = page.next {
        listing["nextPageToken"] = token.into();
    }
    listing
}

fn describe(key: &str, object: &Object) -> Value {
    json!({
        "bucket": NAME,
        "name": key,
        "size": object.body.len().to_string(),
        "generation": object.generation.to_string(),
        "metageneration": "1",
        "contentType": object.content_type,
        "timeCreated": object.modified.to_string(),
        "updated": object.modified.to_string(),
    })
}
