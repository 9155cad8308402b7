//! Contenders that are a whole command for each run.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::rows::{How, Row};
use crate::{Batch, Contender, folder_in_memory};

/// A program that `cargo xtask bench` has built or installed.
pub(crate) fn provided(variable: &str) -> Result<Command> {
    Ok(Command::new(std::env::var_os(variable).context("run this through `cargo xtask bench`")?))
}

/// `runpen SUBCOMMAND` on `engine`, and the folder that it has mounted if the row needs one.
pub(crate) fn ours(subcommand: &str, row: &Row, engine: &str) -> Result<(Command, TempDir)> {
    let (mut command, folder) = (provided("RUNPEN_BENCH_COMMAND")?, folder_in_memory()?);
    command.args([subcommand, "--engine", engine]);
    if row.how == How::Files {
        command.arg(format!("--mount={}:/w:rw", folder.path().display()));
    }
    Ok((command, folder))
}

pub(crate) fn runpen(row: &Row, engine: &str) -> Result<Contender> {
    let (mut command, folder) = ours("run", row, engine)?;
    command.arg(&row.path);
    Ok(timed(command, folder))
}

pub(crate) fn timed(mut command: Command, folder: TempDir) -> Contender {
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command.stdin(Stdio::null()).current_dir(&folder);
    Box::new(move |runs| {
        let _lives_as_long_as_this = &folder;
        Batch::of(runs, || {
            let output = command.output()?;
            ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            Ok(String::from_utf8(output.stdout)?)
        })
    })
}
