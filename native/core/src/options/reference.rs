//! Writes the reference page from the option tables, and checks that docs/options.md is that page.

use std::fs;

use super::{Fallback, Given, Opt};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/options.md");

const OPENING: &str = "\
# Options

<!-- Generated from the option tables by `UPDATE_DOCS=1 cargo test -p trawl-core reference`. -->

Names ignore letter case. An unknown option or a bad value fails on the driver, before any work
starts. A size is a number of bytes, or has one of the suffixes `k`, `m`, `g` and `t`, which are
powers of 1024.
";

const CLOSING: &str = "
An option that starts with `fs.`, `google.cloud.` or `hadoop.security.` overrides Hadoop's setting
of that name for this one read or write. See [stores](stores.md).
";

fn section<T>(title: &str, table: &[Opt<T>]) -> String {
    let mut text = format!("\n## {title}\n\n| Option | Default | Meaning |\n|---|---|---|\n");
    for Opt { name, default, meaning, .. } in table {
        let default = match default {
            Fallback::Value(value) => format!("`{value}`"),
            Fallback::Words(words) => words.to_string(),
        };
        text += &format!("| `{name}` | {default} | {meaning} |\n");
    }
    text
}

#[test]
fn the_page_matches_the_tables() {
    let page = [
        OPENING,
        &section("Reading", super::read::OPTIONS),
        &section("Writing", super::write::OPTIONS),
        &section("Reading and writing", &Given::<()>::SHARED),
        CLOSING,
    ]
    .concat();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(PAGE, &page).unwrap();
    }
    let stale = "docs/options.md is stale: run UPDATE_DOCS=1 cargo test -p trawl-core reference";
    assert!(fs::read_to_string(PAGE).unwrap() == page, "{stale}");
}
