//! A call's result. Each part is converted only when Python asks for it.

use pyo3::prelude::*;
use runpen::agent::Reply;
use runpen::detect::Syntax;
use runpen::{EvalResult, Value};

use crate::values;

#[pyclass(frozen, module = "runpen._native")]
pub(crate) struct Ended {
    pub(crate) result: EvalResult,
    pub(crate) syntax: Syntax,
}

#[pymethods]
impl Ended {
    #[getter]
    fn ok(&self) -> bool {
        self.result.success()
    }

    #[getter]
    fn exit_code(&self) -> i32 {
        self.result.exit_code
    }

    #[getter]
    fn outcome(&self) -> &'static str {
        self.result.outcome.name()
    }

    #[getter]
    fn stdout(&self) -> &[u8] {
        &self.result.stdout
    }

    #[getter]
    fn stderr(&self) -> &[u8] {
        &self.result.stderr
    }

    #[getter]
    fn truncated(&self) -> bool {
        self.result.truncated.any()
    }

    #[getter]
    fn value<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        values::to_python(py, self.result.value.as_ref().unwrap_or(&Value::Null))
    }

    #[getter]
    fn value_is_printed(&self) -> bool {
        self.result.is_printed
    }

    #[getter]
    fn error(&self) -> Option<&str> {
        self.result.error.as_deref()
    }

    #[getter]
    fn session_reset(&self) -> bool {
        self.result.session_reset
    }

    #[getter]
    fn duration(&self) -> f64 {
        self.result.duration.as_secs_f64()
    }

    #[getter]
    fn engine(&self) -> &str {
        &self.result.engine
    }

    #[getter]
    fn reply<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let reply = py.detach(|| Reply::of(&self.result, self.syntax));
        values::to_python(py, &parts_of(reply))
    }
}

/// Its text, whether it is an error, and its images.
pub(crate) fn parts_of(reply: Reply) -> Value {
    let images = reply.images.into_iter().map(|image| {
        let path = image.path.map(|path| path.display().to_string());
        Value::List(vec![path.into(), image.mime_type.into(), Value::Bytes(image.data)])
    });
    Value::List(vec![reply.text.into(), reply.is_error.into(), images.collect()])
}
