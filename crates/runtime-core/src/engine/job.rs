//! What a guest is asked to do and what it answers, and both as values for a guest-side driver.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::protocol::serial;
use crate::{Dialect, Env, EvalMode, Limit, Map, Value};

/// The longest summary of a failure that is kept from a guest.
const MAX_MESSAGE_CHARS: usize = 4096;

/// One piece of work for a guest. Its serde form leaves out [values](super::HoldsValues).
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Job {
    /// Run a program to its end, exit handlers included. It is the guest's only job.
    Run(RunJob),
    /// Evaluate code. Outside a session it is the guest's only job, and ends as a program does.
    Eval(EvalJob),
    /// A session is closing: end as a program does.
    Finish,
}

/// A program to run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunJob {
    /// The program.
    pub source: Source,
    /// Its name as the caller gave it, or as they spelled its path.
    pub name: Option<String>,
    /// The arguments after its name.
    pub args: Vec<String>,
    /// Interpreter switches. Empty unless the engine honours them.
    pub switches: Vec<String>,
    /// The dialect of the source.
    pub dialect: Dialect,
    /// The whole environment.
    pub env: Env,
}

/// A program, with its file already read.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Source {
    /// Text, as with `-c`.
    Code(String),
    /// The bytes of a file that the guest cannot see.
    Script(#[serde(with = "serde_bytes")] Vec<u8>),
    /// A file in the workspace.
    File {
        /// Its absolute guest path, with links resolved.
        #[serde(with = "serial::path")]
        path: PathBuf,
        /// Its content.
        #[serde(with = "serde_bytes")]
        content: Vec<u8>,
    },
    /// A module's name. Only for an engine that runs modules.
    Module(String),
}

/// Code to evaluate.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct EvalJob {
    /// The source.
    pub code: String,
    /// Globals to bind first.
    #[serde(with = "serial::detached")]
    pub inputs: Map,
    /// Whether the guest lives on, as a console does.
    pub session: bool,
    /// What becomes of the last expression.
    pub mode: EvalMode,
    /// The dialect of the source.
    pub dialect: Dialect,
    /// The whole environment. `None` in a session if it is the same as in the last call.
    pub env: Option<Env>,
}

impl EvalJob {
    /// Evaluates `code` once, with no inputs, in the environment that the guest has.
    pub fn new(code: impl Into<String>) -> Self {
        Self {
            code: code.into(),
            inputs: Map::new(),
            session: false,
            mode: EvalMode::default(),
            dialect: Dialect::Standard,
            env: None,
        }
    }

    /// Whether a value that cannot cross is printed, and is no failure.
    pub fn prints_what_cannot_cross(&self) -> bool {
        self.session || self.mode != EvalMode::Value
    }
}

/// How a job ended. Its serde form leaves out [values](super::HoldsValues).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    /// The program ended, or evaluated code asked to exit.
    Exited(i32),
    /// The guest ended itself at once with this code, as `os._exit` does, and cannot go on.
    Terminated(i32),
    /// The code's value, or "no value".
    Value(#[serde(with = "serial::detached")] Option<Value>),
    /// The code's value as the language prints it, in a string.
    Printed(#[serde(with = "serial::detached")] Value),
    /// In a session, more lines could finish the source. Holds the parser's complaint.
    Incomplete(String),
    /// The guest has printed this failure to stderr, and can go on.
    Failed(Failure),
    /// The value is past a limit. The guest can go on.
    OverLimit(Limit),
    /// The guest could not survive the memory limit.
    OutOfMemory,
    /// The guest died, for this reason.
    Crashed(String),
}

/// A failure that the guest reported itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// Its kind.
    pub kind: FailureKind,
    /// Its last line, such as `NameError: name 'x' is not defined`.
    pub message: String,
}

/// The kind of a [`Failure`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum FailureKind {
    /// `syntax`: the source does not parse.
    Syntax,
    /// `raised`: an uncaught exception.
    Raised,
    /// `import`: an uncaught failure to find a module.
    Import,
    /// `memory`: an uncaught failure to allocate.
    Memory,
    /// `unconvertible`: the value cannot cross.
    Unconvertible,
}

impl Job {
    /// The job as a map. `job` is `run`, `eval` or `finish`.
    ///
    /// A run has `kind` (`code`, `script`, `file` or `module`), `source`, `path`, `name`, `args`,
    /// `switches`, `typescript` and `env`. An evaluation has `source`, `inputs`, `session`,
    /// `mode`, `typescript` and `env`.
    pub fn into_value(self) -> Value {
        let env = |env: Env| Value::map(env.into_iter().map(|(name, value)| (name, value.into())));
        match self {
            Self::Run(job) => {
                let (kind, source, path) = match job.source {
                    Source::Code(code) => ("code", code.into(), Value::Null),
                    Source::Script(content) => ("script", Value::Bytes(content), Value::Null),
                    Source::File { path, content } => {
                        ("file", Value::Bytes(content), Value::from_name(path.into()))
                    }
                    Source::Module(name) => ("module", name.into(), Value::Null),
                };
                Value::map([
                    ("job", "run".into()),
                    ("kind", kind.into()),
                    ("source", source),
                    ("path", path),
                    ("name", job.name.into()),
                    ("args", job.args.into_iter().collect()),
                    ("switches", job.switches.into_iter().collect()),
                    ("typescript", (job.dialect == Dialect::TypeScript).into()),
                    ("env", env(job.env)),
                ])
            }
            Self::Eval(job) => Value::map([
                ("job", "eval".into()),
                ("source", job.code.into()),
                ("inputs", job.inputs.into()),
                ("session", job.session.into()),
                ("mode", job.mode.name().into()),
                ("typescript", (job.dialect == Dialect::TypeScript).into()),
                ("env", job.env.map(env).into()),
            ]),
            Self::Finish => Value::map([("job", "finish".into())]),
        }
    }
}

impl Reply {
    /// Reads a driver's answer: `["exit", code]`, `["value", value]`, `["printed", text]`,
    /// `["done"]` for no value,
    /// `["incomplete", message]`, or the name of a [`FailureKind`] and a message. Anything else
    /// is a crash.
    pub fn from_value(value: Value) -> Self {
        Self::parse(value).unwrap_or_else(|| Self::Crashed("it gave a malformed reply".into()))
    }

    /// A failure of this kind. A very long message is cut.
    pub fn failed(kind: FailureKind, message: &str) -> Self {
        Self::Failed(Failure { kind, message: message.chars().take(MAX_MESSAGE_CHARS).collect() })
    }

    fn parse(value: Value) -> Option<Self> {
        let Value::List(items) = value else { return None };
        let mut items = items.into_iter();
        let tag = items.next()?;
        let content = items.next();
        let kind = match tag.as_str()? {
            "exit" => return Some(Self::Exited((content?.as_i64()? & 0xff) as i32)),
            "value" => return Some(Self::Value(Some(content?))),
            "printed" => return Some(Self::Printed(content.filter(|it| it.as_str().is_some())?)),
            "done" => return Some(Self::Value(None)),
            "incomplete" => return Some(Self::Incomplete(content?.as_str()?.into())),
            "syntax" => FailureKind::Syntax,
            "raised" => FailureKind::Raised,
            "import" => FailureKind::Import,
            "memory" => FailureKind::Memory,
            "unconvertible" => FailureKind::Unconvertible,
            _ => return None,
        };
        Some(Self::failed(kind, content?.as_str()?))
    }
}
