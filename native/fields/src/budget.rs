//! The limit on what one field may make of one page. Matches inside matches and spanning cells
//! repeat a page's text, so that without it a small page could fill an executor's memory.

const FLOOR: usize = 16 << 20;
const PAGE_MULTIPLE: usize = 32;
/// Arrow's offsets have 32 bits, and the batch may already hold other pages.
const CEILING: usize = 1 << 30;

/// What a value costs besides its text.
pub const VALUE_BYTES: usize = 8;
/// Searching costs too, as it may find nothing. At this rate one list of matches, nested as deep
/// as a page can be, stays within the limit.
const NODES_PER_BYTE: usize = 16;

#[derive(Debug)]
pub struct TooLarge;

/// The bytes that a field has left.
#[derive(Clone, Copy)]
pub struct Budget(usize);

impl Budget {
    pub fn for_page(bytes: usize) -> Budget {
        Budget(bytes.saturating_mul(PAGE_MULTIPLE).saturating_add(FLOOR).min(CEILING))
    }

    pub fn left(self) -> usize {
        self.0
    }

    pub fn spend(&mut self, bytes: usize) -> Result<(), TooLarge> {
        self.0 = self.0.checked_sub(bytes).ok_or(TooLarge)?;
        Ok(())
    }

    pub fn visit(&mut self, nodes: usize) -> Result<(), TooLarge> {
        self.spend(nodes / NODES_PER_BYTE)
    }

    pub fn explain(self) -> String {
        format!(
            "it is over the limit of {} bytes ({} MiB plus {PAGE_MULTIPLE} times the page's size, and 1 GiB at most), \
             as nested matches, spanning cells or a search from each record repeat the page; narrow the selector",
            self.0,
            FLOOR >> 20
        )
    }
}
