//! Checking a tool's arguments against its schema, where they lie and in bounded time.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::iter::Map as Mapped;

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::json::{Array, Json, JsonNumber, Node, NodeIdentity, Object};
use jsonschema::{JsonType, ValidationError};
use serde_json::Number;

use crate::{Map, Value};

/// A schema that refers to itself can take exponential time, so a check looks at no more items
/// than this, and this many more for each byte that the arguments count as.
const BASE_STEPS: u64 = 100_000;
const STEPS_PER_BYTE: u64 = 4;
const MAX_MESSAGE_CHARS: usize = 1000;

thread_local! {
    /// What is left of the running check's steps. At 0 every list and map looks empty, which ends it.
    static STEPS: Cell<u64> = const { Cell::new(0) };
    /// While it is set, whole floats pass for integers, and the addresses of those that had to are kept.
    static TAKEN_FOR_INTEGERS: RefCell<Option<HashSet<usize>>> = const { RefCell::new(None) };
}

pub(super) struct Checker(jsonschema::Validator<Values>);

impl Checker {
    /// The error says why `schema` is unusable. No `$ref` is fetched from elsewhere.
    pub(super) fn new(schema: &serde_json::Value) -> Result<Self, String> {
        let options = jsonschema::options_for::<Values>().should_validate_formats(false);
        options.build(schema).map(Self).map_err(|error| error.to_string())
    }

    /// The error says what is wrong with `args`, which count as `bytes`.
    ///
    /// To JSON Schema 3.0 is an integer, but a tool or a policy that reads one expects
    /// [`Value::Int`]. So here a float is never one, and a whole one is converted where the schema
    /// asks for an integer.
    pub(super) fn check(&self, args: &mut Value, bytes: u64) -> Result<(), String> {
        let fits = |args: &Value| {
            within(BASE_STEPS + bytes * STEPS_PER_BYTE, || self.0.is_valid(args))
                .ok_or("they nest too intricately to be checked against the schema")
        };
        if fits(args)? {
            return Ok(());
        }
        TAKEN_FOR_INTEGERS.set(Some(HashSet::new()));
        let checked = fits(args);
        let floats = TAKEN_FOR_INTEGERS.take().unwrap_or_default();
        checked?;
        if !floats.is_empty() {
            convert_floats(args, &floats);
            if fits(args)? {
                return Ok(());
            }
        }
        // Explaining keeps an error for each item of each alternative, so it gets few steps.
        let explained = within(BASE_STEPS, || self.0.validate(args).err()).flatten();
        let Some(error) = explained else { return Err("they do not fit the schema".into()) };
        let error = most_specific(&error);
        let message = match error.instance_path().to_string() {
            place if place.is_empty() => error.masked_with("the map").to_string(),
            place => format!("at {place}, {}", error.masked_with("the value")),
        };
        Err(message.chars().take(MAX_MESSAGE_CHARS).collect())
    }
}

fn convert_floats(value: &mut Value, addresses: &HashSet<usize>) {
    let address = address_of(value);
    match value {
        Value::Float(number) if addresses.contains(&address) => *value = Value::Int(*number as i64),
        Value::List(items) => items.iter_mut().for_each(|item| convert_floats(item, addresses)),
        Value::Map(map) => map.values_mut().for_each(|item| convert_floats(item, addresses)),
        _ => {}
    }
}

fn address_of(value: &Value) -> usize {
    std::ptr::from_ref(value).addr()
}

/// Where a value fits none of several alternatives, the error of the one that it came closest to:
/// the deepest, and else one whose type it has.
fn most_specific<'e, 'v>(error: &'e ValidationError<'v>) -> &'e ValidationError<'v> {
    let (Kind::AnyOf { context } | Kind::OneOfNotValid { context }) = error.kind() else {
        return error;
    };
    let closeness = |error: &&ValidationError| {
        let depth = error.instance_path().as_str().matches('/').count();
        (depth, !matches!(error.kind(), Kind::Type { .. }))
    };
    let firsts = context.iter().filter_map(|errors| errors.first());
    firsts.map(|error| most_specific(error)).rev().max_by_key(closeness).unwrap_or(error)
}

/// `None` if `work` used up its steps, and so saw only part of the value.
fn within<T>(steps: u64, work: impl FnOnce() -> T) -> Option<T> {
    STEPS.set(steps);
    let done = work();
    (STEPS.get() > 0).then_some(done)
}

/// Counts a look at a container of `items`, and says whether there was room for it.
fn spend(items: usize) -> bool {
    STEPS.set(STEPS.get().saturating_sub(items as u64 + 1));
    STEPS.get() > 0
}

/// [`Value`] as JSON Schema sees it. Bytes are a string, and an integer of any size is an integer.
struct Values;

impl Json for Values {
    type Node<'a> = &'a Value;
    type PreparedKey = String;
    type StringBuffer = ();

    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> String {
        key.into()
    }

    fn with_string_node<T>((): &mut (), text: &str, work: impl FnOnce(&Value) -> T) -> T {
        work(&text.into())
    }
}

impl<'a> Node<'a, Values> for &'a Value {
    type Object = Entries<'a>;
    type Array = &'a [Value];
    type Number = Numeric<'a>;

    fn as_object(&self) -> Option<Entries<'a>> {
        let entries = Value::as_map(self)?;
        Some(Entries(spend(entries.len()).then_some(entries)))
    }

    fn as_array(&self) -> Option<&'a [Value]> {
        Value::as_list(self).map(|items| if spend(items.len()) { items } else { &[] })
    }

    fn as_string(&self) -> Option<Cow<'a, str>> {
        match self {
            Value::String(text) => Some(text.into()),
            Value::Bytes(bytes) => Some(String::from_utf8_lossy(bytes)),
            _ => None,
        }
    }

    fn as_number(&self) -> Option<Numeric<'a>> {
        (self.json_type() == JsonType::Number).then_some(Numeric(self))
    }

    fn as_boolean(&self) -> Option<bool> {
        self.as_bool()
    }

    fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    fn json_type(&self) -> JsonType {
        match self {
            Value::Null => JsonType::Null,
            Value::Bool(_) => JsonType::Boolean,
            Value::Int(_) | Value::BigInt(_) | Value::Float(_) => JsonType::Number,
            Value::String(_) | Value::Bytes(_) => JsonType::String,
            Value::List(_) => JsonType::Array,
            Value::Map(_) => JsonType::Object,
        }
    }

    fn to_value(&self) -> Cow<'a, serde_json::Value> {
        let plain = |item: &Value| Node::<Values>::to_value(&item).into_owned();
        Cow::Owned(match self {
            Value::Null => serde_json::Value::Null,
            Value::Bool(flag) => (*flag).into(),
            Value::Int(_) | Value::BigInt(_) | Value::Float(_) => {
                Numeric(self).to_number().into_owned().into()
            }
            Value::String(_) | Value::Bytes(_) => self.as_string().unwrap_or_default().into(),
            Value::List(_) => self.as_array().unwrap_or_default().iter().map(plain).collect(),
            Value::Map(_) => {
                let members = self.as_object().into_iter().flat_map(|entries| entries.members());
                members.map(|(key, item)| (key, plain(item))).collect()
            }
        })
    }

    fn identity(&self) -> Option<NodeIdentity> {
        Some(NodeIdentity::new(address_of(self)))
    }
}

/// `None` looks empty.
struct Entries<'a>(Option<&'a Map>);

type Members<'a> = std::iter::Flatten<std::option::IntoIter<&'a Map>>;

impl<'a> Object<'a, Values> for Entries<'a> {
    type Node = &'a Value;
    type MemberName = &'a str;
    type MembersIter = Mapped<Members<'a>, fn((&'a String, &'a Value)) -> (&'a str, &'a Value)>;

    fn len(&self) -> usize {
        self.0.map_or(0, Map::len)
    }

    fn get(&self, key: &String) -> Option<&'a Value> {
        self.0?.get(key)
    }

    fn members(&self) -> Self::MembersIter {
        self.0.into_iter().flatten().map(|(key, item)| (key, item))
    }
}

impl<'a> Array<'a, Values> for &'a [Value] {
    type Node = &'a Value;
    type ElementsIter = std::slice::Iter<'a, Value>;

    fn len(&self) -> usize {
        <[Value]>::len(self)
    }

    fn elements(&self) -> Self::ElementsIter {
        self.iter()
    }
}

struct Numeric<'a>(&'a Value);

impl JsonNumber for Numeric<'_> {
    fn as_u64(&self) -> Option<u64> {
        match self.0 {
            Value::Int(number) => (*number).try_into().ok(),
            Value::BigInt(number) => number.try_into().ok(),
            _ => None,
        }
    }

    fn as_i64(&self) -> Option<i64> {
        self.0.as_i64()
    }

    /// JSON has no infinity, so what is beyond a float is the nearest one.
    fn as_f64(&self) -> Option<f64> {
        let number = match self.0 {
            Value::BigInt(number) => num_traits::ToPrimitive::to_f64(number),
            other => other.as_f64(),
        };
        number
            .map(|number| if number.is_nan() { f64::MAX } else { number.clamp(f64::MIN, f64::MAX) })
    }

    fn is_integer(&self) -> bool {
        let Value::Float(number) = self.0 else { return true };
        let is_whole = number.fract() == 0.0 && number.abs() < i64::MAX as f64;
        is_whole
            && TAKEN_FOR_INTEGERS.with_borrow_mut(|taken| {
                taken.as_mut().map(|taken| taken.insert(address_of(self.0))).is_some()
            })
    }

    fn is_written_as_integer(&self) -> bool {
        self.is_integer()
    }

    fn as_str(&self) -> Cow<'_, str> {
        self.to_number().to_string().into()
    }

    fn to_number(&self) -> Cow<'_, Number> {
        let exact = self.as_i64().map(Number::from).or(self.as_u64().map(Number::from));
        Cow::Owned(exact.or_else(|| Number::from_f64(self.as_f64()?)).unwrap_or(0.into()))
    }
}
