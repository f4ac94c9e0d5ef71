//! The names of types, which are Spark SQL's.

use super::closest;
use crate::convert::Kind;

const NAMES: [&str; 8] =
    ["string", "int", "long", "double", "decimal(p,s)", "boolean", "date", "timestamp"];

pub fn parse(text: &str) -> Result<Kind, String> {
    let name: String = text.to_lowercase().split_whitespace().collect();
    let meant = match name.as_str() {
        "string" => return Ok(Kind::String),
        "byte" | "tinyint" => return Ok(Kind::Byte),
        "short" | "smallint" => return Ok(Kind::Short),
        "int" | "integer" => return Ok(Kind::Int),
        "long" | "bigint" => return Ok(Kind::Long),
        "float" | "real" => return Ok(Kind::Float),
        "double" => return Ok(Kind::Double),
        "boolean" => return Ok(Kind::Boolean),
        "date" => return Ok(Kind::Date),
        "timestamp" => return Ok(Kind::Timestamp),
        "timestamp_ntz" => return Ok(Kind::LocalTimestamp),
        name if name.starts_with("decimal") => {
            return decimal(name).ok_or_else(|| {
                format!("bad type {text:?}; give 1 to 38 digits in all, then how many of them follow the point, as in decimal(10,2)")
            });
        }
        "str" | "text" | "varchar" => Some("string"),
        "number" | "numeric" => Some("double"),
        "datetime" | "time" => Some("timestamp"),
        name => closest(name, NAMES),
    };
    Err(match meant {
        Some(meant) => format!("unknown type {text:?}; did you mean \"{meant}\"?"),
        None => format!("unknown type {text:?}; the types are {}", NAMES.join(", ")),
    })
}

fn decimal(name: &str) -> Option<Kind> {
    let digits = name.strip_prefix("decimal(")?.strip_suffix(')')?;
    let (precision, scale) = digits.split_once(',').unwrap_or((digits, "0"));
    Kind::decimal(precision.parse().ok()?, scale.parse().ok()?)
}
