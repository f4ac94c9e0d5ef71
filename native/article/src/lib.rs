//! The main content and the metadata of a page.
