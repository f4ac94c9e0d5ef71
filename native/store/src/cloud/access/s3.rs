//! `fs.s3a.*` with its per-bucket overrides, or AWS's variables and profiles.

use std::collections::BTreeMap;
use std::io::ErrorKind::InvalidData;
use std::path::Path;

use super::{
    Access, Api, Credentials, Found, Hadoop, Identity, Options, REGION, Refusal, Sources,
    endpoint_url,
};

const PROVIDERS: &str = "aws.credentials.provider";
const PROVIDER_PACKAGES: [&str; 4] = [
    "org.apache.hadoop.fs.s3a",
    "org.apache.hadoop.fs.s3a.auth",
    "com.amazonaws.auth",
    "software.amazon.awssdk.auth.credentials",
];
/// As in Hadoop's `core-default.xml`.
const DEFAULT_PROVIDERS: [&str; 4] = [
    "TemporaryAWSCredentialsProvider",
    "SimpleAWSCredentialsProvider",
    "EnvironmentVariableCredentialsProvider",
    "IAMInstanceCredentialsProvider",
];
const UNTRANSLATED: [&str; 11] = [
    "access.grants.enabled",
    "accesspoint.arn",
    "accesspoint.required",
    "aws.credentials.provider.mapping",
    "custom.signers",
    "delegation.token.binding",
    "encryption.context",
    "endpoint.fips",
    "proxy.domain",
    "security.credential.provider.path",
    "signing-algorithm",
];

pub(super) fn find(sources: &Sources) -> Found<Access> {
    let (settings, bucket) = (sources.settings, sources.root.authority());
    let hadoop = sources.hadoop(&[(&format!("fs.s3a.bucket.{bucket}."), ""), ("fs.s3a.", "")]);
    let setting = |name| hadoop.as_ref()?.get(name);
    let flag = |name| hadoop.as_ref()?.flag(name);
    let identity = match &hadoop {
        _ if settings.anonymous => Identity::anonymous(),
        Some(hadoop) => as_hadoop(sources, hadoop)?,
        None => default_chain(sources, profile_files(sources))?,
    };
    let scheme = if flag("connection.ssl.enabled") == Some(false) { "http" } else { "https" };
    let endpoint = settings.endpoint.clone().or_else(|| match hadoop {
        Some(_) => setting("endpoint").map(str::to_owned),
        None => sources.any_variable(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"]),
    });
    let endpoint = endpoint.map(|endpoint| endpoint_url(&endpoint, scheme)).transpose()?;
    // Spark sets the global endpoint itself, to say that the region is unknown.
    let endpoint = endpoint.filter(|url| !url.ends_with("://s3.amazonaws.com"));
    let region = (setting("endpoint.region").or(endpoint.as_deref().and_then(region_in)))
        .map(str::to_owned)
        .or_else(|| sources.any_variable(&["AWS_REGION", "AWS_DEFAULT_REGION"]))
        .unwrap_or_else(|| "us-east-1".to_owned());

    let zone = bucket.strip_suffix("--x-s3").and_then(|name| Some(name.rsplit_once("--")?.1));
    // S3A puts the bucket in the host name unless told not to. Other tools do so only on AWS.
    let in_host = match endpoint {
        _ if flag("path.style.access") == Some(true) && zone.is_none() => false,
        Some(_) => hadoop.is_some() && settings.endpoint.is_none(),
        None => true,
    };
    let endpoint = endpoint.unwrap_or_else(|| {
        let service = zone.map_or("s3".to_owned(), |zone| format!("s3express-{zone}"));
        let country = if region.starts_with("cn-") { ".cn" } else { "" };
        format!("{scheme}://{service}.{REGION}.amazonaws.com{country}")
    });
    let url = bucket_url(&endpoint, bucket, in_host);
    let api = if zone.is_some() { Api::S3Express } else { Api::S3 };
    let mut access = Access { region, ..Access::new(api, url, identity) };
    if let Some(hadoop) = &hadoop {
        access.requester_pays = hadoop.flag("requester.pays.enabled") == Some(true);
        access.creation_headers = creation_headers(hadoop)?;
        access.proxy = match (hadoop.get("proxy.host"), hadoop.get("proxy.port")) {
            (None, _) => None,
            (Some(host), Some(port)) => Some(hadoop.proxy(&format!("{host}:{port}"))),
            (Some(_), None) => return Err(hadoop.untranslated("proxy.host")),
        };
    }
    Ok(access)
}

fn bucket_url(endpoint: &str, bucket: &str, in_host: bool) -> String {
    let (scheme, rest) = endpoint.split_once("://").unwrap_or_default();
    let host = rest.split([':', '/']).next().unwrap_or(rest);
    let is_address = host.starts_with('[') || host.parse::<std::net::Ipv4Addr>().is_ok();
    // A dot in the bucket's name would not match the certificate.
    let is_label = bucket.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'));
    if in_host && is_label && !is_address && host != "localhost" {
        return format!("{scheme}://{bucket}.{rest}");
    }
    format!("{endpoint}/{bucket}")
}

/// The region in `s3.eu-west-1.amazonaws.com`, `s3-eu-west-1.amazonaws.com` and their like.
fn region_in(endpoint: &str) -> Option<&str> {
    let host = endpoint.split_once(".amazonaws.com")?.0.trim_end_matches(".vpce");
    let label = host.rsplit(['.', '/']).next()?.trim_start_matches("s3-");
    (label.matches('-').count() >= 2).then_some(label)
}

fn creation_headers(hadoop: &Hadoop) -> Found<Options> {
    // S3A prefers a bucket's setting, by either name, to a general one.
    let either = |new: &'static str, old: &'static str| {
        let is_general = |name| !hadoop.key(name).starts_with("fs.s3a.bucket.");
        let old_wins = hadoop.get(old).is_some() && is_general(new) && !is_general(old);
        if hadoop.get(new).is_none() || old_wins { old } else { new }
    };
    let algorithm = either("encryption.algorithm", "server-side-encryption-algorithm");
    let key = hadoop.get(either("encryption.key", "server-side-encryption.key"));
    let (encryption, key) = match hadoop.get(algorithm) {
        None => (None, None),
        Some("AES256") => (Some("AES256"), None),
        Some("SSE-KMS") => (Some("aws:kms"), key),
        Some("DSSE-KMS") => (Some("aws:kms:dsse"), key),
        Some(_) => return Err(hadoop.untranslated(algorithm)),
    };
    let acl = match hadoop.get("acl.default") {
        None => None,
        Some("Private") => Some("private"),
        Some("BucketOwnerFullControl") => Some("bucket-owner-full-control"),
        Some(_) => return Err(hadoop.untranslated("acl.default")),
    };
    let class = hadoop.get("create.storage.class").map(str::to_ascii_uppercase);
    // Staged objects are read again, which those of an archive cannot be.
    if class.as_deref() == Some("GLACIER") {
        return Err(hadoop.untranslated("create.storage.class"));
    }
    let headers = [
        ("x-amz-server-side-encryption", encryption),
        ("x-amz-server-side-encryption-aws-kms-key-id", key),
        ("x-amz-acl", acl),
        ("x-amz-storage-class", class.as_deref()),
    ];
    Ok(headers.into_iter().filter_map(|(name, value)| Some((name, value?.to_owned()))).collect())
}

/// The first of S3A's providers that has credentials.
fn as_hadoop(sources: &Sources, hadoop: &Hadoop) -> Found<Identity> {
    const FACTORY: &str = "s3.client.factory.impl";
    sources.check_plain_hadoop(&["org.apache.hadoop.fs.s3a.S3AFileSystem"])?;
    hadoop.refuse(&UNTRANSLATED)?;
    // For secrets alone, S3A looks first at `fs.s3a.bucket.NAME.fs.s3a.KEY`.
    hadoop.refuse(&hadoop.names("fs.s3a."))?;
    if hadoop.get(FACTORY).is_some_and(|class| !class.ends_with(".s3a.DefaultS3ClientFactory")) {
        return Err(hadoop.untranslated(FACTORY));
    }
    let providers = match hadoop.get(PROVIDERS) {
        Some(classes) => classes.split(',').map(known_class).collect(),
        // For a blank list S3A has one of its own, whose order depends on the version.
        None if hadoop.entry(PROVIDERS).is_some() => return Err(hadoop.untranslated(PROVIDERS)),
        None => DEFAULT_PROVIDERS.to_vec(),
    };
    let owned = |name| hadoop.get(name).map(str::to_owned);
    let configured =
        |token| keys(hadoop.key("access.key"), owned("access.key"), owned("secret.key"), token);
    // The SDK's chains also read the JVM's system properties.
    let has_properties = hadoop.all.keys().any(|key| key.starts_with("jvm.aws."));
    for provider in providers {
        let identity = match provider {
            "TemporaryAWSCredentialsProvider" => {
                owned("session.token").and_then(|token| configured(Some(token)))
            }
            "SimpleAWSCredentialsProvider" => configured(None),
            "AnonymousAWSCredentialsProvider" | "AnonymousCredentialsProvider" => {
                Some(Identity::anonymous())
            }
            "EnvironmentVariableCredentialsProvider" => environment_keys(sources),
            "InstanceProfileCredentialsProvider" => Some(instance(sources)?),
            "IAMInstanceCredentialsProvider" | "EC2ContainerCredentialsProviderWrapper" => {
                Some(machine(sources)?)
            }
            "WebIdentityTokenCredentialsProvider" | "WebIdentityTokenFileCredentialsProvider"
                if !has_properties =>
            {
                web_identity(sources)
            }
            "DefaultCredentialsProvider" if !has_properties => {
                Some(default_chain(sources, profile_files(sources))?)
            }
            "DefaultAWSCredentialsProviderChain" if !has_properties => {
                Some(default_chain(sources, old_sdk_profile_file(sources))?)
            }
            _ => return Err(hadoop.untranslated(PROVIDERS)),
        };
        if let Some(identity) = identity {
            return Ok(identity);
        }
    }
    Err(Refusal::Invalid(format!(
        "no provider in {} has credentials; set fs.s3a.access.key and fs.s3a.secret.key, or the \
         option anonymous=true for a public bucket",
        hadoop.key(PROVIDERS)
    )))
}

/// The name of a class of Hadoop's or of the SDK's; for any other class, nothing.
fn known_class(class: &str) -> &str {
    let known =
        class.trim().rsplit_once('.').filter(|(package, _)| PROVIDER_PACKAGES.contains(package));
    known.map_or("", |(_, name)| name)
}

fn default_chain(
    sources: &Sources,
    profile_files: impl IntoIterator<Item = String>,
) -> Found<Identity> {
    if let Some(identity) = environment_keys(sources).or_else(|| web_identity(sources)) {
        return Ok(identity);
    }
    profile(sources, profile_files)?.map_or_else(|| machine(sources), Ok)
}

fn keys(
    source: String,
    id: Option<String>,
    secret: Option<String>,
    token: Option<String>,
) -> Option<Identity> {
    let mut options = vec![("access_key_id", id?), ("secret_access_key", secret?)];
    options.extend(token.map(|token| ("session_token", token)));
    Some(Identity::new(source, Credentials::Aws(options)))
}

fn environment_keys(sources: &Sources) -> Option<Identity> {
    let id = sources.any_variable(&["AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY"]);
    let secret = sources.any_variable(&["AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY"]);
    keys("AWS_ACCESS_KEY_ID".to_owned(), id, secret, sources.variable("AWS_SESSION_TOKEN"))
}

/// An identity of the variables that `object_store` knows as `needed` and `optional`.
fn of_variables(
    sources: &Sources,
    needed: &[&'static str],
    optional: &[&'static str],
) -> Option<Identity> {
    let option = |name: &&'static str| Some((*name, sources.variable(&name.to_ascii_uppercase())?));
    let mut options: Options = needed.iter().map(option).collect::<Option<_>>()?;
    options.extend(optional.iter().filter_map(option));
    Some(Identity::new(needed[0].to_ascii_uppercase(), Credentials::Aws(options)))
}

fn web_identity(sources: &Sources) -> Option<Identity> {
    let optional = ["aws_role_session_name", "aws_endpoint_url_sts"];
    of_variables(sources, &["aws_role_arn", "aws_web_identity_token_file"], &optional)
}

/// The role of the container or, outside one, of the instance.
fn machine(sources: &Sources) -> Found<Identity> {
    let pod = ["aws_container_credentials_full_uri", "aws_container_authorization_token_file"];
    let task = of_variables(sources, &["aws_container_credentials_relative_uri"], &[]);
    match (task.or_else(|| of_variables(sources, &pod, &[])), of_variables(sources, &pod[..1], &[]))
    {
        (Some(identity), _) => Ok(identity),
        (None, Some(other)) => {
            Err(Refusal::Untranslated(format!("{} with no token file", other.source)))
        }
        (None, None) => instance(sources),
    }
}

fn instance(sources: &Sources) -> Found<Identity> {
    if sources
        .variable("AWS_EC2_METADATA_DISABLED")
        .is_some_and(|it| it.eq_ignore_ascii_case("true"))
    {
        let cause = "no AWS credentials were found, and AWS_EC2_METADATA_DISABLED is set; give \
                     keys, or set the option anonymous=true for a public bucket";
        return Err(Refusal::Invalid(cause.to_owned()));
    }
    let endpoint = sources.variable("AWS_EC2_METADATA_SERVICE_ENDPOINT");
    let options = endpoint.map(|url| ("metadata_endpoint", url.trim_end_matches('/').to_owned()));
    Ok(Identity::new("the instance's role", Credentials::Aws(options.into_iter().collect())))
}

fn in_home(sources: &Sources, file: &str) -> Option<String> {
    Some(format!("{}/.aws/{file}", sources.variable("HOME")?))
}

/// The files that hold profiles. The later one overrides the earlier.
fn profile_files(sources: &Sources) -> Vec<String> {
    let files = [("AWS_CONFIG_FILE", "config"), ("AWS_SHARED_CREDENTIALS_FILE", "credentials")];
    let path = |(variable, file)| sources.variable(variable).or_else(|| in_home(sources, file));
    files.into_iter().filter_map(path).collect()
}

/// Version 1 of the Java SDK reads one file, and has a variable of its own for it.
fn old_sdk_profile_file(sources: &Sources) -> Option<String> {
    let existing = |file| in_home(sources, file).filter(|path| Path::new(path).is_file());
    let chosen = sources.variable("AWS_CREDENTIAL_PROFILES_FILE");
    chosen.or_else(|| ["credentials", "config"].into_iter().find_map(existing))
}

/// The keys of the chosen profile.
fn profile(sources: &Sources, files: impl IntoIterator<Item = String>) -> Found<Option<Identity>> {
    let chosen = sources.variable("AWS_PROFILE");
    let name = chosen.as_deref().unwrap_or("default");
    let mut values = BTreeMap::new();
    for path in files {
        let text = match std::fs::read_to_string(&path) {
            // Passing over its keys would leave us with the machine's identity.
            Err(error) if error.kind() == InvalidData => {
                return Err(Refusal::Invalid(format!("{path} is not UTF-8; save it as UTF-8")));
            }
            text => text.unwrap_or_default(),
        };
        let mut inside = false;
        for line in text.trim_start_matches('\u{FEFF}').lines().map(str::trim) {
            if let Some((section, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']'))
            {
                inside = section.trim().trim_start_matches("profile ").trim() == name;
            } else if let Some((key, value)) = line.split_once('=').filter(|_| inside) {
                values.insert(key.trim().to_ascii_lowercase(), value.trim().to_owned());
            }
        }
    }
    let source = format!("the AWS profile {name}");
    let others =
        ["role_arn", "sso_session", "sso_start_url", "credential_process", "login_session"];
    if let Some(key) = others.iter().find(|key| values.contains_key(**key)) {
        let mend = "`aws configure export-credentials` turns it into variables";
        return Err(Refusal::Untranslated(format!("{source}, which has {key} ({mend}),")));
    }
    if chosen.is_some() && values.is_empty() {
        return Err(Refusal::Invalid(format!("{source}, named by AWS_PROFILE, does not exist")));
    }
    let [id, secret, token] = ["aws_access_key_id", "aws_secret_access_key", "aws_session_token"]
        .map(|key| values.remove(key));
    Ok(keys(source, id, secret, token))
}
