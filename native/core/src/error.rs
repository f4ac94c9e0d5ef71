//! Failures, divided by who must mend them.

use std::panic::{AssertUnwindSafe, catch_unwind};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a read or a write stopped. The message names the object, the cause and the mend.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, thiserror::Error)]
pub enum Error {
    /// An option, a schema or a glob is wrong.
    #[error("{0}")]
    Invalid(String),
    /// A path is not there, or a planned file is gone.
    #[error("{0}")]
    Missing(String),
    /// One file cannot be read, and the mode is `FAILFAST`.
    #[error(
        "{path}: {cause}. To keep a bad file's row, with the cause in the column `error`, \
         set the option mode=PERMISSIVE"
    )]
    BadFile { path: String, cause: String },
    #[error(transparent)]
    Store(#[from] trawl_store::Error),
    /// A write failed after it had begun.
    #[error("{0}")]
    Write(String),
    /// Cancelling is an error, so that half of the rows never pass for all of them.
    #[error("the job was cancelled")]
    Cancelled,
    /// A fault in Trawl itself.
    #[error("internal error in Trawl: {0}")]
    Internal(String),
}

impl Error {
    /// Whether the user asked for something wrong, so that trying again cannot help.
    pub fn is_usage(&self) -> bool {
        match self {
            Self::Invalid(_) | Self::Missing(_) => true,
            Self::Store(error) => error.kind == trawl_store::ErrorKind::Invalid,
            _ => false,
        }
    }

    /// A planned file that is no longer there.
    pub fn gone(path: impl std::fmt::Display) -> Self {
        Self::Missing(format!(
            "{path} was there when the job was planned, and is gone. \
             To go on without such files, set the option ignoreMissingFiles=true"
        ))
    }
}

/// Runs `work`, and turns a panic in it into an error.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|panic| Err(Error::Internal(trawl_fields::bug_report(panic))))
}

impl From<trawl_write::Error> for Error {
    fn from(error: trawl_write::Error) -> Self {
        match error {
            trawl_write::Error::Invalid(message) => Self::Invalid(message),
            trawl_write::Error::FolderInTheWay(_) => Self::Invalid(error.to_string()),
            trawl_write::Error::Store(error) => Self::Store(error),
            trawl_write::Error::Cancelled => Self::Cancelled,
            other => Self::Write(other.to_string()),
        }
    }
}
