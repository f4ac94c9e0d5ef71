//! Making an object appear: in one request, or from parts that show only when they are committed.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode};
use quick_xml::escape::partial_escape;

use super::request::{Request, escape_key, header};
use super::retry::Failure;
use super::{Api, Caller, xml};
use crate::{ErrorKind, IfExists, Piece, Result, runtime};

/// One attempt to create an object.
///
/// If the answer to the last step is lost, its retry fails although the object is there. So the
/// object carries a random mark in its metadata, by which we know it for ours.
pub(super) struct Creation {
    caller: Caller,
    pub key: String,
    if_exists: IfExists,
    mark: u128,
}

impl Creation {
    pub fn new(caller: &Caller, key: &str, if_exists: IfExists) -> Self {
        Self { caller: caller.clone(), key: key.to_owned(), if_exists, mark: fastrand::u128(..) }
    }

    fn mark(&self) -> (&'static str, String) {
        let name = match self.caller.api() {
            Api::Gcs => "x-goog-meta-trawl",
            Api::S3 | Api::S3Express => "x-amz-meta-trawl",
            Api::Azure => "x-ms-meta-trawl",
        };
        (name, format!("{:032x}", self.mark))
    }

    /// The request that gives the object its metadata.
    pub fn describe(&self, method: Method) -> Request<'_> {
        Request::new(method, &self.key)
            .header("content-type", "application/octet-stream")
            .headers([self.mark()])
            .headers(self.caller.client.access.creation_headers.clone())
    }

    /// Sends the request that makes the object appear.
    pub async fn commit(
        &self,
        request: Request<'_>,
        read: impl Fn(&HeaderMap, &[u8]) -> Result<String, Failure>,
    ) -> Result<()> {
        let request = match (self.if_exists, self.caller.api()) {
            (IfExists::Replace, _) => request,
            (IfExists::Fail, Api::Gcs) => request.header("x-goog-if-generation-match", 0),
            (IfExists::Fail, _) => request.header("if-none-match", "*"),
        };
        let Err(error) = self.caller.call(&request, read).await else { return Ok(()) };
        let (name, mark) = self.mark();
        let may_have_landed =
            matches!(error.kind, ErrorKind::Exists | ErrorKind::NotFound | ErrorKind::Invalid);
        if may_have_landed
            && let Ok(Some(headers)) = self.caller.head(&self.key).await
            && header(&headers, name) == Some(&mark)
        {
            return Ok(());
        }
        Err(error)
    }
}

/// The ETag, or GCS's generation, that acknowledges a write. A proxy's page of 200 has neither.
pub(super) fn acknowledged(headers: &HeaderMap, _: &[u8]) -> Result<String, Failure> {
    let tag = header(headers, "etag").or_else(|| header(headers, "x-goog-generation"));
    tag.map(str::to_owned).ok_or_else(|| Failure::incoherent("it has no ETag"))
}

/// Reads the ETag from the document `root`. S3 sends 200 before it copies, and may then fail.
pub(super) fn result_of(root: &str) -> impl Fn(&HeaderMap, &[u8]) -> Result<String, Failure> {
    move |headers, body| match xml::field(body, "Error", "Code") {
        Ok(_) => Err(Failure::of_response(StatusCode::OK, headers, body)),
        Err(_) => xml::field(body, root, "ETag"),
    }
}

impl Caller {
    pub async fn put(&self, key: &str, bytes: Bytes, if_exists: IfExists) -> Result<()> {
        let creation = Creation::new(self, key, if_exists);
        let mut request = creation.describe(Method::PUT).body(bytes);
        if self.api() == Api::Azure {
            request = request.header("x-ms-blob-type", "BlockBlob");
        }
        creation.commit(request, acknowledged).await
    }

    /// How GCS and S3 name the source of a copy.
    pub fn copy_source(&self, key: &str) -> String {
        format!("{}/{}", self.root().authority(), escape_key(key))
    }

    pub async fn abort_upload(&self, key: &str, id: &str) -> Result<()> {
        self.remove(Request::new(Method::DELETE, key).query("uploadId", id)).await
    }
}

/// An open multipart upload or, on Azure, a blob's uncommitted blocks. Parts count from 0.
pub(super) struct Multipart {
    creation: Creation,
    /// Azure has no upload to open or to abort: its blocks expire in a week.
    id: Option<String>,
    closed: AtomicBool,
}

impl Multipart {
    pub async fn begin(creation: Creation) -> Result<Self> {
        let mut id = None;
        if creation.caller.api() != Api::Azure {
            let request = creation.describe(Method::POST).flag("uploads");
            let read = |_: &HeaderMap, body: &[u8]| {
                xml::field(body, "InitiateMultipartUploadResult", "UploadId")
            };
            id = Some(creation.caller.call(&request, read).await?);
        }
        Ok(Self { creation, id, closed: AtomicBool::new(false) })
    }

    fn block_id(&self, part: usize) -> String {
        BASE64_STANDARD.encode(format!("{:032x}{part:016x}", self.creation.mark))
    }

    fn part_request(&self, part: usize) -> Request<'_> {
        let request = Request::new(Method::PUT, &self.creation.key);
        match &self.id {
            Some(id) => request.query("partNumber", &(part + 1).to_string()).query("uploadId", id),
            None => request.query("comp", "block").query("blockid", &self.block_id(part)),
        }
    }

    /// Sends a part, and gives the receipt that [`complete`](Self::complete) needs.
    pub async fn put_part(&self, part: usize, bytes: Bytes) -> Result<String> {
        let (caller, request) = (&self.creation.caller, self.part_request(part).body(bytes));
        match self.id {
            Some(_) => caller.call(&request, acknowledged).await,
            None => caller.call(&request, |_, _| Ok(self.block_id(part))).await,
        }
    }

    /// Has the store copy a part on its own side.
    pub async fn copy_part(&self, part: usize, from: &Piece, range: &Range<u64>) -> Result<String> {
        let (caller, mut request) = (&self.creation.caller, self.part_request(part));
        let bytes = format!("bytes={}-{}", range.start, range.end - 1);
        if self.id.is_none() {
            let url = format!("{}/{}", caller.client.place().url, escape_key(&from.key));
            let source = caller.client.signer.azure_source(url, &from.key).await;
            let source =
                source.map_err(|cause| caller.error(ErrorKind::Denied, &from.key, cause))?;
            request = request.headers(source).header("x-ms-source-range", bytes);
            return caller.call(&request, |_, _| Ok(self.block_id(part))).await;
        }
        request = request.header("x-amz-copy-source", caller.copy_source(&from.key));
        // S3 refuses a range of a small object, even all of it.
        if *range != (0..from.length) {
            request = request.header("x-amz-copy-source-range", bytes);
        }
        caller.call(&request, result_of("CopyPartResult")).await
    }

    pub async fn complete(&self, receipts: &[String]) -> Result<()> {
        let creation = &self.creation;
        let Some(id) = &self.id else {
            let blocks = receipts.iter().map(|block| format!("<Latest>{block}</Latest>"));
            let request = creation.describe(Method::PUT).query("comp", "blocklist");
            return creation
                .commit(request.body(xml::document("BlockList", blocks)), acknowledged)
                .await;
        };
        let parts = receipts.iter().zip(1..).map(|(etag, number)| {
            let etag = partial_escape(etag);
            format!("<Part><PartNumber>{number}</PartNumber><ETag>{etag}</ETag></Part>")
        });
        let request = Request::new(Method::POST, &creation.key)
            .query("uploadId", id)
            .header("content-type", "application/xml")
            .body(xml::document("CompleteMultipartUpload", parts));
        creation.commit(request, result_of("CompleteMultipartUploadResult")).await?;
        self.closed.store(true, Relaxed);
        Ok(())
    }

    /// Gives the upload up, as far as the store lets us: its parts are billed while it is open.
    pub fn abort(&self) -> impl Future<Output = ()> + use<> {
        let Creation { caller, key, .. } = &self.creation;
        let open = self.id.as_ref().filter(|_| !self.closed.swap(true, Relaxed));
        let open = open.map(|id| (caller.clone(), key.clone(), id.clone()));
        async move {
            if let Some((caller, key, id)) = open {
                let _ = caller.abort_upload(&key, &id).await;
            }
        }
    }
}

impl Drop for Multipart {
    fn drop(&mut self) {
        runtime().spawn(self.abort());
    }
}
