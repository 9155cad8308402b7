//! A call's result, for a person or as the `--json` object.

use std::borrow::Cow;

use runpen::detect::{self, Syntax};
use runpen::{RunResult, Stream, Value};
use serde::Serialize;

use crate::failure::{Failure, Result};
use crate::terminal::print;

#[derive(Serialize)]
pub(crate) struct Report<'a> {
    stdout: Cow<'a, str>,
    stderr: Cow<'a, str>,
    exit_code: i32,
    outcome: &'static str,
    truncated: bool,
    engine: Option<&'a str>,
    language: &'static str,
    duration_ms: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<&'a Value>,
    /// The exact output, where `stdout` had to replace bytes that are not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    stdout_bytes: Option<Value>,
    #[serde(skip)]
    result: &'a RunResult,
}

impl<'a> Report<'a> {
    pub(crate) fn new(result: &'a RunResult, syntax: Syntax, value: Option<&'a Value>) -> Self {
        let stdout = result.stdout_text();
        Self {
            stdout_bytes: matches!(stdout, Cow::Owned(_)).then(|| result.stdout[..].into()),
            stdout,
            stderr: result.stderr_text(),
            exit_code: result.exit_code,
            outcome: result.outcome.name(),
            truncated: result.truncated.any(),
            engine: Some(&*result.engine).filter(|name| !name.is_empty()),
            language: detect::name_of(syntax),
            duration_ms: result.duration.as_micros() as f64 / 1000.0,
            value,
            result,
        }
    }

    /// Prints whatever was not streamed, and returns the exit code.
    pub(crate) fn print(&self, json: bool) -> Result<i32> {
        if json {
            print_json(self)?;
        } else {
            print(Stream::Stdout, &self.result.stdout).map_err(Failure::output)?;
            print(Stream::Stderr, &self.result.stderr).map_err(Failure::output)?;
            self.value.map(print_json).transpose()?;
        }
        Ok(self.exit_code)
    }
}

pub(crate) fn print_json(value: &impl Serialize) -> Result<()> {
    let mut line = serde_json::to_vec(value).map_err(Failure::internal)?;
    line.push(b'\n');
    print(Stream::Stdout, &line).map_err(Failure::output)
}
