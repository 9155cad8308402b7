//! The peers, and our own packages. A library of another language is timed there, by a script that
//! reads a number of runs on each line and answers with a line of JSON.

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result};

use crate::commands::{provided, timed};
use crate::rows::Row;
use crate::{Batch, Contender, folder_in_memory};

pub(crate) fn contender(row: &Row, name: &str) -> Result<Contender> {
    let mut python = provided("RUNPEN_BENCH_PYTHON")?;
    match name {
        "python3" => {
            python.arg("-I").arg(&row.path);
            Ok(timed(python, folder_in_memory()?))
        }
        "node, new process" | "bash" => {
            let mut real = Command::new(name.trim_end_matches(", new process"));
            real.arg(&row.path);
            Ok(timed(real, folder_in_memory()?))
        }
        "bubblewrap" => {
            let mut bwrap = Command::new("bwrap");
            bwrap.args("--unshare-all --ro-bind / / --chdir / --dev /dev --proc /proc".split(' '));
            bwrap.arg(python.get_program()).arg("-I").arg(&row.path);
            Ok(timed(bwrap, folder_in_memory()?))
        }
        "quickjs-emscripten" | "node" => served(Command::new("node"), "peers.js", row, name),
        _ if name.ends_with(", from Node") => served(Command::new("node"), "peers.js", row, name),
        _ => served(python, "peers.py", row, name),
    }
}

fn script(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("bench").join(name)
}

fn served(mut interpreter: Command, file: &str, row: &Row, name: &str) -> Result<Contender> {
    interpreter
        .arg(script(file))
        .args([name, format!("{:?}", row.how).trim_start_matches("Mcp")])
        .arg(&row.path);
    let mut server = Server::start(interpreter)?;
    Ok(Box::new(move |runs| {
        let (samples, stdout) = serde_json::from_str(&server.ask(&runs.to_string())?)?;
        Ok(Batch { samples, stdout })
    }))
}

/// A program that answers a line with a line.
pub(crate) struct Server(Child, Lines<BufReader<ChildStdout>>);

impl Server {
    pub(crate) fn start(mut command: Command) -> Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(child.stdout.take().context("no stdout")?).lines();
        Ok(Self(child, answers))
    }

    pub(crate) fn ask(&mut self, line: &str) -> Result<String> {
        self.0.stdin.as_ref().context("no stdin")?.write_all(format!("{line}\n").as_bytes())?;
        self.next_answer()
    }

    pub(crate) fn next_answer(&mut self) -> Result<String> {
        Ok(self.1.next().context("it ended without an answer")??)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes its input, at which it ends.
        self.0.wait().ok();
    }
}
