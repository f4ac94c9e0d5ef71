//! From JSON to fields.

use std::collections::HashSet;
use std::fmt;

use regex::Regex;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use super::css::{self, Css, Place};
use super::{
    Field, MetadataKey, Query, Scalar, Shape, Source, SpecError, closest, join_path, types,
};
use crate::convert::{Conversion, DecimalMark, Kind};

/// Arrow's IPC readers refuse schemas deeper than 64, and a list of records takes two levels.
const MAX_NESTING: usize = 16;
const KEYS: [&str; 5] = ["css", "regex", "type", "decimalMark", "fields"];
const EXAMPLE: &str = r#"{"title": "h1", "links": ["a::attr(href)"]}"#;
const METADATA: [(&str, MetadataKey); 8] = [
    ("title", MetadataKey::Title),
    ("description", MetadataKey::Description),
    ("author", MetadataKey::Author),
    ("published", MetadataKey::Published),
    ("language", MetadataKey::Language),
    ("canonical", MetadataKey::Canonical),
    ("site", MetadataKey::Site),
    ("image", MetadataKey::Image),
];

pub fn parse(text: &str) -> Result<Vec<Field>, SpecError> {
    let text = text.trim_start_matches('\u{feff}');
    match serde_json::from_str(text).map_err(|error| syntax_error(text, &error))? {
        Json::Object(members) if !members.is_empty() => record(&members, "", 0, false),
        other => Err(SpecError(format!(
            "fields must be a JSON object of names and selectors, such as {EXAMPLE}, not {}",
            other.describe()
        ))),
    }
}

/// `nested` says whether some record around the fields has a selector.
fn record(
    members: &[(String, Json)],
    parent: &str,
    depth: usize,
    nested: bool,
) -> Result<Vec<Field>, SpecError> {
    let mut seen = HashSet::new();
    let fields = members.iter().map(|(name, spec)| {
        let path = join_path(parent, name);
        if name.trim().is_empty() {
            return Err(SpecError::in_field(&path, "a field needs a name"));
        }
        if !seen.insert(name) {
            let problem = "the name is used twice; rename one, or join the selectors with a comma";
            return Err(SpecError::in_field(&path, problem));
        }
        let (list, spec) = match spec {
            Json::Array(items) if items.len() == 1 => (true, &items[0]),
            single => (false, single),
        };
        let form = Form::read(spec).map_err(|problem| SpecError::in_field(&path, problem))?;
        let (query, shape) = form.build(&path, Place { nested, list }, depth)?;
        Ok(Field { name: name.clone(), path, list, query, shape })
    });
    fields.collect()
}

/// A field's long form, of which a plain selector is the `css` alone.
#[derive(Default)]
struct Form<'a> {
    css: Option<&'a str>,
    regex: Option<Regex>,
    kind: Option<Kind>,
    mark: Option<DecimalMark>,
    fields: Option<&'a [(String, Json)]>,
}

impl<'a> Form<'a> {
    fn read(spec: &'a Json) -> Result<Form<'a>, String> {
        let members = match spec {
            Json::String(css) => return Ok(Form { css: Some(css), ..Form::default() }),
            Json::Object(members) => members,
            Json::Array(_) => {
                return Err(r#"a list holds exactly one selector or object; for several selectors write ["h2, h3"]"#.into());
            }
            Json::Other(what) => {
                return Err(format!(
                    r#"expected a selector such as "h1", ["a"] or {{"css": "h1"}}, not {what}"#
                ));
            }
        };
        let mut form = Form::default();
        for (key, value) in members {
            let text = || value.text(key);
            let repeated = match (key.as_str(), value) {
                ("css", _) => form.css.replace(text()?).is_some(),
                ("regex", _) => form.regex.replace(regex(text()?)?).is_some(),
                ("type", _) => form.kind.replace(kind(text()?)?).is_some(),
                ("decimalMark", _) => form.mark.replace(decimal_mark(text()?)?).is_some(),
                ("fields", Json::Object(fields)) if !fields.is_empty() => {
                    form.fields.replace(fields).is_some()
                }
                ("fields", other) => {
                    return Err(format!(
                        "\"fields\" must be an object such as {EXAMPLE}, not {}",
                        other.describe()
                    ));
                }
                _ => return Err(unknown_key(key)),
            };
            if repeated {
                return Err(format!("the key \"{key}\" is given twice; remove one"));
            }
        }
        Ok(form)
    }

    fn build(self, path: &str, place: Place, depth: usize) -> Result<(Query, Shape), SpecError> {
        let refuse = |problem: &str| Err(SpecError::in_field(path, problem));
        let css = match self.css {
            Some(css) => {
                css::parse(css, place).map_err(|problem| SpecError::in_field(path, problem))?
            }
            None if self.fields.is_some() => Css::Values(Query::Scope(Source::Readable)),
            None => return refuse(r#"the key "css" is missing; write {"css": "h1"}"#),
        };
        let converts = self.regex.is_some() || self.kind.is_some() || self.mark.is_some();
        let conversion =
            Conversion { kind: self.kind.unwrap_or_default(), mark: self.mark.unwrap_or_default() };
        let scalar = Scalar { regex: self.regex, conversion };
        match (css, self.fields) {
            (Css::Values(query), None) => Ok((query, Shape::Scalar(scalar))),
            (Css::Tables(query), None) => Ok((query, Shape::Table(scalar))),
            (Css::Metadata, None) if converts => refuse(
                r#"::metadata is a struct, and takes no "regex", "type" or "decimalMark"; set its types with a schema"#,
            ),
            (Css::Metadata, None) => Ok((Query::Scope(Source::Readable), metadata(path))),
            (_, Some(_)) if converts => refuse(
                r#""regex", "type" and "decimalMark" do not apply to a record; move them to one of its "fields""#,
            ),
            (_, Some(_)) if depth == MAX_NESTING => {
                refuse(&format!("records nest at most {MAX_NESTING} deep"))
            }
            (Css::Values(query), Some(fields)) if query.is_plain() => {
                let nested = place.nested || self.css.is_some();
                Ok((query, Shape::Record(record(fields, path, depth + 1, nested)?)))
            }
            (_, Some(_)) => refuse(
                r#"a record's "css" selects elements; move the :: ending to one of its "fields""#,
            ),
        }
    }
}

fn metadata(parent: &str) -> Shape {
    let field = |(name, key): (&str, MetadataKey)| Field {
        name: name.to_owned(),
        path: join_path(parent, name),
        list: false,
        query: Query::Scope(Source::Metadata(key)),
        shape: Shape::Scalar(Scalar::default()),
    };
    Shape::Record(METADATA.map(field).into())
}

fn unknown_key(key: &str) -> String {
    let mend = match (key.to_lowercase().as_str(), closest(key, KEYS)) {
        ("xpath", _) => r#"Trawl takes CSS selectors, not XPath, under the key "css""#.into(),
        ("selector" | "select" | "query", _) => r#"did you mean "css"?"#.into(),
        ("re" | "pattern", _) => r#"did you mean "regex"?"#.into(),
        ("attr" | "attribute", _) => "end the selector with ::attr(name)".into(),
        ("all" | "list" | "many" | "multiple", _) => {
            r#"for all matches put the object in a list: [{"css": "a"}]"#.into()
        }
        (_, Some(known)) => format!("did you mean \"{known}\"?"),
        (_, None) => format!(
            r#"the keys are {}. For a record, write {{"css": "...", "fields": {{"{key}": "..."}}}}"#,
            KEYS.join(", ")
        ),
    };
    format!("unknown key \"{key}\"; {mend}")
}

fn regex(pattern: &str) -> Result<Regex, String> {
    if pattern.contains('\u{8}') {
        return Err(
            r#"in JSON, "\b" is a backspace; for a word boundary in "regex" write "\\b""#.into()
        );
    }
    Regex::new(pattern).map_err(|error| {
        let looks_around =
            ["(?=", "(?!", "(?<=", "(?<!"].iter().any(|start| pattern.contains(start));
        let mend = if looks_around {
            "; match the context too, and put the part to keep in a group"
        } else {
            ""
        };
        format!("bad \"regex\": {error}{mend}")
    })
}

fn decimal_mark(text: &str) -> Result<DecimalMark, String> {
    match text {
        "." => Ok(DecimalMark::Point),
        "," => Ok(DecimalMark::Comma),
        _ => Err(format!(r#""decimalMark" must be "." or ",", not {text:?}"#)),
    }
}

fn kind(text: &str) -> Result<Kind, String> {
    match types::parse(text)? {
        // Python's float is a double, and Spark's would round a price.
        Kind::Float => {
            Err(format!("the type {text:?} keeps only seven digits; did you mean \"double\"?"))
        }
        kind => Ok(kind),
    }
}

/// Adds to the JSON parser's complaint the text at that place and the usual cause.
fn syntax_error(text: &str, error: &serde_json::Error) -> SpecError {
    let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let (before, after) = line.split_at(line.floor_char_boundary(error.column().saturating_sub(1)));
    let mend = match after.chars().next() {
        Some('`') => "remove the Markdown fence around it".into(),
        _ if !text.trim_start().starts_with(['{', '[', '/', '#']) => {
            format!("write an object such as {EXAMPLE}")
        }
        _ if error.is_eof() => "close every quote, bracket and brace".into(),
        _ if before.ends_with('\\') => r#"double each backslash, as in "\\d+""#.into(),
        Some('\'') => "JSON takes double quotes; in Python, pass json.dumps(fields)".into(),
        Some('“' | '”' | '„' | '‘' | '’') => {
            "replace the curly quotes with straight ones (\")".into()
        }
        Some('/' | '#') if !before.ends_with('"') => "JSON has no comments; remove it".into(),
        Some(space) if space.is_whitespace() && !space.is_ascii() => {
            format!("replace the U+{:04X} there with a plain space", u32::from(space))
        }
        Some('}' | ']') => "remove a comma before it, or add what is missing".into(),
        Some('{') if before.trim_end().ends_with(['{', '}']) || before.trim().is_empty() => {
            "put all the fields in one object".into()
        }
        _ if before.ends_with('"') => {
            r#"inside a selector use single quotes, as in "a[rel='next']""#.into()
        }
        _ => "put names and selectors in double quotes, with commas between the fields".into(),
    };
    let near = &line[line.floor_char_boundary(before.len().saturating_sub(20))
        ..line.floor_char_boundary(before.len() + 20)];
    let near =
        if near.trim().is_empty() { String::new() } else { format!(", near `{}`", near.trim()) };
    SpecError(format!("fields is not valid JSON: {error}{near}; {mend}"))
}

/// JSON that keeps repeated keys, of which `serde_json::Value` would silently drop all but one.
enum Json {
    String(String),
    Array(Vec<Json>),
    Object(Vec<(String, Json)>),
    Other(&'static str),
}

impl Json {
    /// The value of `key`, which must be a string.
    fn text(&self, key: &str) -> Result<&str, String> {
        match self {
            Json::String(text) => Ok(text),
            Json::Array(_) if key == "css" => Err(
                r#""css" must be a string; for all matches put the whole object in a list: [{"css": "a"}]"#.into(),
            ),
            other => Err(format!("\"{key}\" must be a string, not {}", other.describe())),
        }
    }

    fn describe(&self) -> &'static str {
        match self {
            Json::String(_) => "a string",
            Json::Array(_) => "a list",
            Json::Object(members) if members.is_empty() => "an empty object",
            Json::Object(_) => "an object",
            Json::Other(what) => what,
        }
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Json, D::Error> {
        deserializer.deserialize_any(JsonVisitor)
    }
}

struct JsonVisitor;

impl<'de> Visitor<'de> for JsonVisitor {
    type Value = Json;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_str<E>(self, text: &str) -> Result<Json, E> {
        Ok(Json::String(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Json, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Json::Array)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Json, A::Error> {
        std::iter::from_fn(|| members.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Json::Object)
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Other("null"))
    }

    fn visit_bool<E>(self, _: bool) -> Result<Json, E> {
        Ok(Json::Other("a boolean"))
    }

    fn visit_u64<E>(self, _: u64) -> Result<Json, E> {
        Ok(Json::Other("a number"))
    }

    fn visit_i64<E>(self, _: i64) -> Result<Json, E> {
        Ok(Json::Other("a number"))
    }

    fn visit_f64<E>(self, _: f64) -> Result<Json, E> {
        Ok(Json::Other("a number"))
    }
}
