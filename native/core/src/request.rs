//! A read as the user asked for it, and as a query narrows it.

use arrow_schema::{Field, Schema};
use serde::{Deserialize, Serialize};
use trawl_fields::Fields;

use crate::columns::{Column, Columns};
use crate::options::{self, bad_value};
use crate::{Error, Filter, ReadOptions, Result, Rows, Session};

/// Paths and options that have been checked. Making one does no I/O.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadRequest {
    pub paths: Vec<String>,
    pub options: ReadOptions,
    pub session: Session,
    #[serde(with = "crate::schema")]
    ordinary: Schema,
    #[serde(with = "crate::schema")]
    metadata: Schema,
}

impl ReadRequest {
    /// Checks a read of `paths`, and of those in the options `path` and `paths`.
    ///
    /// A user's schema chooses the ordinary columns, their order, and the types of fields.
    pub fn new(
        mut paths: Vec<String>,
        options: &[(String, String)],
        mut session: Session,
        user_schema: Option<&Schema>,
    ) -> Result<Self> {
        let given = options::parse(options::read::OPTIONS, options)?;
        given.apply(&mut session);
        if given.zone.is_some() {
            session.time_zone()?;
        }
        let mut options = given.options;
        options.settle(&session)?;
        if options.rows == Rows::Line && options.fields.is_some() {
            let cause = "fields come from whole pages, so they need rows=file or rows=entry";
            return Err(bad_value("rows", cause));
        }
        let mut columns = Columns::new(&options, parse_fields(&options)?)?;
        if let Some(schema) = user_schema {
            columns.impose(schema.fields())?;
        }
        paths.extend(given.paths);
        if paths.is_empty() {
            let mend = "no path to read: give one to load(), or in the option path";
            return Err(Error::Invalid(mend.into()));
        }
        let schema = |ordinary| {
            let offers = columns.offers.iter().filter(|offer| offer.ordinary == ordinary);
            Schema::new(offers.map(|offer| offer.field.clone()).collect::<Vec<_>>())
        };
        Ok(Self { paths, options, session, ordinary: schema(true), metadata: schema(false) })
    }

    /// The columns of `select *`.
    pub fn schema(&self) -> Schema {
        self.ordinary.clone()
    }

    /// The columns that can also be selected by name.
    pub fn metadata_columns(&self) -> Schema {
        self.metadata.clone()
    }

    /// What the name stands for. A field may have taken the name of one of our columns.
    pub(crate) fn column(&self, name: &str) -> Option<Column> {
        self.columns().ok()?.find(name).ok().map(|offer| offer.column.clone())
    }

    /// Every field, in the types of the user's schema.
    pub(crate) fn fields(&self) -> Result<Option<Fields>> {
        let Some(fields) = parse_fields(&self.options)? else { return Ok(None) };
        let as_typed = |field: &arrow_schema::FieldRef| {
            let mut columns = self.ordinary.fields().iter();
            let typed = columns.find(|column| column.name().eq_ignore_ascii_case(field.name()))?;
            Some(Field::clone(typed).with_name(field.name()))
        };
        let types = fields.schema().iter().filter_map(as_typed).collect();
        fields.retype(&types).map(Some).map_err(|cause| bad_value("fields", cause))
    }

    fn columns(&self) -> Result<Columns> {
        Columns::new(&self.options, self.fields()?)
    }
}

fn parse_fields(options: &ReadOptions) -> Result<Option<Fields>> {
    let fields = options.fields.as_deref().map(Fields::parse).transpose();
    fields.map_err(|cause| bad_value("fields", cause))
}

/// What one query needs of a read. It travels to executors as JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scan {
    pub request: ReadRequest,
    /// The source of each column of [`schema`](Self::schema).
    pub columns: Vec<Column>,
    pub filters: Vec<Filter>,
    /// No partition need give more rows than this.
    pub limit: Option<u64>,
    #[serde(with = "crate::schema")]
    schema: Schema,
}

impl Scan {
    /// `wanted` may hold metadata columns, parts of structs, or nothing. `None` is `select *`.
    pub fn new(
        request: ReadRequest,
        wanted: Option<&Schema>,
        filters: Vec<Filter>,
        limit: Option<u64>,
    ) -> Result<Self> {
        let offered = request.columns()?;
        let pick = |field: &arrow_schema::FieldRef| {
            offered.pick(field).map(|offer| (offer.column, offer.field))
        };
        let wanted = wanted.unwrap_or(&request.ordinary).fields();
        let (columns, fields): (_, Vec<_>) = wanted.iter().map(pick).collect::<Result<_>>()?;
        Ok(Self { request, columns, filters, limit, schema: Schema::new(fields) })
    }

    /// The schema of the batches.
    pub fn schema(&self) -> Schema {
        self.schema.clone()
    }

    /// Whether files are opened. If not, the listing gives every row.
    pub fn fetches(&self) -> bool {
        self.request.options.rows != Rows::File || !self.columns.iter().all(Column::is_listed)
    }

    pub(crate) fn wants(&self, column: &Column) -> bool {
        self.columns.contains(column)
    }
}
