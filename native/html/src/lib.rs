//! Bytes of a page to a tree, and selectors over that tree. No I/O.
