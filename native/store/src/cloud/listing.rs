//! Listing a bucket, with a check on each way in which a listing could end short.

use std::mem::take;

use futures::{StreamExt, stream};
use percent_encoding::percent_decode_str;

use super::download::{bare_tag, generation_tag};
use super::request::{Request, http_date};
use super::retry::Failure;
use super::{Api, Caller, xml};
use crate::{ErrorKind, Folder, Listing, Object, Page, Pages, Result};

/// Empty pages in a row that may lead back to where they started.
const MOST_STALLS: usize = 20;

impl Caller {
    pub fn list(self, listing: Listing) -> Pages {
        let lister = Lister {
            caller: self,
            listing,
            token: None,
            stalls: 0,
            last_object: None,
            last_folder: None,
        };
        stream::try_unfold(Some(lister), async |lister| {
            let Some(mut lister) = lister else { return Ok(None) };
            let page = lister.next_page().await?;
            let rest = (!page.last).then_some(lister);
            Ok(Some((page, rest)))
        })
        .boxed()
    }
}

struct Lister {
    caller: Caller,
    listing: Listing,
    token: Option<String>,
    stalls: usize,
    last_object: Option<String>,
    last_folder: Option<String>,
}

impl Lister {
    async fn next_page(&mut self) -> Result<Page> {
        let api = self.caller.api();
        if !api.lists_ranges() {
            self.listing.check_shallow(self.caller.root())?;
        }
        let read = if api == Api::Azure { read_azure } else { read_s3 };
        let (mut page, token) = self.caller.call(&self.request(), |_, body| read(body)).await?;
        let wrong = |what| {
            let cause = format!("the listing cannot be trusted to be whole: {what}");
            self.caller.error(ErrorKind::Unavailable, &self.listing.prefix, cause)
        };
        let is_stuck = token.is_some() && token == self.token;
        self.stalls = if is_stuck { self.stalls + 1 } else { 0 };
        if is_stuck && (page != Page::default() || self.stalls > MOST_STALLS) {
            return Err(wrong("the store gives the same token again and again".to_owned()));
        }
        let objects = page.objects.iter().map(|object| &object.key);
        let mut keys = objects.chain(page.folders.iter().map(|folder| &folder.key));
        if let Some(stray) = keys.find(|key| !key.starts_with(self.prefix())) {
            return Err(wrong(format!("the store listed {stray:?}, which is outside the prefix")));
        }
        if api.lists_ranges() {
            // A folder whose keys straddle two pages may be named on both.
            page.folders.retain(|folder| Some(&folder.key) != self.last_folder.as_ref());
            check_rising(&mut self.last_object, page.objects.iter().map(|object| &object.key))
                .and(check_rising(&mut self.last_folder, page.folders.iter().map(|it| &it.key)))
                .map_err(wrong)?;
        } else {
            page.sort();
        }
        // Some servers ignore `start-after`, and S3 Express is asked for a whole folder.
        let Listing { prefix, after, .. } = &self.listing;
        let wanted = |key: &String| key.starts_with(prefix) && Some(key) > after.as_ref();
        page.objects.retain(|object| wanted(&object.key));
        page.folders.retain(|folder| wanted(&folder.key));
        page.last = token.is_none();
        self.token = token;
        Ok(page)
    }

    /// The prefix that is sent. S3 Express takes only whole folders.
    fn prefix(&self) -> &str {
        let Self { caller, listing, .. } = self;
        if caller.api() == Api::S3Express { listing.folder() } else { &listing.prefix }
    }

    fn request(&self) -> Request<'_> {
        let (api, listing, token) = (self.caller.api(), &self.listing, self.token.as_deref());
        let prefix = self.prefix();
        let request =
            Request::listing(prefix).query_if("delimiter", listing.shallow.then_some("/"));
        let size = |most| listing.page_size.map(|size| size.clamp(1, most).to_string());
        if api == Api::Azure {
            let request = request.query("restype", "container").query("comp", "list");
            let request = request.query("include", "metadata").query_if("marker", token);
            return request.query_if("maxresults", size(5000).as_deref());
        }
        let after = listing.after.as_deref().filter(|after| token.is_none() && *after >= prefix);
        request
            .query("list-type", "2")
            .query_if("continuation-token", token)
            .query_if("start-after", after.filter(|after| !after.is_empty()))
            .query_if("max-keys", size(1000).as_deref())
            // GCS forbids line breaks in names, and our reader takes any other character as it is.
            .query_if("encoding-type", (api != Api::Gcs).then_some("url"))
    }
}

/// A range ends at the first key past its bound, so one key out of order could lose others.
fn check_rising<'a>(
    last: &mut Option<String>,
    keys: impl Iterator<Item = &'a String>,
) -> Result<(), String> {
    let mut previous = last.as_ref();
    for key in keys {
        if let Some(previous) = previous.filter(|previous| *previous >= key) {
            return Err(format!("the store listed {key:?} after {previous:?}, out of order"));
        }
        previous = Some(key);
    }
    *last = previous.cloned();
    Ok(())
}

/// A page, and the token of the next.
type Listed = (Page, Option<String>);

/// An object of a listing, while its elements are being read.
#[derive(Default)]
struct Draft {
    key: Option<String>,
    length: Option<u64>,
    modified: Option<jiff::Timestamp>,
    etag: Option<String>,
}

impl Draft {
    fn finish(&mut self) -> Option<Object> {
        let Draft { key, length, modified, etag } = take(self);
        Some(Object { key: key?, length: length?, modified: modified?.as_millisecond(), etag })
    }
}

fn read_s3(body: &[u8]) -> Result<Listed, Failure> {
    let (mut page, mut draft, mut token) = (Page::default(), Draft::default(), None);
    let (mut truncated, mut encoded) = (false, false);
    xml::walk(body, "ListBucketResult", |xml::Element { parent, name, text, .. }| {
        match (parent, name) {
            ("Contents", "Key") => draft.key = Some(text.to_owned()),
            ("Contents", "Size") => draft.length = text.parse().ok(),
            ("Contents", "LastModified") => draft.modified = text.parse().ok(),
            ("Contents", "Generation") => draft.etag = Some(generation_tag(text)),
            ("Contents", "ETag") if draft.etag.is_none() && !text.is_empty() => {
                draft.etag = Some(bare_tag(text).to_owned());
            }
            (_, "Contents") => page.objects.push(draft.finish()?),
            ("CommonPrefixes", "Prefix") => page.folders.push(Folder::new(text.to_owned())),
            (_, "IsTruncated") => truncated = text.trim().eq_ignore_ascii_case("true"),
            (_, "NextContinuationToken") if !text.is_empty() => token = Some(text.to_owned()),
            (_, "EncodingType") => encoded = text == "url",
            _ => {}
        }
        Some(())
    })?;
    if truncated && token.is_none() {
        return Err(Failure::incoherent("the listing goes on, but has no ListObjectsV2 token"));
    }
    let objects = page.objects.iter_mut().map(|object| &mut object.key);
    for key in objects.chain(page.folders.iter_mut().map(|folder| &mut folder.key)) {
        if encoded && key.contains(['%', '+']) {
            // S3 encodes as forms do, with a plus for a space.
            *key = decode(&key.replace('+', " "))
                .ok_or_else(|| Failure::incoherent(format_args!("the key {key} is not UTF-8")))?;
        }
    }
    Ok((page, token))
}

fn read_azure(body: &[u8]) -> Result<Listed, Failure> {
    let (mut page, mut draft, mut token) = (Page::default(), Draft::default(), None);
    let mut is_folder = false;
    xml::walk(body, "EnumerationResults", |xml::Element { parent, name, text, attributes }| {
        match (parent, name) {
            (_, "Name") if parent != "Metadata" => {
                let encoded = attributes.contains(r#"Encoded="true""#);
                draft.key = if encoded { decode(text) } else { Some(text.to_owned()) };
            }
            ("Properties", "Content-Length") => draft.length = text.parse().ok(),
            ("Properties", "Last-Modified") => draft.modified = http_date(text),
            ("Properties", "Etag") => draft.etag = Some(bare_tag(text).to_owned()),
            // Azure keeps the case in which a name was given, and Go's clients capitalize it.
            ("Metadata", _) if name.eq_ignore_ascii_case("hdi_isfolder") => {
                is_folder = text == "true"
            }
            ("Blobs", "BlobPrefix") => {
                page.folders.push(Folder::new(take(&mut draft).key?));
                is_folder = false;
            }
            // Hadoop marks a folder with an empty blob. What it holds is under a BlobPrefix.
            ("Blobs", "Blob") if take(&mut is_folder) => draft = Draft::default(),
            ("Blobs", "Blob") => page.objects.push(draft.finish()?),
            ("EnumerationResults", "NextMarker") if !text.is_empty() => {
                token = Some(text.to_owned())
            }
            _ => {}
        }
        Some(())
    })?;
    Ok((page, token))
}

fn decode(text: &str) -> Option<String> {
    Some(percent_decode_str(text).decode_utf8().ok()?.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Azurite has no hierarchical namespace and encodes no name, so this follows Azure's reference.
    #[test]
    fn azure_folders_and_encoded_names_are_read() {
        let properties = "<Properties><Last-Modified>Sat, 02 Jan 2027 10:00:00 GMT</Last-Modified>\
                          <Etag>0x8D</Etag><Content-Length>0</Content-Length></Properties>";
        let folder = "<Metadata><hdi_isfolder>true</hdi_isfolder></Metadata>";
        let body = format!(
            "\u{FEFF}<?xml version=\"1.0\"?><EnumerationResults><Blobs>\
             <BlobPrefix><Name>d/</Name>{properties}{folder}</BlobPrefix>\
             <Blob><Name Encoded=\"true\">a%EF%BF%BF+</Name>{properties}<Metadata><Name>x</Name></Metadata></Blob>\
             <Blob><Name>e</Name>{properties}{folder}</Blob>\
             <Blob><Name>f</Name>{properties}<Metadata><Hdi_isfolder>true</Hdi_isfolder></Metadata></Blob>\
             <Blob><Name> %41&amp;&#9; </Name>{properties}</Blob>\
             </Blobs><NextMarker /></EnumerationResults>"
        );
        let (page, token) = read_azure(body.as_bytes()).unwrap();
        let keys: Vec<_> = page.objects.iter().map(|object| &*object.key).collect();
        assert_eq!(keys, ["a\u{FFFF}+", " %41&\t "]);
        assert_eq!((page.folders, token), (vec![Folder::new("d/".into())], None));
        assert!((0..body.len()).all(|cut| read_azure(&body.as_bytes()[..cut]).is_err()));
    }
}
