//! Values to and from Monty's objects.

use monty_types::MontyObject;
use runtime_core::engine::ValueBudget;
use runtime_core::{Limit, Map, Value};
use runtime_worker::host;

/// Why an object cannot cross.
pub(crate) enum Refusal {
    Kind(String),
    Over(Limit),
}

impl From<Limit> for Refusal {
    fn from(limit: Limit) -> Self {
        Self::Over(limit)
    }
}

pub(crate) fn to_monty(value: Value) -> MontyObject {
    match value {
        Value::Null => MontyObject::None,
        Value::Bool(flag) => MontyObject::Bool(flag),
        Value::Int(number) => MontyObject::Int(number),
        Value::BigInt(number) => MontyObject::BigInt(number),
        Value::Float(number) => MontyObject::Float(number),
        Value::String(text) => MontyObject::String(text),
        Value::Bytes(bytes) => MontyObject::Bytes(bytes),
        Value::List(items) => MontyObject::List(items.into_iter().map(to_monty).collect()),
        Value::Map(map) => MontyObject::Dict(
            map.into_iter().map(|(key, item)| (MontyObject::String(key), to_monty(item))).collect(),
        ),
    }
}

pub(crate) fn from_monty(object: &MontyObject) -> Result<Value, Refusal> {
    convert(object, &mut ValueBudget::new(&host::limits()))
}

/// What `repr` gives.
pub(crate) fn printed(object: &MontyObject) -> String {
    match object {
        MontyObject::Repr(text) => text.clone(),
        other => other.py_repr(),
    }
}

fn convert(object: &MontyObject, budget: &mut ValueBudget) -> Result<Value, Refusal> {
    let refuse = |what: String| Err(Refusal::Kind(format!("{what} cannot cross to the host")));
    let scalar = match object {
        MontyObject::None => Value::Null,
        MontyObject::Bool(flag) => (*flag).into(),
        MontyObject::Int(number) => (*number).into(),
        MontyObject::BigInt(number) => number.clone().into(),
        MontyObject::Float(number) => (*number).into(),
        MontyObject::String(text) => text.as_str().into(),
        MontyObject::Bytes(bytes) => bytes.as_slice().into(),
        MontyObject::List(items)
        | MontyObject::Tuple(items)
        | MontyObject::NamedTuple { values: items, .. } => {
            budget.enter()?;
            let list = items.iter().map(|item| convert(item, budget)).collect();
            budget.leave();
            return list;
        }
        MontyObject::Dict(pairs) => {
            budget.enter()?;
            let mut map = Map::with_capacity(pairs.len());
            for (key, item) in pairs {
                let MontyObject::String(key) = key else {
                    return refuse(format!("a dict with a key of type {}", key.type_name()));
                };
                budget.item(key.len())?;
                map.insert(key.clone(), convert(item, budget)?);
            }
            budget.leave();
            return Ok(map.into());
        }
        MontyObject::Cycle(..) => return refuse("a value that contains itself".into()),
        MontyObject::Repr(text) => return refuse(format!("the value {text:.200}")),
        other => return refuse(format!("a value of type {}", other.type_name())),
    };
    budget.value(&scalar)?;
    Ok(scalar)
}
