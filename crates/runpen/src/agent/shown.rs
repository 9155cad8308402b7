//! A call's value, written out for a model.

use std::io::{self, Write};

use runtime_core::{OutputLimit, Value, Wording};
use serde_json::Value as Json;

use super::images::Gallery;
use crate::front_end::Deadline;

/// How much of a value is written out, to be cut and kept.
const MAX_TEXT_BYTES: usize = 16 << 20;
/// A longer value fits in no reply.
const MAX_JSON_BYTES: usize = 1 << 20;
/// Decimal conversion is quadratic, so a longer integer keeps its tag and is hexadecimal.
const MAX_DECIMAL_BITS: u64 = 1 << 20;
const MAX_LITERAL_BYTES: usize = 1000;

pub(super) const WITHOUT_ADVICE: Wording = Wording::new(&[(" (raise it with Limits::output)", "")]);

pub(super) struct Shown {
    pub(super) text: String,
    /// Whether `text` has all of it.
    pub(super) is_whole: bool,
    /// Whether `text` is not JSON, but a string's content or a printed form.
    pub(super) is_text: bool,
    pub(super) is_printed: bool,
    /// For the structured form, where that is not `text` as a string.
    pub(super) json: Option<Json>,
    /// Its tags can make `json` longer than `text`.
    pub(super) json_size: usize,
}

impl Shown {
    /// The value's images go to `gallery`.
    pub(super) fn of(
        value: &Value,
        is_printed: bool,
        deadline: Deadline,
        gallery: &mut Gallery,
    ) -> io::Result<Self> {
        let without_images = gallery.take_from(value);
        let value = without_images.as_ref().unwrap_or(value);
        let limit = OutputLimit::Bytes(MAX_TEXT_BYTES);
        let (text, was_cut) = limit.apply_to_writes(WITHOUT_ADVICE, |out| match value {
            Value::String(text) => out.write_all(text.as_bytes()),
            Value::Bytes(bytes) if bytes.len() <= MAX_LITERAL_BYTES => {
                write!(out, "b\"{}\"", bytes.escape_ascii())
            }
            _ => deadline.write(out, |out| write_with_plain_numbers(out, value)),
        })?;
        let is_text = matches!(value, Value::String(_));
        let json = (!is_text && text.len() < MAX_JSON_BYTES).then(|| value.to_json());
        let json_size = json.as_ref().map_or(0, |json| json.to_string().encode_utf16().count());
        let is_printed = is_text && (is_printed || without_images.is_some());
        Ok(Self { text, is_whole: !was_cut, is_text, is_printed, json, json_size })
    }

    pub(super) fn printed(text: &str) -> Self {
        Self {
            text: text.into(),
            is_whole: true,
            is_text: true,
            is_printed: true,
            json: None,
            json_size: 0,
        }
    }

    /// Whether the text shows it in quotes. A string of several lines is often a table, which
    /// escapes would ruin.
    pub(super) fn is_quoted(&self) -> bool {
        self.is_text && !self.is_printed && !self.text.contains('\n')
    }
}

/// JSON as Python writes it: no number has a tag.
fn write_with_plain_numbers(out: &mut impl Write, value: &Value) -> io::Result<()> {
    let comma = |index| if index == 0 { &b""[..] } else { b"," };
    match value {
        Value::Int(number) => write!(out, "{number}"),
        Value::BigInt(number) if number.bits() <= MAX_DECIMAL_BITS => write!(out, "{number}"),
        Value::Float(number) if number.is_nan() => out.write_all(b"NaN"),
        Value::Float(number) if number.is_infinite() => {
            write!(out, "{}Infinity", if *number < 0.0 { "-" } else { "" })
        }
        Value::List(items) => {
            out.write_all(b"[")?;
            for (index, item) in items.iter().enumerate() {
                out.write_all(comma(index))?;
                write_with_plain_numbers(out, item)?;
            }
            out.write_all(b"]")
        }
        Value::Map(entries) => {
            out.write_all(b"{")?;
            for (index, (key, item)) in entries.iter().enumerate() {
                out.write_all(comma(index))?;
                serde_json::to_writer(&mut *out, key)?;
                out.write_all(b":")?;
                write_with_plain_numbers(out, item)?;
            }
            out.write_all(b"}")
        }
        _ => Ok(serde_json::to_writer(out, value)?),
    }
}
