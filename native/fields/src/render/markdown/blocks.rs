//! What goes between and before Markdown's blocks: blank lines, list markers and quote marks.

use std::fmt::Write;

/// Deeper lists and quotes are flattened. Each level indents every line below it, and common
/// Markdown parsers give up on deep nesting.
const MAX_DEPTH: usize = 16;

#[derive(Clone, Copy)]
pub enum Container {
    Quote,
    /// A list's item, and whether the list has shown an item before it.
    Item {
        number: Option<u32>,
        follows: bool,
    },
}

/// The quotes and list items around the block being written.
#[derive(Default)]
pub struct Blocks {
    containers: Vec<Container>,
    /// For each container that has shown a block, the length of the prefix outside it.
    shown: Vec<usize>,
    /// What continues a line inside the containers that have been shown.
    prefix: String,
    /// How many containers the last block was in, if there has been one.
    last_depth: Option<usize>,
}

impl Blocks {
    pub fn reset(&mut self) {
        self.containers.clear();
        self.shown.clear();
        self.prefix.clear();
        self.last_depth = None;
    }

    pub fn is_top_level(&self) -> bool {
        self.containers.is_empty()
    }

    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// Enters a container, or returns false if it would be too deep.
    pub fn open(&mut self, container: Container) -> bool {
        let fits = self.containers.len() < MAX_DEPTH;
        if fits {
            self.containers.push(container);
        }
        fits
    }

    /// Leaves a container, and returns whether it showed anything.
    pub fn close(&mut self) -> bool {
        let was_shown = self.shown.len() == self.containers.len();
        self.containers.pop();
        if was_shown {
            self.prefix.truncate(self.shown.pop().unwrap_or(0));
        }
        was_shown
    }

    /// Writes all that comes before a block's first character.
    pub fn start(&mut self, out: &mut String) {
        if let Some(last_depth) = self.last_depth.replace(self.containers.len()) {
            if !self.is_tight(last_depth) {
                out.extend(["\n", self.prefix.trim_end()]);
            }
            self.next_line(out);
        }
        for container in &self.containers[self.shown.len()..] {
            self.shown.push(self.prefix.len());
            let start = out.len();
            match container {
                Container::Quote => {
                    out.push_str("> ");
                    self.prefix.push_str("> ");
                    continue;
                }
                Container::Item { number: None, .. } => out.push_str("- "),
                Container::Item { number: Some(number), .. } => {
                    write!(out, "{number}. ").expect("a String takes any text")
                }
            }
            self.prefix.extend(std::iter::repeat_n(' ', out.len() - start));
        }
    }

    pub fn next_line(&self, out: &mut String) {
        out.extend(["\n", &self.prefix]);
    }

    /// Whether the block starts an item that needs no blank line before it.
    fn is_tight(&self, last_depth: usize) -> bool {
        let depth = self.shown.len();
        let Some(&Container::Item { number, follows }) = self.containers.get(depth) else {
            return false;
        };
        let in_item = matches!(self.containers[..depth].last(), Some(Container::Item { .. }));
        // Only a bullet or a 1 can interrupt a paragraph.
        (follows && last_depth > depth) || (in_item && number.is_none_or(|number| number == 1))
    }
}
