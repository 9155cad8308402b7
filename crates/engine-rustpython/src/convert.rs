//! Values to and from the plain Python objects that the driver deals in.

use runtime_core::engine::ValueBudget;
use runtime_core::{BigInt, Limit, Limits, Map, Value};
use runtime_worker::host;
use rustpython_vm::builtins::{PyBytes, PyDict, PyFloat, PyInt, PyList, PyStr, PyTuple};
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine};

/// Why an object cannot cross.
pub(crate) enum Refusal {
    Kind,
    Over(Limit),
}

impl From<Limit> for Refusal {
    fn from(limit: Limit) -> Self {
        Self::Over(limit)
    }
}

pub(crate) fn to_python(value: Value, vm: &VirtualMachine) -> PyResult {
    Ok(match value {
        Value::Null => vm.ctx.none(),
        Value::Bool(flag) => vm.ctx.new_bool(flag).into(),
        Value::Int(number) => vm.ctx.new_int(number).into(),
        Value::BigInt(number) => vm
            .ctx
            .new_int(malachite_bigint::BigInt::from_signed_bytes_le(&number.to_signed_bytes_le()))
            .into(),
        Value::Float(number) => vm.ctx.new_float(number).into(),
        Value::String(text) => vm.ctx.new_str(text).into(),
        Value::Bytes(bytes) => vm.ctx.new_bytes(bytes).into(),
        Value::List(items) => {
            let items = items.into_iter().map(|item| to_python(item, vm));
            vm.ctx.new_list(items.collect::<PyResult<_>>()?).into()
        }
        Value::Map(map) => {
            let dict = vm.ctx.new_dict();
            for (key, item) in *map {
                dict.set_item(key.as_str(), to_python(item, vm)?, vm)?;
            }
            dict.into()
        }
    })
}

pub(crate) fn bytes_of(object: &PyObject) -> Option<Value> {
    object.downcast_ref::<PyBytes>().map(|bytes| bytes.as_bytes().into())
}

/// Under the job's limits, or else under the default ones.
pub(crate) fn from_python(
    object: &PyObject,
    limited: bool,
    vm: &VirtualMachine,
) -> Result<Value, Refusal> {
    let limits = if limited { host::limits() } else { Limits::default() };
    convert(object, &mut ValueBudget::new(&limits), vm)
}

/// The parts of the driver's reply. Only that after the tag `value` is the guest's value.
pub(crate) fn each_from_python(
    reply: &PyObject,
    vm: &VirtualMachine,
) -> Result<Vec<Value>, Refusal> {
    let mut parts = Vec::new();
    for part in reply.downcast_ref::<PyList>().ok_or(Refusal::Kind)?.borrow_vec().iter() {
        parts.push(from_python(part, parts.last().and_then(Value::as_str) == Some("value"), vm)?);
    }
    Ok(parts)
}

fn convert(
    object: &PyObject,
    budget: &mut ValueBudget,
    vm: &VirtualMachine,
) -> Result<Value, Refusal> {
    let scalar = if let Some(text) = object.downcast_ref::<PyStr>() {
        text.to_str().ok_or(Refusal::Kind)?.into()
    } else if object.class().is(vm.ctx.types.bool_type) {
        object.is(&vm.ctx.true_value).into()
    } else if let Some(number) = object.downcast_ref::<PyInt>() {
        let number = number.as_bigint();
        let large = |_| BigInt::from_signed_bytes_le(&number.to_signed_bytes_le()).into();
        i64::try_from(number).map_or_else(large, Value::Int)
    } else if let Some(number) = object.downcast_ref::<PyFloat>() {
        number.to_f64().into()
    } else if vm.is_none(object) {
        Value::Null
    } else if let Some(bytes) = bytes_of(object) {
        bytes
    } else {
        budget.enter()?;
        let container = convert_container(object, budget, vm);
        budget.leave();
        return container;
    };
    budget.value(&scalar)?;
    Ok(scalar)
}

fn convert_container(
    object: &PyObject,
    budget: &mut ValueBudget,
    vm: &VirtualMachine,
) -> Result<Value, Refusal> {
    let mut list =
        |items: &[PyObjectRef]| items.iter().map(|item| convert(item, budget, vm)).collect();
    if let Some(items) = object.downcast_ref::<PyList>() {
        return list(&items.borrow_vec());
    }
    if let Some(items) = object.downcast_ref::<PyTuple>() {
        return list(items.as_slice());
    }
    let mut map = Map::new();
    for (key, item) in object.downcast_ref::<PyDict>().ok_or(Refusal::Kind)? {
        let key = key.downcast_ref::<PyStr>().and_then(|key| key.to_str()).ok_or(Refusal::Kind)?;
        budget.item(key.len())?;
        map.insert(key.into(), convert(&item, budget, vm)?);
    }
    Ok(map.into())
}
