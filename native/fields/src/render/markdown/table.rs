//! Tables of data as GitHub's pipe tables.

use std::mem;

use trawl_html::{NodeId, Tag};

use super::{Excerpt, Writer};
use crate::budget::TooLarge;
use crate::render::grid::{Grid, Slot};

impl Writer<'_> {
    /// Writes a table of data. Returns false for one that only lays out the page, whose cells are
    /// better written as the blocks that they hold.
    pub(super) fn write_table(&mut self, table: NodeId) -> Result<bool, TooLarge> {
        let Excerpt { document, skips, .. } = self.excerpt;
        if self.holds(table, |tag| {
            matches!(tag, Tag::Table | Tag::Blockquote)
                || tag.heading_level().is_some_and(|level| level < 3)
        }) {
            return Ok(false);
        }
        let mut grid = mem::take(&mut self.state.grid);
        grid.fill(document, table, skips, self.budget)?;
        let has_header = grid.cells().iter().any(|&cell| document.tag(cell) == Tag::Th);
        let is_data = has_header
            || (grid.rows().count() > 1
                && width(&grid) > 1
                && !self.holds(table, |tag| tag == Tag::Pre));
        let written = is_data && self.shows_everything(table);
        if written {
            self.end_block();
            for caption in
                document.children(table).filter(|&child| document.tag(child) == Tag::Caption)
            {
                self.write_tree(caption)?;
            }
            self.write_rows(&grid)?;
        }
        self.state.grid = grid;
        Ok(written)
    }

    /// At the parser's depth limit, cells and their text end up beside their rows.
    fn shows_everything(&self, table: NodeId) -> bool {
        let document = self.excerpt.document;
        let is_loose = |node| {
            let parent = document.parent(node).map(|parent| document.tag(parent));
            matches!(document.tag(node), Tag::Td | Tag::Th) && parent != Some(Tag::Tr)
        };
        !document.descendants(table).any(is_loose)
    }

    /// The first row is the header, as a pipe table must have one.
    fn write_rows(&mut self, grid: &Grid) -> Result<(), TooLarge> {
        let width = width(grid);
        let mut cells = 0;
        self.state.inline.one_line = true;
        for (index, row) in grid.rows().filter(|row| !row.is_empty()).enumerate() {
            if index == 0 {
                self.state.blocks.start(self.out)
            } else {
                self.state.blocks.next_line(self.out)
            }
            self.out.push('|');
            // A parser fills short rows up to the header's width.
            for column in 0..if index == 0 { width } else { width.min(row.len()) } {
                self.out.push(' ');
                if row.get(column).is_some_and(|&slot| starts_cell(slot, &mut cells)) {
                    self.write_tree(grid.cells()[cells - 1])?;
                    self.state.inline.finish("", self.out);
                }
                self.out.push_str(" |");
            }
            if index == 0 {
                self.state.blocks.next_line(self.out);
                self.out.push('|');
                self.out.extend(std::iter::repeat_n(" --- |", width));
            }
        }
        self.state.inline.one_line = false;
        self.check_size()
    }
}

/// Whether the slot is the first of its cell, given how many cells came before. Counts it if so.
fn starts_cell(slot: Slot, cells: &mut usize) -> bool {
    let starts = slot.cell() == Some(*cells);
    *cells += usize::from(starts);
    starts
}

/// The columns up to the last in which a cell starts, which leaves out the rest of a `colspan="99"`.
fn width(grid: &Grid) -> usize {
    let mut cells = 0;
    let slots = grid.rows().flat_map(|row| row.iter().enumerate());
    slots
        .filter(|&(_, &slot)| starts_cell(slot, &mut cells))
        .map(|(column, _)| column + 1)
        .max()
        .unwrap_or(0)
}
