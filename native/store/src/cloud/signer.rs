//! Proving our identity on each request.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use http::header::AUTHORIZATION;
use http::{HeaderValue, Method};
use object_store::aws::{AmazonS3Builder, AwsAuthorizer, AwsCredentialProvider};
use object_store::azure::{
    AzureAuthorizer, AzureCredential, MicrosoftAzure, MicrosoftAzureBuilder,
};
use object_store::client::{HttpRequest, HttpRequestBody, HttpService};
use object_store::gcp::{GcpCredential, GcpCredentialProvider, GoogleCloudStorageBuilder};
use object_store::signer::Signer as _;
use object_store::{CredentialProvider, RetryConfig};
use serde::Deserialize;

use super::access::{Credentials, Identity};
use super::retry::{Class, Failure};
use super::transport::{TokenTransport, describe, is_https};
use super::{Access, Api};
use crate::ErrorKind;

type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

const TOKEN_RETRIES: usize = 3;
const COPY_SOURCE_LIFE: Duration = Duration::from_secs(3600);

pub(super) struct Signer {
    scheme: Scheme,
    identity: Identity,
    /// Whether credentials were ever had. Failing to renew them is then worth waiting out.
    has_signed: AtomicBool,
}

enum Scheme {
    Anonymous,
    Google(GcpCredentialProvider),
    Aws { provider: AwsCredentialProvider, service: &'static str, requester_pays: bool },
    Azure { store: MicrosoftAzure, account: String },
}

impl Signer {
    pub fn new(access: &Access) -> Result<Self, String> {
        let identity = access.identity.clone();
        let scheme = Scheme::new(access).map_err(|error| {
            identity.redact(&format!("cannot use {}: {}", identity.source, describe(&error)))
        })?;
        Ok(Self { scheme, identity, has_signed: AtomicBool::new(false) })
    }

    pub async fn sign(&self, request: &mut HttpRequest, region: &str) -> Result<(), Failure> {
        if let Err(error) = self.scheme.sign(request, region).await {
            let renewing = self.has_signed.load(Relaxed);
            let class = if renewing { Class::Broken } else { Class::Final(ErrorKind::Denied) };
            let (source, cause) = (&self.identity.source, describe(&*error));
            let hint = "set up credentials, or set the option anonymous=true for a public bucket";
            return Err(Failure::new(
                class,
                format!("no credentials from {source}: {cause}; {hint}"),
            ));
        }
        self.has_signed.store(true, Relaxed);
        Ok(())
    }

    /// The headers with which Azure may read the blob `key`, at `url`, as the source of a copy.
    pub async fn azure_source(
        &self,
        url: String,
        key: &str,
    ) -> Result<Vec<(&'static str, String)>, String> {
        const SOURCE: &str = "x-ms-copy-source";
        let Scheme::Azure { store, .. } = &self.scheme else { return Ok(vec![(SOURCE, url)]) };
        let headers = async {
            Outcome::Ok(match &*store.credentials().get_credential().await? {
                AzureCredential::BearerToken(token) => {
                    vec![
                        (SOURCE, url),
                        ("x-ms-copy-source-authorization", format!("Bearer {token}")),
                    ]
                }
                AzureCredential::SASToken(pairs) => {
                    vec![(SOURCE, url::Url::parse_with_params(&url, pairs)?.into())]
                }
                AzureCredential::AccessKey(_) => {
                    let path = object_store::path::Path::parse(key)?;
                    let signed = store.signed_url(Method::GET, &path, COPY_SOURCE_LIFE).await?;
                    vec![(SOURCE, format!("{url}?{}", signed.query().unwrap_or("")))]
                }
            })
        };
        headers.await.map_err(|error| self.identity.redact(&describe(&*error)))
    }
}

impl Scheme {
    /// Builds one of `object_store`'s stores only to take its credential provider. No builder
    /// reads the environment: [`Access`] has settled the identity.
    fn new(access: &Access) -> object_store::Result<Self> {
        let transport = TokenTransport(access.proxy.clone());
        let retry = RetryConfig { max_retries: TOKEN_RETRIES, ..RetryConfig::default() };
        let google = |builder: GoogleCloudStorageBuilder| {
            let builder = builder.with_bucket_name("unused").with_retry(retry.clone());
            let store = builder.with_http_connector(transport.clone()).build()?;
            Ok(Scheme::Google(store.credentials().clone()))
        };
        match &access.identity.credentials {
            Credentials::None => Ok(Scheme::Anonymous),
            Credentials::GoogleKey(json) => {
                google(GoogleCloudStorageBuilder::new().with_service_account_key(json))
            }
            Credentials::GoogleUser { path, .. } => {
                google(GoogleCloudStorageBuilder::new().with_application_credentials(path))
            }
            Credentials::GoogleMachine { host } => Ok(Scheme::Google(Arc::new(GoogleMachine {
                host: host.clone(),
                token: Default::default(),
            }))),
            Credentials::Aws(options) => {
                let mut builder = AmazonS3Builder::new().with_bucket_name("unused");
                for (name, value) in options {
                    builder = builder.with_config(name.parse()?, value);
                }
                let builder = builder.with_region(&access.region).with_retry(retry);
                Ok(Scheme::Aws {
                    provider: builder.with_http_connector(transport).build()?.credentials().clone(),
                    service: if access.api == Api::S3Express { "s3express" } else { "s3" },
                    requester_pays: access.requester_pays,
                })
            }
            Credentials::Azure { account, options } => {
                let (endpoint, container) = access.url.rsplit_once('/').unwrap_or_default();
                let mut builder = MicrosoftAzureBuilder::new()
                    .with_account(account)
                    .with_container_name(container)
                    .with_endpoint(endpoint.to_owned());
                for (name, value) in options {
                    builder = builder.with_config(name.parse()?, value);
                }
                let store = builder.with_retry(retry).with_http_connector(transport).build()?;
                Ok(Scheme::Azure { store, account: account.clone() })
            }
        }
    }

    async fn sign(&self, request: &mut HttpRequest, region: &str) -> Outcome<()> {
        match self {
            Scheme::Anonymous => {}
            Scheme::Google(provider) => {
                let bearer = format!("Bearer {}", provider.get_credential().await?.bearer);
                request.headers_mut().insert(AUTHORIZATION, HeaderValue::try_from(bearer)?);
            }
            Scheme::Aws { provider, service, requester_pays } => {
                AwsAuthorizer::new(&*provider.get_credential().await?, service, region)
                    // TLS already protects the body, and hashing it would cost a pass.
                    .with_sign_payload(!is_https(request.uri()))
                    .with_request_payer(*requester_pays)
                    .try_authorize(request, None)?;
            }
            Scheme::Azure { store, account } => {
                let credential = store.credentials().get_credential().await?;
                AzureAuthorizer::new(&credential, account).try_authorize(request)?;
            }
        }
        Ok(())
    }
}

/// The service account of a Google VM. `object_store` has this provider too, but takes gcloud's
/// login first if there is one, which Hadoop would not.
struct GoogleMachine {
    host: String,
    /// With the time at which to renew it.
    token: tokio::sync::Mutex<Option<(Arc<GcpCredential>, Instant)>>,
}

impl GoogleMachine {
    async fn fetch(&self) -> Outcome<(Arc<GcpCredential>, Instant)> {
        #[derive(Deserialize)]
        struct Token {
            access_token: String,
            expires_in: u32,
        }
        let path = "computeMetadata/v1/instance/service-accounts/default/token";
        let request = http::Request::get(format!("http://{}/{path}", self.host))
            .header("metadata-flavor", "Google")
            .body(HttpRequestBody::empty())?;
        let response = TokenTransport(None).call(request).await?;
        if !response.status().is_success() {
            return Err(format!("it answered {}", response.status()).into());
        }
        let token: Token = serde_json::from_slice(&response.into_body().bytes().await?)
            .map_err(|_| "its answer is not a token")?;
        let renew = Instant::now() + Duration::from_secs((token.expires_in / 2).into());
        Ok((Arc::new(GcpCredential { bearer: token.access_token }), renew))
    }
}

impl std::fmt::Debug for GoogleMachine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("GoogleMachine")
    }
}

#[async_trait]
impl CredentialProvider for GoogleMachine {
    type Credential = GcpCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<GcpCredential>> {
        let mut held = self.token.lock().await;
        if let Some((token, _)) = held.as_ref().filter(|(_, renew)| Instant::now() < *renew) {
            return Ok(token.clone());
        }
        let mut fetched = self.fetch().await;
        for retry in 0..TOKEN_RETRIES {
            if fetched.is_err() {
                tokio::time::sleep(Duration::from_millis(100 << retry)).await;
                fetched = self.fetch().await;
            }
        }
        let fetched =
            fetched.map_err(|source| object_store::Error::Generic { store: "GCS", source })?;
        Ok(held.insert(fetched).0.clone())
    }
}
