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
