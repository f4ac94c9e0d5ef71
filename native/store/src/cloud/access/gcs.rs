//! `fs.gs.*` and `google.cloud.*`, or Google's application default credentials.

use super::{Access, Api, Credentials, Found, Hadoop, Identity, Refusal, Sources, endpoint_url};

const CONNECTORS: [&str; 2] = [
    "com.google.cloud.hadoop.fs.gcs.GoogleHadoopFileSystem",
    "org.apache.hadoop.fs.gs.GoogleHadoopFileSystem",
];
const KEY_FILE: &str = "auth.service.account.json.keyfile";
const TRANSLATED: [&str; 7] = [
    "auth.type",
    "auth.null.enable",
    "auth.service.account.enable",
    "auth.service.account.email",
    "auth.service.account.private.key",
    "auth.service.account.private.key.id",
    KEY_FILE,
];
const UNTRANSLATED: [&str; 4] = [
    "config.override.file",
    // Version 2 of the connector still takes these old names of `auth.*` keys.
    "client.id",
    "service.account.auth.email",
    "service.account.auth.keyfile",
];
/// Settings that are translated only at their defaults, which clusters may spell out.
const DEFAULTS: [(&str, &str); 4] = [
    ("enable.service.account.auth", "true"),
    ("requester.pays.mode", "DISABLED"),
    ("token.server.url", "https://oauth2.googleapis.com/token"),
    ("universe.domain", "googleapis.com"),
];
const FILE_VARIABLE: &str = "GOOGLE_APPLICATION_CREDENTIALS";

pub(super) fn find(sources: &Sources) -> Found<Access> {
    let settings = sources.settings;
    let hadoop = sources.hadoop(&[("fs.gs.", ""), ("google.cloud.", "")]);
    let emulator = sources.variable("STORAGE_EMULATOR_HOST").filter(|_| hadoop.is_none());
    let configured = hadoop.as_ref().and_then(|hadoop| hadoop.get("storage.root.url"));
    let endpoint = match (settings.endpoint.as_deref().or(configured), &emulator) {
        (Some(endpoint), _) => endpoint_url(endpoint, "https")?,
        (None, Some(emulator)) => endpoint_url(emulator, "http")?,
        (None, None) => "https://storage.googleapis.com".to_owned(),
    };
    let identity = match &hadoop {
        _ if settings.anonymous || emulator.is_some() => Identity::anonymous(),
        Some(hadoop) => as_hadoop(sources, hadoop)?,
        None => application_default(sources)?,
    };
    // Google's own clients are given the address of the JSON API.
    let url = format!("{}/{}", endpoint.trim_end_matches("/storage/v1"), sources.root.authority());
    let proxy = hadoop.and_then(|hadoop| Some(hadoop.proxy(hadoop.get("proxy.address")?)));
    Ok(Access { proxy, ..Access::new(Api::Gcs, url, identity) })
}

fn as_hadoop(sources: &Sources, hadoop: &Hadoop) -> Found<Identity> {
    sources.check_plain_hadoop(&CONNECTORS)?;
    let families =
        ["auth.", "authorization.", "delegation.", "encryption.", "storage.http.headers."];
    for name in families.iter().flat_map(|family| hadoop.names(family)) {
        if !TRANSLATED.contains(&name) {
            hadoop.refuse(&[name])?;
        }
    }
    hadoop.refuse(&UNTRANSLATED)?;
    for (name, default) in DEFAULTS {
        if hadoop.get(name).is_some_and(|value| value != default) {
            return Err(hadoop.untranslated(name));
        }
    }
    // Version 3 of the connector goes by `auth.type` alone, and version 2 by the older keys.
    let connector = hadoop.all.get("trawl.gcs.connector").map(String::as_str);
    match (connector, hadoop.get("auth.type")) {
        (Some("3"), kind) => by_type(sources, hadoop, kind.unwrap_or("COMPUTE_ENGINE")),
        (_, None) => by_older_keys(sources, hadoop),
        (None, Some(kind)) => by_type(sources, hadoop, kind),
        (Some(_), Some(kind)) => {
            match (by_type(sources, hadoop, kind)?, by_older_keys(sources, hadoop)?) {
                (newer, older) if newer.credentials == older.credentials => Ok(newer),
                _ => Err(hadoop.untranslated("auth.type")),
            }
        }
    }
}

fn by_type(sources: &Sources, hadoop: &Hadoop, kind: &str) -> Found<Identity> {
    match kind {
        "COMPUTE_ENGINE" => Ok(machine(sources)),
        "APPLICATION_DEFAULT" => application_default(sources),
        "SERVICE_ACCOUNT_JSON_KEYFILE" => {
            from_file(&hadoop.require(KEY_FILE)?, &hadoop.key(KEY_FILE))
        }
        "UNAUTHENTICATED" => Ok(Identity::anonymous()),
        _ => Err(hadoop.untranslated("auth.type")),
    }
}

fn by_older_keys(sources: &Sources, hadoop: &Hadoop) -> Found<Identity> {
    const PRIVATE_KEY: &str = "auth.service.account.private.key";
    if hadoop.flag("auth.service.account.enable") == Some(false) {
        return match hadoop.flag("auth.null.enable") {
            Some(true) => Ok(Identity::anonymous()),
            _ => Err(hadoop.untranslated("auth.service.account.enable")),
        };
    }
    if let Some(key) = hadoop.get(PRIVATE_KEY) {
        let json = serde_json::json!({
            "client_email": hadoop.require("auth.service.account.email")?,
            "private_key_id": hadoop.require("auth.service.account.private.key.id")?,
            // It is pasted from a key file, with its line breaks still escaped.
            "private_key": key.replace("\\n", "\n"),
        });
        return Ok(Identity::new(
            hadoop.key(PRIVATE_KEY),
            Credentials::GoogleKey(json.to_string()),
        ));
    }
    match (hadoop.get(KEY_FILE), sources.variable(FILE_VARIABLE)) {
        (Some(path), _) => from_file(path, &hadoop.key(KEY_FILE)),
        (None, Some(path)) => from_file(&path, FILE_VARIABLE),
        (None, None) => Ok(machine(sources)),
    }
}

fn application_default(sources: &Sources) -> Found<Identity> {
    if let Some(path) = sources.variable(FILE_VARIABLE) {
        return from_file(&path, FILE_VARIABLE);
    }
    let in_home = || Some(sources.variable("HOME")? + "/.config/gcloud");
    let folder = sources.variable("CLOUDSDK_CONFIG").or_else(in_home);
    match folder.map(|folder| folder + "/application_default_credentials.json") {
        Some(path) if std::path::Path::new(&path).exists() => from_file(&path, "gcloud's login"),
        _ => Ok(machine(sources)),
    }
}

fn machine(sources: &Sources) -> Identity {
    let host = sources.variable("GCE_METADATA_HOST");
    let host = host.unwrap_or_else(|| "metadata.google.internal".to_owned());
    Identity::new(
        format!("the VM's service account (at {host})"),
        Credentials::GoogleMachine { host },
    )
}

/// `path` is never echoed: people paste the key itself where its path belongs.
fn from_file(path: &str, setting: &str) -> Found<Identity> {
    let source = format!("the key file of {setting}");
    let json = std::fs::read_to_string(path)
        .map_err(|error| Refusal::Invalid(format!("cannot read {source}: {error}")))?;
    let fields: serde_json::Value = serde_json::from_str(&json).unwrap_or_default();
    let credentials = match fields["type"].as_str() {
        Some("service_account") => Credentials::GoogleKey(json),
        Some("authorized_user") => Credentials::GoogleUser { path: path.to_owned(), json },
        Some(kind) => return Err(Refusal::Untranslated(format!("{source}, of type {kind},"))),
        None => return Err(Refusal::Invalid(format!("{source} is not JSON with a \"type\""))),
    };
    Ok(Identity::new(source, credentials))
}
