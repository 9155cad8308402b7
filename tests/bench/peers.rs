//! The peers. Those that are libraries of another language are timed there, by a script that reads
//! a number of runs on each line and answers with a line of JSON.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};

use crate::commands::{provided, timed};
use crate::rows::Row;
use crate::{Batch, Contender};

pub(crate) fn contender(row: &Row, name: &str) -> Result<Contender> {
    let mut python = provided("RUNPEN_BENCH_PYTHON")?;
    match name {
        "python3" => {
            python.arg("-I").arg(row.path());
            Ok(timed(python))
        }
        "quickjs-emscripten" | "node" => served(Command::new("node"), "peers.js", row, name),
        _ => served(python, "peers.py", row, name),
    }
}

fn script(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("bench").join(name)
}

fn served(mut interpreter: Command, file: &str, row: &Row, name: &str) -> Result<Contender> {
    interpreter.arg(script(file)).args([name, &format!("{:?}", row.how)]).arg(row.path());
    let mut server = Server(interpreter.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?);
    let mut answers = BufReader::new(server.0.stdout.take().context("no stdout")?).lines();
    Ok(Box::new(move |runs| {
        let Server(child) = &mut server;
        writeln!(child.stdin.as_ref().context("no stdin")?, "{runs}")?;
        let (samples, stdout) = serde_json::from_str(&answers.next().context("the peer failed")??)?;
        Ok(Batch { samples, stdout })
    }))
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes its input, at which it ends.
        self.0.wait().ok();
    }
}
