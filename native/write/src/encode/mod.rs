//! Rows to lines of text.

mod csv;
mod json;
mod scalar;

use arrow_array::RecordBatch;
use arrow_schema::Schema;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::columns::{Column, Type};
use crate::rows::{Cells, Leaf, Value, arrow_rows};
use crate::{Columns, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    /// JSON Lines.
    Json { keep_nulls: bool },
    /// RFC 4180.
    Csv { header: bool, escape_formulas: bool },
    /// One string column. If `strict`, a row that would not read back as itself is an error.
    Text { strict: bool },
}

impl Format {
    pub(crate) fn suffix(self) -> &'static str {
        match self {
            Self::Json { .. } => ".json",
            Self::Csv { .. } => ".csv",
            Self::Text { .. } => ".txt",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Encoder {
    pub format: Format,
    pub columns: Vec<Column>,
    /// Timestamps are spelt in this zone, with their offset.
    #[serde(with = "jiff::fmt::serde::tz::required")]
    zone: TimeZone,
}

impl Encoder {
    /// Refuses columns that `format` cannot hold.
    pub fn new(format: Format, columns: Vec<Column>, zone: TimeZone) -> Result<Self> {
        let nested = columns.iter().find(|column| column.kind.is_nested());
        let refusal = match (format, &columns[..], nested) {
            (_, [], _) => "there are no columns to write".to_owned(),
            (Format::Csv { .. }, _, Some(Column { name, .. })) => format!(
                "CSV cannot hold the nested column '{name}'; apply to_json to it, or use \
                 outputFormat=json"
            ),
            (Format::Text { .. }, [Column { name, kind }], _) if !matches!(kind, Type::String) => {
                format!("text needs a string column; cast '{name}', or use outputFormat=json")
            }
            (Format::Text { .. }, [_, _, ..], _) => format!(
                "text needs one string column, and there are {}; select one, or use \
                 outputFormat=json",
                columns.len()
            ),
            _ => return Ok(Self { format, columns, zone }),
        };
        Err(Error::Invalid(refusal))
    }

    /// What each file starts with.
    pub fn header(&self) -> Vec<u8> {
        let mut out = Vec::new();
        if let Format::Csv { header: true, escape_formulas } = self.format {
            let names = self.columns.iter().map(|column| Leaf::String(column.name.as_bytes()));
            csv::record(names, escape_formulas, &self.zone, &mut out);
        }
        out
    }

    /// Appends the line of `row`, which may have further cells after the encoder's columns.
    pub fn encode<'a>(&'a self, row: impl Cells<'a>, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        let leaf = |index| match row.get(index, &self.columns[index].kind) {
            Value::Leaf(leaf) => leaf,
            _ => unreachable!("`new` lets nested columns into JSON only"),
        };
        match self.format {
            Format::Text { strict } => return self.line(leaf(0), strict, out),
            Format::Csv { escape_formulas, .. } => {
                csv::record((0..self.columns.len()).map(leaf), escape_formulas, &self.zone, out);
            }
            Format::Json { keep_nulls } => {
                json::Writer { keep_nulls, zone: &self.zone, out }.object(row, &self.columns)?;
                out.push(b'\n');
            }
        }
        // Spark's strings may hold any bytes. One check of the line is cheaper than one of each.
        if simdutf8::basic::from_utf8(&out[start..]).is_err() {
            let line = out.split_off(start);
            out.extend_from_slice(String::from_utf8_lossy(&line).as_bytes());
        }
        Ok(())
    }

    fn line(&self, leaf: Leaf, strict: bool, out: &mut Vec<u8>) -> Result<()> {
        let refuse = |what: &str| {
            Err(Error::Value(format!(
                "column '{}' holds {what}, which would not read back from a line of text; use \
                 outputFormat=json, or strictText=false to write it as Spark does",
                self.columns[0].name
            )))
        };
        match leaf {
            Leaf::String(text) if strict && find(text, is_line_break).is_some() => {
                return refuse("a line break");
            }
            Leaf::String(text) => out.extend_from_slice(text),
            _ if strict => return refuse("a null"),
            _ => {}
        }
        out.push(b'\n');
        Ok(())
    }
}

/// Encodes Arrow batches as JSON Lines, for output that is not a file. Timestamps are in UTC.
#[derive(Clone, Debug)]
pub struct JsonLines(Encoder);

impl JsonLines {
    pub fn new(schema: &Schema) -> Result<Self> {
        let Columns(columns) = Columns::from_arrow(schema)?;
        Encoder::new(Format::Json { keep_nulls: false }, columns, TimeZone::UTC).map(Self)
    }

    /// Appends a line for each row of `batch`, which has the schema given to [`new`](Self::new).
    pub fn encode(&self, batch: &RecordBatch, out: &mut Vec<u8>) {
        for row in arrow_rows(batch) {
            self.0.encode(row, out).expect("JSON holds every value that Arrow columns may have");
        }
    }
}

fn is_line_break(byte: u8) -> bool {
    (byte == b'\n') | (byte == b'\r')
}

/// The first byte that is `special`. A block is tested whole and with no branch, which compiles
/// to vector instructions if `special` has no branch either.
#[inline]
fn find(text: &[u8], special: impl Fn(u8) -> bool) -> Option<usize> {
    const BLOCK: usize = 16;
    let is_plain =
        |block: &[u8; BLOCK]| !block.iter().fold(false, |any, &byte| any | special(byte));
    let (blocks, _) = text.as_chunks();
    let plain = blocks.iter().take_while(|block| is_plain(block)).count();
    if plain == blocks.len() && text.last_chunk().is_some_and(is_plain) {
        return None;
    }
    let skipped = plain * BLOCK;
    text[skipped..].iter().position(|&byte| special(byte)).map(|at| skipped + at)
}
