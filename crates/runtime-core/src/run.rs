//! The arguments and the result of running a program.

use std::borrow::Cow;
use std::path::PathBuf;
use std::time::Duration;

use crate::call::option_setters;
use crate::{CallOptions, Collected, Stdin};

/// A program to run, and what it is given.
///
/// ```
/// let args = runtime_core::RunArgs::file("/w/report.py").args(["--month", "3"]).stdin("a,b\n");
/// assert_eq!(args.args.len(), 2);
/// ```
#[derive(Debug, Clone)]
#[non_exhaustive]
#[must_use]
pub struct RunArgs {
    /// What to run.
    pub program: Program,
    /// The program's name in its arguments and tracebacks. `None` is what the language would use.
    pub name: Option<String>,
    /// The arguments after the program's name.
    pub args: Vec<String>,
    /// Standard input.
    pub stdin: Stdin,
    /// Interpreter switches, each with its value attached: `-O`, `-Wignore`.
    pub switches: Vec<String>,
    /// Environment, working directory, limits, cancellation and streaming.
    pub options: CallOptions,
}

/// Where a program's source comes from.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Program {
    /// Text, as with `python3 -c`.
    Code(String),
    /// The bytes of a file that the guest cannot see. The language's rules decode them.
    Script(Vec<u8>),
    /// A file in the workspace.
    File(PathBuf),
    /// A module, as with `python3 -m`.
    Module(String),
}

impl RunArgs {
    /// Runs `program` with no arguments and no input.
    pub fn new(program: Program) -> Self {
        Self {
            program,
            name: None,
            args: Vec::new(),
            stdin: Stdin::default(),
            switches: Vec::new(),
            options: CallOptions::default(),
        }
    }

    /// Runs source text.
    pub fn code(code: impl Into<String>) -> Self {
        Self::new(Program::Code(code.into()))
    }

    /// Runs the contents of a file that is not in the workspace, under `name`.
    pub fn script(name: impl Into<String>, source: impl Into<Vec<u8>>) -> Self {
        Self::new(Program::Script(source.into())).name(name)
    }

    /// Runs the file at a guest path.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self::new(Program::File(path.into()))
    }

    /// Runs a module.
    pub fn module(name: impl Into<String>) -> Self {
        Self::new(Program::Module(name.into()))
    }

    /// Sets the program's name.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Adds arguments.
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Sets standard input.
    pub fn stdin(mut self, stdin: impl Into<Stdin>) -> Self {
        self.stdin = stdin.into();
        self
    }

    /// Adds an interpreter switch.
    pub fn switch(mut self, switch: impl Into<String>) -> Self {
        self.switches.push(switch.into());
        self
    }

    option_setters!();
}

/// How a run ended, and what it printed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunResult {
    /// Captured standard output; empty if it was streamed.
    pub stdout: Vec<u8>,
    /// Captured standard error, with runpen's notices; empty if it was streamed.
    pub stderr: Vec<u8>,
    /// The program's own code, or the one of its [`Outcome`].
    pub exit_code: i32,
    /// Why the run ended.
    pub outcome: Outcome,
    /// How much of the output was cut.
    pub truncated: Truncated,
    /// Wall time, not counting time spent queued.
    pub duration: Duration,
    /// The name of the engine that ran it; empty if none did.
    pub engine: String,
    /// The files that [`CallOptions::collect`] asked for.
    pub collected: Vec<Collected>,
    /// Why the overlays' changes are not in the workspace's [store](crate::fs::ChangeStore). They
    /// are still in memory, and the next call tries again.
    pub save_error: Option<String>,
}

impl RunResult {
    /// Whether the program ran to its end and exited with 0.
    pub fn success(&self) -> bool {
        self.outcome == Outcome::Exited && self.exit_code == 0
    }

    /// Standard output as text, with invalid UTF-8 replaced.
    pub fn stdout_text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.stdout)
    }

    /// Standard error as text, with invalid UTF-8 replaced.
    pub fn stderr_text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.stderr)
    }
}

/// Why a run ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The program ended by itself. A syntax error or an uncaught exception exits with 1.
    #[default]
    Exited,
    /// It reached the time limit: 124.
    TimedOut,
    /// It reached the memory limit and did not recover: 137.
    OutOfMemory,
    /// Its token was cancelled: 130.
    Cancelled,
    /// The engine died. The host and the next run are fine: 139.
    Crashed,
    /// Policy refused, and nothing ran: 126.
    Denied,
    /// Nothing in the workspace runs this language: 127.
    NoRuntime,
}

impl Outcome {
    /// The name in JSON, such as `timed_out`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Exited => "exited",
            Self::TimedOut => "timed_out",
            Self::OutOfMemory => "out_of_memory",
            Self::Cancelled => "cancelled",
            Self::Crashed => "crashed",
            Self::Denied => "denied",
            Self::NoRuntime => "no_runtime",
        }
    }

    /// The exit code of this outcome, or `None` where the program chooses it.
    pub fn exit_code(self) -> Option<i32> {
        match self {
            Self::Exited => None,
            Self::TimedOut => Some(124),
            Self::OutOfMemory => Some(137),
            Self::Cancelled => Some(130),
            Self::Crashed => Some(139),
            Self::Denied => Some(126),
            Self::NoRuntime => Some(127),
        }
    }
}

/// How much was cut from the middle of each stream, in the unit of the
/// [`OutputLimit`](crate::OutputLimit).
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Truncated {
    /// Cut from standard output.
    pub stdout: u64,
    /// Cut from standard error.
    pub stderr: u64,
}

impl Truncated {
    /// Whether anything was cut.
    pub fn any(self) -> bool {
        self != Self::default()
    }
}
