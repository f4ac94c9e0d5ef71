//! A request taken apart, and the pieces that replies are made of.

use std::collections::HashMap;

use bytes::Bytes;
use http::{HeaderMap, Method, Response, request::Parts};
use percent_encoding::percent_decode_str;

pub(crate) type Reply = Response<Bytes>;

/// What a request does, as faults and counts see it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    List,
    /// Fetches an object's bytes.
    Get,
    /// Fetches an object's or the bucket's metadata.
    Head,
    /// An upload or a step of one, a copy or a compose.
    Write,
    Delete,
}

/// One request.
#[derive(Debug)]
pub struct Call {
    pub method: Method,
    /// The object's name, decoded. Empty for a request to the bucket itself.
    pub key: String,
    pub query: HashMap<String, String>,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub(crate) bucket: String,
    /// Whether it is for the JSON API.
    pub(crate) json: bool,
    pub(crate) kind: Kind,
}

impl Call {
    pub(crate) fn new(parts: Parts, body: Bytes) -> Call {
        let query = url::form_urlencoded::parse(parts.uri.query().unwrap_or("").as_bytes());
        let query: HashMap<_, _> = query.into_owned().collect();
        let path = parts.uri.path();
        let json_path = path.trim_start_matches("/download").strip_prefix("/storage/v1/b");
        let path = &json_path.unwrap_or(path)[1..];
        let (bucket, rest) = path.split_once('/').unwrap_or((path, ""));
        let json = json_path.is_some();
        let key = if json { rest.get("o/".len()..).unwrap_or("") } else { rest };
        let kind = match parts.method {
            Method::GET if json && rest.is_empty() => Kind::Head,
            Method::GET if key.is_empty() => Kind::List,
            Method::GET if json && query.get("alt").is_none_or(|v| v != "media") => Kind::Head,
            Method::GET => Kind::Get,
            Method::HEAD => Kind::Head,
            Method::DELETE => Kind::Delete,
            _ => Kind::Write,
        };
        let (key, bucket) = (decode(key), decode(bucket));
        Call { method: parts.method, key, query, headers: parts.headers, body, bucket, json, kind }
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// A query parameter.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

pub(crate) fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

pub(crate) fn reply(status: u16, headers: &[(&str, &str)], body: impl Into<Bytes>) -> Reply {
    let start = Response::builder().status(status);
    let head = headers.iter().fold(start, |head, (name, value)| head.header(*name, *value));
    head.body(body.into()).expect("valid headers")
}

pub(crate) fn error(status: u16, code: &str) -> Reply {
    let body = format!("<Error><Code>{code}</Code><Message>{code}</Message></Error>");
    reply(status, &[("content-type", "application/xml")], body)
}
