//! The schema.org description of the page in its JSON-LD scripts.

use std::borrow::Cow;

use serde_json::Value;
use trawl_html::Parser;

use super::tidy;

/// More than any work has, and a bound on the search for each one's name.
const MAX_AUTHORS: usize = 100;

pub(super) struct LinkedData {
    /// Each script's top objects and the members of their graphs.
    things: Vec<Value>,
}

impl LinkedData {
    /// Scripts that are not valid JSON are passed over. `serde_json` bounds their nesting.
    pub fn new(scripts: &[Cow<str>]) -> Self {
        let mut things = Vec::new();
        // Templates leave line breaks in strings, where JSON forbids them.
        let scripts = scripts.iter().map(|script| script.replace(['\n', '\r', '\t'], " "));
        for script in scripts.filter_map(|script| serde_json::from_str(&script).ok()) {
            let tops = if let Value::Array(tops) = script { tops } else { vec![script] };
            for mut top in tops {
                for key in ["@graph", "mainEntity"] {
                    match top.get_mut(key).map(Value::take) {
                        Some(Value::Array(members)) if key == "@graph" => things.extend(members),
                        Some(member @ Value::Object(_)) => things.push(member),
                        _ => {}
                    }
                }
                things.push(top);
            }
        }
        LinkedData { things }
    }

    /// A property of the article, or else of the page.
    pub fn text(&self, key: &str) -> Option<String> {
        self.values(key).find_map(text)
    }

    pub fn authors(&self) -> Vec<String> {
        let authors = self.values("author").next().map_or(&[][..], list);
        authors.iter().take(MAX_AUTHORS).filter_map(|author| self.label(author, "name")).collect()
    }

    pub fn site(&self) -> Option<String> {
        let site = self.of_type(&["WebSite"]).find_map(|site| text(&site["name"]));
        site.or_else(|| self.label(list(self.values("publisher").next()?).first()?, "name"))
    }

    pub fn image(&self) -> Option<String> {
        self.label(list(self.values("image").next()?).first()?, "url")
    }

    fn values(&self, key: &str) -> impl Iterator<Item = &Value> {
        let works = self.of_type(&["Article", "Posting", "Report", "Recipe", "Review", "HowTo"]);
        let pages = self.of_type(&["Page", "Question", "VideoObject", "Episode"]);
        works.chain(pages).filter_map(move |thing| thing.get(key))
    }

    /// The things whose type ends in one of these, as `NewsArticle` does in `Article`.
    fn of_type(&self, endings: &'static [&str]) -> impl Iterator<Item = &Value> {
        self.things.iter().filter(|thing| {
            let mut types = list(&thing["@type"]).iter().filter_map(Value::as_str);
            types.any(|name| endings.iter().any(|ending| name.ends_with(ending)))
        })
    }

    /// A value that is text, or an object with `key`, or a reference to such an object.
    fn label(&self, value: &Value, key: &str) -> Option<String> {
        text(value).or_else(|| text(&value[key])).or_else(|| {
            let id = value.get("@id")?;
            text(&self.things.iter().find(|thing| thing["@id"] == *id)?[key])
        })
    }
}

/// Any property may have one value or several.
fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// Sites fill their scripts with text that is escaped for HTML, which nothing has decoded yet.
fn text(value: &Value) -> Option<String> {
    let text = list(value).first()?.as_str()?;
    if !(text.contains('&') && text.contains(';')) {
        return tidy(text);
    }
    let (mut parser, mut decoded) = (Parser::new(), String::new());
    let escaped = text.replace('<', "&lt;");
    let fragment = parser.parse(&escaped).ok()?;
    fragment.write_text(fragment.root(), &mut decoded);
    tidy(&decoded)
}
