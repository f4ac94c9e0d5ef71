//! A table's cells, laid out in rows and columns as the HTML standard's table model does.

use std::iter::once;

use trawl_html::{Document, NodeId, Tag};

use super::Skips;
use crate::budget::{Budget, TooLarge, VALUE_BYTES};

const MAX_COLSPAN: usize = 1000;
const MAX_ROWSPAN: usize = 65534;

/// A place in a row: the number of the cell that covers it, if one does.
#[derive(Clone, Copy)]
pub struct Slot(u32);

impl Slot {
    const GAP: Slot = Slot(u32::MAX);

    pub fn cell(self) -> Option<usize> {
        (self.0 != Slot::GAP.0).then_some(self.0 as usize)
    }
}

#[derive(Default)]
pub struct Grid {
    cells: Vec<NodeId>,
    slots: Vec<Slot>,
    /// Where each row starts among the slots, and where the last one ends.
    bounds: Vec<usize>,
    /// For each column, the cell that covers it and for how many more rows, this one included.
    covering: Vec<(Slot, usize)>,
}

/// The match itself if it is a table or a group of rows, else the first table inside it.
pub fn table_at(document: Document, node: NodeId) -> Option<NodeId> {
    once(node).chain(document.descendants(node)).find(|&node| {
        matches!(document.tag(node), Tag::Table | Tag::Thead | Tag::Tbody | Tag::Tfoot)
    })
}

impl Grid {
    /// The cells, in the order in which the rows first show them.
    pub fn cells(&self) -> &[NodeId] {
        &self.cells
    }

    pub fn rows(&self) -> impl Iterator<Item = &[Slot]> {
        self.bounds.windows(2).map(|bounds| &self.slots[bounds[0]..bounds[1]])
    }

    pub fn fill(
        &mut self,
        document: Document,
        table: NodeId,
        skips: Skips,
        budget: &mut Budget,
    ) -> Result<(), TooLarge> {
        self.cells.clear();
        self.slots.clear();
        self.bounds.clear();
        self.bounds.push(0);
        let kept = |parent, tag| {
            document.children(parent).filter(move |&node| document.tag(node) == tag && !skips(node))
        };
        // A footer comes last wherever it was written, and HTML 4 had it written first.
        let groups =
            [Tag::Thead, Tag::Tbody, Tag::Tfoot].into_iter().flat_map(|tag| kept(table, tag));
        for group in once(table).chain(groups) {
            self.covering.clear();
            for row in kept(group, Tag::Tr) {
                self.add_row(document, row, budget)?;
            }
        }
        Ok(())
    }

    fn add_row(
        &mut self,
        document: Document,
        row: NodeId,
        budget: &mut Budget,
    ) -> Result<(), TooLarge> {
        let mut column = 0;
        budget.spend(VALUE_BYTES * (1 + self.covering.len()))?;
        for cell in
            document.children(row).filter(|&node| matches!(document.tag(node), Tag::Td | Tag::Th))
        {
            while self.covering.get(column).is_some_and(|&(_, rows)| rows > 0) {
                column += 1;
            }
            let (columns, rows) = spans(document, cell);
            let end = column + columns;
            if end > self.covering.len() {
                budget.spend(VALUE_BYTES * (end - self.covering.len()))?;
                self.covering.resize(end, (Slot::GAP, 0));
            }
            // Where two cells overlap, the earlier keeps the slot.
            for covering in self.covering[column..end].iter_mut().filter(|(_, rows)| *rows == 0) {
                *covering = (Slot(self.cells.len() as u32), rows);
            }
            self.cells.push(cell);
            column = end;
        }
        for (slot, rows) in &mut self.covering {
            self.slots.push(if *rows > 0 { *slot } else { Slot::GAP });
            *rows = rows.saturating_sub(1);
        }
        while self.covering.pop_if(|(_, rows)| *rows == 0).is_some() {}
        self.bounds.push(self.slots.len());
        Ok(())
    }
}

/// The columns and rows that a cell covers. A `rowspan` of 0 runs to the end of its group.
fn spans(document: Document, cell: NodeId) -> (usize, usize) {
    let span = |name| leading_number(&document.attr(cell, name)?);
    let rows = span("rowspan")
        .map_or(1, |rows| if rows == 0 { usize::MAX } else { rows.min(MAX_ROWSPAN) });
    (span("colspan").unwrap_or(1).clamp(1, MAX_COLSPAN), rows)
}

/// Reads a number as HTML does: `" 2px"` is 2.
pub fn leading_number(text: &str) -> Option<usize> {
    let text = text.trim_ascii_start();
    let digits = text.strip_prefix('+').unwrap_or(text).chars().map_while(|c| c.to_digit(10));
    digits
        .map(|digit| digit as usize)
        .reduce(|number, digit| number.saturating_mul(10).saturating_add(digit))
}
