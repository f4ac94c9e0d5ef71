//! Disk, the three clouds and Hadoop behind one trait.
//!
//! A [`Location`] names an object: the [`Root`] of its store, and its key there. [`open`] gives
//! the [`Store`] of a root. Its calls run on [`runtime`], retry by themselves, and are cancelled
//! by dropping them.

mod cloud;
#[cfg(feature = "contract")]
pub mod contract;
mod counters;
mod disk;
mod error;
pub mod hadoop;
mod location;
mod open;
mod settings;
mod store;

pub use counters::Counters;
pub use error::{Error, ErrorKind, Result};
pub use location::{Location, Root};
pub use open::{Fallback, Stores, open, register_fallback, runtime, wait};
pub use settings::{Settings, holds_secret};
pub use store::{
    Body, Download, Entry, Folder, Get, IfExists, Listing, Object, Page, Pages, Piece, Store,
    Upload,
};
