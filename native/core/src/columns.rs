//! Which columns a read offers, and where their values come from.

use arrow_schema::{DataType, Field};
use serde::{Deserialize, Serialize};
use trawl_fields::Fields;

use crate::options::{bad_value, suggest};
use crate::plan::PartitionColumns;
use crate::schema::{timestamp, type_name};
use crate::{Error, Mode, ReadOptions, Result, Rows};

/// The source of a column's values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Column {
    Path,
    ModificationTime,
    Length,
    Content,
    Text,
    Charset,
    Offset,
    Value,
    Entry,
    Status,
    ContentType,
    Error,
    /// The field of this name.
    Field(String),
    /// The partition column at this position.
    Partition(usize),
}

impl Column {
    /// Whether a listing alone gives its values.
    pub fn is_listed(&self) -> bool {
        matches!(self, Self::Path | Self::ModificationTime | Self::Length | Self::Partition(_))
    }
}

/// A column that a read can give.
#[derive(Clone)]
pub(crate) struct Offer {
    pub column: Column,
    pub field: Field,
    /// Whether `select *` gives it. The others are Spark's metadata columns.
    pub ordinary: bool,
}

impl Offer {
    fn new(column: Column, name: &str, data_type: DataType, ordinary: bool) -> Self {
        Self { column, field: Field::new(name, data_type, true), ordinary }
    }

    fn is_named(&self, name: &str) -> bool {
        self.field.name().eq_ignore_ascii_case(name)
    }
}

/// All the columns of a read. The ordinary ones are in their order.
pub(crate) struct Columns {
    pub offers: Vec<Offer>,
    fields: Option<Fields>,
}

impl Columns {
    pub fn new(options: &ReadOptions, fields: Option<Fields>) -> Result<Self> {
        let mut columns = Self { offers: built_in(options.rows, fields.is_some()), fields };
        for field in &columns.fields.as_ref().map(Fields::schema).unwrap_or_default() {
            columns.add("fields", Column::Field(field.name().clone()), field)?;
        }
        if let Some(ddl) = &options.partition_columns {
            let parsed = PartitionColumns::parse(ddl);
            let parsed = parsed.map_err(|why| bad_value("partitionColumns", why))?;
            for (position, field) in parsed.fields().iter().enumerate() {
                columns.add("partitionColumns", Column::Partition(position), field)?;
            }
        }
        if options.mode == Mode::Permissive {
            columns.offers.push(Offer::new(Column::Error, "error", DataType::Utf8, true));
        }
        for name in &options.extra_columns {
            let position = columns.position(name).map_err(|why| bad_value("extraColumns", why))?;
            if !columns.offers[position].ordinary {
                let offer = Offer { ordinary: true, ..columns.offers.remove(position) };
                let before_error = usize::from(options.mode == Mode::Permissive);
                columns.offers.insert(columns.offers.len() - before_error, offer);
            }
        }
        Ok(columns)
    }

    /// Adds a column that the user named in `option`. It hides a metadata column of its name, or
    /// one that `rows=entry` adds.
    fn add(&mut self, option: &str, column: Column, field: &Field) -> Result<()> {
        let name = field.name();
        let yields = |offer: &Offer| match offer.column {
            Column::Entry | Column::Status | Column::ContentType => true,
            _ => !offer.ordinary,
        };
        self.offers.retain(|offer| !(offer.is_named(name) && yields(offer)));
        if name.eq_ignore_ascii_case("error") || self.offers.iter().any(|o| o.is_named(name)) {
            let cause = format!("the name '{name}' is taken by another column; choose another");
            return Err(bad_value(option, cause));
        }
        self.offers.push(Offer::new(column, name, field.data_type().clone(), true));
        Ok(())
    }

    fn position(&self, name: &str) -> Result<usize, String> {
        self.offers.iter().position(|offer| offer.is_named(name)).ok_or_else(|| {
            let names: Vec<_> = self.offers.iter().map(|o| o.field.name().as_str()).collect();
            let mend = if name.eq_ignore_ascii_case("error") {
                "set the option mode=PERMISSIVE".into()
            } else {
                suggest(name, &names)
            };
            format!("there is no column '{name}'; {mend}")
        })
    }

    pub fn find(&self, name: &str) -> Result<&Offer, String> {
        Ok(&self.offers[self.position(name)?])
    }

    /// The column that `wanted` asks for, under that name and in that type.
    pub fn pick(&self, wanted: &Field) -> Result<Offer> {
        let invalid = |cause| Error::Invalid(format!("bad schema: {cause}"));
        let offer = self.find(wanted.name()).map_err(invalid)?;
        let data_type = match (&offer.column, &self.fields) {
            (Column::Field(name), Some(fields)) => {
                let one = vec![wanted.clone().with_name(name)].into();
                let picked = fields.retype(&one).and_then(|fields| fields.select(&one));
                picked.map_err(|why| invalid(why.to_string()))?.schema()[0].data_type().clone()
            }
            _ if wanted.data_type() == offer.field.data_type() => wanted.data_type().clone(),
            _ => {
                return Err(invalid(format!(
                    "the column '{}' has the type {}, not {}",
                    wanted.name(),
                    type_name(offer.field.data_type()),
                    type_name(wanted.data_type())
                )));
            }
        };
        Ok(Offer::new(offer.column.clone(), wanted.name(), data_type, true))
    }

    /// Makes the columns of a user's schema the ordinary ones. `error` stays, since without it
    /// a bad file would look like a page with no matches.
    pub fn impose(&mut self, schema: &arrow_schema::Fields) -> Result<()> {
        let mut offers = schema.iter().map(|field| self.pick(field)).collect::<Result<Vec<_>>>()?;
        for offer in self.offers.drain(..) {
            match offers.iter().filter(|chosen| chosen.column == offer.column).count() {
                0 => offers.push(Offer { ordinary: offer.column == Column::Error, ..offer }),
                1 => {}
                _ => {
                    let name = offer.field.name();
                    return Err(Error::Invalid(format!("bad schema: '{name}' is in it twice")));
                }
            }
        }
        self.offers = offers;
        Ok(())
    }
}

fn built_in(rows: Rows, has_fields: bool) -> Vec<Offer> {
    use DataType::{Binary, Int32, Int64, Utf8};
    let as_binary_file = rows == Rows::File && !has_fields;
    let mut offers = vec![
        Offer::new(Column::Path, "path", Utf8, true),
        Offer::new(Column::ModificationTime, "modificationTime", timestamp(), as_binary_file),
        Offer::new(Column::Length, "length", Int64, as_binary_file),
    ];
    if rows == Rows::Entry {
        offers.extend([
            Offer::new(Column::Entry, "entry", Utf8, true),
            Offer::new(Column::Status, "status", Int32, true),
            Offer::new(Column::ContentType, "contentType", Utf8, true),
        ]);
    }
    if rows == Rows::Line {
        offers.extend([
            Offer::new(Column::Offset, "offset", Int64, true),
            Offer::new(Column::Value, "value", Utf8, true),
        ]);
    } else {
        offers.extend([
            Offer::new(Column::Content, "content", Binary, !has_fields),
            Offer::new(Column::Text, "text", Utf8, false),
            Offer::new(Column::Charset, "charset", Utf8, false),
        ]);
    }
    offers
}
