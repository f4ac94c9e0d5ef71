//! Rows to compressed text, and the commit that publishes it.
