//! Trawl as a shared library. Each export converts its arguments, calls safe code behind a panic
//! guard, and converts the result.

mod jvm;
