//! Names of stores and of the objects in them.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind, Result};

const DISK: &str = "file:/";

/// Schemes whose keys are arbitrary text, in which `//`, `.` and `..` mean nothing special.
const BUCKET_SCHEMES: [&str; 6] = ["gs", "s3", "s3a", "s3n", "abfs", "abfss"];

/// A byte of a local name that is not UTF-8 is spelt as this private-use character plus the byte.
const RAW_BYTES: u32 = 0xEF00;

/// One store: `file:/`, `gs://bucket/`, `hdfs://host:8020/`. It always ends in a slash, and a key
/// put after it makes a path. Cloning is cheap.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Root(Arc<str>);

impl Root {
    pub fn disk() -> Self {
        Self(DISK.into())
    }

    pub fn is_disk(&self) -> bool {
        self.as_str() == DISK
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// In lower case, without the colon.
    pub fn scheme(&self) -> &str {
        self.0.split_once(':').map_or("", |(scheme, _)| scheme)
    }

    /// The bucket, `container@host` or `host:port`; empty if there is none.
    pub fn authority(&self) -> &str {
        self.0.split_once(':').map_or("", |(_, rest)| rest.trim_matches('/'))
    }

    pub fn at(&self, key: impl Into<String>) -> Location {
        Location { root: self.clone(), key: key.into() }
    }

    fn is_bucket(&self) -> bool {
        BUCKET_SCHEMES.contains(&self.scheme())
    }
}

impl fmt::Display for Root {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// An object, a folder or a glob. It prints as `binaryFile` spells paths, with nothing escaped,
/// and what it prints parses back to it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    pub root: Root,
    /// What follows the root: `tmp/a.html` in `file:/tmp/a.html`.
    pub key: String,
}

impl Location {
    /// Reads a path as a user typed it. `%`, `#`, `?` and glob characters are kept as they are.
    ///
    /// A path with no scheme resolves against `working_folder`, Hadoop's working directory on
    /// `fs.defaultFS`; with none, against this process's. Outside buckets, `//`, `.` and `..` are
    /// resolved as Hadoop does. A slash at the end is kept.
    pub fn parse(path: &str, working_folder: Option<&Location>) -> Result<Self> {
        let invalid = |cause| Error::new(ErrorKind::Invalid, path, cause);
        if path.is_empty() {
            return Err(Error::new(ErrorKind::Invalid, "''", "the path is empty"));
        }
        let Some((scheme, rest)) = split_scheme(path) else {
            let base = match working_folder {
                Some(folder) => folder.clone(),
                None if path.starts_with('/') => Root::disk().at(""),
                None => Self::from_local(Path::new("."))?,
            };
            let key = match path.strip_prefix('/') {
                Some(key) => key.to_owned(),
                None => base.folder_key() + path,
            };
            return Ok(base.root.at(resolve_dots(&key)));
        };
        let scheme = scheme.to_ascii_lowercase();
        let (authority, key) = match rest.strip_prefix("//") {
            Some(rest) => rest.split_once('/').unwrap_or((rest, "")),
            None => ("", &rest[1..]),
        };
        if let Some((user, host)) = authority.rsplit_once('@').or_else(|| keys_before_bucket(rest))
            && user.contains(':')
        {
            let cause = "a path may not hold a password or a secret key; \
                         give it in the store's Hadoop settings or environment";
            return Err(Error::new(ErrorKind::Invalid, format!("{scheme}://***@{host}"), cause));
        }
        let root = match (scheme.as_str(), authority) {
            ("file", "" | "localhost") => Root::disk(),
            ("file", _) => return Err(invalid("a local path starts with file:/ or file:///")),
            (_, "") => match working_folder {
                Some(folder) if folder.root.scheme() == scheme => folder.root.clone(),
                _ => Root(format!("{scheme}:/").into()),
            },
            _ => Root(format!("{scheme}://{authority}/").into()),
        };
        match (root.is_bucket(), root.authority()) {
            (true, "") => Err(invalid("no bucket is named; write scheme://bucket/key")),
            (true, _) => Ok(root.at(key)),
            (false, _) => Ok(root.at(resolve_dots(key))),
        }
    }

    /// Whether [`parse`](Self::parse) starts `path` from the working folder.
    pub fn is_relative(path: &str) -> bool {
        !path.starts_with('/') && split_scheme(path).is_none()
    }

    /// The location of a local path, which may be relative and need not be UTF-8.
    pub fn from_local(path: &Path) -> Result<Self> {
        let absolute =
            std::path::absolute(path).map_err(|error| Error::from_io(path.display(), &error))?;
        Ok(Root::disk().at(resolve_dots(&spell(absolute.as_os_str()))))
    }

    /// The file behind a location on disk, for callers that use `std::fs` on their own thread.
    pub fn local_path(&self) -> Option<PathBuf> {
        self.root.is_disk().then(|| local_path(&self.key))
    }

    /// The prefix of the keys below this location: empty, or ending in a slash.
    pub fn folder_key(&self) -> String {
        let slash = if self.key.is_empty() || self.key.ends_with('/') { "" } else { "/" };
        format!("{}{slash}", self.key)
    }

    /// Refuses to clear a whole store, or a prefix that is only the start of a name.
    pub fn check_clearable(&self) -> Result<()> {
        if self.key.ends_with('/') && self.key != "/" {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Invalid, self, "only a folder inside a store can be cleared"))
    }

    /// The location of `name` inside this folder.
    pub fn child(&self, name: &str) -> Self {
        self.root.at(self.folder_key() + name)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.root, self.key)
    }
}

/// A colon ends a scheme only before a slash, so that `p_09:30.html` is a relative name.
fn split_scheme(path: &str) -> Option<(&str, &str)> {
    let (scheme, rest) = path.split_once(':')?;
    let is_scheme = scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    (is_scheme && rest.starts_with('/')).then_some((scheme, rest))
}

/// Splits `//ID:SE/CRET@bucket/key`, where a slash in the secret hides the end of the authority.
fn keys_before_bucket(rest: &str) -> Option<(&str, &str)> {
    let (user, host) = rest.strip_prefix("//")?.split_once('@')?;
    let (_, port) = user.split('/').next()?.rsplit_once(':')?;
    let is_host = port.ends_with(']') || port.parse::<u16>().is_ok();
    (!is_host).then_some((user, host))
}

fn resolve_dots(key: &str) -> String {
    let mut names = Vec::new();
    for name in key.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    if key.ends_with('/') && !names.is_empty() {
        names.push("");
    }
    names.join("/")
}

fn raw_byte(c: char) -> Option<u8> {
    let byte = u8::try_from(u32::from(c).checked_sub(RAW_BYTES)?).ok()?;
    (!byte.is_ascii()).then_some(byte)
}

/// Spells a local name as text, without loss. A name that already holds one of the characters
/// that stand for bytes has that character spelt by its bytes, so no two names are spelt alike.
pub(crate) fn spell(name: &OsStr) -> String {
    let stand_in = |byte: &u8| char::from_u32(RAW_BYTES + u32::from(*byte));
    let mut text = String::with_capacity(name.len());
    for chunk in name.as_bytes().utf8_chunks() {
        for c in chunk.valid().chars() {
            match raw_byte(c) {
                Some(_) => text.extend(c.to_string().as_bytes().iter().filter_map(stand_in)),
                None => text.push(c),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(stand_in));
    }
    text
}

/// The inverse of [`spell`], from the root of the disk.
pub(crate) fn local_path(key: &str) -> PathBuf {
    let mut bytes = Vec::with_capacity(key.len() + 1);
    bytes.push(b'/');
    for c in key.chars() {
        match raw_byte(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    OsString::from_vec(bytes).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_spelt_as_binary_file_spells_them_and_parse_back() {
        let home = Location::parse("hdfs://nn:8020/user/me", None).unwrap();
        for (typed, working_folder, spelt) in [
            ("/d/a b%20#1?.html", None, "file:/d/a b%20#1?.html"),
            ("file:///d//e/./../f/", None, "file:/d/f/"),
            ("FILE://localhost/d", Some(&home), "file:/d"),
            ("gs://b", None, "gs://b/"),
            ("gs://b//http://h/../x:y@z", None, "gs://b//http://h/../x:y@z"),
            ("abfss://c@a.dfs.core.windows.net/k", None, "abfss://c@a.dfs.core.windows.net/k"),
            ("p_09:30.html", Some(&home), "hdfs://nn:8020/user/me/p_09:30.html"),
            ("/data/a@b", Some(&home), "hdfs://nn:8020/data/a@b"),
            ("hdfs:///data", Some(&home), "hdfs://nn:8020/data"),
            ("hdfs:///data", None, "hdfs:/data"),
        ] {
            let location = Location::parse(typed, working_folder).unwrap();
            assert_eq!(location.to_string(), spelt);
            assert_eq!(Location::parse(spelt, None).unwrap(), location);
        }
        let relative = Location::parse("a.html", None).unwrap();
        assert_eq!(relative.local_path(), Some(std::env::current_dir().unwrap().join("a.html")));
    }

    #[test]
    fn bad_paths_are_refused_without_showing_secrets() {
        for path in ["", "gs:///k", "file://d/a", "s3a://ID:hunter2@b/k", "s3a://ID:hunter/2@b/k"] {
            let error = Location::parse(path, None).unwrap_err();
            assert_eq!(error.kind, ErrorKind::Invalid);
            assert!(!error.to_string().contains("hunter"), "{error}");
        }
    }

    #[test]
    fn only_a_folder_inside_a_store_can_be_cleared() {
        let verdicts =
            ["", "/", "d", "d/"].map(|key| Root::disk().at(key).check_clearable().is_ok());
        assert_eq!(verdicts, [false, false, false, true]);
    }

    #[test]
    fn any_local_name_loads_again() {
        let mut random = fastrand::Rng::with_seed(1);
        let pieces: [&[u8]; 6] =
            [b"a", b"\xD6\xD0", b"\xEE", b"\xBE\x80", "\u{EF80}".as_bytes(), "中".as_bytes()];
        for _ in 0..2000 {
            let mut name = b"/".to_vec();
            (0..5).for_each(|_| name.extend(pieces[random.usize(..pieces.len())]));
            let path = Path::new(OsStr::from_bytes(&name));
            let spelt = Location::from_local(path).unwrap().to_string();
            assert_eq!(Location::parse(&spelt, None).unwrap().local_path().unwrap(), path);
        }
    }
}
