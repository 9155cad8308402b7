//! Why the command itself failed, as one line and an exit code.

use std::fmt::Display;
use std::io;

use clap::error::ErrorKind;
use runpen::fs::Errno;

use crate::flags::FLAGS;
use crate::say::say;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// What a shell reports for a command that SIGPIPE ended.
const CLOSED_PIPE: i32 = 141;

#[derive(Debug)]
pub(crate) struct Failure {
    exit_code: i32,
    message: Option<String>,
}

impl Failure {
    pub(crate) fn usage(message: impl Display) -> Self {
        Self { exit_code: 2, message: Some(message.to_string()) }
    }

    pub(crate) fn internal(message: impl Display) -> Self {
        Self { exit_code: 125, message: Some(message.to_string()) }
    }

    pub(crate) fn no_runtime(message: impl Display) -> Self {
        Self { exit_code: 127, message: Some(message.to_string()) }
    }

    pub(crate) fn cancelled() -> Self {
        Self { exit_code: 130, message: Some("cancelled".into()) }
    }

    pub(crate) fn unreadable(name: impl Display, error: io::Error) -> Self {
        Self::usage(format!("cannot read {name}: {}", Errno::from(error)))
    }

    /// A reader that has gone, as `head` does, needs no message.
    pub(crate) fn output(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self { exit_code: CLOSED_PIPE, message: None },
            _ => Self::internal(format!("cannot write the output: {error}")),
        }
    }

    /// Only its exit code.
    pub(crate) fn already_said(self) -> Self {
        Self { message: None, ..self }
    }

    /// Prints it, and returns the exit code.
    pub(crate) fn report(self) -> i32 {
        if let Some(message) = self.message {
            say(message.replace('\n', "\\n"));
        }
        self.exit_code
    }
}

impl From<runpen::Error> for Failure {
    fn from(error: runpen::Error) -> Self {
        use runpen::Error::{Invalid, Limit, Mount};
        let message = FLAGS.apply(error.to_string());
        match error {
            Mount { .. } | Invalid(_) | Limit(_) => Self::usage(message),
            runpen::Error::NoRuntime(_) => Self::no_runtime(message),
            _ => Self::internal(message),
        }
    }
}

impl From<runpen_mcp::Error> for Failure {
    fn from(error: runpen_mcp::Error) -> Self {
        match error {
            runpen_mcp::Error::Invalid(_) => Self::usage(error),
            _ => Self::internal(error),
        }
    }
}

impl From<clap::Error> for Failure {
    fn from(error: clap::Error) -> Self {
        if matches!(
            error.kind(),
            ErrorKind::DisplayHelp
                | ErrorKind::DisplayVersion
                | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
        ) {
            error.exit();
        }
        let text = error.to_string();
        let lines = text
            .lines()
            .map(str::trim)
            .take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
        let words: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
        Self::usage(words.join(" ").trim_start_matches("error: ").replace(" tip: ", "; "))
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.message.as_deref().unwrap_or("the output was closed"))
    }
}
