//! Values, to and from Python's objects.

use num_bigint::BigInt;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use runpen::engine::ValueBudget;
use runpen::{Limits, Map, Value};

use crate::errors;

pub(crate) fn to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Null => Ok(py.None().into_bound(py)),
        Value::Bool(flag) => flag.into_bound_py_any(py),
        Value::Int(number) => number.into_bound_py_any(py),
        Value::BigInt(number) => number.into_bound_py_any(py),
        Value::Float(number) => number.into_bound_py_any(py),
        Value::String(text) => text.into_bound_py_any(py),
        Value::Bytes(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
        Value::List(items) => {
            let list = PyList::empty(py);
            for item in items {
                list.append(to_python(py, item)?)?;
            }
            Ok(list.into_any())
        }
        Value::Map(entries) => {
            let dict = PyDict::new(py);
            for (key, item) in entries.iter() {
                dict.set_item(key, to_python(py, item)?)?;
            }
            Ok(dict.into_any())
        }
    }
}

/// The limits also end the conversion of an object that contains itself.
pub(crate) fn from_python(object: &Bound<'_, PyAny>, limits: &Limits) -> PyResult<Value> {
    convert(object, &mut ValueBudget::new(limits))
}

fn convert(object: &Bound<'_, PyAny>, budget: &mut ValueBudget) -> PyResult<Value> {
    if let Some(value) = scalar(object)? {
        budget.value(&value).map_err(errors::invalid)?;
        return Ok(value);
    }
    // A subclass of dict may keep another order, and one of tuple may have names.
    let value = if let Ok(dict) = object.cast_exact::<PyDict>() {
        budget.enter().map_err(errors::invalid)?;
        let mut map = Map::with_capacity(dict.len());
        // A copy, since converting an item can run code that changes the dict.
        for (key, item) in dict.copy()?.iter() {
            let Value::String(text) = convert(&key, budget)? else {
                let kind = key.get_type().name()?;
                let problem = format!("a dict with a key of type {kind} cannot cross to a guest");
                return Err(PyTypeError::new_err(problem));
            };
            map.insert(text, convert(&item, budget)?);
        }
        map.into()
    } else if object.is_instance_of::<PyList>() || object.is_exact_instance_of::<PyTuple>() {
        budget.enter().map_err(errors::invalid)?;
        let items = object.try_iter()?.map(|item| convert(&item?, budget));
        Value::List(items.collect::<PyResult<_>>()?)
    } else {
        static SIMPLIFY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let simplify = SIMPLIFY.import(object.py(), "runpen._values", "simplify")?;
        return convert(&simplify.call1((object,))?, budget);
    };
    budget.leave();
    Ok(value)
}

fn scalar(object: &Bound<'_, PyAny>) -> PyResult<Option<Value>> {
    Ok(Some(if let Ok(text) = object.cast::<PyString>() {
        text.to_str()?.into()
    } else if let Ok(flag) = object.cast::<PyBool>() {
        flag.is_true().into()
    } else if object.is_instance_of::<PyInt>() {
        match object.extract::<i64>() {
            Ok(number) => number.into(),
            Err(_) => object.extract::<BigInt>()?.into(),
        }
    } else if object.is_none() {
        Value::Null
    } else if let Ok(bytes) = object.cast::<PyBytes>() {
        bytes.as_bytes().into()
    } else if let Ok(number) = object.cast::<PyFloat>() {
        number.value().into()
    } else {
        return Ok(None);
    }))
}
