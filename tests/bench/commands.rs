//! Contenders that are a whole command for each run.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::rows::Row;
use crate::{Batch, Contender};

/// A program that `cargo xtask bench` has built or installed.
pub(crate) fn provided(variable: &str) -> Result<Command> {
    Ok(Command::new(std::env::var_os(variable).context("run this through `cargo xtask bench`")?))
}

pub(crate) fn runpen(row: &Row, engine: &str) -> Result<Contender> {
    let mut command = provided("RUNPEN_BENCH_COMMAND")?;
    command.args(["run", "--engine", engine]).arg(row.path());
    Ok(timed(command))
}

pub(crate) fn timed(mut command: Command) -> Contender {
    command.env_clear().stdin(Stdio::null()).stderr(Stdio::inherit());
    Box::new(move |runs| {
        Batch::of(runs, || {
            let output = command.output()?;
            ensure!(output.status.success(), "{command:?} failed");
            Ok(String::from_utf8(output.stdout)?)
        })
    })
}
