//! Deleting objects, folders and open uploads.

use futures::TryStreamExt;
use http::{HeaderMap, Method};

use super::join::run_all;
use super::request::{Request, header};
use super::retry::Failure;
use super::{Api, Caller, xml};
use crate::{Entry, Error, ErrorKind, Listing, Result};

const DELETES_AT_ONCE: usize = 256;

impl Caller {
    /// Sends a DELETE, for which it is no failure that nothing was there.
    pub async fn remove(&self, request: Request<'_>) -> Result<()> {
        match self.call(&request, |_, _| Ok(())).await {
            Err(error) if error.kind == ErrorKind::NotFound => Ok(()),
            outcome => outcome,
        }
    }

    pub async fn delete(&self, key: &str) -> Result<()> {
        let Some(name) = key.strip_suffix('/').filter(|_| self.api() == Api::Azure) else {
            return self.remove(Request::new(Method::DELETE, key)).await;
        };
        // On Azure a folder is a marked blob without the slash, and may be a real directory.
        let mut pages = self.clone().list(Listing { page_size: Some(2), ..Listing::shallow(key) });
        while let Some(page) = pages.try_next().await? {
            if !page.folders.is_empty() || page.objects.iter().any(|object| object.key != key) {
                return Ok(());
            }
            if !page.objects.is_empty() {
                self.remove(Request::new(Method::DELETE, key)).await?;
            }
        }
        if self.stat(name).await? == Some(Entry::Folder) {
            self.remove(Request::new(Method::DELETE, name)).await?;
        }
        Ok(())
    }

    pub async fn clear(&self, folder: &str) -> Result<()> {
        if self.api() != Api::Azure {
            match self.abort_uploads(folder).await {
                // Listing uploads is a right of its own, and lacking it must not keep the objects.
                Ok(()) | Err(Error { kind: ErrorKind::Denied | ErrorKind::Invalid, .. }) => {}
                Err(error) => return Err(error),
            }
        }
        let shallow = !self.api().lists_ranges();
        let mut level = vec![folder.to_owned()];
        let mut levels = Vec::new();
        while !level.is_empty() {
            let tasks = level.iter().map(|key| self.delete_objects(key, shallow)).collect();
            let below = run_all(tasks, DELETES_AT_ONCE).await?.concat();
            levels.push(std::mem::replace(&mut level, below));
        }
        while self.api() == Api::Azure
            && let Some(deepest) = levels.pop()
        {
            run_all(deepest.iter().map(|key| self.delete(key)).collect(), DELETES_AT_ONCE).await?;
        }
        Ok(())
    }

    /// Deletes the objects of one listing, and gives its folders.
    async fn delete_objects(&self, folder: &str, shallow: bool) -> Result<Vec<String>> {
        let mut pages = self.clone().list(Listing { shallow, ..Listing::deep(folder) });
        let mut folders = Vec::new();
        while let Some(page) = pages.try_next().await? {
            let tasks = (page.objects.iter())
                .map(|object| self.remove(Request::new(Method::DELETE, &object.key)))
                .collect();
            run_all(tasks, DELETES_AT_ONCE).await?;
            folders.extend(page.folders.into_iter().map(|folder| folder.key));
        }
        Ok(folders)
    }

    /// Aborted uploads leave the list, so its first page is asked for until it is the last.
    async fn abort_uploads(&self, folder: &str) -> Result<()> {
        let mut prefix = folder;
        let mut aborted = Vec::new();
        loop {
            let read = |headers: &HeaderMap, body: &[u8]| {
                Ok((header(headers, "server") == Some("MinIO"), read_uploads(body)?))
            };
            let (is_minio, (uploads, more)) =
                self.call(&Request::listing(prefix).flag("uploads"), read).await?;
            // MinIO takes a prefix for a whole key, but with none it lists every upload.
            if is_minio && !prefix.is_empty() {
                prefix = "";
                continue;
            }
            let tasks = (uploads.iter().filter(|(key, _)| key.starts_with(folder)))
                .map(|(key, id)| self.abort_upload(key, id))
                .collect();
            run_all(tasks, DELETES_AT_ONCE).await?;
            if !more || uploads == aborted {
                return Ok(());
            }
            aborted = uploads;
        }
    }
}

/// The key and id of each upload, and whether there are more.
fn read_uploads(body: &[u8]) -> Result<(Vec<(String, String)>, bool), Failure> {
    let (mut uploads, mut key, mut id, mut more) = (Vec::new(), None, None, false);
    xml::walk(
        body,
        "ListMultipartUploadsResult",
        |xml::Element { parent, name, text, .. }| {
            match (parent, name) {
                ("Upload", "Key") => key = Some(text.to_owned()),
                ("Upload", "UploadId") => id = Some(text.to_owned()),
                (_, "Upload") => uploads.push((key.take()?, id.take()?)),
                (_, "IsTruncated") => more = text == "true",
                _ => {}
            }
            Some(())
        },
    )?;
    Ok((uploads, more))
}
