//! Pages in, a row each; Arrow arrays out.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_schema::DataType;
use jiff::tz::TimeZone;
use trawl_html::{Document, Hints, ParseError, Parser};

use crate::column::{Column, project};
use crate::page::{Page, Workspace};
use crate::record::Record;
use crate::spec::Fields;

/// Why a page is bad. It names each field that failed, and the text.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct PageError(String);

/// What a user is told of a panic.
pub fn bug_report(panic: Box<dyn Any + Send>) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
    format!("a bug in Trawl stopped the work; please report it: {text}")
}

/// Evaluates fields on one page after another, and collects their values as columns.
///
/// Each `append` adds exactly one row, also when it fails: then the values that failed are null,
/// and the others are kept. Call [`Extractor::finish`] before [`Extractor::bytes`] reaches 1 GiB.
pub struct Extractor {
    fields: Fields,
    /// A struct of the columns to hand out.
    output: DataType,
    /// A struct of all the fields.
    rows: Column,
    zone: TimeZone,
    parser: Parser,
    record: Record,
    workspace: Workspace,
}

impl Extractor {
    /// `zone` is that of timestamps with no offset.
    pub fn new(fields: &Fields, zone: TimeZone) -> Extractor {
        Extractor::checking(fields, fields, zone)
    }

    /// Evaluates `all`, so that errors do not depend on what is selected, and hands out `wanted`,
    /// which is a [`Fields::select`] of it with the same types.
    pub fn checking(wanted: &Fields, all: &Fields, zone: TimeZone) -> Extractor {
        Extractor {
            fields: all.clone(),
            output: DataType::Struct(wanted.schema()),
            rows: Column::new(&DataType::Struct(all.schema())),
            zone,
            parser: Parser::new(),
            record: Record::new(&all.0),
            workspace: Workspace::default(),
        }
    }

    /// Adds the row of a page. `address` is the URL that it was fetched from, if that is known.
    pub fn append(&mut self, page: &str, address: Option<&str>) -> Result<(), PageError> {
        self.guarded(|this| this.add_row(page.len(), address, Input::Text(page)))
    }

    /// Like [`Extractor::append`], for a page whose charset is yet to be found.
    pub fn append_bytes(
        &mut self,
        page: &[u8],
        hints: &Hints,
        address: Option<&str>,
    ) -> Result<(), PageError> {
        self.guarded(|this| this.add_row(page.len(), address, Input::Bytes(page, hints)))
    }

    /// Adds a row in which every field is null.
    pub fn append_null(&mut self) {
        self.rows.members().iter_mut().for_each(Column::push_null);
        self.rows.commit();
    }

    /// The rows since the last [`Extractor::finish`].
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The size of the rows so far.
    pub fn bytes(&self) -> usize {
        self.rows.bytes()
    }

    /// Takes the rows so far, as one array for each field.
    pub fn finish(&mut self) -> Vec<ArrayRef> {
        project(&self.rows.finish(), &self.output).as_struct().columns().to_vec()
    }

    fn add_row(
        &mut self,
        size: usize,
        address: Option<&str>,
        input: Input,
    ) -> Result<(), PageError> {
        if self.fields.0.is_empty() {
            self.rows.commit();
            return Ok(());
        }
        let document = match input.parse(&mut self.parser) {
            Ok(document) => document,
            Err(error) => {
                self.append_null();
                return Err(PageError(error.to_string()));
            }
        };
        let mut page = Page::new(document, size, address, &self.zone, &mut self.workspace);
        self.record.write_page(&mut page, self.rows.members());
        self.rows.commit();
        page.into_faults().map_or(Ok(()), |faults| Err(PageError(faults)))
    }

    /// Turns a panic into the page's error and a row of nulls.
    fn guarded(
        &mut self,
        add_row: impl FnOnce(&mut Extractor) -> Result<(), PageError>,
    ) -> Result<(), PageError> {
        let rows = self.len();
        catch_unwind(AssertUnwindSafe(|| add_row(self))).unwrap_or_else(|panic| {
            // Whatever the page was using may be in any state.
            (self.parser, self.record, self.workspace) =
                (Parser::new(), Record::new(&self.fields.0), Workspace::default());
            self.rows.truncate(rows);
            self.append_null();
            Err(PageError(bug_report(panic)))
        })
    }
}

#[derive(Clone, Copy)]
enum Input<'a> {
    Text(&'a str),
    Bytes(&'a [u8], &'a Hints<'a>),
}

impl<'a> Input<'a> {
    fn parse(self, parser: &'a mut Parser) -> Result<Document<'a>, ParseError> {
        match self {
            Input::Text(text) => parser.parse(text),
            Input::Bytes(bytes, hints) => parser.parse_bytes(bytes, hints),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::column::Values;

    #[test]
    fn a_panic_midway_becomes_a_null_row_between_good_ones() {
        let spec = r#"{"n": {"css": "b", "type": "int"}, "items": [{"css": "p", "fields": {"text": "b"}}]}"#;
        let fields = Fields::parse(spec).unwrap();
        let [mut hit, mut spared] = [(); 2].map(|()| Extractor::new(&fields, TimeZone::UTC));

        hit.append("<p><b>1", None).unwrap();
        let error = hit.guarded(|this| {
            let [n, items] = this.rows.members() else { unreachable!() };
            n.push_null();
            items.items().push_null();
            let Values::Text { text, .. } = &mut items.items().members()[0].values else {
                unreachable!()
            };
            text.push_str("half a value");
            panic!("out of {}", "luck")
        });
        hit.append("<p><b>2", None).unwrap();

        spared.append("<p><b>1", None).unwrap();
        spared.append_null();
        spared.append("<p><b>2", None).unwrap();
        assert!(error.unwrap_err().to_string().ends_with("out of luck"));
        assert_eq!(hit.finish(), spared.finish());
    }

    #[test]
    fn moves_between_threads() {
        let mut extractor = Extractor::new(&Fields::parse(r#"{"a": "a"}"#).unwrap(), TimeZone::UTC);
        let rows =
            std::thread::spawn(move || extractor.append("<a>", None).map(|()| extractor.len()));
        assert_eq!(rows.join().unwrap().unwrap(), 1);
    }
}
