//! The progress bar and the closing summary, on standard error.

use std::io::{Write, stderr};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use indicatif::{DecimalBytes, HumanCount, ProgressBar, ProgressStyle};
use trawl_core::local::Progress;

const REDRAW: Duration = Duration::from_millis(200);
const BAR: &str = "{wide_bar} {human_pos}/{human_len} files, {msg}, {eta} left";

/// Prints a message, which may quote a page.
pub fn say(message: &str) {
    // After `2>&1 | head`, nobody is listening.
    let _ = writeln!(stderr(), "{}", harmless(message));
}

/// `text` with its control characters spelt out, so that it cannot command a terminal.
pub fn harmless(text: &str) -> String {
    let spell = |c: char| match c.is_control() && c != '\n' {
        true => c.escape_default().to_string(),
        false => c.to_string(),
    };
    text.chars().map(spell).collect()
}

pub struct Report {
    progress: Progress,
    started: Instant,
    /// Dropping the sender ends the thread.
    bar: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Report {
    /// The bar is drawn only on a terminal, and only if the job lasts.
    pub fn start(progress: &Progress, with_bar: bool) -> Self {
        let bar = with_bar.then(|| {
            let (running, ended) = channel();
            let progress = progress.clone();
            let is_due = move || ended.recv_timeout(REDRAW) == Err(RecvTimeoutError::Timeout);
            (running, thread::spawn(move || draw(&progress, is_due)))
        });
        Self { progress: progress.clone(), started: Instant::now(), bar }
    }

    /// Clears the bar, and gives the summary.
    pub fn finish(self) -> String {
        if let Some((running, thread)) = self.bar {
            drop(running);
            let _ = thread.join();
        }
        let total = |metric| self.progress.total(metric);
        let counts = [
            ("read", total("filesRead")),
            ("skipped", total("filesSkipped")),
            ("bad", total("filesBad")),
            ("missing", total("filesMissing")),
        ];
        let counts = counts.map(|(what, count)| format!("{} {what}", HumanCount(count))).join(", ");
        let (bytes, time) = (DecimalBytes(total("bytesRead")), self.started.elapsed());
        let listed = total("filesListed");
        let files = if listed == 1 { "file" } else { "files" };
        format!("{} {files}: {counts}; {bytes} in {time:.2?}", HumanCount(listed))
    }
}

fn draw(progress: &Progress, is_due: impl Fn() -> bool) {
    let bar = ProgressBar::new_spinner();
    while is_due() {
        let Some(files) = progress.planned_files() else {
            bar.set_message("listing");
            bar.tick();
            continue;
        };
        if bar.length().is_none() {
            bar.set_style(ProgressStyle::with_template(BAR).expect("a valid template"));
            bar.set_length(files);
        }
        bar.set_position(progress.total("filesRead") + progress.total("filesBad"));
        bar.set_message(DecimalBytes(progress.total("bytesRead")).to_string());
    }
    bar.finish_and_clear();
}
