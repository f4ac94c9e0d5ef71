//! Fields to Arrow types, and Arrow types back onto fields.

use std::sync::Arc;

use arrow_schema::{DataType, Field as Column, Fields as Columns};

use super::{Field, Scalar, Shape, SpecError, closest, join_path};
use crate::convert::Kind;

/// Applies the columns of a struct type to the fields of a record.
type Members = fn(&Field, &[Field], &Columns) -> Result<Vec<Field>, SpecError>;

pub fn columns(fields: &[Field]) -> Columns {
    fields.iter().map(|field| Column::new(&field.name, data_type(field), true)).collect()
}

fn data_type(field: &Field) -> DataType {
    let list_of = |item| DataType::List(Arc::new(Column::new("element", item, true)));
    let item = match &field.shape {
        Shape::Scalar(scalar) => scalar.conversion.kind.data_type(),
        Shape::Table(cell) => list_of(list_of(cell.conversion.kind.data_type())),
        Shape::Record(fields) => DataType::Struct(columns(fields)),
    };
    if field.list { list_of(item) } else { item }
}

/// Finds a name as Spark does by default, whatever its case, though an exact match comes first.
pub fn position_of<'a>(
    name: &str,
    mut names: impl Iterator<Item = &'a str> + Clone,
) -> Option<usize> {
    let exact = names.clone().position(|other| other == name);
    exact.or_else(|| names.position(|other| other.to_lowercase() == name.to_lowercase()))
}

fn names(fields: &[Field]) -> impl Iterator<Item = &str> + Clone {
    fields.iter().map(|field| field.name.as_str())
}

pub fn retype(fields: &[Field], schema: &Columns) -> Result<Vec<Field>, SpecError> {
    let mut typed = fields.to_vec();
    for column in schema {
        if let Some(index) = position_of(column.name(), names(fields)) {
            let members: Members = |_, fields, schema| retype(fields, schema);
            typed[index] = with_type(&fields[index], column.data_type(), members)?;
        }
    }
    Ok(typed)
}

pub fn select(fields: &[Field], wanted: &Columns, parent: &str) -> Result<Vec<Field>, SpecError> {
    let selected = wanted.iter().map(|column| {
        let name = column.name();
        let Some(index) = position_of(name, names(fields)) else {
            let mend = match closest(name, names(fields)) {
                Some(meant) => format!("did you mean \"{meant}\"?"),
                None => format!("the fields are {}", names(fields).collect::<Vec<_>>().join(", ")),
            };
            let path = join_path(parent, name);
            return Err(SpecError(format!(
                "the schema names \"{path}\", which is not a field; {mend}"
            )));
        };
        let members: Members = |record, fields, wanted| select(fields, wanted, &record.path);
        Ok(Field { name: name.clone(), ..with_type(&fields[index], column.data_type(), members)? })
    });
    selected.collect()
}

fn with_type(field: &Field, wanted: &DataType, members: Members) -> Result<Field, SpecError> {
    fn item(list: &DataType) -> Option<&DataType> {
        if let DataType::List(item) = list { Some(item.data_type()) } else { None }
    }
    let retyped = |scalar: &Scalar, data_type: Option<&DataType>| {
        let mut scalar = scalar.clone();
        scalar.conversion.kind = Kind::of(data_type?)?;
        Some(scalar)
    };
    let each = if field.list { item(wanted) } else { Some(wanted) };
    let shape = match (&field.shape, each) {
        (Shape::Scalar(scalar), _) => retyped(scalar, each).map(Shape::Scalar),
        (Shape::Table(cell), _) => {
            retyped(cell, each.and_then(item).and_then(item)).map(Shape::Table)
        }
        (Shape::Record(fields), Some(DataType::Struct(columns))) => {
            Some(Shape::Record(members(field, fields, columns)?))
        }
        (Shape::Record(_), _) => None,
    };
    let Some(shape) = shape else {
        let mend = match (field.list, item(wanted)) {
            (false, Some(_)) if !matches!(field.shape, Shape::Table(_)) => {
                "for all matches, put the field's spec in a list"
            }
            (true, None) => "for the first match alone, take the field's spec out of its list",
            _ => {
                "a schema can change the types of values, to a string, number, boolean, date or timestamp, but not their nesting"
            }
        };
        let problem = format!(
            "the schema says {}, but the field gives {}; {mend}",
            sql(wanted),
            sql(&data_type(field))
        );
        return Err(SpecError::in_field(&field.path, problem));
    };
    Ok(Field { shape, ..field.clone() })
}

/// A type as Spark's users write it.
fn sql(data_type: &DataType) -> String {
    match (data_type, Kind::of(data_type)) {
        (_, Some(kind)) => kind.to_string(),
        (DataType::List(item), _) => format!("array<{}>", sql(item.data_type())),
        (DataType::Struct(columns), _) => {
            let members: Vec<_> = columns
                .iter()
                .map(|column| format!("{}:{}", column.name(), sql(column.data_type())))
                .collect();
            format!("struct<{}>", members.join(","))
        }
        (other, _) => other.to_string().to_lowercase(),
    }
}
