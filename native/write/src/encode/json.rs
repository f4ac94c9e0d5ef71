//! JSON, spelt so that Spark's reader gives the values back.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::tz::TimeZone;

use super::find;
use crate::Result;
use crate::columns::Column;
use crate::rows::{Cells, Children, Leaf, Node, Value, Variant};

/// Each item is followed by a comma, and [`close`](Self::close) takes the last one back.
pub(super) struct Writer<'w> {
    pub keep_nulls: bool,
    pub zone: &'w TimeZone,
    pub out: &'w mut Vec<u8>,
}

impl Writer<'_> {
    pub fn object<'a>(&mut self, cells: impl Cells<'a>, fields: &'a [Column]) -> Result<()> {
        self.out.push(b'{');
        for (index, field) in fields.iter().enumerate() {
            let value = cells.get(index, &field.kind);
            if self.keep_nulls || !matches!(value, Value::Leaf(Leaf::Null)) {
                self.string(field.name.as_bytes());
                self.out.push(b':');
                self.value(value)?;
                self.out.push(b',');
            }
        }
        self.close(b'}');
        Ok(())
    }

    /// Recurs as deep as the schema is, however deep the data.
    fn value<'a, C: Cells<'a>>(&mut self, value: Value<'a, C>) -> Result<()> {
        match value {
            Value::Leaf(leaf) => self.leaf(leaf),
            Value::Struct(cells, fields) => self.object(cells, fields)?,
            Value::Variant(variant) => self.variant(variant)?,
            Value::Array(items, kind) => {
                self.out.push(b'[');
                for index in 0..items.len() {
                    self.value(items.get(index, kind))?;
                    self.out.push(b',');
                }
                self.close(b']');
            }
            Value::Map { keys: (keys, key_kind), values: (values, value_kind) } => {
                self.out.push(b'{');
                for index in 0..keys.len() {
                    let start = self.out.len();
                    self.value(keys.get(index, key_kind))?;
                    // JSON has only strings for keys, so any other key's JSON goes inside one.
                    if self.out[start] != b'"' {
                        let key = self.out.split_off(start);
                        self.string(&key);
                    }
                    self.out.push(b':');
                    self.value(values.get(index, value_kind))?;
                    self.out.push(b',');
                }
                self.close(b'}');
            }
        }
        Ok(())
    }

    /// A variant's depth is up to the data, so it is walked with a stack.
    fn variant(&mut self, root: Variant) -> Result<()> {
        let mut open: Vec<Children> = Vec::new();
        let mut next = Some((None, root));
        loop {
            if let Some((name, variant)) = next {
                if let Some(name) = name {
                    self.string(name);
                    self.out.push(b':');
                }
                match variant.node()? {
                    Node::Leaf(leaf) => {
                        self.leaf(leaf);
                        self.out.push(b',');
                    }
                    Node::Parent(children) => {
                        self.out.push(if children.is_object() { b'{' } else { b'[' });
                        open.push(children);
                    }
                }
            } else if let Some(finished) = open.pop() {
                self.close(if finished.is_object() { b'}' } else { b']' });
                self.out.push(b',');
            } else {
                self.out.pop();
                return Ok(());
            }
            next = open.last_mut().and_then(Children::next);
        }
    }

    fn close(&mut self, bracket: u8) {
        self.out.pop_if(|last| *last == b',');
        self.out.push(bracket);
    }

    #[inline]
    fn leaf(&mut self, leaf: Leaf) {
        match leaf {
            Leaf::Null => self.out.extend_from_slice(b"null"),
            Leaf::String(text) => self.string(text),
            Leaf::Binary(bytes) => self.string(BASE64_STANDARD.encode(bytes).as_bytes()),
            Leaf::Scalar(scalar) if scalar.is_json_literal() => scalar.spell(self.zone, self.out),
            Leaf::Scalar(scalar) => {
                self.out.push(b'"');
                scalar.spell(self.zone, self.out);
                self.out.push(b'"');
            }
        }
    }

    fn string(&mut self, mut text: &[u8]) {
        let out = &mut *self.out;
        out.push(b'"');
        while let Some(at) = find(text, |byte| (byte < b' ') | (byte == b'"') | (byte == b'\\')) {
            out.extend_from_slice(&text[..at]);
            match text[at] {
                b'\n' => out.extend_from_slice(b"\\n"),
                b'\r' => out.extend_from_slice(b"\\r"),
                b'\t' => out.extend_from_slice(b"\\t"),
                control @ ..b' ' => _ = write!(out, "\\u{control:04x}"),
                other => out.extend_from_slice(&[b'\\', other]),
            }
            text = &text[at + 1..];
        }
        out.extend_from_slice(text);
        out.push(b'"');
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_strings_parse_back() {
        let mut random = fastrand::Rng::with_seed(4);
        let rare = ['"', '\\', '\n', '\r', '\t', '\0', '\x1f', '\x7f', 'é', '中', '😀', ','];
        for _ in 0..5000 {
            let odds = random.usize(1..60);
            let text: String =
                (0..random.usize(..80))
                    .map(|_| {
                        if random.usize(..odds) == 0 {
                            rare[random.usize(..rare.len())]
                        } else {
                            'a'
                        }
                    })
                    .collect();
            let mut out = Vec::new();
            Writer { keep_nulls: false, zone: &TimeZone::UTC, out: &mut out }
                .string(text.as_bytes());
            assert_eq!(serde_json::from_slice::<String>(&out).unwrap(), text);
        }
    }

    #[test]
    fn a_very_deep_variant_needs_no_deep_stack() {
        const DEPTH: usize = 100_000;
        // Arrays of one item, with four-byte offsets, around a null.
        let mut value = Vec::new();
        for inside in (0..DEPTH as u32).rev() {
            value.extend([0b1111, 1, 0, 0, 0, 0]);
            value.extend((inside * 10 + 1).to_le_bytes());
        }
        value.push(0);
        let mut out = Vec::new();
        let mut writer = Writer { keep_nulls: false, zone: &TimeZone::UTC, out: &mut out };
        writer.variant(Variant { value: &value, names: &[1, 0, 0] }).unwrap();
        assert!(out == format!("{}null{}", "[".repeat(DEPTH), "]".repeat(DEPTH)).into_bytes());
    }
}
