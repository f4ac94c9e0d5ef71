//! The objects in the bucket, and listing them.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use jiff::Timestamp;

const PAGE_SIZE: usize = 1000;

/// A stored object.
#[derive(Clone, Debug)]
pub struct Object {
    pub body: Bytes,
    pub modified: Timestamp,
    pub content_type: String,
    /// Stored with `Content-Encoding: gzip`, so it is served inflated unless the client takes gzip.
    pub gzip_encoded: bool,
    pub generation: u64,
    /// The `x-goog-meta-*` headers.
    pub metadata: Vec<(String, String)>,
}

impl Object {
    /// An object modified now, in a generation of its own.
    pub fn new(body: Bytes) -> Object {
        static GENERATIONS: AtomicU64 = AtomicU64::new(1);
        Object {
            body,
            modified: Timestamp::from_millisecond(Timestamp::now().as_millisecond())
                .expect("the present"),
            content_type: "application/octet-stream".into(),
            gzip_encoded: false,
            metadata: Vec::new(),
            generation: GENERATIONS.fetch_add(1, Ordering::Relaxed),
        }
    }

    pub(crate) fn etag(&self) -> String {
        format!("\"{:032x}\"", self.generation)
    }
}

pub(crate) struct Upload {
    pub key: String,
    /// The object to be, but for its bytes.
    pub described: Object,
    pub parts: BTreeMap<u32, Object>,
}

pub(crate) struct Query<'a> {
    pub prefix: &'a str,
    pub delimiter: Option<&'a str>,
    pub from: Bound<&'a str>,
    /// A former page's `next`.
    pub token: Option<&'a str>,
    pub size: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Page<'a> {
    pub objects: Vec<(&'a str, &'a Object)>,
    pub folders: Vec<&'a str>,
    pub next: Option<String>,
}

#[derive(Default)]
pub(crate) struct Contents {
    // Made-up keys share their objects, so that millions fit.
    objects: BTreeMap<Box<str>, Arc<Object>>,
    pub uploads: BTreeMap<String, Upload>,
}

impl Contents {
    pub fn put(&mut self, key: &str, object: Object) {
        self.objects.insert(key.into(), Arc::new(object));
    }

    pub fn fill(&mut self, sorted_keys: Vec<Box<str>>, bodies: &[Bytes]) {
        let objects: Vec<_> = bodies.iter().cloned().map(Object::new).map(Arc::new).collect();
        let pairs = sorted_keys.into_iter().zip(objects.iter().cloned().cycle());
        self.objects.append(&mut pairs.collect());
    }

    pub fn get(&self, key: &str) -> Option<&Object> {
        self.objects.get(key).map(Arc::as_ref)
    }

    pub fn delete(&mut self, key: &str) -> bool {
        self.objects.remove(key).is_some()
    }

    pub fn keys(&self) -> Vec<String> {
        self.objects.keys().map(|key| key.to_string()).collect()
    }

    pub fn list(&self, query: &Query) -> Page<'_> {
        let resumed = query.token.map(|token| crate::call::decode(&token.replace('~', "%")));
        let from = match (&resumed, query.from) {
            (Some(key), _) => Bound::Included(key.as_str()),
            (_, Bound::Included(key) | Bound::Excluded(key)) if key >= query.prefix => query.from,
            _ => Bound::Included(query.prefix),
        };
        let size = query.size.unwrap_or(PAGE_SIZE).min(PAGE_SIZE);
        let mut page = Page::default();
        let mut rest = self.objects.range::<str, _>((from, Bound::Unbounded));
        while let Some((key, object)) = rest.next() {
            let Some(tail) = key.strip_prefix(query.prefix) else { break };
            if page.objects.len() + page.folders.len() == size {
                page.next = Some(key.bytes().map(|byte| format!("~{byte:02x}")).collect());
                break;
            }
            let delimiter = query.delimiter.filter(|delimiter| !delimiter.is_empty());
            match delimiter.and_then(|delimiter| Some(tail.find(delimiter)? + delimiter.len())) {
                None => page.objects.push((key, object)),
                Some(end) => {
                    let folder = &key[..query.prefix.len() + end];
                    page.folders.push(folder);
                    let past = format!("{folder}{}", char::MAX);
                    rest =
                        self.objects.range::<str, _>((Bound::Excluded(&*past), Bound::Unbounded));
                }
            }
        }
        page
    }
}
