//! Errors, as what JavaScript is to throw.

use std::fmt::Display;

use runpen::fs::{CommitError, Errno};
use runpen::{Error, JsonError, Wording};
use serde::Serialize;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// The package's names for the library's settings.
pub(crate) const OPTIONS: Wording = Wording::new(&[
    ("Limits::timeout", "timeoutMs"),
    ("Limits::memory", "the option memory"),
    ("Limits::output", "limits.output"),
    ("Limits::held_bytes", "limits.heldBytes"),
    ("Limits::disk_growth", "limits.diskGrowth"),
    ("Limits::files_created", "limits.filesCreated"),
    ("Limits::open_files", "limits.openFiles"),
    ("Limits::source_bytes", "limits.sourceBytes"),
    ("Limits::value_bytes", "limits.valueBytes"),
    ("Limits::value_depth", "limits.valueDepth"),
    ("Limits::tool_calls_in_flight", "limits.toolCallsInFlight"),
    ("Limits::tool_calls", "limits.toolCalls"),
    (", or raise it with PoolLimits::sessions", ""),
    ("Config::", "options."),
    ("Settings::unconfined", "options.unconfined"),
]);

#[derive(Debug, Serialize)]
pub(crate) struct Failure {
    /// The error's class.
    name: &'static str,
    code: &'static str,
    message: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    paths: Vec<String>,
}

impl Failure {
    fn new(name: &'static str, code: &'static str, message: impl Display) -> Self {
        Self { name, code, message: OPTIONS.apply(message.to_string()), paths: Vec::new() }
    }

    /// The argument `name` has the right type, and is unusable.
    pub(crate) fn argument(name: &str, reason: impl Display) -> Self {
        Self::invalid(format!("{name}: {reason}"))
    }

    fn invalid(message: impl Display) -> Self {
        Self::new("TypeError", "ERR_INVALID_ARG_VALUE", message)
    }

    pub(crate) fn closed() -> Self {
        Self::new("Error", "ERR_RUNPEN_CLOSED", "the workspace is closed")
    }

    pub(crate) fn internal(cause: impl Display) -> Self {
        Self::new("Error", "ERR_RUNPEN_FAILED", cause)
    }

    /// In the form of Node's own: `ENOENT: No such file or directory, readFile "/w/a"`.
    pub(crate) fn file(errno: Errno, doing: impl Display) -> Self {
        Self::new("Error", errno.name(), format!("{}: {errno}, {doing}", errno.name()))
    }

    pub(crate) fn to_json(&self) -> String {
        serde_json::to_string(self).expect("it is only strings")
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(_) => Self::invalid(error),
            Error::Limit(_) => Self::new("RangeError", "ERR_RUNPEN_LIMIT", error),
            Error::Mount { .. } => Self::new("Error", "ERR_RUNPEN_MOUNT", error),
            Error::Closed(_) => Self::closed(),
            _ => Self::internal(error),
        }
    }
}

impl From<CommitError> for Failure {
    fn from(error: CommitError) -> Self {
        let CommitError::Conflict(paths) = &error else {
            return Self::new("Error", "ERR_RUNPEN_COMMIT", error);
        };
        let paths = paths.iter().map(|path| path.to_string_lossy().into()).collect();
        Self { paths, ..Self::new("Error", "ERR_RUNPEN_CONFLICT", error) }
    }
}

impl From<JsonError> for Failure {
    fn from(error: JsonError) -> Self {
        match error {
            JsonError::Limit(limit) => Error::Limit(limit).into(),
            _ => Self::invalid(error),
        }
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::invalid(error)
    }
}
