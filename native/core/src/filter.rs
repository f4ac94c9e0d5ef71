//! Conditions that a listing can decide: on a file's path, length, time and partition columns.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use crate::plan::span::Span;
use crate::{Column, ReadRequest};

/// A condition of a query, with SQL's nulls. `C` names a column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Filter<C = String> {
    Compare { column: C, op: Op, value: Value },
    In { column: C, values: Vec<Value> },
    IsNull(C),
    StartsWith { column: C, text: String },
    EndsWith { column: C, text: String },
    Contains { column: C, text: String },
    And(Vec<Filter<C>>),
    Or(Vec<Filter<C>>),
    Not(Box<Filter<C>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Op {
    Eq,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Op {
    fn holds(self, order: Ordering) -> bool {
        match self {
            Op::Eq => order.is_eq(),
            Op::Lt => order.is_lt(),
            Op::Le => order.is_le(),
            Op::Gt => order.is_gt(),
            Op::Ge => order.is_ge(),
        }
    }
}

/// A value in its column's type. A date is days, a time microseconds, and a decimal is unscaled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
}

impl Value {
    /// `None` is SQL's null.
    fn compare(&self, other: &Value) -> Option<Ordering> {
        match (self, other) {
            (Value::Bool(a), Value::Bool(b)) => a.partial_cmp(b),
            (Value::Int(a), Value::Int(b)) => a.partial_cmp(b),
            (Value::Int(a), Value::Float(_)) => Value::Float(*a as f64).compare(other),
            (Value::Float(_), Value::Int(b)) => self.compare(&Value::Float(*b as f64)),
            // In Spark, NaN equals itself and is greater than every other number.
            (Value::Float(a), Value::Float(b)) => {
                a.partial_cmp(b).or_else(|| a.is_nan().partial_cmp(&b.is_nan()))
            }
            (Value::Text(a), Value::Text(b)) => a.partial_cmp(b),
            _ => None,
        }
    }

    /// The order of an `In` list, with nulls first.
    fn order(&self, other: &Value) -> Ordering {
        let by_null = || (*self != Value::Null).cmp(&(*other != Value::Null));
        self.compare(other).unwrap_or_else(by_null)
    }

    fn text(&self) -> Option<&str> {
        if let Value::Text(text) = self { Some(text) } else { None }
    }
}

impl Filter {
    /// Whether planning applies this in full. If not, it has no place in a [`Scan`](crate::Scan).
    pub fn is_exact(&self, request: &ReadRequest) -> bool {
        self.bind(request).is_some()
    }

    /// The same condition, ready to be tested, if a listing gives all its columns.
    pub(crate) fn bind(&self, request: &ReadRequest) -> Option<Filter<Column>> {
        let bind = |name: &str| request.column(name).filter(Column::is_listed);
        let all =
            |filters: &[Filter]| filters.iter().map(|f| f.bind(request)).collect::<Option<_>>();
        Some(match self {
            Filter::Compare { column, op, value } => {
                Filter::Compare { column: bind(column)?, op: *op, value: value.clone() }
            }
            Filter::In { column, values } => {
                let mut values = values.clone();
                values.sort_by(Value::order);
                Filter::In { column: bind(column)?, values }
            }
            Filter::IsNull(column) => Filter::IsNull(bind(column)?),
            Filter::StartsWith { column, text } => {
                Filter::StartsWith { column: bind(column)?, text: text.clone() }
            }
            Filter::EndsWith { column, text } => {
                Filter::EndsWith { column: bind(column)?, text: text.clone() }
            }
            Filter::Contains { column, text } => {
                Filter::Contains { column: bind(column)?, text: text.clone() }
            }
            Filter::And(filters) => Filter::And(all(filters)?),
            Filter::Or(filters) => Filter::Or(all(filters)?),
            Filter::Not(filter) => Filter::Not(Box::new(filter.bind(request)?)),
        })
    }
}

/// What is known of one file, or of every file below one folder.
pub(crate) struct Facts<'a> {
    /// The file's path, or the folder's.
    pub path: Value,
    /// A file's length and time.
    pub file: Option<(Value, Value)>,
    /// `None` for a partition column whose folder has not come yet.
    pub partitions: &'a [Option<Value>],
}

impl Facts<'_> {
    /// `None` if it differs between the files.
    fn value(&self, column: &Column) -> Option<&Value> {
        let file = self.file.as_ref();
        match column {
            Column::Path => file.and(Some(&self.path)),
            Column::Length => file.map(|(length, _)| length),
            Column::ModificationTime => file.map(|(_, time)| time),
            Column::Partition(position) => {
                self.partitions.get(*position)?.as_ref().or(file.and(Some(&Value::Null)))
            }
            _ => None,
        }
    }
}

/// In this order, `and` is the least of its parts and `or` the greatest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Truth {
    False,
    Null,
    True,
}

/// The least and the greatest truth that a condition has among some files.
type Bounds = (Truth, Truth);

const UNKNOWN: Bounds = (Truth::False, Truth::True);

fn known(truth: Option<bool>) -> Bounds {
    let truth = truth.map_or(Truth::Null, |holds| if holds { Truth::True } else { Truth::False });
    (truth, truth)
}

impl Filter<Column> {
    /// For a file, whether the condition is true. For a folder, false only if it is true of no
    /// file.
    pub(crate) fn may_hold(&self, facts: &Facts) -> bool {
        self.bounds(facts).1 == Truth::True
    }

    fn bounds(&self, facts: &Facts) -> Bounds {
        let fold = |filters: &[Self], start, pick: fn(Truth, Truth) -> Truth| {
            let parts = filters.iter().map(|filter| filter.bounds(facts));
            parts.fold(known(Some(start)), |a, b| (pick(a.0, b.0), pick(a.1, b.1)))
        };
        match self {
            Filter::And(filters) => fold(filters, true, Ord::min),
            Filter::Or(filters) => fold(filters, false, Ord::max),
            Filter::Not(filter) => {
                let not = |truth| [Truth::True, Truth::Null, Truth::False][truth as usize];
                let (least, greatest) = filter.bounds(facts);
                (not(greatest), not(least))
            }
            Filter::Compare { column, .. }
            | Filter::In { column, .. }
            | Filter::IsNull(column)
            | Filter::StartsWith { column, .. }
            | Filter::EndsWith { column, .. }
            | Filter::Contains { column, .. } => match facts.value(column) {
                Some(value) => known(self.test(value)),
                None if *column == Column::Path && self.is_settled_by(&facts.path) => {
                    known(self.test(&facts.path))
                }
                None => UNKNOWN,
            },
        }
    }

    /// Tests a condition on one column.
    fn test(&self, actual: &Value) -> Option<bool> {
        match self {
            Filter::IsNull(_) => Some(*actual == Value::Null),
            _ if *actual == Value::Null => None,
            Filter::Compare { op, value, .. } => actual.compare(value).map(|order| op.holds(order)),
            Filter::In { values, .. } => {
                let found = values.binary_search_by(|value| value.order(actual)).is_ok();
                (found || values.first() != Some(&Value::Null)).then_some(found)
            }
            Filter::StartsWith { text, .. } => Some(actual.text()?.starts_with(text)),
            Filter::EndsWith { text, .. } => Some(actual.text()?.ends_with(text)),
            Filter::Contains { text, .. } => Some(actual.text()?.contains(text)),
            Filter::And(_) | Filter::Or(_) | Filter::Not(_) => None,
        }
    }

    /// Whether a condition on the path says of every path below `folder` what it says of `folder`.
    fn is_settled_by(&self, folder: &Value) -> bool {
        let start = folder.text().unwrap_or_default();
        let is_below = |value: &Value| value.text().is_some_and(|path| path.starts_with(start));
        match self {
            Filter::Compare { value, .. } => !is_below(value),
            Filter::In { values, .. } => {
                let next = values.partition_point(|value| value.order(folder).is_lt());
                !values.get(next).is_some_and(is_below)
            }
            Filter::StartsWith { text, .. } => text == start || !text.starts_with(start),
            Filter::Contains { text, .. } => start.contains(text),
            _ => false,
        }
    }

    /// Disjoint spans, in order, that hold every path of which the condition is true.
    pub(crate) fn path_spans(&self) -> Vec<Span> {
        let everything = vec![Span::prefixed("")];
        match self {
            Filter::Compare { column: Column::Path, op, value: Value::Text(path) } => {
                vec![match op {
                    Op::Eq => Span::only(path),
                    Op::Lt | Op::Le => Span { from: String::new(), ..Span::only(path) },
                    Op::Gt | Op::Ge => Span { to: None, ..Span::only(path) },
                }]
            }
            Filter::In { column: Column::Path, values } => {
                Span::union(values.iter().filter_map(Value::text).map(Span::only).collect())
            }
            Filter::StartsWith { column: Column::Path, text } => vec![Span::prefixed(text)],
            Filter::And(filters) => {
                let spans = filters.iter().map(Self::path_spans);
                spans.fold(everything, |a, b| Span::intersection(&a, &b))
            }
            Filter::Or(filters) => Span::union(filters.iter().flat_map(Self::path_spans).collect()),
            _ => everything,
        }
    }
}
