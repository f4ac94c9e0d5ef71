//! Failures, divided by what the caller does next.

use std::fmt::Display;
use std::io;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure that retrying did not mend. It never holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{path}: {cause}")]
pub struct Error {
    pub kind: ErrorKind,
    /// The object, folder or store concerned, spelt as the `path` column is.
    pub path: String,
    pub cause: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    /// There is no such object.
    NotFound,
    /// The object exists, and the write was told not to replace it.
    Exists,
    /// The object was replaced since its ETag was taken, or while it was being read.
    Changed,
    /// This one object cannot be read, though its store works: a bad file.
    Unreadable,
    /// The store refuses our identity, or there is none to be had.
    Denied,
    /// The store stayed unreachable, overloaded or incoherent.
    Unavailable,
    /// A path, a setting or a request is wrong, or the bucket does not exist.
    Invalid,
}

impl Error {
    pub fn new(kind: ErrorKind, path: impl Display, cause: impl Display) -> Self {
        Self { kind, path: path.to_string(), cause: cause.to_string() }
    }

    pub(crate) fn changed(path: impl Display) -> Self {
        Self::new(ErrorKind::Changed, path, "it was replaced after it was listed or opened")
    }

    /// The failure of a call to `std::fs` on `path`.
    pub fn from_io(path: impl Display, error: &io::Error) -> Self {
        use io::ErrorKind as Io;
        let kind = match error.kind() {
            Io::NotFound | Io::NotADirectory => ErrorKind::NotFound,
            Io::AlreadyExists => ErrorKind::Exists,
            Io::PermissionDenied | Io::IsADirectory => ErrorKind::Unreadable,
            Io::InvalidInput | Io::InvalidFilename => ErrorKind::Invalid,
            _ => ErrorKind::Unavailable,
        };
        Self::new(kind, path, error)
    }
}
