//! Writes rows as text, JSON Lines or CSV, to a folder of parts or to one file.
//!
//! The driver makes a [`WriteJob`] and calls [`begin`](WriteJob::begin). Each task feeds a
//! [`TaskWriter`], which encodes and compresses on the task's thread and uploads to a hidden
//! staging folder. The driver then hands the tasks' [`TaskOutput`]s to
//! [`commit`](WriteJob::commit), or calls [`abort`](WriteJob::abort).
//!
//! Every call blocks, so none may be made from async code.

mod columns;
mod commit;
mod compress;
mod encode;
mod error;
mod job;
mod rows;
mod staging;
mod task;
mod uploads;

pub use columns::Columns;
pub use compress::Compression;
pub use encode::{Format, JsonLines};
pub use error::{Error, Result};
pub use job::{Layout, Output, SaveMode, WriteJob};
pub use staging::STAGING_PREFIX;
pub use task::{TaskOutput, TaskWriter};
