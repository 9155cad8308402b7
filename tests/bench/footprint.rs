//! Costs that have no peer: idle sessions, and making a workspace.

use anyhow::{Context, Result};
use runpen::fs::{MemoryMount, Mode};
use runpen::{EvalArgs, Language, Workspace};

use crate::{Batch, readable};

const SESSIONS: usize = 1000;

/// The title and the figure of each that `filter` selects.
pub(crate) fn all(filter: &str) -> Result<Vec<(&'static str, String)>> {
    let measures = [
        ("each of 1,000 idle sessions", idle_session as fn() -> _),
        ("making a workspace", new_workspace),
    ];
    let chosen = measures.into_iter().filter(|(title, _)| title.contains(filter));
    chosen.map(|(title, measure)| Ok((title, measure()?))).collect()
}

fn workspace() -> Result<Workspace> {
    Ok(Workspace::builder()
        .runtime(runpen::wasi::runtime())
        .mount("/w", MemoryMount::new(), Mode::ReadWrite)
        .build()?)
}

fn new_workspace() -> Result<String> {
    Ok(readable(Batch::of(10_000, || workspace().map(|_| String::new()))?.median()))
}

fn idle_session() -> Result<String> {
    let (workspace, executor) =
        (workspace()?, tokio::runtime::Builder::new_current_thread().enable_all().build()?);
    let before = private_kib()?;
    for id in 0..SESSIONS {
        let step = EvalArgs::new("import json\nx = json.dumps([1])").session(id.to_string());
        anyhow::ensure!(
            executor.block_on(workspace.eval(Language::Python, step))?.success(),
            "a session failed"
        );
    }
    Ok(format!("{:.2} MiB", (private_kib()? - before) / 1024.0 / SESSIONS as f64))
}

/// Memory that is this process's alone, and its page tables.
fn private_kib() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let field = |name| {
        status.lines().find_map(|line| {
            line.strip_prefix(name)?.split_whitespace().next()?.parse::<f64>().ok()
        })
    };
    ["RssAnon:", "VmPTE:"]
        .into_iter()
        .map(field)
        .sum::<Option<f64>>()
        .context("cannot read the process's memory")
}
