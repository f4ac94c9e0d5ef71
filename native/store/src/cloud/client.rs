//! Sending one request: wait for a slot, sign, send, and try again.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode, Uri};
use http_body_util::BodyExt;
use object_store::client::{HttpClient, HttpResponseBody};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::join::RELAY_MEMORY;
use super::limit::{Answer, Limiter, Slot};
use super::request::{Request, has_dot_name, header};
use super::retry::{Backoff, Class, Failure};
use super::signer::Signer;
use super::transport::{connect, describe};
use super::{Access, Api, Caller};
use crate::{Error, ErrorKind, Result, Root};

/// Far more than a page of the longest keys.
const LARGEST_DOCUMENT: usize = 64 << 20;

pub(super) struct Client {
    pub root: Root,
    pub access: Access,
    pub signer: Signer,
    /// The bytes of [`RELAY_MEMORY`] that are free.
    pub relay_memory: Semaphore,
    http: HttpClient,
    limiter: Arc<Limiter>,
    place: Mutex<Arc<Place>>,
    /// Whether anything has ever answered at this address.
    reached: AtomicBool,
}

/// Where the bucket is. S3 corrects our first guess.
pub(super) struct Place {
    pub url: String,
    pub region: String,
}

impl Place {
    fn new(access: &Access, region: &str) -> Arc<Self> {
        Arc::new(Self { url: access.url_in(region), region: region.to_owned() })
    }
}

/// An answer of success whose body is still to be read.
pub(super) struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub slot: Option<Slot>,
    body: HttpResponseBody,
    timeout: Duration,
}

impl Reply {
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Failure> {
        let broken =
            |cause: &str| Failure::new(Class::Broken, format!("the answer broke off: {cause}"));
        match timeout(self.timeout, self.body.frame()).await {
            Ok(None) => Ok(None),
            Ok(Some(Ok(frame))) => Ok(Some(frame.into_data().unwrap_or_default())),
            Ok(Some(Err(error))) => Err(broken(&describe(&error))),
            Err(_) => Err(broken("timed out")),
        }
    }

    async fn document(&mut self) -> Result<Vec<u8>, Failure> {
        let mut document = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            document.extend_from_slice(&chunk);
            if document.len() > LARGEST_DOCUMENT {
                return Err(Failure::incoherent("it does not end"));
            }
        }
        Ok(document)
    }
}

impl Client {
    pub fn new(root: &Root, access: &Access) -> Result<Self> {
        let invalid = |cause| Error::new(ErrorKind::Invalid, root, cause);
        let place = Place::new(access, &access.region);
        let uri: Uri = (place.url.parse())
            .map_err(|_| invalid("the bucket's name or its endpoint is not valid".to_owned()))?;
        Ok(Self {
            root: root.clone(),
            access: access.clone(),
            signer: Signer::new(access).map_err(invalid)?,
            http: connect(&uri, access.proxy.as_ref())
                .map_err(|error| invalid(describe(&error)))?,
            relay_memory: Semaphore::new(RELAY_MEMORY as usize),
            limiter: Limiter::new(),
            place: Mutex::new(place),
            reached: AtomicBool::new(false),
        })
    }

    pub fn place(&self) -> Arc<Place> {
        self.place.lock().clone()
    }

    fn no_answer(&self, place: &Place, cause: &str) -> Failure {
        if self.reached.load(Relaxed) {
            return Failure::new(Class::Broken, format!("no answer from {}: {cause}", place.url));
        }
        let hint = "check the endpoint and the network";
        Failure::new(Class::Suspect, format!("cannot reach {}: {cause}; {hint}", place.url))
    }

    /// Makes sense of an answer other than success.
    fn refusal(&self, request: &Request, place: &Place, reply: &Reply, body: &[u8]) -> Failure {
        let mut failure = Failure::of_response(reply.status, &reply.headers, body);
        let region = header(&reply.headers, "x-amz-bucket-region").filter(|region| {
            *region != place.region && region.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        });
        match (failure.class, region) {
            (Class::Final(ErrorKind::Invalid), Some(region)) if self.access.api == Api::S3 => {
                *self.place.lock() = Place::new(&self.access, region);
                failure.class = Class::Suspect;
            }
            (Class::Final(ErrorKind::NotFound), _) if !request.is_object => {
                failure.class = Class::Final(ErrorKind::Invalid);
                failure.cause = format!("there is no bucket at {}", place.url);
            }
            (Class::Final(ErrorKind::Denied | ErrorKind::Invalid), _)
                if request.method == Method::GET
                    && request.is_object
                    && has_dot_name(request.subject) =>
            {
                failure.class = Class::Final(ErrorKind::Unreadable);
                failure.cause += "; a name of . or .. in a key may be the reason";
            }
            (Class::Final(ErrorKind::Denied), _) => {
                failure.cause +=
                    &format!("; the identity in use is {}", self.access.identity.source);
            }
            _ => {}
        }
        failure
    }
}

impl Caller {
    /// Sends `request` until `read` makes sense of its whole answer.
    pub async fn call<T>(
        &self,
        request: &Request<'_>,
        read: impl Fn(&HeaderMap, &[u8]) -> Result<T, Failure>,
    ) -> Result<T> {
        let mut backoff = Backoff::default();
        loop {
            let failure = match self.attempt(request, &backoff).await {
                Err(failure) => failure,
                Ok(mut reply) => {
                    match reply.document().await.and_then(|body| read(&reply.headers, &body)) {
                        Ok(value) => return Ok(value),
                        Err(failure) => failure,
                    }
                }
            };
            self.recover(request.subject, failure, &mut backoff).await?;
        }
    }

    /// Waits until the next attempt is due, or gives up. Every retry passes through here.
    pub async fn recover(&self, key: &str, failure: Failure, backoff: &mut Backoff) -> Result<()> {
        if let Some(wait) = backoff.next_wait(&failure, Instant::now()) {
            self.counters.count_retry();
            tokio::time::sleep(wait).await;
            return Ok(());
        }
        let cause = self.client.access.identity.redact(&failure.cause);
        Err(match failure.class {
            Class::Final(kind) => self.error(kind, key, cause),
            _ => self.error(ErrorKind::Unavailable, key, cause + &backoff.account(&failure)),
        })
    }

    pub fn error(&self, kind: ErrorKind, key: &str, cause: impl std::fmt::Display) -> Error {
        Error::new(kind, self.root().at(key), cause)
    }

    /// Sends `request` once, and waits for the head of the answer.
    pub async fn attempt(
        &self,
        request: &Request<'_>,
        backoff: &Backoff,
    ) -> Result<Reply, Failure> {
        let client = &*self.client;
        if request.is_object && matches!(request.subject, "" | "." | "..") {
            return Err(Failure::new(Class::Final(ErrorKind::Unreadable), "no URL names this key"));
        }
        let slot = Some(client.limiter.admit().await);
        let place = client.place();
        let mut http = (request.build(self.api(), &place.url))
            .map_err(|error| Failure::new(Class::Final(ErrorKind::Invalid), error))?;
        client.signer.sign(&mut http, &place.region).await?;

        self.counters.count_request();
        let (sent, patience) = (Instant::now(), request.timeout(backoff.failures));
        let (head, body) = match timeout(patience, client.http.execute(http)).await {
            Ok(Ok(response)) => response.into_parts(),
            Ok(Err(error)) => return Err(client.no_answer(&place, &describe(&error))),
            Err(_) => return Err(client.no_answer(&place, "timed out")),
        };
        client.reached.store(true, Relaxed);
        client.limiter.observe(match head.status.as_u16() {
            429 | 503 => Answer::Throttled,
            _ => Answer::Served(request.method.is_safe().then(|| sent.elapsed())),
        });
        let mut reply =
            Reply { status: head.status, headers: head.headers, slot, body, timeout: patience };
        if reply.status.is_success() {
            return Ok(reply);
        }
        let body = reply.document().await.unwrap_or_default();
        Err(client.refusal(request, &place, &reply, &body))
    }
}
