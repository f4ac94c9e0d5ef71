//! Rows to standard output.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::io::{ErrorKind, IsTerminal, Write, stdout};

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_array::types::{Int64Type, TimestampMicrosecondType};
use serde_json::value::RawValue;
use trawl_core::local::{self, Progress};
use trawl_core::write::JsonLines;
use trawl_core::{Error, Result, Scan};

use crate::report::harmless;

/// The columns that [`listing`] takes.
pub const LISTED: [&str; 3] = ["path", "length", "modificationTime"];

pub fn json_lines(scan: Scan, progress: &Progress) -> Result<()> {
    let encoder = JsonLines::new(&scan.schema())?;
    print(scan, progress, move |batch| Ok(encode(&encoder, batch)))
}

/// A line for each value, nulls too, and for each item of a list. Values keep their JSON
/// spelling, so that a page's control characters never reach the terminal.
pub fn values(scan: Scan, progress: &Progress) -> Result<()> {
    let encoder = JsonLines::new(&scan.schema())?;
    let names: Vec<_> = scan.schema().fields().iter().map(|field| field.name().clone()).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    print(scan, progress, move |batch| {
        let mut text = String::new();
        for row in serde_json::Deserializer::from_slice(&encode(&encoder, batch)).into_iter() {
            let row: HashMap<String, &RawValue> =
                row.map_err(|e| Error::Internal(e.to_string()))?;
            for name in &names {
                let value = row.get(name).map_or("null", |value| value.get());
                let items: Vec<&RawValue> = serde_json::from_str(value).unwrap_or_default();
                if items.is_empty() {
                    let _ = writeln!(text, "{name:width$}  {value}");
                }
                for (index, item) in items.iter().enumerate() {
                    let _ =
                        writeln!(text, "{:width$}  - {item}", if index == 0 { name } else { "" });
                }
            }
            text.push('\n');
        }
        Ok(text.into_bytes())
    })
}

pub fn listing(scan: Scan, long: bool, progress: &Progress) -> Result<()> {
    let is_shown = stdout().is_terminal();
    print(scan, progress, move |batch| {
        let paths = batch.column(0).as_string::<i32>();
        let lengths = batch.column(1).as_primitive::<Int64Type>();
        let times = batch.column(2).as_primitive::<TimestampMicrosecondType>();
        let mut text = String::new();
        for row in 0..batch.num_rows() {
            if long {
                let time = jiff::Timestamp::from_microsecond(times.value(row)).unwrap_or_default();
                let _ = write!(text, "{:>12}  {time:.0}  ", lengths.value(row));
            }
            let _ = writeln!(text, "{}", paths.value(row));
        }
        Ok(if is_shown { harmless(&text) } else { text }.into_bytes())
    })
}

fn encode(encoder: &JsonLines, batch: &RecordBatch) -> Vec<u8> {
    let mut text = Vec::new();
    encoder.encode(batch, &mut text);
    text
}

/// Prints each batch as `spell` spells it, which the reading threads do.
fn print(
    scan: Scan,
    progress: &Progress,
    spell: impl Fn(&RecordBatch) -> Result<Vec<u8>> + Send + Sync + 'static,
) -> Result<()> {
    let texts = local::run(scan, progress, move |_, mut batches, emit| {
        (&mut batches).try_for_each(|batch| emit(spell(&batch?)?))
    })?;
    let mut out = stdout().lock();
    for text in texts {
        match out.write_all(&text?) {
            Ok(()) => {}
            // `head` has seen enough.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => break,
            Err(error) => return Err(trawl_store::Error::from_io("standard output", &error).into()),
        }
    }
    Ok(())
}
