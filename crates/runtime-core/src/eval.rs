//! The arguments and the results of evaluating code for its value.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::call::option_setters;
use crate::{CallOptions, Error, Map, RunResult, Stdin, Value};

/// Code whose last expression is its value.
///
/// ```
/// let args = runtime_core::EvalArgs::new("price * 2").input("price", 21).session("chat-7");
/// assert!(args.session.is_some());
/// ```
#[derive(Debug, Clone)]
#[non_exhaustive]
#[must_use]
pub struct EvalArgs {
    /// The source.
    pub code: String,
    /// Values bound as globals.
    pub inputs: Map,
    /// The session whose namespace the code runs in. With `None` the state is thrown away.
    pub session: Option<SessionId>,
    /// What becomes of the last expression.
    pub mode: EvalMode,
    /// Standard input. In a session of a host interpreter, only Python's `sys.stdin` gets it.
    pub stdin: Stdin,
    /// Environment, working directory, limits, cancellation and streaming.
    pub options: CallOptions,
}

impl EvalArgs {
    /// Evaluates `code` with no inputs and no session.
    pub fn new(code: impl Into<String>) -> Self {
        Self {
            code: code.into(),
            inputs: Map::new(),
            session: None,
            mode: EvalMode::default(),
            stdin: Stdin::default(),
            options: CallOptions::default(),
        }
    }

    /// Binds a global.
    pub fn input(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.inputs.insert(name.into(), value.into());
        self
    }

    /// Runs in a session, which starts on first use.
    pub fn session(mut self, id: impl Into<SessionId>) -> Self {
        self.session = Some(id.into());
        self
    }

    /// Sets what becomes of the last expression.
    pub fn mode(mut self, mode: EvalMode) -> Self {
        self.mode = mode;
        self
    }

    /// Sets standard input.
    pub fn stdin(mut self, stdin: impl Into<Stdin>) -> Self {
        self.stdin = stdin.into();
        self
    }

    option_setters!();
}

/// What becomes of an evaluation's last expression.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum EvalMode {
    /// It is the value. One that cannot cross fails, or in a session is
    /// [printed](EvalResult::is_printed).
    #[default]
    Value,
    /// For a reader: one that cannot cross is always printed. A figure or an image, and each that
    /// `plt.show()` shows, is saved in scratch as a PNG file.
    Notebook,
    /// As in the language's own console: it is always printed, and is bound to `_`.
    Console,
}

impl EvalMode {
    /// `value`, `notebook` or `console`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Value => "value",
            Self::Notebook => "notebook",
            Self::Console => "console",
        }
    }
}

/// The name of a session, private to one workspace.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SessionId(Option<String>);

impl SessionId {
    /// The session of a policy script, which no caller can name.
    pub(crate) const POLICY: Self = Self(None);
}

impl<T: Into<String>> From<T> for SessionId {
    fn from(id: T) -> Self {
        Self(Some(id.into()))
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_deref().unwrap_or("policy"))
    }
}

/// A value and its transcript, to which it dereferences.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct EvalResult {
    /// The last expression. `None` is "no value": the code ended in a statement, or failed.
    pub value: Option<Value>,
    /// The value is a string that holds the expression as the language prints it.
    pub is_printed: bool,
    /// Whether the source was whole.
    pub status: EvalStatus,
    /// In a session, a short statement of what failed.
    pub error: Option<String>,
    /// The code asked to exit, as with `sys.exit`. A session lives on regardless.
    pub exit_requested: bool,
    /// The session lost its variables, during this call or since the last one.
    pub session_reset: bool,
    /// Output, exit code and outcome.
    pub transcript: RunResult,
}

impl From<RunResult> for EvalResult {
    /// A transcript with no value.
    fn from(transcript: RunResult) -> Self {
        Self { transcript, ..Self::default() }
    }
}

impl Deref for EvalResult {
    type Target = RunResult;

    fn deref(&self) -> &RunResult {
        &self.transcript
    }
}

/// What the parser made of a session's source.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum EvalStatus {
    /// It ran, or can never be valid.
    #[default]
    Complete,
    /// More lines could finish it. Nothing ran, and nothing was printed.
    Incomplete,
}

/// An evaluation that failed outside a session, or that could not start.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct EvalError {
    /// The kind of failure.
    pub kind: EvalErrorKind,
    /// A short statement, such as `ZeroDivisionError: division by zero`.
    pub message: String,
    /// What was printed, with the traceback. `None` if the call could not start.
    pub transcript: Option<Box<RunResult>>,
    /// Why the call could not start.
    pub cause: Option<Box<Error>>,
}

/// The kind of an [`EvalError`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum EvalErrorKind {
    /// The source does not parse.
    Syntax,
    /// The code raised an exception or exited with a failure.
    Raised,
    /// The value is of a kind that cannot cross to the host.
    Unconvertible,
    /// A limit was reached.
    Limit,
    /// The call's token was cancelled.
    Cancelled,
    /// The engine died.
    Crashed,
    /// Policy refused.
    Denied,
    /// The call could not start.
    Unavailable,
}

impl EvalError {
    /// A failure of code that ran, or was refused with a transcript.
    pub fn new(kind: EvalErrorKind, message: impl Into<String>, transcript: RunResult) -> Self {
        Self { kind, message: message.into(), transcript: Some(Box::new(transcript)), cause: None }
    }
}

impl From<Error> for EvalError {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::Limit(_) => EvalErrorKind::Limit,
            _ => EvalErrorKind::Unavailable,
        };
        Self { kind, message: error.to_string(), transcript: None, cause: Some(Box::new(error)) }
    }
}
