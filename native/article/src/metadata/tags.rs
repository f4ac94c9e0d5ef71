//! The values that a page declares in `<html>`, `<title>`, `<meta>`, `<link>` and `<script>`.

use std::borrow::Cow;

use trawl_html::{Document, NodeId, Tag};

use super::tidy;

pub(super) struct Tags<'a> {
    /// By the name of a meta tag or the relation of a link; also `lang` and `title`.
    values: Vec<(Cow<'a, str>, Cow<'a, str>)>,
    /// The texts of JSON-LD scripts.
    pub scripts: Vec<Cow<'a, str>>,
}

impl<'a> Tags<'a> {
    pub fn new(document: &Document<'a>) -> Self {
        let mut tags = Tags { values: Vec::new(), scripts: Vec::new() };
        for node in document.descendants(document.root()) {
            tags.read(document, node);
        }
        tags
    }

    fn read(&mut self, document: &Document<'a>, node: NodeId) {
        let attr = |name| document.attr(node, name);
        match document.tag(node) {
            Tag::Html => {
                let language = attr("lang").or_else(|| attr("xml:lang"));
                self.values.extend(language.map(|language| ("lang".into(), language)));
            }
            Tag::Title if document.is_html(node) => {
                self.values.extend(document.own_text(node).map(|text| ("title".into(), text)));
            }
            Tag::Meta => {
                let keys = ["property", "name", "itemprop", "http-equiv"].into_iter();
                self.values.extend(keys.filter_map(|key| attr(key).zip(attr("content"))));
            }
            Tag::Link => {
                // The author's link is an address, where the meta tag of that name is a name.
                let relation = attr("rel").filter(|rel| !rel.eq_ignore_ascii_case("author"));
                self.values.extend(relation.zip(attr("href")));
            }
            Tag::Script if attr("type").is_some_and(|kind| kind.contains("ld+json")) => {
                self.scripts.extend(document.own_text(node));
            }
            _ => {}
        }
    }

    /// The values of these keys, those of the first key first.
    pub fn all(&self, keys: &[&str]) -> impl Iterator<Item = &str> {
        keys.iter().flat_map(|key| {
            let named = self.values.iter().filter(|(name, _)| name.eq_ignore_ascii_case(key));
            named.map(|(_, value)| &**value)
        })
    }

    /// The values of the keys that hold one of these parts, such as a vendor's `x:publish_time`.
    pub fn with_key_part(&self, parts: &[&str]) -> impl Iterator<Item = &str> {
        let named =
            self.values.iter().filter(|(key, _)| parts.iter().any(|part| key.contains(part)));
        named.map(|(_, value)| &**value)
    }

    pub fn first(&self, keys: &[&str]) -> Option<String> {
        self.all(keys).find_map(tidy)
    }
}
