//! `fs.azure.*` with its per-account overrides, or Azure's variables.

use super::{
    Access, Api, Credentials, Found, Hadoop, Identity, Options, Refusal, Sources, endpoint_url,
};

const CONNECTORS: [&str; 2] = [
    "org.apache.hadoop.fs.azurebfs.AzureBlobFileSystem",
    "org.apache.hadoop.fs.azurebfs.SecureAzureBlobFileSystem",
];
const UNTRANSLATED: [&str; 8] = [
    "abfs.endpoint",
    "account.oauth2.client.assertion.provider.type",
    "client-provided-encryption-key",
    "delegation.token.provider.type",
    "enable.delegation.token",
    "encryption.context.provider.type",
    "encryption.encoded.client-provided-key",
    "sas.token.provider.type",
];
/// Where Azure's clouds, and OneLake, have their accounts.
const DOMAINS: [&str; 4] = [
    ".core.windows.net",
    ".core.usgovcloudapi.net",
    ".core.chinacloudapi.cn",
    ".fabric.microsoft.com",
];
/// The options of `object_store` that come from the environment, and their variables.
const VARIABLES: [(&str, &[&str]); 9] = [
    ("access_key", &["AZURE_STORAGE_ACCOUNT_KEY", "AZURE_STORAGE_KEY"]),
    ("sas_token", &["AZURE_STORAGE_SAS_TOKEN"]),
    ("client_secret", &["AZURE_CLIENT_SECRET"]),
    ("federated_token_file", &["AZURE_FEDERATED_TOKEN_FILE"]),
    ("use_azure_cli", &["AZURE_USE_AZURE_CLI"]),
    ("client_id", &["AZURE_CLIENT_ID"]),
    ("tenant_id", &["AZURE_TENANT_ID"]),
    ("authority_host", &["AZURE_AUTHORITY_HOST"]),
    ("msi_endpoint", &["IDENTITY_ENDPOINT"]),
];

pub(super) fn find(sources: &Sources) -> Found<Access> {
    let Some((container, host)) = sources.root.authority().split_once('@') else {
        let form = "abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH";
        return Err(Refusal::Invalid(format!("no account is named; write {form}")));
    };
    let account = host.split('.').next().unwrap_or(host).to_owned();
    let hadoop = sources.hadoop(&[("fs.azure.", &format!(".{host}")), ("fs.azure.", "")]);
    let connection = sources.variable("AZURE_STORAGE_CONNECTION_STRING").filter(|text| {
        hadoop.is_none() && field(text, "AccountName").is_none_or(|name| name == account)
    });
    let endpoint = sources.settings.endpoint.as_deref();
    let endpoint = match endpoint.or_else(|| field(connection.as_deref()?, "BlobEndpoint")) {
        Some(endpoint) => endpoint_url(endpoint, "https")?,
        // Tokens are not tied to a host, and a manifest's author can name any.
        None if !is_known(host, hadoop.as_ref()) => {
            return Err(Refusal::Invalid(format!(
                "{host} is not a host of Azure's; write ACCOUNT.dfs.core.windows.net, or give the \
                 option endpoint or the setting fs.azure.account.auth.type.{host}"
            )));
        }
        // Every account serves the Blob API, with a hierarchical namespace or without.
        None => format!("https://{}", host.replacen(".dfs.", ".blob.", 1)),
    };
    let identity = if sources.settings.anonymous {
        Identity::anonymous()
    } else {
        let (source, options) = match &hadoop {
            Some(hadoop) => as_hadoop(sources, hadoop, &format!(".{container}.{host}"))?,
            None => from_environment(sources, connection.as_deref()),
        };
        Identity::new(source, Credentials::Azure { account, options })
    };
    Ok(Access::new(Api::Azure, format!("{endpoint}/{container}"), identity))
}

/// Whether `host` is Azure's, or the user has given it settings of its own.
fn is_known(host: &str, hadoop: Option<&Hadoop>) -> bool {
    let settings = ["account.key", "account.auth.type", "sas.fixed.token"];
    let keys = settings.map(|name| format!("fs.azure.{name}.{host}"));
    DOMAINS.iter().any(|domain| host.ends_with(domain))
        || hadoop.is_some_and(|hadoop| keys.iter().any(|key| hadoop.all.contains_key(key)))
}

/// A field of a connection string.
fn field<'a>(connection: &'a str, name: &str) -> Option<&'a str> {
    connection.split(';').find_map(|pair| pair.trim().strip_prefix(name)?.strip_prefix('='))
}

fn from_environment(sources: &Sources, connection: Option<&str>) -> (String, Options) {
    for (option, name) in [("access_key", "AccountKey"), ("sas_token", "SharedAccessSignature")] {
        if let Some(value) = connection.and_then(|text| field(text, name)) {
            return (
                "AZURE_STORAGE_CONNECTION_STRING".to_owned(),
                vec![(option, value.to_owned())],
            );
        }
    }
    let option = |(name, variables): &(&'static str, &[&str])| {
        let value = sources.any_variable(variables)?;
        let is_url = value.starts_with("http");
        Some((*name, if is_url { value.trim_end_matches('/').to_owned() } else { value }))
    };
    let options: Options = VARIABLES.iter().filter_map(option).collect();
    let source = if options.is_empty() { "the managed identity" } else { "the AZURE_* variables" };
    (source.to_owned(), options)
}

fn as_hadoop(
    sources: &Sources,
    hadoop: &Hadoop,
    container_suffix: &str,
) -> Found<(String, Options)> {
    const KEY_PROVIDER: &str = "account.keyprovider";
    sources.check_plain_hadoop(&CONNECTORS)?;
    hadoop.refuse(&UNTRANSLATED)?;
    // Only some versions of Hadoop take settings for one container.
    if let Some(name) = hadoop.names("").iter().find(|name| name.ends_with(container_suffix)) {
        return Err(hadoop.untranslated(name));
    }
    let single = |option, name| Ok((hadoop.key(name), vec![(option, hadoop.require(name)?)]));
    match hadoop.get("account.auth.type").unwrap_or("SharedKey") {
        "SharedKey" => match hadoop.get(KEY_PROVIDER) {
            None | Some("org.apache.hadoop.fs.azurebfs.services.SimpleKeyProvider") => {
                single("access_key", "account.key")
            }
            Some(_) => Err(hadoop.untranslated(KEY_PROVIDER)),
        },
        "SAS" => single("sas_token", "sas.fixed.token"),
        "OAuth" => oauth(hadoop),
        _ => Err(hadoop.untranslated("account.auth.type")),
    }
}

fn oauth(hadoop: &Hadoop) -> Found<(String, Options)> {
    const PROVIDER: &str = "account.oauth.provider.type";
    const ENDPOINT: &str = "account.oauth2.client.endpoint";
    // An account takes the general provider only if OAuth is the general type too.
    let general_type = hadoop.all.get("fs.azure.account.auth.type").map(|kind| kind.trim());
    if general_type != Some("OAuth") {
        Hadoop { all: hadoop.all, forms: hadoop.forms[..1].to_vec() }.require(PROVIDER)?;
    }
    let optional = |name| hadoop.get(&format!("account.oauth2.{name}")).map(str::to_owned);
    let required = |name| hadoop.require(&format!("account.oauth2.{name}")).map(Some);
    let options = match hadoop
        .require(PROVIDER)?
        .strip_prefix("org.apache.hadoop.fs.azurebfs.oauth2.")
    {
        Some("ClientCredsTokenProvider") => {
            let endpoint = hadoop.require(ENDPOINT)?;
            let tenant =
                endpoint.split_once("/oauth2/").and_then(|(start, _)| start.rsplit_once('/'));
            let (authority, tenant) = tenant.ok_or_else(|| hadoop.untranslated(ENDPOINT))?;
            vec![
                ("client_id", required("client.id")?),
                ("client_secret", required("client.secret")?),
                ("tenant_id", Some(tenant.to_owned())),
                ("authority_host", Some(authority.to_owned())),
            ]
        }
        Some("MsiTokenProvider") => {
            vec![("client_id", optional("client.id")), ("msi_endpoint", optional("msi.endpoint"))]
        }
        Some("WorkloadIdentityTokenProvider") => {
            let mounted = "/var/run/secrets/azure/tokens/azure-identity-token".to_owned();
            let authority =
                optional("msi.authority").map(|url| url.trim_end_matches('/').to_owned());
            vec![
                ("client_id", required("client.id")?),
                ("tenant_id", required("msi.tenant")?),
                ("federated_token_file", optional("token.file").or(Some(mounted))),
                ("authority_host", authority),
            ]
        }
        _ => return Err(hadoop.untranslated(PROVIDER)),
    };
    let options = options.into_iter().filter_map(|(name, value)| Some((name, value?)));
    Ok((hadoop.key(PROVIDER), options.collect()))
}
