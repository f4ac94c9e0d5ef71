//! Trawl's rules, written once for Spark, Python and the command line. Nothing here knows the JVM.
//!
//! A [`ReadRequest`] is checked on the driver, and a query narrows it to a [`Scan`]. [`plan`] cuts
//! that into partitions, and a [`Reader`] turns one partition into Arrow batches.

mod columns;
mod error;
mod extract;
mod filter;
mod glob;
pub mod local;
mod metrics;
pub mod options;
pub mod plan;
pub mod read;
mod request;
pub mod schema;
mod session;
pub mod write;

pub use columns::Column;
pub use error::{Error, Result, catch_panic};
pub use extract::{ExtractCall, PageExtractor};
pub use filter::{Filter, Op, Value};
pub use metrics::{METRICS, Metric, Metrics, Total, Unit};
pub use options::read::{Mode, ReadOptions, Rows};
pub use read::{Handle, Next, Reader};
pub use request::{ReadRequest, Scan};
pub use session::Session;
pub use trawl_fields::bug_report;
