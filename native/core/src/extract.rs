//! Fields from pages that are already in a column: `trawl_extract`.

use std::borrow::Cow;
use std::io::Read;
use std::sync::Arc;

use arrow_array::{RecordBatch, StringArray};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use serde::Deserialize;
use trawl_fields::{Extractor, Fields, Hints};

use crate::options::choice;
use crate::read::inflate::{self, Codec};
use crate::{Error, Result, Session};

/// As the default of `maxFileSize`.
const LARGEST_INFLATED: u64 = 256 << 20;

/// The constant arguments of `trawl_extract`, and the session's time zone.
#[derive(Deserialize)]
pub struct ExtractCall {
    pub fields: String,
    pub mode: Option<String>,
    pub zone: String,
}

/// Makes a row of each page that it is given.
pub struct PageExtractor {
    extractor: Extractor,
    schema: SchemaRef,
    permissive: bool,
}

impl PageExtractor {
    pub fn new(call: &ExtractCall) -> Result<Self> {
        let bad = |name, cause| Error::Invalid(format!("trawl_extract: bad {name}: {cause}"));
        let fields = Fields::parse(&call.fields).map_err(|why| bad("fields", why.to_string()))?;
        let mode = call.mode.as_deref().unwrap_or("FAILFAST");
        let permissive = choice(mode, &[("FAILFAST", false), ("PERMISSIVE", true)]);
        let permissive = permissive.map_err(|why| bad("mode", why))?;

        let mut columns = fields.schema().to_vec();
        if permissive {
            if columns.iter().any(|column| column.name().eq_ignore_ascii_case("error")) {
                return Err(bad("fields", "PERMISSIVE takes the name 'error'".into()));
            }
            columns.push(Arc::new(Field::new("error", DataType::Utf8, true)));
        }
        let zone = Session { zone: call.zone.clone(), ..Session::local() }.time_zone()?;
        let schema = Arc::new(Schema::new(columns));
        Ok(Self { extractor: Extractor::new(&fields, zone), schema, permissive })
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Text is UTF-8, whatever the page declares. Other bytes are read as a file's are.
    pub fn extract(&mut self, page: &[u8], is_text: bool) -> Result<RecordBatch> {
        let fault = self.append(page, is_text).err();
        let mut columns = self.extractor.finish();
        match fault {
            _ if self.permissive => columns.push(Arc::new(StringArray::from(vec![fault]))),
            Some(cause) => {
                return Err(Error::Invalid(format!(
                    "trawl_extract: {cause}. To keep a bad page's row, with the cause in the \
                     field `error`, give 'PERMISSIVE' as the third argument"
                )));
            }
            None => {}
        }
        RecordBatch::try_new(self.schema.clone(), columns)
            .map_err(|error| Error::Internal(error.to_string()))
    }

    fn append(&mut self, page: &[u8], is_text: bool) -> Result<(), String> {
        let outcome = if is_text {
            // Spark lets a string hold any bytes.
            let text = simdutf8::basic::from_utf8(page).map(Cow::Borrowed);
            let text = text.unwrap_or_else(|_| String::from_utf8_lossy(page));
            self.extractor.append(text.strip_prefix('\u{feff}').unwrap_or(&text), None)
        } else {
            let page = inflated(page).inspect_err(|_| self.extractor.append_null())?;
            self.extractor.append_bytes(&page, &Hints::default(), None)
        };
        outcome.map_err(|error| error.to_string())
    }
}

fn inflated(stored: &[u8]) -> Result<Cow<'_, [u8]>, String> {
    if Codec::of(stored).is_none() {
        return Ok(stored.into());
    }
    let mut page = Vec::new();
    inflate::stream(stored)
        .and_then(|stream| stream.take(LARGEST_INFLATED + 1).read_to_end(&mut page))
        .map_err(|error| format!("a page is bad: {error}"))?;
    if page.len() as u64 > LARGEST_INFLATED {
        return Err(format!("a page inflates past the limit of {} MiB", LARGEST_INFLATED >> 20));
    }
    Ok(page.into())
}
