//! The JNI exports, a file for each Scala class that declares some.
//!
//! Requests cross as JSON, and batches in Arrow's layout. Java is called back only on the thread
//! that called in.

mod batch;
mod extract;
mod guard;
mod hadoop;
mod handles;
mod plan;
mod read;
mod write;

use guard::{Result, from_json, guard, to_json};
use handles::Handles;
