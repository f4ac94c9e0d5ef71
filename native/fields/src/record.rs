//! Evaluates the fields of a page or of a record, with one search for all their selectors.

use regex::{CaptureLocations, Regex};
use trawl_html::{Document, Kind, Matches, NodeId, SelectorSet, Want};

use crate::budget::{TooLarge, VALUE_BYTES};
use crate::column::Column;
use crate::page::{Page, Target};
use crate::render::grid;
use crate::spec::{Field, Query, Scalar, Shape, Source};

pub struct Record {
    selectors: Option<SelectorSet>,
    matches: Matches,
    members: Vec<Member>,
}

/// A field, with the working space that it keeps from page to page.
struct Member {
    field: Field,
    /// The place of its first selector in the record's set.
    first_selector: usize,
    /// The nodes that give its values, each with the part of the query that found it.
    found: Vec<(NodeId, usize)>,
    regex: Option<(Regex, CaptureLocations)>,
    record: Option<Record>,
}

impl Record {
    pub fn new(fields: &[Field]) -> Record {
        let mut selectors = Vec::new();
        let mut members = Vec::new();
        for field in fields {
            let (regex, record) = match &field.shape {
                Shape::Scalar(scalar) | Shape::Table(scalar) => (scalar.regex.clone(), None),
                Shape::Record(fields) => (None, Some(Record::new(fields))),
            };
            let regex = regex.map(|regex| (regex.clone(), regex.capture_locations()));
            members.push(Member {
                field: field.clone(),
                first_selector: selectors.len(),
                found: Vec::new(),
                regex,
                record,
            });
            if let Query::Search(parts) = &field.query {
                selectors.extend(
                    parts.iter().map(|(selector, source)| (selector.clone(), want(field, source))),
                );
            }
        }
        let selectors = (!selectors.is_empty()).then(|| SelectorSet::new(selectors));
        Record { selectors, matches: Matches::default(), members }
    }

    /// Adds a row to each column. Each field has a budget of its own, so that it never fails
    /// because of another.
    pub fn write_page(&mut self, page: &mut Page, columns: &mut [Column]) {
        if let Some(selectors) = &self.selectors {
            selectors.select(&page.document, None, &mut self.matches);
        }
        let budget = page.budget;
        for (member, column) in self.members.iter_mut().zip(columns) {
            let rows = column.len();
            page.budget = budget;
            if member.write(page, &self.matches, None, column).is_err() {
                column.truncate(rows);
                column.push_null();
                page.fault(&member.field.path, || budget.explain());
            }
        }
    }

    /// Adds a row to a struct column. With no scope, the record is the whole page's.
    fn write(
        &mut self,
        page: &mut Page,
        scope: Option<NodeId>,
        column: &mut Column,
    ) -> Result<(), TooLarge> {
        if let Some(selectors) = &self.selectors {
            selectors.select(&page.document, scope, &mut self.matches);
            page.budget.visit(scope.map_or(0, |scope| page.document.subtree_len(scope)))?;
            page.budget.spend(self.matches.scoped_steps())?;
        }
        page.budget.spend(VALUE_BYTES * self.members.len())?;
        for (member, column) in self.members.iter_mut().zip(column.members()) {
            member.write(page, &self.matches, scope, column)?;
        }
        column.commit();
        Ok(())
    }
}

/// A search can stop at its first match only if every match has a value.
fn want(field: &Field, source: &Source) -> Want {
    let always_gives = *source != Source::TextNodes && !matches!(field.shape, Shape::Table(_));
    if always_gives && !field.list { Want::First } else { Want::All }
}

impl Member {
    /// Adds the field's row to its column.
    fn write(
        &mut self,
        page: &mut Page,
        matches: &Matches,
        scope: Option<NodeId>,
        column: &mut Column,
    ) -> Result<(), TooLarge> {
        self.find(page, matches, scope)?;
        let list = self.field.list;
        let values = if list { column.items() } else { &mut *column };
        let rows = values.len();
        for &(node, part) in &self.found {
            let (path, regex) = (&*self.field.path, self.regex.as_mut());
            let target = |scalar: &Scalar| Target { path, regex, conversion: scalar.conversion };
            match &self.field.shape {
                Shape::Scalar(scalar) => {
                    let source = match &self.field.query {
                        Query::Scope(source) => source,
                        Query::Search(parts) => &parts[part].1,
                    };
                    page.write_value(node, source, &mut target(scalar), values)?
                }
                Shape::Table(cell) => page.write_table(node, &mut target(cell), values)?,
                Shape::Record(_) => {
                    let record = self.record.as_mut().expect("made from the same shape");
                    record.write(
                        page,
                        Some(node).filter(|&node| node != page.document.root()),
                        values,
                    )?;
                }
            }
            if !list && values.len() > rows {
                return Ok(());
            }
        }
        if list {
            column.commit()
        } else {
            column.push_null()
        }
        Ok(())
    }

    /// Fills `found`, in document order.
    fn find(
        &mut self,
        page: &mut Page,
        matches: &Matches,
        scope: Option<NodeId>,
    ) -> Result<(), TooLarge> {
        let document = page.document;
        let is_table = matches!(self.field.shape, Shape::Table(_));
        let found = &mut self.found;
        found.clear();
        let mut add = |nodes: &[NodeId], part: usize, source: &Source| {
            page.budget.spend(nodes.len())?;
            if is_table {
                for &node in nodes {
                    page.budget.visit(document.subtree_len(node))?;
                    found.extend(grid::table_at(document, node).map(|table| (table, part)));
                }
            } else if *source == Source::TextNodes {
                found.extend(
                    nodes
                        .iter()
                        .flat_map(|&node| text_nodes(document, node))
                        .map(|text| (text, part)),
                );
            } else {
                found.extend(nodes.iter().map(|&node| (node, part)));
            }
            Ok(())
        };
        match &self.field.query {
            Query::Scope(source) => add(&[scope.unwrap_or(document.root())], 0, source)?,
            Query::Search(parts) => {
                for (part, (_, source)) in parts.iter().enumerate() {
                    add(matches.of(self.first_selector + part), part, source)?;
                }
            }
        }
        // Nearly always sorted already, which the sort sees in one pass.
        found.sort_unstable();
        found.dedup();
        Ok(())
    }
}

fn text_nodes(document: Document<'_>, parent: NodeId) -> impl Iterator<Item = NodeId> {
    document.children(parent).filter(move |&child| document.kind(child) == Kind::Text)
}
