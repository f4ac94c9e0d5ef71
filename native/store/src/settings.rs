//! Where stores are, and who we are to them.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// What [`open`](crate::open) needs besides a root. It holds secrets: its serialized form is for
/// executors only, and its `Debug` form leaves values out.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// Hadoop's settings (`fs.*`, `google.cloud.*` and `hadoop.security.*`), with variables
    /// expanded. `None` means that there is no JVM: each cloud's standard environment applies.
    pub hadoop: Option<BTreeMap<String, String>>,
    /// The `endpoint` option: the store's address, ahead of any other setting.
    pub endpoint: Option<String>,
    /// The `anonymous` option: send no credentials.
    pub anonymous: bool,
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings")
            .field("hadoop", &self.hadoop.as_ref().map(BTreeMap::keys))
            .field("anonymous", &self.anonymous)
            .finish_non_exhaustive()
    }
}

/// Whether a setting of Hadoop's, or an option, holds a secret.
pub fn holds_secret(name: &str, value: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let kind = without_place(&lower);
    if kind.ends_with("endpoint") || kind.ends_with("url") {
        return value.contains(['@', '?', '=']);
    }
    let has = |parts: &[&str]| parts.iter().any(|part| kind.contains(part));
    let is_telling = has(&["password", "secret"])
        || kind.split(['.', '-']).any(|word| ["key", "sas", "token"].contains(&word));
    // These name a class or a file, and an ARN names a key that AWS keeps.
    is_telling
        && !has(&["key.provider", "token.provider", "token.binding", "token.file"])
        && !value.starts_with("arn:")
}

/// What a setting is, less the bucket or account that it is for, whose name may hold any word.
fn without_place(name: &str) -> &str {
    if name.starts_with("fs.s3a.bucket.") {
        // A bucket's name may hold dots too, and each of S3A's secrets is known by its last part.
        return name.rsplit('.').next().unwrap_or(name);
    }
    let host = [".dfs.core.", ".blob.core."].into_iter().find_map(|host| name.rsplit_once(host));
    host.and_then(|(before, _)| before.rsplit_once('.')).map_or(name, |(kind, _account)| kind)
}
