//! Reads Python's arguments. Each error names the argument.

use std::path::PathBuf;
use std::time::Duration;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyDict, PyInt, PyMapping, PyMemoryView, PyString};
use runpen::{Limits, Value, front_end};

use crate::values;

/// An object, and the name of the argument that it is or is in.
#[derive(Clone, Copy)]
pub(crate) struct Argument<'a, 'py>(pub(crate) &'a str, pub(crate) &'a Bound<'py, PyAny>);

impl<'py> Argument<'_, 'py> {
    pub(crate) fn wrong_type(self, expected: &str) -> PyErr {
        let kind = self.1.get_type().name().map_or("that".into(), |name| name.to_string());
        PyTypeError::new_err(format!("{}: expected {expected}, not {kind}", self.0))
    }

    pub(crate) fn invalid(self, problem: impl std::fmt::Display) -> PyErr {
        PyValueError::new_err(format!("{}: {problem}", self.0))
    }

    pub(crate) fn text(self) -> PyResult<String> {
        let text = self.1.cast::<PyString>().map_err(|_| self.wrong_type("str"))?;
        Ok(text.to_str().map_err(|_| self.invalid("it has a lone surrogate"))?.into())
    }

    /// What `parse` makes of its text.
    pub(crate) fn parsed<T>(self, parse: impl FnOnce(&str) -> Result<T, String>) -> PyResult<T> {
        parse(&self.text()?).map_err(|problem| self.invalid(problem))
    }

    pub(crate) fn texts(self) -> PyResult<Vec<String>> {
        let items = self.1.try_iter().ok().filter(|_| !self.1.is_instance_of::<PyString>());
        let items = items.ok_or_else(|| self.wrong_type("a list of str"))?;
        items.map(|item| Argument(self.0, &item?).text()).collect()
    }

    pub(crate) fn flag(self) -> PyResult<bool> {
        Ok(self.1.cast::<PyBool>().map_err(|_| self.wrong_type("bool"))?.is_true())
    }

    pub(crate) fn path(self) -> PyResult<PathBuf> {
        self.1.extract::<PathBuf>().map_err(|_| self.wrong_type("a path"))
    }

    /// Bytes, or a string's UTF-8.
    pub(crate) fn content(self) -> PyResult<Vec<u8>> {
        if let Ok(bytes) = self.1.cast::<PyBytes>() {
            Ok(bytes.as_bytes().into())
        } else if self.1.is_instance_of::<PyString>() {
            Ok(self.text()?.into())
        } else if self.1.is_instance_of::<PyByteArray>() || self.1.is_instance_of::<PyMemoryView>()
        {
            Ok(PyByteArray::from(self.1)?.to_vec())
        } else {
            Err(self.wrong_type("str or bytes"))
        }
    }

    pub(crate) fn entries(self) -> PyResult<Vec<(String, Bound<'py, PyAny>)>> {
        let items = match self.1.cast_exact::<PyDict>() {
            Ok(dict) if dict.is_empty() => return Ok(Vec::new()),
            Ok(dict) => dict.items(),
            Err(_) => self.1.cast::<PyMapping>().map_err(|_| self.wrong_type("a dict"))?.items()?,
        };
        let entry = |pair: Bound<'py, PyAny>| -> PyResult<_> {
            Ok((Argument(self.0, &pair.get_item(0)?).text()?, pair.get_item(1)?))
        };
        items.iter().map(entry).collect()
    }

    pub(crate) fn value(self, limits: &Limits) -> PyResult<Value> {
        let py = self.1.py();
        values::from_python(self.1, limits).map_err(|error| {
            if error.is_instance_of::<PyTypeError>(py) {
                PyTypeError::new_err(format!("{}: {}", self.0, error.value(py)))
            } else if error.is_instance_of::<PyValueError>(py) {
                self.invalid(error.value(py))
            } else {
                error
            }
        })
    }

    /// Seconds, or a `timedelta`.
    pub(crate) fn duration(self) -> PyResult<Duration> {
        let seconds = self.1.extract::<f64>().ok().filter(|_| !self.1.is_instance_of::<PyBool>());
        let of_delta = || self.1.call_method0("total_seconds").ok()?.extract::<f64>().ok();
        let seconds = seconds.or_else(of_delta).ok_or_else(|| self.wrong_type("seconds"))?;
        let duration = Duration::try_from_secs_f64(seconds).ok().filter(|it| !it.is_zero());
        duration.ok_or_else(|| self.invalid(format!("expected seconds above zero, not {seconds}")))
    }

    /// A count, or a size as a number or as text.
    pub(crate) fn amount(self) -> PyResult<u64> {
        if self.1.is_instance_of::<PyString>() {
            return self.parsed(front_end::parse_size);
        }
        if !self.1.is_instance_of::<PyInt>() || self.1.is_instance_of::<PyBool>() {
            return Err(self.wrong_type("int, or a size such as \"256MiB\""));
        }
        self.1.extract::<u64>().map_err(|_| self.invalid("it is negative or too large"))
    }
}
