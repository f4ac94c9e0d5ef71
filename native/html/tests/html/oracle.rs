//! Prints our trees and `scraper`'s in the format of the html5lib tests.

use std::fmt::Write;

use html5ever::tendril::TendrilSink;
use html5ever::tree_builder::TreeBuilderOpts;
use html5ever::{ParseOpts, ns};
use scraper::{Html, HtmlTreeSink, Node};
use trawl_html::{Document, Kind, Namespace, NodeId};

/// `scraper`'s tree with scripting off.
pub fn parse(page: &str) -> Html {
    let tree_builder = TreeBuilderOpts { scripting_enabled: false, ..Default::default() };
    let options = ParseOpts { tree_builder, ..Default::default() };
    let sink = HtmlTreeSink::new(Html::new_document());
    html5ever::parse_document(sink, options).one(page)
}

#[derive(Default)]
struct Printer(String);

impl Printer {
    fn line(&mut self, depth: usize, pieces: &[&str]) {
        self.0.push_str("| ");
        self.0.extend(std::iter::repeat_n("  ", depth));
        self.0.extend(pieces.iter().copied());
        self.0.push('\n');
    }

    fn element(
        &mut self,
        depth: usize,
        prefix: &str,
        name: &str,
        mut attrs: Vec<(String, String)>,
    ) {
        self.line(depth, &["<", prefix, name, ">"]);
        attrs.sort();
        for (name, value) in attrs {
            self.line(depth + 1, &[&name, "=\"", &value, "\""]);
        }
    }

    fn doctype(&mut self, page: &Html) {
        let doctype = page.tree.values().find_map(Node::as_doctype).unwrap();
        let mut ids = String::new();
        if !doctype.public_id().is_empty() || !doctype.system_id().is_empty() {
            write!(ids, " \"{}\" \"{}\"", doctype.public_id(), doctype.system_id()).unwrap();
        }
        self.line(0, &["<!DOCTYPE ", doctype.name(), &ids, ">"]);
    }

    fn our_nodes(&mut self, page: &Document, nodes: Vec<NodeId>, depth: usize) {
        let mut previous = None;
        for node in nodes {
            assert_eq!(page.prev_sibling(node), previous);
            assert!(previous.is_none_or(|previous| page.next_sibling(previous) == Some(node)));
            previous = Some(node);
            match page.kind(node) {
                Kind::Document => unreachable!(),
                Kind::Doctype => self.doctype(&parse(&page.text(node))),
                Kind::Text => self.line(depth, &["\"", &page.text(node), "\""]),
                Kind::Comment => self.line(depth, &["<!-- ", &page.text(node), " -->"]),
                Kind::Element => self.our_element(page, node, depth),
            }
        }
    }

    fn our_element(&mut self, page: &Document, node: NodeId, depth: usize) {
        const NAMESPACED: &str = "xlink:actuate xlink:arcrole xlink:href xlink:role xlink:show \
                                  xlink:title xlink:type xml:lang xml:space xmlns:xlink";
        let prefix = match page.namespace(node) {
            Namespace::Html => "",
            Namespace::Svg => "svg ",
            Namespace::MathMl => "math ",
        };
        let attrs = page.attrs(node).map(|(name, value)| {
            let namespaced = !page.is_html(node) && NAMESPACED.split(' ').any(|n| n == name);
            (if namespaced { name.replace(':', " ") } else { name.into() }, value.into())
        });
        self.element(depth, prefix, &page.name(node), attrs.collect());
        if page.is_html(node) && page.name(node) == "template" {
            self.line(depth + 1, &["content"]);
            self.our_nodes(page, page.template_contents(node).collect(), depth + 2);
        }
        assert!(page.children(node).all(|child| page.parent(child) == Some(node)));
        self.our_nodes(page, page.children(node).collect(), depth + 1);
    }
}

pub fn print_ours(page: &Document) -> String {
    let mut printer = Printer::default();
    printer.our_nodes(page, page.children(page.root()).collect(), 0);
    printer.0
}

pub fn print_theirs(page: &Html) -> String {
    let mut printer = Printer::default();
    let mut pending: Vec<_> = page.tree.root().children().rev().map(|node| (node, 0)).collect();
    while let Some((node, depth)) = pending.pop() {
        pending.extend(node.children().rev().map(|child| (child, depth + 1)));
        match node.value() {
            Node::Doctype(_) => printer.doctype(page),
            Node::Fragment => printer.line(depth, &["content"]),
            Node::Text(text) => printer.line(depth, &["\"", text, "\""]),
            Node::Comment(text) => printer.line(depth, &["<!-- ", text, " -->"]),
            Node::Element(element) => {
                let prefix = match element.name.ns {
                    ns!(svg) => "svg ",
                    ns!(mathml) => "math ",
                    _ => "",
                };
                let attrs = element.attrs.iter().map(|(name, value)| {
                    let name = format!("{} {}", name.prefix.as_deref().unwrap_or(""), &*name.local);
                    (name.trim_start_matches(' ').to_owned(), value.to_string())
                });
                printer.element(depth, prefix, element.name(), attrs.collect());
            }
            other => unreachable!("{other:?}"),
        }
    }
    printer.0
}
