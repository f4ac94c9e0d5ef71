//! Whole writes, on disk and on the mock bucket.

mod failures;
mod layouts;
mod place;
