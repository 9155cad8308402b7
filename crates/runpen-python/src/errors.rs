//! The library's failures as Python's exceptions, and in the package's words.

use std::path::Path;

use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use runpen::fs::Errno;
use runpen::{Error, Wording};

pyo3::import_exception!(runpen._errors, CommitError);
pyo3::import_exception!(runpen._errors, EngineError);

macro_rules! wording {
    ($($limit:literal),*; $($others:expr),*) => {
        Wording::new(&[
            $((concat!("Limits::", $limit), concat!("limits={\"", $limit, "\": ...}")),)*
            $($others),*
        ])
    };
}

pub(crate) const WORDING: Wording = wording!(
    "output", "held_bytes", "disk_growth", "files_created", "open_files", "source_bytes",
    "value_bytes", "value_depth", "tool_calls";
    ("Limits::timeout", "timeout="),
    ("Limits::memory", "memory="),
    (", or raise it with PoolLimits::sessions", ""),
    ("Config::preload and Config::unconfined", "preload and unconfined"),
    ("Settings::unconfined", "unconfined=True")
);

pub(crate) fn invalid(problem: impl ToString) -> PyErr {
    PyValueError::new_err(WORDING.apply(problem.to_string()))
}

pub(crate) fn of_library(error: Error) -> PyErr {
    match error {
        Error::Invalid(_) | Error::Limit(_) => invalid(error),
        Error::Mount { .. } => invalid(format!("mounts: {error}")),
        Error::Closed(_) => PyRuntimeError::new_err("the workspace is closed"),
        _ => EngineError::new_err(WORDING.apply(error.to_string())),
    }
}

/// Python picks the subclass, such as `FileNotFoundError`, by the number.
pub(crate) fn of_file(errno: Errno, path: &Path) -> PyErr {
    PyOSError::new_err((errno.code(), errno.message(), path.display().to_string()))
}
