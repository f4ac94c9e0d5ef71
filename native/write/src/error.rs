//! Why a write fails.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The columns, the options and what is at the path do not go together. Nothing was written.
    #[error("{0}")]
    Invalid(String),
    #[error(
        "{0} already exists as a folder, which a single file never replaces; choose another \
         name, or set singleFile=false"
    )]
    FolderInTheWay(String),
    /// A value that the format cannot hold.
    #[error("{0}")]
    Value(String),
    #[error(transparent)]
    Store(#[from] trawl_store::Error),
    /// A step of a folder's commit failed.
    #[error("the commit to {path} failed, and {left}: {cause}")]
    Commit { path: String, left: &'static str, cause: trawl_store::Error },
    /// A single file's replacement failed, and the old file may still be set aside.
    #[error(
        "replacing {path} failed: {cause}. If that file is gone or cut short, {scratch} holds the \
         old one"
    )]
    Displaced { path: String, scratch: String, cause: trawl_store::Error },
    #[error(
        "the staging folder {0} is gone: the job has ended, another job overwrote the path, or \
         this machine does not share that file system with the driver"
    )]
    StagingGone(String),
    #[error("compression failed: {0}")]
    Compress(#[from] std::io::Error),
    #[error("the write was cancelled")]
    Cancelled,
}
