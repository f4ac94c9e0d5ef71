//! The options and filters that turn down files which the paths match.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use trawl_store::{Object, Root};

use super::PartitionColumns;
use super::span::{Span, split_name};
use crate::filter::{Facts, Filter, Op, Value};
use crate::glob::{self, Segment};
use crate::options::bad_value;
use crate::{Column, Error, ReadRequest, Result};

pub(super) struct Sieve {
    /// The alternatives of `pathGlobFilter`.
    names: Option<Vec<Segment>>,
    condition: Option<Filter<Column>>,
    paths: Vec<Span>,
    columns: Option<(PartitionColumns, TimeZone)>,
}

/// A folder's partition values. A bad one is an error only once a file below it is wanted.
pub(super) type Partitions = Result<Vec<Option<Value>>>;

impl Sieve {
    /// Lets everything through.
    pub fn open() -> Self {
        Self { names: None, condition: None, paths: vec![Span::prefixed("")], columns: None }
    }

    pub fn new(request: &ReadRequest, filters: &[Filter]) -> Result<Self> {
        let options = &request.options;
        let bind = |filter: &Filter| {
            let fault = || Error::Internal(format!("a listing cannot decide {filter:?}"));
            filter.bind(request).ok_or_else(fault)
        };
        let mut conditions = filters.iter().map(bind).collect::<Result<Vec<_>>>()?;
        let modified = |op, time: Timestamp| Filter::Compare {
            column: Column::ModificationTime,
            op,
            value: Value::Int(time.as_microsecond()),
        };
        conditions.extend(options.modified_before.map(|time| modified(Op::Lt, time)));
        conditions.extend(options.modified_after.map(|time| modified(Op::Gt, time)));
        let names = options.path_glob_filter.as_deref().map(name_filter).transpose();
        let columns = PartitionColumns::of(request)?;
        let (is_needed, condition) = (!conditions.is_empty(), Filter::And(conditions));
        Ok(Self {
            names: names.map_err(|cause| bad_value("pathGlobFilter", cause))?,
            paths: condition.path_spans(),
            condition: is_needed.then_some(condition),
            columns: match columns.fields() {
                [] => None,
                _ => Some((columns, request.session.time_zone()?)),
            },
        })
    }

    /// Disjoint spans, in order, that hold every path which may pass.
    pub fn paths(&self) -> &[Span] {
        &self.paths
    }

    pub fn partitions(&self, root: &Root, folder: &str) -> Partitions {
        let Some((columns, zone)) = &self.columns else { return Ok(Vec::new()) };
        columns.typed(&root.at(folder), zone)
    }

    /// False only if no file below `folder` passes.
    pub fn may_pass_below(&self, root: &Root, folder: &str, partitions: &Partitions) -> bool {
        self.may_hold(root, folder, None, partitions)
    }

    pub fn passes(&self, root: &Root, object: &Object, partitions: &Partitions) -> Result<bool> {
        let file = (Value::Int(object.length as i64), Value::Int(object.modified * 1000));
        let passes =
            self.fits_name(&object.key) && self.may_hold(root, &object.key, Some(file), partitions);
        match partitions {
            Err(error) if passes => Err(error.clone()),
            _ => Ok(passes),
        }
    }

    /// Whether a file that no listing found passes.
    pub fn passes_named(&self, root: &Root, object: &Object) -> Result<bool> {
        self.passes(root, object, &self.partitions(root, split_name(&object.key).0))
    }

    /// False only if the file of `key` does not pass, whatever its length and time.
    pub fn may_pass(&self, root: &Root, key: &str) -> bool {
        // What holds of no path that starts with the key does not hold of the key.
        let partitions = || self.partitions(root, split_name(key).0);
        self.fits_name(key)
            && (self.condition.is_none() || self.may_hold(root, key, None, &partitions()))
    }

    fn fits_name(&self, key: &str) -> bool {
        let (_, name) = split_name(key);
        let fits = |segment: &Segment| match segment {
            Segment::Name(wanted) => wanted == name,
            Segment::Wildcard(wildcard) => wildcard.matches(name),
            Segment::AnyDepth => true,
        };
        self.names.as_ref().is_none_or(|names| names.iter().any(fits))
    }

    fn may_hold(
        &self,
        root: &Root,
        key: &str,
        file: Option<(Value, Value)>,
        partitions: &Partitions,
    ) -> bool {
        self.condition.as_ref().is_none_or(|condition| {
            let path = Value::Text([root.as_str(), key].concat());
            let partitions = partitions.as_deref().unwrap_or_default();
            condition.may_hold(&Facts { path, file, partitions })
        })
    }
}

fn name_filter(glob: &str) -> Result<Vec<Segment>, String> {
    if glob.contains('/') {
        return Err("it is matched against a file's name, which holds no slash; \
                    put the folders in the path to load"
            .into());
    }
    // With no slash in the glob, a longer pattern comes from `**`, which has a short one too.
    let names = glob::parse(glob)?.into_iter().filter_map(|pattern| match &pattern[..] {
        [name] | [name @ Segment::AnyDepth, _] => Some(name.clone()),
        _ => None,
    });
    Ok(names.collect())
}
