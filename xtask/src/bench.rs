//! Installs the peers, and runs `tests/bench`.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::run::{Run, cargo, command, runpen};
use crate::{node, tools};

const PYTHON_PEERS: &[&str] = &["pandas==3.1.2", "pydantic-monty==1.7.0", "pyeryx==0.11.0"];
const JAVASCRIPT_PEERS: &[&str] = &["quickjs-emscripten@0.32.0"];

pub(crate) fn run(rows: &str, json: bool, chart: bool) -> Result<()> {
    let python = tools::python("python-peers", &recent_python()?, PYTHON_PEERS)?;
    crate::system::require_bubblewrap()?;
    let runpen = runpen()?;
    let mut bench = cargo("bench")?;
    bench.env("RUNPEN_BENCH_COMMAND", runpen).env("RUNPEN_BENCH_PYTHON", python.join("python"));
    bench.env("PYTHONPATH", crate::python::importable()?);
    let modules = [tools::npm("javascript-peers", JAVASCRIPT_PEERS)?, node::for_benchmark()?];
    bench.env("NODE_PATH", std::env::join_paths(modules)?);
    bench
        .args(["--bench", "peers", "--", rows])
        .args(json.then_some("--json"))
        .args(chart.then_some("--chart"))
        .run()
}

/// The peers need Python 3.12. Under pyenv, the newest installed version is used.
fn recent_python() -> Result<PathBuf> {
    let probe = "import sys; print(sys.executable if sys.version_info >= (3, 12) else '')";
    let mut names = ["python3.14", "python3.13", "python3.12", "python3"].into_iter();
    let found = names.find_map(|name| {
        let version = name.trim_start_matches("python");
        let output =
            command(name).args(["-c", probe]).env("PYENV_VERSION", version).output().ok()?;
        Some(String::from_utf8(output.stdout).ok()?.trim().to_owned())
            .filter(|path| !path.is_empty())
    });
    Ok(found.context("the benchmark's peers need Python 3.12 or later on PATH")?.into())
}
