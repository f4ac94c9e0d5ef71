//! Trawl's rules, written once for Spark, Python and the command line. Nothing here knows the JVM.
//!
//! A [`ReadRequest`] is checked on the driver, and a query narrows it to a [`Scan`]. [`plan`] cuts
//! that into partitions, and a [`Reader`] turns one partition into Arrow batches.

mod error;
mod metrics;
pub mod options;
pub mod schema;
mod session;
pub mod write;

pub use error::{Error, Result};
pub use metrics::{METRICS, Metric, Metrics, Total, Unit};
pub use options::read::{Mode, ReadOptions, Rows};
pub use session::Session;
