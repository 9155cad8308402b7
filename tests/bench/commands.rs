//! Contenders that are a whole command for each run.

use std::process::{Command, Stdio};
use std::time::Instant;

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
        let mut batch = Batch { samples: Vec::new(), stdout: String::new() };
        for _ in 0..runs {
            let start = Instant::now();
            let output = command.output()?;
            batch.samples.push(start.elapsed().as_secs_f64() * 1e6);
            ensure!(output.status.success(), "{command:?} failed");
            batch.stdout = String::from_utf8(output.stdout)?;
        }
        Ok(batch)
    })
}
