//! A call's result, for a person or as the `--json` object.

use std::io::{self, BufWriter, Write};

use runpen::detect::Syntax;
use runpen::front_end::{Report, as_json, missed_a_mount, render};
use runpen::{RunResult, Stream, Value, Workspace};
use serde::Serialize;

use crate::cli::Options;
use crate::failure::{Failure, Result};
use crate::flags::FLAGS;
use crate::overlays;
use crate::say::say;
use crate::terminal::{Terminal, print};

/// How a call ended.
pub(crate) struct Ended {
    result: RunResult,
    syntax: Syntax,
    value: Option<Box<serde_json::value::RawValue>>,
}

impl Ended {
    pub(crate) async fn new(
        mut result: RunResult,
        syntax: Syntax,
        value: Option<Value>,
        workspace: &Workspace,
    ) -> Self {
        let value = render(value, &mut result, workspace.limits(), FLAGS, as_json).await;
        Self { result, syntax, value }
    }

    /// Ends `run` or `eval`: reports, and settles the overlays. Returns the exit code.
    pub(crate) async fn finish(
        self,
        workspace: &Workspace,
        options: &Options,
        terminal: &Terminal,
    ) -> Result<i32> {
        let exit_code = self.result.exit_code;
        let shown = self.show(workspace, options, terminal).await;
        let success = exit_code == 0 && shown.is_ok();
        let settled = overlays::settle(workspace, options, success, shown.is_ok()).await;
        settled.and(shown).map(|()| exit_code)
    }

    /// Prints whatever was not streamed.
    pub(crate) fn print(self, json: bool) -> Result<()> {
        let report = Report { value: self.value, ..Report::new(&self.result, self.syntax) };
        print_report(&report, &self.result, json)
    }

    async fn show(
        self,
        workspace: &Workspace,
        options: &Options,
        terminal: &Terminal,
    ) -> Result<()> {
        terminal.detach()?;
        let mut report = Report { value: self.value, ..Report::new(&self.result, self.syntax) };
        if options.json {
            report.changes = overlays::changes(workspace, usize::MAX).await?.map(|it| it.listed);
            let stays_saved = !options.commit || report.exit_code != 0;
            report.change_set =
                workspace.save_changes().await.ok().flatten().filter(|_| stays_saved);
        }
        if options.diff {
            report.diff = Some(overlays::diff(workspace).await?);
        }
        print_report(&report, &self.result, options.json)?;
        let streamed = String::from_utf8_lossy(&terminal.last_error.lock()).into_owned();
        if missed_a_mount(workspace, report.exit_code, &(streamed + &report.stderr)) {
            say(
                "no folder is mounted, so the program sees none of your files; add one with --mount HOST:GUEST",
            );
        }
        Ok(())
    }
}

fn print_report(report: &Report<'_>, result: &RunResult, json: bool) -> Result<()> {
    if json {
        return print_json(report);
    }
    print(Stream::Stdout, &result.stdout).map_err(Failure::output)?;
    print(Stream::Stderr, &result.stderr).map_err(Failure::output)?;
    report.value.as_ref().map(print_json).transpose()?;
    let diff = report.diff.as_deref().unwrap_or_default();
    print(Stream::Stdout, diff.as_bytes()).map_err(Failure::output)
}

pub(crate) fn print_json(value: &impl Serialize) -> Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    let written = serde_json::to_writer(&mut out, value).map_err(io::Error::from);
    written.and_then(|()| writeln!(out)).and_then(|()| out.flush()).map_err(Failure::output)
}
