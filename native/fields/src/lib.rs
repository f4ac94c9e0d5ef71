//! The field language: a spec and a page to Arrow values.
