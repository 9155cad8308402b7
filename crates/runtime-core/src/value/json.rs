//! Values as JSON, with tags for what JSON lacks.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use indexmap::IndexMap;
use num_bigint::BigInt;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::value::RawValue;

use crate::{Limit, Limits, Map, Value};

const TAGS: [&str; 4] = ["$bytes", "$float", "$int", "$map"];
const LARGEST_PLAIN_INT: u64 = 1 << 53;
/// Decimal conversion is quadratic, so longer integers are written in hexadecimal.
const LARGEST_DECIMAL_BITS: u64 = 1 << 20;

/// Text or JSON that is not a value.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JsonError {
    /// It is not JSON.
    #[error("invalid JSON: {0}")]
    Syntax(#[from] serde_json::Error),
    /// A tag holds the wrong thing.
    #[error("invalid content in a {0} tag")]
    Tag(String),
    /// It does not fit a Rust type.
    #[error("{0}")]
    Type(String),
    /// It nests too deeply.
    #[error(transparent)]
    Limit(#[from] Limit),
}

impl Value {
    /// Parses tagged JSON. Plain integers of any size stay exact.
    ///
    /// # Errors
    ///
    /// If the text is not JSON, or a tag's content is wrong.
    pub fn parse_json(text: &str) -> Result<Self, JsonError> {
        parse(serde_json::from_str(text)?, Tags::Read, 0)
    }

    /// Parses JSON from a source that knows no tags, so that every object is a map.
    ///
    /// # Errors
    ///
    /// If the text is not JSON.
    pub fn parse_plain_json(text: &str) -> Result<Self, JsonError> {
        parse(serde_json::from_str(text)?, Tags::Ignore, 0)
    }

    /// Converts tagged JSON.
    ///
    /// # Errors
    ///
    /// If a tag's content is wrong.
    pub fn from_json(json: &serde_json::Value) -> Result<Self, JsonError> {
        Self::parse_json(&json.to_string())
    }

    /// Tagged JSON in which every integer of 64 bits is a plain number, for a reader such as `jq`
    /// that keeps those exact and knows no tag.
    pub fn to_string_with_wide_integers(&self) -> String {
        serde_json::to_string(&Tagged::<true>(self)).expect("every value has a JSON form")
    }

    /// Converts to tagged JSON, which is also how a value serialises and displays.
    pub fn to_json(&self) -> serde_json::Value {
        serde_json::to_value(self).expect("every value has a JSON form")
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tags {
    Read,
    Ignore,
}

/// Works on raw text because `serde_json` rounds integers beyond 64 bits.
fn parse(raw: &RawValue, tags: Tags, depth: usize) -> Result<Value, JsonError> {
    let text = raw.get();
    let max_depth = Limits::default().value_depth;
    let descend = || (depth < max_depth).then_some(depth + 1).ok_or(Limit::ValueDepth(max_depth));
    Ok(match text.as_bytes()[0] {
        b'n' => Value::Null,
        b't' | b'f' => Value::Bool(text == "true"),
        b'"' => Value::String(serde_json::from_str(text)?),
        b'[' => {
            let (items, depth): (Vec<&RawValue>, _) = (serde_json::from_str(text)?, descend()?);
            Value::List(
                items.into_iter().map(|item| parse(item, tags, depth)).collect::<Result<_, _>>()?,
            )
        }
        b'{' => {
            let mut entries = parse_entries(text)?;
            if let Some(tag) = lone_tag(&entries).filter(|_| tags == Tags::Read) {
                let content = entries[0].get();
                let bad = || JsonError::Tag(tag.into());
                if tag != "$map" {
                    return untag(tag, content).ok_or_else(bad);
                }
                entries = parse_entries(content).map_err(|_| bad())?;
            }
            let depth = descend()?;
            let entries =
                entries.into_iter().map(|(key, item)| Ok((key, parse(item, tags, depth)?)));
            entries.collect::<Result<Map, JsonError>>()?.into()
        }
        _ => match parse_int(text) {
            Some(number) => number,
            None => Value::Float(serde_json::from_str(text)?),
        },
    })
}

struct Entries<'a>(IndexMap<String, &'a RawValue>);

impl<'de> serde::de::Visitor<'de> for Entries<'de> {
    type Value = IndexMap<String, &'de RawValue>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(
        mut self,
        mut map: A,
    ) -> Result<Self::Value, A::Error> {
        while let Some((key, item)) = map.next_entry()? {
            self.0.insert(key, item);
        }
        Ok(self.0)
    }
}

fn parse_entries(text: &str) -> serde_json::Result<IndexMap<String, &RawValue>> {
    let mut parser = serde_json::Deserializer::from_str(text);
    serde::Deserializer::deserialize_map(&mut parser, Entries(IndexMap::new()))
}

fn parse_int(text: &str) -> Option<Value> {
    if let Ok(small) = text.parse::<i64>() {
        return Some(small.into());
    }
    let (digits, radix) = match text.split_once("0x") {
        Some((sign @ ("" | "-"), digits)) => (format!("{sign}{digits}"), 16),
        _ => (text.to_owned(), 10),
    };
    BigInt::parse_bytes(digits.as_bytes(), radix).map(Value::from)
}

fn lone_tag<T>(entries: &IndexMap<String, T>) -> Option<&'static str> {
    TAGS.into_iter().find(|tag| entries.len() == 1 && entries.contains_key(*tag))
}

fn untag(tag: &str, content: &str) -> Option<Value> {
    let content: String = serde_json::from_str(content).ok()?;
    match (tag, content.as_str()) {
        ("$bytes", text) => STANDARD.decode(text).ok().map(Value::Bytes),
        ("$int", text) => parse_int(text),
        ("$float", "nan") => Some(f64::NAN.into()),
        ("$float", "inf") => Some(f64::INFINITY.into()),
        ("$float", "-inf") => Some(f64::NEG_INFINITY.into()),
        _ => None,
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        Tagged::<false>(self).serialize(out)
    }
}

/// With `WIDE`, an integer of 64 bits has no tag.
struct Tagged<'a, const WIDE: bool>(&'a Value);

impl<const WIDE: bool> Serialize for Tagged<'_, WIDE> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Null => out.serialize_unit(),
            Value::Bool(value) => out.serialize_bool(*value),
            Value::Int(n) if WIDE || n.unsigned_abs() <= LARGEST_PLAIN_INT => out.serialize_i64(*n),
            Value::Int(n) => tagged(out, "$int", &n.to_string()),
            Value::BigInt(n) if WIDE && let Ok(n) = u64::try_from(n) => out.serialize_u64(n),
            Value::BigInt(n) if n.bits() <= LARGEST_DECIMAL_BITS => {
                tagged(out, "$int", &n.to_string())
            }
            Value::BigInt(n) => tagged(out, "$int", &format!("{n:#x}")),
            Value::Float(n) if n.is_finite() => out.serialize_f64(*n),
            Value::Float(n) => tagged(out, "$float", &n.to_string().to_lowercase()),
            Value::String(text) => out.serialize_str(text),
            Value::Bytes(bytes) => tagged(out, "$bytes", &STANDARD.encode(bytes)),
            Value::List(items) => out.collect_seq(items.iter().map(Tagged::<WIDE>)),
            Value::Map(map) if lone_tag(map).is_some() => {
                tagged(out, "$map", &Untagged::<WIDE>(map))
            }
            Value::Map(map) => Untagged::<WIDE>(map).serialize(out),
        }
    }
}

struct Untagged<'a, const WIDE: bool>(&'a Map);

impl<const WIDE: bool> Serialize for Untagged<'_, WIDE> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.iter().map(|(key, item)| (key, Tagged::<WIDE>(item))))
    }
}

fn tagged<S: Serializer>(out: S, tag: &str, content: &impl Serialize) -> Result<S::Ok, S::Error> {
    let mut map = out.serialize_map(Some(1))?;
    map.serialize_entry(tag, content)?;
    map.end()
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}
