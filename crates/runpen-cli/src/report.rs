//! A call's result, for a person or as the `--json` object.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

use runpen::detect::{self, Syntax};
use runpen::{RunResult, Stream, Value, Workspace};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::cli::Options;
use crate::failure::{Failure, Result};
use crate::overlays::{self, Change};
use crate::say::say;
use crate::terminal::{Terminal, print};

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
    value: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) changes: Option<Vec<Change>>,
    /// The id that `runpen changes` knows them by.
    #[serde(skip_serializing_if = "Option::is_none")]
    change_set: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) save_error: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
    /// The exact output, where `stdout` had to replace bytes that are not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    stdout_bytes: Option<Value>,
    #[serde(skip)]
    result: &'a RunResult,
}

impl<'a> Report<'a> {
    pub(crate) fn new(result: &'a RunResult, syntax: Syntax, value: Option<Box<RawValue>>) -> Self {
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
            changes: None,
            change_set: None,
            save_error: result.save_error.as_deref(),
            diff: None,
            result,
        }
    }

    /// Ends `run` or `eval`: reports, and settles the overlays. Returns the exit code.
    pub(crate) async fn finish(
        mut self,
        workspace: &Workspace,
        options: &Options,
        terminal: &Terminal,
    ) -> Result<i32> {
        let shown = self.show(workspace, options, terminal).await;
        let success = self.exit_code == 0 && shown.is_ok();
        let settled = overlays::settle(workspace, options, success, shown.is_ok()).await;
        settled.and(shown).map(|()| self.exit_code)
    }

    async fn show(
        &mut self,
        workspace: &Workspace,
        options: &Options,
        terminal: &Terminal,
    ) -> Result<()> {
        terminal.detach()?;
        if options.json {
            self.changes = overlays::changes(workspace, usize::MAX).await?.map(|it| it.listed);
            let stays_saved = !options.commit || self.exit_code != 0;
            self.change_set = workspace.save_changes().await.ok().flatten().filter(|_| stays_saved);
        }
        if options.diff {
            self.diff = Some(overlays::diff(workspace).await?);
        }
        self.print(options.json)?;
        let streamed = String::from_utf8_lossy(&terminal.last_error.lock()).into_owned();
        if let Some(hint) = missing_file_hint(workspace, self.exit_code, &(streamed + &self.stderr))
        {
            say(hint);
        }
        Ok(())
    }

    /// Prints whatever was not streamed.
    pub(crate) fn print(&self, json: bool) -> Result<()> {
        if json {
            print_json(self)?;
        } else {
            print(Stream::Stdout, &self.result.stdout).map_err(Failure::output)?;
            print(Stream::Stderr, &self.result.stderr).map_err(Failure::output)?;
            self.value.as_ref().map(print_json).transpose()?;
            print(Stream::Stdout, self.diff.as_deref().unwrap_or_default().as_bytes())
                .map_err(Failure::output)?;
        }
        Ok(())
    }
}

pub(crate) fn missing_file_hint(
    workspace: &Workspace,
    exit_code: i32,
    stderr: &str,
) -> Option<&'static str> {
    let missed = ["No such file or directory", "ENOENT"].iter().any(|sign| stderr.contains(sign));
    (exit_code != 0 && missed && workspace.mounts().is_empty())
        .then_some("no folder is mounted, so the program sees none of your files; add one with --mount HOST:GUEST")
}

pub(crate) fn print_json(value: &impl Serialize) -> Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    let written = serde_json::to_writer(&mut out, value).map_err(io::Error::from);
    written.and_then(|()| writeln!(out)).and_then(|()| out.flush()).map_err(Failure::output)
}
