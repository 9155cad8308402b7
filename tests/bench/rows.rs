//! What is timed, against whom, and the goal for each ratio.

use std::path::{Path, PathBuf};

#[derive(Clone)]
pub(crate) struct Row {
    pub(crate) title: &'static str,
    /// The program.
    pub(crate) path: PathBuf,
    pub(crate) how: How,
    pub(crate) runs: usize,
    /// How many of the thing timed are in one run.
    pub(crate) operations: usize,
    /// How many records of 100 bytes are in the value of a [`How::Value`] row.
    pub(crate) records: usize,
    /// Our engine, a peer, and the goal for our median over theirs.
    pub(crate) pairs: &'static [(&'static str, &'static str, Option<f64>)],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum How {
    /// Fresh runs, back to back.
    Fresh,
    /// Fresh runs, with a few milliseconds between them.
    Paced,
    /// Fresh runs, with long enough between them for a spare Node to start.
    Rested,
    /// Fresh runs with a writable disk mount at `/w`, on a folder in memory.
    Files,
    /// Fresh runs that call the tool `add`.
    Tools,
    /// Calls of one session, in which `x` starts as 0.
    Step,
    /// Fresh evaluations, with records bound as `value`.
    Value,
    /// Fresh runs from 64 callers at once, each in a new workspace.
    Crowd,
    /// The same, from asyncio's tasks in place of threads.
    AsyncCrowd,
    /// Fresh runs with a `pre_op` script in Python, on a writable disk mount.
    Policy,
    /// Calls of `run_code` with no session, less the time of a ping.
    Mcp,
    /// The same, in a session in which `x` starts as 0.
    McpStep,
    /// Four calls of `run_code` at once, until the last has ended.
    McpFour,
    /// A whole command for each run.
    Command,
}

impl Row {
    /// A row of one run, with no peer.
    pub(crate) fn large(title: &'static str, path: PathBuf, how: How) -> Self {
        Self { title, path, how, runs: 1, operations: 1, records: 100_000, pairs: &[] }
    }
}

pub(crate) fn workload(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("bench/workloads").join(name)
}

macro_rules! rows {
    ($($title:literal, $workload:literal, $how:ident, $runs:literal x $operations:literal:
        $($engine:literal / $peer:literal $(<= $goal:literal)?),+;)*) => {
        pub(crate) fn all() -> Vec<Row> {
            vec![$(Row {
                runs: $runs,
                operations: $operations,
                pairs: &[$(($engine, $peer, rows!(@goal $($goal)?))),+],
                ..Row::large($title, workload($workload), How::$how)
            }),*]
        }
    };
    (@goal) => { None };
    (@goal $goal:literal) => { Some($goal) };
}

rows! {
    "fresh hello.py, back to back", "hello.py", Fresh, 1000 x 1:
        "wasi" / "Monty" <= 0.5, "wasi" / "eryx", "wasi, from Python" / "Monty" <= 0.33,
        "rustpython" / "Monty, new process" <= 1.0, "monty" / "Monty, new process" <= 1.0;
    "fresh hello.py, paced", "hello.py", Paced, 200 x 1:
        "rustpython" / "Monty, new process" <= 0.5, "monty" / "Monty, new process" <= 0.5;
    "fresh report.py", "report.py", Fresh, 200 x 1:
        "wasi" / "eryx" <= 0.5, "wasi" / "Monty", "wasi, from Python" / "Monty" <= 0.8;
    "compute.py", "compute.py", Fresh, 10 x 1:
        "wasi" / "eryx" <= 0.5, "wasi" / "CPython", "subprocess" / "CPython" <= 1.05,
        "wasi, from Python" / "CPython" <= 1.25;
    "session step, Python", "step.py", Step, 2000 x 1:
        "wasi" / "eryx" <= 0.5, "rustpython" / "Monty" <= 0.5, "monty" / "Monty" <= 0.5,
        "wasi, from Python" / "eryx" <= 0.25, "wasi, from Python" / "Monty" <= 0.25;
    "tool call, Python", "tools.py", Tools, 20 x 500:
        "wasi" / "Monty" <= 0.05, "rustpython" / "Monty" <= 0.25, "monty" / "Monty" <= 0.25,
        "wasi, from Python" / "Monty" <= 0.1;
    "file write and read", "files.py", Files, 20 x 100:
        "wasi" / "Monty" <= 0.1, "rustpython" / "Monty" <= 0.5, "monty" / "Monty" <= 0.5,
        "wasi, from Python" / "Monty" <= 0.08;
    "fresh hello.js, paced", "hello.js", Paced, 200 x 1:
        "deno" / "quickjs-emscripten" <= 0.5, "boa" / "quickjs-emscripten" <= 0.5;
    "fresh hello.js, back to back", "hello.js", Fresh, 1000 x 1:
        "deno" / "quickjs-emscripten", "boa" / "quickjs-emscripten",
        "boa, from Node" / "quickjs-emscripten" <= 0.5;
    "compute.js", "compute.js", Fresh, 10 x 1:
        "deno" / "quickjs-emscripten" <= 1.0, "boa" / "quickjs-emscripten", "subprocess" / "node" <= 1.05,
        "boa, from Node" / "quickjs-emscripten" <= 0.5;
    "compute.js, rested", "compute.js", Rested, 20 x 1:
        "subprocess" / "node" <= 1.05;
    "session step, JavaScript", "step.js", Step, 2000 x 1:
        "deno" / "quickjs-emscripten", "boa" / "quickjs-emscripten",
        "boa, from Node" / "quickjs-emscripten" <= 1.5;
    "tool call, JavaScript", "tools.js", Tools, 20 x 500:
        "deno" / "quickjs-emscripten", "boa" / "quickjs-emscripten",
        "boa, from Node" / "quickjs-emscripten" <= 0.5;
    "fresh echo 2", "hello.sh", Fresh, 2000 x 1:
        "shell" / "bashkit" <= 1.25;
    "a stat under a pre_op script", "stats.py", Policy, 20 x 1000:
        "wasi" / "no policy";
    "MCP, fresh hello.py", "hello.py", Mcp, 1000 x 1:
        "wasi" / "Monty" <= 0.5;
    "MCP, fresh report.py", "report.py", Mcp, 200 x 1:
        "wasi" / "eryx" <= 0.5;
    "MCP, session step", "step.py", McpStep, 2000 x 1:
        "wasi" / "eryx" <= 0.5;
    "MCP, four compute.py at once", "compute.py", McpFour, 10 x 1:
        "wasi" / "one such job" <= 2.2;
    "host Python, confined, hello.py", "hello.py", Fresh, 300 x 1:
        "subprocess" / "bubblewrap" <= 0.2;
    "host Python, frame.py, pandas preloaded", "frame.py", Fresh, 30 x 1:
        "subprocess" / "python3" <= 0.033;
    "whole command, hello.py", "hello.py", Command, 100 x 1:
        "wasi" / "python3" <= 0.5;
    "10 MB value in and out", "value.py", Value, 5 x 1:
        "wasi" / "Monty", "rustpython" / "Monty", "monty" / "Monty", "wasi, from Python" / "Monty";
    "64 callers, a workspace each", "hello.py", Crowd, 20 x 64:
        "wasi" / "Monty", "monty" / "Monty", "wasi, from Python" / "Monty" <= 0.25;
    "64 callers on asyncio, a workspace each", "hello.py", AsyncCrowd, 20 x 64:
        "wasi, from Python" / "Monty" <= 0.25;
}
