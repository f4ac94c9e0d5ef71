//! HTTP/1 connections, for the requests to a store and for those that fetch its tokens.
//!
//! This is hyper with nothing on top. It follows no redirect, which could carry a token to another
//! host or pass a login page off as an object, and it caps the buffer that each of several hundred
//! connections keeps.

use std::io;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use async_trait::async_trait;
use http::Uri;
use http_body_util::BodyExt;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::legacy::connect::{Connect, HttpConnector as Tcp};
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpRequestBody,
    HttpResponse, HttpResponseBody, HttpService,
};
use rustls::ClientConfig;
use rustls_platform_verifier::BuilderVerifierExt;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Off a cloud nothing answers at its metadata address, and that should be known soon.
const METADATA_CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
const TOKEN_TIMEOUT: Duration = Duration::from_secs(20);
/// S3 closes a connection that has been idle for about 20 seconds.
const IDLE_TIMEOUT: Duration = Duration::from_secs(15);
const READ_BUFFER: usize = 32 << 10;

/// A proxy for HTTPS. Its address may hold a password.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Proxy {
    pub url: String,
    /// Hosts to reach directly, as `NO_PROXY` lists them.
    pub except: String,
}

/// A pool of connections to the host of `uri`.
pub(super) fn connect(uri: &Uri, proxy: Option<&Proxy>) -> io::Result<HttpClient> {
    connect_within(CONNECT_TIMEOUT, uri, proxy)
}

fn connect_within(timeout: Duration, uri: &Uri, proxy: Option<&Proxy>) -> io::Result<HttpClient> {
    let mut tcp = Tcp::new();
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(timeout));
    tcp.enforce_http(false);
    if !is_https(uri) {
        return Ok(pool(tcp));
    }
    let matcher = proxy
        .map(|proxy| Matcher::builder().https(&proxy.url).no(&proxy.except).build_strict())
        .transpose()
        .map_err(|_| io::Error::other("the proxy's address must be like http://host:port"))?;
    let Some(proxy) = matcher.and_then(|matcher| matcher.intercept(uri)) else {
        return Ok(pool(with_tls(tcp)?));
    };
    let mut tunnel = Tunnel::new(proxy.uri().clone(), with_tls(tcp)?);
    if let Some(password) = proxy.basic_auth() {
        tunnel = tunnel.with_auth(password.clone());
    }
    Ok(pool(with_tls(tunnel)?))
}

pub(super) fn is_https(uri: &Uri) -> bool {
    uri.scheme_str() == Some("https")
}

fn with_tls<C>(connector: C) -> io::Result<HttpsConnector<C>> {
    static TLS: LazyLock<Result<ClientConfig, rustls::Error>> = LazyLock::new(|| {
        #[expect(
            deprecated,
            reason = "ring has no post-quantum key exchange, but it signs our requests too"
        )]
        let ring = Arc::new(rustls::crypto::ring::default_provider());
        let builder =
            ClientConfig::builder_with_provider(ring).with_safe_default_protocol_versions();
        Ok(builder?.with_platform_verifier()?.with_no_client_auth())
    });
    let builder =
        HttpsConnectorBuilder::new().with_tls_config(TLS.clone().map_err(io::Error::other)?);
    Ok(builder.https_or_http().enable_http1().wrap_connector(connector))
}

fn pool(connector: impl Connect + Clone + Send + Sync + 'static) -> HttpClient {
    let client = Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .pool_idle_timeout(IDLE_TIMEOUT)
        .http1_max_buf_size(READ_BUFFER)
        .build(connector);
    HttpClient::new(Pool(client))
}

struct Pool<C>(Client<C, HttpRequestBody>);

impl<C> std::fmt::Debug for Pool<C> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Pool")
    }
}

#[async_trait]
impl<C: Connect + Clone + Send + Sync + 'static> HttpService for Pool<C> {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let response = self.0.request(request).await.map_err(|error| {
            let kind =
                if error.is_connect() { HttpErrorKind::Connect } else { HttpErrorKind::Request };
            HttpError::new(kind, error)
        })?;
        let cut = |error| HttpError::new(HttpErrorKind::Interrupted, error);
        Ok(response.map(|body| HttpResponseBody::new(body.map_err(cut))))
    }
}

/// Carries the requests of credential providers. They are rare, so each has its own connection.
#[derive(Clone)]
pub(super) struct TokenTransport(pub Option<Proxy>);

impl std::fmt::Debug for TokenTransport {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("TokenTransport")
    }
}

impl HttpConnector for TokenTransport {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.clone()))
    }
}

#[async_trait]
impl HttpService for TokenTransport {
    async fn call(&self, mut request: HttpRequest) -> Result<HttpResponse, HttpError> {
        if !request.method().is_safe() {
            let length = request.body().content_length().into();
            request.headers_mut().insert(http::header::CONTENT_LENGTH, length);
        }
        let uri = request.uri();
        let timeout = if is_https(uri) { CONNECT_TIMEOUT } else { METADATA_CONNECT_TIMEOUT };
        let client = connect_within(timeout, uri, self.0.as_ref())
            .map_err(|error| HttpError::new(HttpErrorKind::Unknown, error))?;
        let whole = async {
            let (head, body) = client.execute(request).await?.into_parts();
            Ok(HttpResponse::from_parts(head, body.bytes().await?.into()))
        };
        let late = |elapsed| Err(HttpError::new(HttpErrorKind::Timeout, elapsed));
        tokio::time::timeout(TOKEN_TIMEOUT, whole).await.unwrap_or_else(late)
    }
}

/// An error and its sources on one line. hyper's own messages say little without theirs.
pub(super) fn describe(error: &(dyn std::error::Error + 'static)) -> String {
    let mut line = String::new();
    for link in std::iter::successors(Some(error), |link| link.source()) {
        let message = link.to_string();
        if !line.contains(&message) {
            line = if line.is_empty() { message } else { format!("{line}: {message}") };
        }
    }
    line
}
