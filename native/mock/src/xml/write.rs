//! Uploads, copies, compose and delete, with GCS's limits.

use bytes::Bytes;
use http::HeaderName;

use super::{document, elements};
use crate::call::{Call, Reply, decode, reply};
use crate::contents::{Contents, Object, Upload};

const MOST_COMPOSED: usize = 32;
const LEAST_PART: usize = 5 << 20;

type Refusal = (u16, &'static str);
type Outcome = Result<Reply, Refusal>;

const NO_KEY: Refusal = (404, "NoSuchKey");
const NO_UPLOAD: Refusal = (404, "NoSuchUpload");

pub(super) fn put(contents: &mut Contents, call: &Call) -> Outcome {
    let Some(source) = call.header("x-goog-copy-source") else {
        return store(contents, call, uploaded(call, call.body.clone()), reply(200, &[], ""));
    };
    let source = decode(source);
    let (_bucket, key) = source.trim_start_matches('/').split_once('/').ok_or(NO_KEY)?;
    let source = contents.get(key).ok_or(NO_KEY)?;
    let copy = Object {
        content_type: source.content_type.clone(),
        gzip_encoded: source.gzip_encoded,
        ..Object::new(source.body.clone())
    };
    let done = document("CopyObjectResult", &format!("<ETag>{}</ETag>", copy.etag()));
    store(contents, call, copy, done)
}

pub(super) fn compose(contents: &mut Contents, call: &Call) -> Outcome {
    let names = elements(&call.body, "Name");
    if !(1..=MOST_COMPOSED).contains(&names.len()) {
        return Err((400, "InvalidArgument"));
    }
    let pieces = names.iter().map(|name| Ok(&*contents.get(name).ok_or(NO_KEY)?.body));
    let body = pieces.collect::<Result<Vec<_>, _>>()?.concat();
    let mut done = store(contents, call, uploaded(call, body.into()), reply(200, &[], ""))?;
    // Google's own clients read only the generation here, so ours may count on no more.
    done.headers_mut().remove("etag");
    Ok(done)
}

pub(super) fn delete(contents: &mut Contents, call: &Call) -> Outcome {
    contents.delete(&call.key).then(|| reply(204, &[], "")).ok_or(NO_KEY)
}

pub(super) fn begin_upload(contents: &mut Contents, call: &Call) -> Outcome {
    let id = format!("{:x}", fastrand::u128(..));
    let done = document("InitiateMultipartUploadResult", &format!("<UploadId>{id}</UploadId>"));
    let described = uploaded(call, Bytes::new());
    let upload = Upload { key: call.key.clone(), described, parts: Default::default() };
    contents.uploads.insert(id, upload);
    Ok(done)
}

pub(super) fn put_part(contents: &mut Contents, call: &Call) -> Outcome {
    let upload = contents.uploads.get_mut(&call.query["uploadId"]).ok_or(NO_UPLOAD)?;
    let number = call.parameter("partNumber").and_then(|number| number.parse().ok());
    let part = Object::new(call.body.clone());
    let done = reply(200, &[("etag", &part.etag())], "");
    upload.parts.insert(number.ok_or((400, "InvalidArgument"))?, part);
    Ok(done)
}

pub(super) fn complete_upload(contents: &mut Contents, call: &Call) -> Outcome {
    let id = &call.query["uploadId"];
    let upload = contents.uploads.get(id).ok_or(NO_UPLOAD)?;
    let part = |number: &String| Some(&*upload.parts.get(&number.parse().ok()?)?.body);
    let parts: Option<Vec<_>> = elements(&call.body, "PartNumber").iter().map(part).collect();
    let parts = parts.filter(|parts| !parts.is_empty()).ok_or((400, "InvalidPart"))?;
    if parts[..parts.len() - 1].iter().any(|part| part.len() < LEAST_PART) {
        return Err((400, "EntityTooSmall"));
    }
    let object = Object { body: parts.concat().into(), ..upload.described.clone() };
    contents.uploads.remove(id);
    let done =
        document("CompleteMultipartUploadResult", &format!("<ETag>{}</ETag>", object.etag()));
    // GCS's multipart uploads take no preconditions.
    contents.put(&call.key, object);
    Ok(done)
}

pub(super) fn abort_upload(contents: &mut Contents, call: &Call) -> Outcome {
    contents.uploads.remove(&call.query["uploadId"]).map(|_| reply(204, &[], "")).ok_or(NO_UPLOAD)
}

fn uploaded(call: &Call, body: Bytes) -> Object {
    let mut object = Object::new(body);
    object.content_type = call.header("content-type").map_or(object.content_type, str::to_owned);
    object.gzip_encoded = call.header("content-encoding") == Some("gzip");
    let names = call.headers.keys().filter(|name| name.as_str().starts_with("x-goog-meta-"));
    let entry =
        |name: &HeaderName| Some((name.to_string(), call.header(name.as_str())?.to_owned()));
    object.metadata = names.filter_map(entry).collect();
    object
}

fn store(contents: &mut Contents, call: &Call, object: Object, mut done: Reply) -> Outcome {
    let current = contents.get(&call.key).map_or(0, |object| object.generation).to_string();
    if call.header("x-goog-if-generation-match").is_some_and(|wanted| wanted != current) {
        return Err((412, "PreconditionFailed"));
    }
    done.headers_mut().insert("etag", object.etag().parse().expect("hex digits"));
    done.headers_mut().insert("x-goog-generation", object.generation.into());
    contents.put(&call.key, object);
    Ok(done)
}
