//! The `trawl` program.
