//! What is still to be listed.

use serde::{Deserialize, Serialize};
use trawl_store::{Location, Root};

use super::pack::Pack;
use super::span::Span;

/// The driver reads manifests of up to this many stored bytes itself.
const SMALL_MANIFESTS: u64 = 64 << 10;

/// A few requests' worth of a store. No two pieces of work, or pieces, share a key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Work {
    pub root: Root,
    /// Its least key.
    pub from: String,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Kind {
    /// The keys up to `to`. With `among`, the next request asks only for what is directly in that
    /// folder, so as to pass many large subfolders at once.
    Keys { to: Option<String>, among: Option<String> },
    /// What starts with `from`, one level down, but for the sorted keys `except`.
    Folder { except: Vec<String> },
    /// Files that a manifest names, whose lengths and times are not known yet.
    Names(Pack),
    /// All the manifests, which are read together so that a path in two of them counts once.
    Manifests { files: Vec<Location>, bytes: u64 },
}

impl Work {
    pub fn keys(root: &Root, span: Span, among: Option<String>) -> Self {
        Self { root: root.clone(), from: span.from, kind: Kind::Keys { to: span.to, among } }
    }

    pub fn folder(root: &Root, prefix: String) -> Self {
        Self { root: root.clone(), from: prefix, kind: Kind::Folder { except: Vec::new() } }
    }

    /// What it counts for against limits on requests. A file's metadata is far cheaper than a page.
    pub fn requests(&self) -> u64 {
        if matches!(self.kind, Kind::Names(_)) { 16 } else { 1 }
    }

    pub fn is_keys(&self) -> bool {
        matches!(self.kind, Kind::Keys { .. })
    }

    pub fn is_large_manifest(&self) -> bool {
        matches!(self.kind, Kind::Manifests { bytes, .. } if bytes > SMALL_MANIFESTS)
    }

    pub fn start(&self) -> (Root, String) {
        (self.root.clone(), self.from.clone())
    }
}
