//! The small XML documents that stores answer with.

use quick_xml::Reader;
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::Event;

use super::retry::Failure;

/// An element that has just ended.
pub(super) struct Element<'a> {
    pub parent: &'a str,
    pub name: &'a str,
    pub attributes: &'a str,
    /// Unescaped and untrimmed, for a key may end in a space. Meaningless if there are children.
    pub text: &'a str,
}

/// Shows `visit` each element below the root, children first. Fails unless the root is called
/// `root` and is closed, and if `visit` gives `None` to say that it cannot read an element.
pub(super) fn walk(
    document: &[u8],
    root: &str,
    mut visit: impl FnMut(Element) -> Option<()>,
) -> Result<(), Failure> {
    let wrong = || Failure::incoherent(format_args!("it is not a whole {root} document"));
    let mut reader = Reader::from_str(str::from_utf8(document).map_err(|_| wrong())?);
    reader.config_mut().expand_empty_elements = true;
    let mut open = Vec::new();
    let mut text = String::new();
    loop {
        match reader.read_event().map_err(|_| wrong())? {
            Event::Start(tag) if open.is_empty() && tag.local_name().as_ref() != root => break,
            Event::Start(tag) => {
                open.push(tag);
                text.clear();
            }
            Event::Text(part) => text.push_str(&part),
            Event::CData(part) => text.push_str(&part),
            Event::GeneralRef(name) => match name.resolve_char_ref().map_err(|_| wrong())? {
                Some(character) => text.push(character),
                None => text.push_str(resolve_predefined_entity(&name).ok_or_else(wrong)?),
            },
            Event::End(_) => {
                let tag = open.pop().ok_or_else(wrong)?;
                let Some(parent) = open.last() else { return Ok(()) };
                let (parent, name) = (parent.local_name(), tag.local_name());
                let (parent, name) = (parent.as_ref(), name.as_ref());
                visit(Element { parent, name, attributes: tag.attributes_raw(), text: &text })
                    .ok_or_else(|| Failure::incoherent(format_args!("its {name} is malformed")))?;
            }
            Event::Eof => break,
            _ => {}
        }
    }
    Err(wrong())
}

/// The text of the element `name`.
pub(super) fn field(document: &[u8], root: &str, name: &str) -> Result<String, Failure> {
    let mut found = None;
    walk(document, root, |element| {
        if element.name == name {
            found = Some(element.text.to_owned());
        }
        Some(())
    })?;
    found.ok_or_else(|| Failure::incoherent(format_args!("it has no {name}")))
}

/// A document of `root` around `elements`.
pub(super) fn document(root: &str, elements: impl Iterator<Item = String>) -> String {
    let elements: String = elements.collect();
    format!(r#"<?xml version="1.0" encoding="utf-8"?><{root}>{elements}</{root}>"#)
}
