//! From settings to a bucket's address and our identity there.
//!
//! Under a JVM the identity is the one that Hadoop's own connector would take. A setting that could
//! change it, and that is not translated here, sends the bucket to Hadoop: it is never ignored.

mod azure;
mod gcs;
mod s3;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use percent_encoding::utf8_percent_encode;

use super::Api;
use super::request::ESCAPED;
use super::transport::Proxy;
use crate::{Root, Settings};

/// Stands for the region in the address of a bucket on AWS.
const REGION: &str = "{region}";

/// How to reach one bucket. It holds secrets, so it has no `Debug`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    pub(super) api: Api,
    /// With no slash at the end.
    pub(super) url: String,
    /// S3's, or our first guess at it.
    pub(super) region: String,
    pub(super) identity: Identity,
    pub(super) proxy: Option<Proxy>,
    pub(super) requester_pays: bool,
    /// Sent with each new object: its encryption and its ACL.
    pub(super) creation_headers: Options,
}

type Options = Vec<(&'static str, String)>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Identity {
    /// Where it comes from, in words for an error.
    pub source: String,
    pub credentials: Credentials,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Credentials {
    None,
    /// A service account's key file.
    GoogleKey(String),
    /// gcloud's login. Its contents tell one login from the next.
    GoogleUser {
        path: String,
        json: String,
    },
    GoogleMachine {
        host: String,
    },
    /// Options of `object_store`'s builder, by its names.
    Aws(Options),
    Azure {
        account: String,
        options: Options,
    },
}

/// Why a root has no [`Access`].
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    Scheme,
    /// Names the setting that only Hadoop can honour.
    Untranslated(String),
    Invalid(String),
}

type Found<T> = Result<T, Refusal>;

/// Looks up an environment variable.
type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

impl Access {
    pub(crate) fn find(root: &Root, settings: &Settings, environment: Environment) -> Found<Self> {
        let find = match root.scheme() {
            "gs" => gcs::find,
            "s3" | "s3a" | "s3n" => s3::find,
            "abfs" | "abfss" => azure::find,
            _ => return Err(Refusal::Scheme),
        };
        // The name goes into a URL as it is.
        if !root.authority().chars().all(|c| c.is_ascii_alphanumeric() || "-._@$".contains(c)) {
            let cause = "this is not a bucket's name; a glob may start only after the bucket";
            return Err(Refusal::Invalid(cause.to_owned()));
        }
        let sources = Sources { root, settings, environment };
        let mut access = find(&sources)?;
        if access.proxy.is_none() {
            access.proxy = sources.default_proxy()?;
        }
        Ok(access)
    }

    fn new(api: Api, url: String, identity: Identity) -> Self {
        let (region, proxy, requester_pays, creation_headers) = Default::default();
        Self { api, url, identity, region, proxy, requester_pays, creation_headers }
    }

    pub(super) fn url_in(&self, region: &str) -> String {
        self.url.replace(REGION, region)
    }
}

impl Identity {
    fn new(source: impl Into<String>, credentials: Credentials) -> Self {
        Self { source: source.into(), credentials }
    }

    fn anonymous() -> Self {
        Self::new("anonymous", Credentials::None)
    }

    /// Blots our secrets out of a message, should a server or a library have echoed one.
    pub fn redact(&self, message: &str) -> String {
        let is_secret = |name: &str| {
            let name = name.to_ascii_lowercase();
            ["secret", "key", "token"].iter().any(|end| name.ends_with(end))
        };
        let secrets: Vec<String> = match &self.credentials {
            Credentials::None | Credentials::GoogleMachine { .. } => Vec::new(),
            Credentials::GoogleKey(json) | Credentials::GoogleUser { json, .. } => {
                let fields: serde_json::Map<_, _> = serde_json::from_str(json).unwrap_or_default();
                let secrets = fields.iter().filter(|(name, _)| is_secret(name));
                secrets.filter_map(|(_, value)| Some(value.as_str()?.to_owned())).collect()
            }
            Credentials::Aws(options) | Credentials::Azure { options, .. } => {
                let secrets = options.iter().filter(|(name, _)| is_secret(name));
                // Of a shared access signature, the secret is the part called `sig`.
                let parts = secrets.flat_map(|(_, value)| value.split('&'));
                parts.map(|part| part.trim_start_matches("sig=").to_owned()).collect()
            }
        };
        // A dummy as short as `x` would blot out half of every message.
        let secrets = secrets.iter().filter(|secret| secret.len() >= 6);
        secrets.fold(message.to_owned(), |message, secret| {
            let escaped = utf8_percent_encode(secret, ESCAPED).to_string();
            message.replace(secret, "***").replace(&escaped, "***")
        })
    }
}

/// Everything that an [`Access`] is found from.
struct Sources<'a> {
    root: &'a Root,
    settings: &'a Settings,
    environment: Environment<'a>,
}

impl<'a> Sources<'a> {
    fn variable(&self, name: &str) -> Option<String> {
        (self.environment)(name).filter(|value| !value.is_empty())
    }

    /// The first of `names` that is set.
    fn any_variable(&self, names: &[&str]) -> Option<String> {
        names.iter().find_map(|name| self.variable(name))
    }

    /// Hadoop's settings, each looked for as `{prefix}{name}{suffix}` in the order of `forms`.
    /// Without a JVM, `None`.
    fn hadoop(&self, forms: &[(&str, &str)]) -> Option<Hadoop<'a>> {
        let forms = forms.iter().map(|(prefix, suffix)| (prefix.to_string(), suffix.to_string()));
        Some(Hadoop { all: self.settings.hadoop.as_ref()?, forms: forms.collect() })
    }

    /// Refuses what changes the identity on any cloud: a key store, or a vendor's connector.
    fn check_plain_hadoop(&self, connectors: &[&str]) -> Found<()> {
        let Some(hadoop) = self.hadoop(&[("", "")]) else { return Ok(()) };
        hadoop.refuse(&["hadoop.security.credential.provider.path"])?;
        let name = format!("fs.{}.impl", self.root.scheme());
        match hadoop.get(&name) {
            Some(class) if !connectors.contains(&class) => Err(hadoop.untranslated(&name)),
            _ => Ok(()),
        }
    }

    fn default_proxy(&self) -> Found<Option<Proxy>> {
        if let Some(hadoop) = self.hadoop(&[("", "")]) {
            let applies = self.settings.endpoint.is_none();
            return if applies {
                hadoop.refuse(&["jvm.https.proxyHost"]).map(|()| None)
            } else {
                Ok(None)
            };
        }
        let except = self.any_variable(&["NO_PROXY", "no_proxy"]).unwrap_or_default();
        Ok(self.any_variable(&["HTTPS_PROXY", "https_proxy"]).map(|url| Proxy { url, except }))
    }
}

/// One connector's view of Hadoop's settings.
struct Hadoop<'a> {
    all: &'a BTreeMap<String, String>,
    forms: Vec<(String, String)>,
}

impl<'a> Hadoop<'a> {
    fn entry(&self, name: &str) -> Option<(&'a String, &'a String)> {
        let mut keys = self.forms.iter().map(|(prefix, suffix)| format!("{prefix}{name}{suffix}"));
        keys.find_map(|key| self.all.get_key_value(&key))
    }

    /// A blank value hides those of the later forms, and counts as unset.
    fn get(&self, name: &str) -> Option<&'a str> {
        Some(self.entry(name)?.1.trim()).filter(|value| !value.is_empty())
    }

    fn flag(&self, name: &str) -> Option<bool> {
        self.get(name)?.to_ascii_lowercase().parse().ok()
    }

    /// The whole key under which `name` is set.
    fn key(&self, name: &str) -> String {
        let (prefix, suffix) = &self.forms[0];
        self.entry(name).map_or_else(|| format!("{prefix}{name}{suffix}"), |(key, _)| key.clone())
    }

    fn require(&self, name: &str) -> Found<String> {
        let missing = || Refusal::Invalid(format!("the setting {} is missing", self.key(name)));
        self.get(name).map(str::to_owned).ok_or_else(missing)
    }

    fn untranslated(&self, name: &str) -> Refusal {
        Refusal::Untranslated(format!("the setting {}", self.key(name)))
    }

    /// Refuses if one of `names` is set, other than to `false`.
    fn refuse(&self, names: &[&str]) -> Found<()> {
        let is_set = |name: &&&str| self.get(name).is_some() && self.flag(name) != Some(false);
        names.iter().find(is_set).map_or(Ok(()), |name| Err(self.untranslated(name)))
    }

    /// The names that start with `start`, in the forms that have no suffix.
    fn names(&self, start: &str) -> Vec<&'a str> {
        let name =
            |key: &'a String| self.forms.iter().find_map(|(prefix, _)| key.strip_prefix(prefix));
        self.all.keys().filter_map(name).filter(|name| name.starts_with(start)).collect()
    }

    fn proxy(&self, address: &str) -> Proxy {
        let part = |name| utf8_percent_encode(self.get(name).unwrap_or(""), ESCAPED);
        let login = match self.get("proxy.username") {
            Some(_) => format!("{}:{}@", part("proxy.username"), part("proxy.password")),
            None => String::new(),
        };
        let (scheme, address) = address.split_once("://").unwrap_or(("http", address));
        Proxy { url: format!("{scheme}://{login}{address}"), except: String::new() }
    }
}

/// An endpoint as a URL with no slash at its end. It is not echoed, for it may hold a secret.
fn endpoint_url(endpoint: &str, default_scheme: &str) -> Found<String> {
    let scheme =
        if endpoint.contains("://") { String::new() } else { format!("{default_scheme}://") };
    let is_plain = |url: &url::Url| {
        matches!(url.scheme(), "http" | "https")
            && !url.authority().contains('@')
            && url.query().or(url.fragment()).is_none()
    };
    match url::Url::parse(&format!("{scheme}{}", endpoint.trim())).ok().filter(is_plain) {
        Some(url) => Ok(url.as_str().trim_end_matches('/').to_owned()),
        None => Err(Refusal::Invalid(
            "the endpoint must be like https://host:port, with no password and no query".to_owned(),
        )),
    }
}
