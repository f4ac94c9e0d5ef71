//! Trawl as a shared library. Each export converts its arguments, calls safe code behind a panic
//! guard, and converts the result.

#[expect(unsafe_code, reason = "C passes raw pointers")]
mod c;
mod jvm;
