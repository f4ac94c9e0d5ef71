//! Ranged requests that run ahead of the reader within one large file.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::fetch::{self, Job, Request};
use super::task::Task;
use crate::plan::File;

/// The largest ranged request.
pub const PIECE: u64 = 4 << 20;

/// The first request after a seek.
const SMALL: u64 = 256 << 10;

pub struct Pieces {
    task: Arc<Task>,
    file: Arc<File>,
    ahead: VecDeque<(Range<u64>, Request)>,
    /// Where the piece that was taken last ends.
    expected: u64,
    /// How far to fetch ahead. It doubles up to `window` while reading is in order.
    reach: u64,
    window: u64,
    /// Where reading will probably stop.
    horizon: u64,
}

impl Pieces {
    /// Requests the first `window` bytes of the file or of its range, and gives the first piece.
    pub fn start(task: Arc<Task>, file: Arc<File>, window: u64) -> (Self, Request) {
        let Range { start, end } = file.range.clone().unwrap_or(0..file.length);
        // Whether a range starts with a line depends on the character before it, and its last
        // line ends somewhat beyond it.
        let (expected, horizon) = (start.saturating_sub(2), file.length.min(end + SMALL));
        let ahead = VecDeque::new();
        let mut pieces = Self { task, file, ahead, expected, reach: window, window, horizon };
        let first = pieces.take(expected);
        (pieces, first)
    }

    /// Pieces of the same file, fetched only as they are asked for.
    pub fn fork(&self) -> Self {
        let (task, file, ahead) = (self.task.clone(), self.file.clone(), VecDeque::new());
        Self { task, file, ahead, expected: 0, reach: SMALL, window: SMALL, horizon: 0 }
    }

    /// The piece that holds `position`, which is within the file.
    pub fn take(&mut self, position: u64) -> Request {
        while self.ahead.pop_front_if(|(range, _)| !range.contains(&position)).is_some() {}
        if position >= self.horizon || (self.ahead.is_empty() && position != self.expected) {
            (self.horizon, self.reach) = (self.file.length, SMALL);
        }
        let size = self.reach.min(PIECE);
        let mut next = self.ahead.back().map_or(position, |(range, _)| range.end);
        while next < self.horizon && next < position + self.reach {
            let range = next..self.horizon.min(next + size);
            next = range.end;
            let get = fetch::get(self.task.clone(), self.file.clone(), Some(range.clone()), size);
            self.ahead.push_back((range, Job::spawn(get)));
        }
        let (range, request) = self.ahead.pop_front().expect("the position is before the horizon");
        (self.expected, self.reach) = (range.end, self.window.min(2 * self.reach));
        request
    }
}
