//! A request before it is addressed and signed, so that each attempt can be signed anew.

use std::fmt::{Display, Write};
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, Method};
use object_store::client::HttpRequest;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::Api;

/// All but RFC 3986's unreserved characters, as signatures require.
pub(super) const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const ESCAPED_IN_PATHS: &AsciiSet = &ESCAPED.remove(b'/');

const AZURE_VERSION: &str = "2023-11-03";
const USER_AGENT: &str = concat!("trawl/", env!("CARGO_PKG_VERSION"));

/// A read that waits this long is more likely lost than slow. Each failure allows as much again.
const READ_TIMEOUT: Duration = Duration::from_secs(10);
/// Time to send a part on a slow link, or for the store to copy one.
const WRITE_TIMEOUT: Duration = Duration::from_secs(100);

pub(super) struct Request<'a> {
    pub method: Method,
    /// The key, or the prefix, that an error names.
    pub subject: &'a str,
    /// Whether `subject` is the object addressed. If not, the bucket is.
    pub is_object: bool,
    query: String,
    headers: Vec<(&'static str, String)>,
    body: Bytes,
}

impl<'a> Request<'a> {
    pub fn new(method: Method, key: &'a str) -> Self {
        let (query, headers, body) = Default::default();
        Self { method, subject: key, is_object: true, query, headers, body }
    }

    /// Asks the bucket about the keys that start with `prefix`.
    pub fn listing(prefix: &'a str) -> Self {
        Self { is_object: false, ..Self::new(Method::GET, prefix) }.query("prefix", prefix)
    }

    /// Adds a parameter that has no value.
    pub fn flag(mut self, name: &str) -> Self {
        self.query.push(if self.query.is_empty() { '?' } else { '&' });
        self.query.push_str(name);
        self
    }

    pub fn query(self, name: &str, value: &str) -> Self {
        self.flag(&format!("{name}={}", utf8_percent_encode(value, ESCAPED)))
    }

    pub fn query_if(self, name: &str, value: Option<&str>) -> Self {
        value.into_iter().fold(self, |request, value| request.query(name, value))
    }

    pub fn header(mut self, name: &'static str, value: impl Display) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    pub fn headers(mut self, headers: impl IntoIterator<Item = (&'static str, String)>) -> Self {
        self.headers.extend(headers);
        self
    }

    pub fn body(self, body: impl Into<Bytes>) -> Self {
        Self { body: body.into(), ..self }
    }

    /// How long an attempt may wait for its answer, and then for each chunk of it.
    pub fn timeout(&self, failures: u32) -> Duration {
        let first = if self.method.is_safe() { READ_TIMEOUT } else { WRITE_TIMEOUT };
        first * (1 + failures.min(5))
    }

    pub fn build(&self, api: Api, bucket_url: &str) -> http::Result<HttpRequest> {
        let mut url = String::with_capacity(bucket_url.len() + self.subject.len() + 64);
        url.push_str(bucket_url);
        if self.is_object {
            let _ = write!(url, "/{}", escape_key(self.subject));
        } else if matches!(api, Api::S3 | Api::S3Express) {
            // The bucket may be in the host's name, and leave the path empty.
            url.push('/');
        }
        url.push_str(&self.query);
        let mut request = http::Request::builder().method(&self.method).uri(url);
        request = request.header(http::header::USER_AGENT, USER_AGENT);
        if api == Api::Azure {
            request = request.header("x-ms-version", AZURE_VERSION);
        }
        if matches!(self.method, Method::PUT | Method::POST) {
            request = request.header(http::header::CONTENT_LENGTH, self.body.len());
        }
        let request = self
            .headers
            .iter()
            .fold(request, |request, (name, value)| request.header(*name, value));
        request.body(self.body.clone().into())
    }
}

/// Whether `.` or `..` is one of the names in `key`. Whatever handles URLs resolves those, even
/// when their dots are escaped, and would reach another object.
pub(super) fn has_dot_name(key: &str) -> bool {
    key.split('/').any(|name| matches!(name, "." | ".."))
}

pub(super) fn escape_key(key: &str) -> impl Display {
    utf8_percent_encode(key, if has_dot_name(key) { ESCAPED } else { ESCAPED_IN_PATHS })
}

pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

pub(super) fn http_date(text: &str) -> Option<jiff::Timestamp> {
    jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()
}
