//! The html5lib tokenizer tests, parse errors aside.

use serde_json::{Map, Value, json};

use super::escapes::{Escapes, decode, decode_name};
use super::*;

/// Writes tokens as the tests do.
struct Recorder<'a> {
    page: &'a str,
    tokens: Vec<Value>,
    foreign: bool,
}

impl Recorder<'_> {
    fn characters(&mut self, text: &str) {
        match self.tokens.last_mut().and_then(|token| token.as_array_mut()).map(|t| &mut t[..]) {
            Some([kind, Value::String(before)]) if kind == "Character" => before.push_str(text),
            _ if text.is_empty() => {}
            _ => self.tokens.push(json!(["Character", text])),
        }
    }

    fn name(&self, span: Span) -> String {
        let start = span.start as usize;
        decode_name(&self.page[start..name_end(self.page.as_bytes(), start)]).into()
    }
}

impl Handler for Recorder<'_> {
    fn start_tag(&mut self, tag: Tag, span: Span) -> Content {
        assert_eq!(tag, Tag::from_name(&self.name(span)));
        let attributes = Attributes::of_tag(self.page, span.start).distinct();
        let attributes: Map<_, _> = attributes.map(|(k, v)| (k.into(), v.value().into())).collect();
        let mut token = vec![json!("StartTag"), json!(self.name(span)), attributes.into()];
        token.extend(is_self_closing(self.page.as_bytes(), span).then_some(json!(true)));
        self.tokens.push(token.into());
        Content::Markup
    }

    fn end_tag(&mut self, _tag: Tag, span: Span) {
        self.tokens.push(json!(["EndTag", self.name(span)]));
    }

    fn text(&mut self, span: Span) {
        self.characters(&decode(self.page, span.range(), Escapes::Text));
    }

    fn null(&mut self) {
        self.characters("\0");
    }

    fn comment(&mut self, span: Span) {
        self.tokens.push(json!(["Comment", decode(self.page, span.range(), Escapes::None)]));
    }

    fn doctype(&mut self, span: Span) {
        let doctype = parse_doctype(&self.page[span.range()]);
        let [name, public, system] =
            [doctype.name, doctype.public_id, doctype.system_id].map(|part| part.map(String::from));
        self.tokens.push(json!(["DOCTYPE", name, public, system, !doctype.force_quirks]));
    }

    fn cdata(&mut self, span: Span) {
        let pieces = self.page[span.range()]
            .split('\0')
            .map(|text| decode(text, 0..text.len(), Escapes::None));
        self.characters(&pieces.collect::<Vec<_>>().join("\0"));
        self.foreign = false;
    }

    fn in_foreign_element(&self) -> bool {
        self.foreign
    }
}

fn tokens(input: &str, state: &str, last_start_tag: Option<&str>) -> Vec<Value> {
    let foreign = state == "CDATA section state";
    let page = &if foreign { format!("<![CDATA[{input}") } else { input.to_owned() };
    let raw_end = |is_script| {
        let end = |name: &str| raw_text::end(page.as_bytes(), 0, name.as_bytes(), is_script);
        last_start_tag.map_or(page.len(), end)
    };
    let (at, escapes) = match state {
        "RCDATA state" => (raw_end(false), Escapes::Text),
        "RAWTEXT state" => (raw_end(false), Escapes::None),
        "Script data state" => (raw_end(true), Escapes::None),
        "PLAINTEXT state" => (page.len(), Escapes::None),
        _ => (0, Escapes::None),
    };
    let [mut baseline, mut best] = [(); 2].map(|()| {
        let mut recorder = Recorder { page, tokens: Vec::new(), foreign };
        recorder.characters(&decode(page, 0..at, escapes));
        recorder
    });
    Lexer { page: page.as_bytes(), handler: &mut baseline, at }.run::<Baseline>();
    simd::dispatch(Lexer { page: page.as_bytes(), handler: &mut best, at });
    assert_eq!(baseline.tokens, best.tokens);
    best.tokens
}

#[test]
fn html5lib_tokenizer_cases() {
    let Some(data) = trawl_mock::test_data("html5lib-tests") else { return };
    let mut count = 0;
    for file in std::fs::read_dir(data.join("html5lib/tokenizer")).unwrap() {
        let file = file.unwrap().path();
        if file.extension().is_none_or(|extension| extension != "test") {
            continue;
        }
        let suite: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        for case in suite["tests"].as_array().unwrap() {
            let mut case = case.clone();
            if case["doubleEscaped"] == true {
                // This fails on a lone surrogate, which no decoded page can hold.
                let unescaped = serde_json::from_str(&case.to_string().replace("\\\\u", "\\u"));
                let Ok(unescaped) = unescaped else { continue };
                case = unescaped;
            }
            let states = case["initialStates"].as_array().cloned().unwrap_or(vec![json!("Data")]);
            for state in states {
                let (input, last) =
                    (case["input"].as_str().unwrap(), case["lastStartTag"].as_str());
                let found = Value::from(tokens(input, state.as_str().unwrap(), last));
                assert_eq!(found, case["output"], "{input:?} in {state} of {}", file.display());
                count += 1;
            }
        }
    }
    println!("{count} cases pass");
    assert!(count > 6000, "only {count} cases ran");
}
