//! The parser against the standard's tests, against `scraper`, and on awkward pages.

mod charsets;
mod limits;
mod oracle;
mod random;
mod selectors;
mod trees;
mod values;

use std::path::{Path, PathBuf};

use trawl_html::{Document, Matches, NodeId, Parser, Selector, SelectorSet, Want};

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

/// The names and bytes of the 990 real pages.
fn real_pages() -> Option<impl Iterator<Item = (String, Vec<u8>)>> {
    let pages = files(&trawl_mock::test_data("web-pages")?.join("pages"));
    assert_eq!(pages.len(), 990);
    Some(pages.into_iter().map(|path| {
        (path.file_name().unwrap().display().to_string(), std::fs::read(path).unwrap())
    }))
}

fn select(document: &Document, scope: Option<NodeId>, css: &str) -> Vec<NodeId> {
    let mut matches = Matches::default();
    let set = SelectorSet::new([(Selector::parse(css).unwrap(), Want::All)]);
    set.select(document, scope, &mut matches);
    matches.of(0).to_vec()
}

fn text_of(document: &Document, node: NodeId) -> String {
    let mut text = String::new();
    document.write_text(node, &mut text);
    text
}

/// The readable text of each match.
fn texts(page: &str, css: &str) -> Vec<String> {
    let mut parser = Parser::new();
    let document = parser.parse(page).unwrap();
    select(&document, None, css).into_iter().map(|node| text_of(&document, node)).collect()
}
