//! One page being read: its matches become values in columns, or faults.

use std::cell::OnceCell;
use std::mem;
use std::ops::Range;

use jiff::tz::TimeZone;
use regex::{CaptureLocations, Regex};
use trawl_article::{Content, Metadata};
use trawl_html::{Document, NodeId};

use crate::budget::{Budget, TooLarge, VALUE_BYTES};
use crate::column::{Column, Values};
use crate::convert::{Conversion, Unreadable, seams};
use crate::render::grid::Grid;
use crate::render::lines::write_lines;
use crate::render::links::Links;
use crate::render::markdown::{Excerpt, Markdown};
use crate::spec::{MetadataKey, Source};

/// Buffers that outlive the page, so that a value needs no allocation.
#[derive(Default)]
pub struct Workspace {
    text: String,
    digits: String,
    grid: Grid,
    /// Where the text of each of a table's cells lies, and whether its digits run together.
    cells: Vec<(Range<usize>, bool)>,
    markdown: Markdown,
}

/// The field that a text is for.
pub struct Target<'a> {
    pub path: &'a str,
    pub regex: Option<&'a mut (Regex, CaptureLocations)>,
    pub conversion: Conversion,
}

impl Target<'_> {
    /// The regex's first group, or its whole match if it has no group, or with no regex all of it.
    fn cut(&mut self, text: &str) -> Option<Range<usize>> {
        let Some((regex, groups)) = &mut self.regex else { return Some(0..text.len()) };
        if groups.len() == 1 {
            return regex.find(text).map(|found| found.range());
        }
        regex.captures_read(groups, text)?;
        groups.get(1).map(|(start, end)| start..end)
    }

    /// Whether the number in an element's readable text joins digits that the page sets apart.
    fn runs_together(&mut self, document: Document, element: NodeId, text: &str) -> bool {
        let Conversion { kind, mark } = self.conversion;
        // That takes two texts and an element, besides the match.
        kind.is_number()
            && document.subtree_len(element) >= 4
            && self.cut(text).is_some_and(|number| {
                seams::runs_together(document, element, text, number, mark.marks().0)
            })
    }
}

pub struct Page<'a> {
    pub document: Document<'a>,
    pub budget: Budget,
    zone: &'a TimeZone,
    workspace: &'a mut Workspace,
    links: Links<'a>,
    content: OnceCell<Content>,
    metadata: OnceCell<Metadata>,
    /// The first problem of each field that has one.
    faults: Vec<(String, String)>,
}

impl<'a> Page<'a> {
    pub fn new(
        document: Document<'a>,
        size: usize,
        address: Option<&'a str>,
        zone: &'a TimeZone,
        workspace: &'a mut Workspace,
    ) -> Self {
        Page {
            document,
            budget: Budget::for_page(size),
            zone,
            workspace,
            links: Links::new(document, address),
            content: OnceCell::new(),
            metadata: OnceCell::new(),
            faults: Vec::new(),
        }
    }

    pub fn fault(&mut self, path: &str, problem: impl FnOnce() -> String) {
        if self.faults.iter().all(|(other, _)| other != path) {
            self.faults.push((path.to_owned(), problem()));
        }
    }

    pub fn into_faults(self) -> Option<String> {
        let faults =
            self.faults.iter().map(|(path, problem)| format!("field \"{path}\": {problem}"));
        faults.reduce(|all, next| format!("{all}. Also {next}"))
    }

    /// Adds the value of a match to the column, if the match has one.
    pub fn write_value(
        &mut self,
        node: NodeId,
        source: &Source,
        target: &mut Target,
        column: &mut Column,
    ) -> Result<(), TooLarge> {
        if let (None, Values::Text { text, .. }) = (&target.regex, &mut column.values) {
            if self.render(node, source, text)? {
                column.commit();
            }
            return Ok(());
        }
        let mut text = mem::take(&mut self.workspace.text);
        text.clear();
        if self.render(node, source, &mut text)? {
            let joined =
                *source == Source::Readable && target.runs_together(self.document, node, &text);
            self.convert(&text, joined, target, column);
        }
        self.workspace.text = text;
        Ok(())
    }

    /// Adds a table's rows to a column of lists of lists.
    pub fn write_table(
        &mut self,
        table: NodeId,
        target: &mut Target,
        column: &mut Column,
    ) -> Result<(), TooLarge> {
        let Workspace { text, grid, cells, .. } = self.workspace;
        let (mut text, mut grid, mut cells) = (mem::take(text), mem::take(grid), mem::take(cells));
        grid.fill(self.document, table, &|_| false, &mut self.budget)?;
        text.clear();
        cells.clear();
        for &cell in grid.cells() {
            let start = text.len();
            self.document.write_text(cell, &mut text);
            let joined = target.runs_together(self.document, cell, &text[start..]);
            cells.push((start..text.len(), joined));
        }
        let rows = column.items();
        for row in grid.rows() {
            for slot in row {
                match slot.cell() {
                    Some(cell) => {
                        let (range, joined) = cells[cell].clone();
                        self.budget.spend(range.len())?;
                        self.convert(&text[range], joined, target, rows.items());
                    }
                    None => rows.items().push_null(),
                }
            }
            rows.commit();
        }
        column.commit();
        (self.workspace.text, self.workspace.grid, self.workspace.cells) = (text, grid, cells);
        Ok(())
    }

    /// Appends the text of a match, or returns false if it has none to give.
    fn render(
        &mut self,
        node: NodeId,
        source: &Source,
        out: &mut String,
    ) -> Result<bool, TooLarge> {
        let (document, start) = (self.document, out.len());
        if matches!(source, Source::Readable | Source::Markdown) {
            self.budget.visit(document.subtree_len(node))?;
        }
        match source {
            Source::Readable => document.write_text(node, out),
            Source::TextNodes => out.push_str(&document.text(node)),
            Source::Html => document.write_html(node, out),
            Source::Attribute(name) | Source::Url(name) => match document.attr(node, name) {
                Some(value) if matches!(source, Source::Url(_)) => self.links.resolve(&value, out),
                Some(value) => out.push_str(&value),
                None => return Ok(false),
            },
            Source::Markdown => {
                let excerpt = Excerpt { document, skips: &|_| false, links: &self.links };
                self.workspace.markdown.write(excerpt, node, &mut self.budget, out)?;
            }
            Source::Article | Source::ArticleMarkdown => {
                let content = self.content.get_or_init(|| trawl_article::main_content(&document));
                let skips = &|node| content.skips(node);
                if content.is_empty() {
                    return Ok(false);
                } else if *source == Source::Article {
                    write_lines(document, content.root(), skips, out);
                } else {
                    let excerpt = Excerpt { document, skips, links: &self.links };
                    self.workspace.markdown.write(
                        excerpt,
                        content.root(),
                        &mut self.budget,
                        out,
                    )?;
                }
            }
            Source::Metadata(key) => match (self.metadata(*key), key) {
                (Some(value), MetadataKey::Canonical | MetadataKey::Image) => {
                    self.links.resolve(value, out)
                }
                (Some(value), _) => out.push_str(value),
                (None, _) => return Ok(false),
            },
        }
        self.budget.spend(VALUE_BYTES + out.len() - start)?;
        Ok(true)
    }

    fn metadata(&self, key: MetadataKey) -> Option<&str> {
        let metadata = self.metadata.get_or_init(|| trawl_article::metadata(&self.document));
        match key {
            MetadataKey::Title => &metadata.title,
            MetadataKey::Description => &metadata.description,
            MetadataKey::Author => &metadata.author,
            MetadataKey::Published => &metadata.published,
            MetadataKey::Language => &metadata.language,
            MetadataKey::Canonical => &metadata.canonical,
            MetadataKey::Site => &metadata.site,
            MetadataKey::Image => &metadata.image,
        }
        .as_deref()
    }

    /// Adds a row: the text's value, or null. `joined` is from [`Target::runs_together`].
    fn convert(&mut self, text: &str, joined: bool, target: &mut Target, column: &mut Column) {
        let Some(text) = target.cut(text).map(|range| &text[range]) else {
            return column.push_null();
        };
        let outcome = if joined {
            column.push_null();
            Err(Unreadable { text, kind: target.conversion.kind, reason: seams::RUN_TOGETHER })
        } else {
            target.conversion.push(text, self.zone, &mut self.workspace.digits, column)
        };
        if let Err(unreadable) = outcome {
            self.fault(target.path, || format!("{unreadable}: {}", unreadable.reason));
        }
    }
}
