//! Costs that have no peer: idle sessions, and making a workspace.

use anyhow::{Context, Result, ensure};
use runpen::fs::{MemoryMount, Mode};
use runpen::{ENGINES, EngineInfo, EvalArgs, Language, Reach, Workspace};

use crate::{Batch, readable};

const SESSIONS: usize = 1000;

/// The title, the engine and the figure of each that `filter` selects.
pub(crate) fn all(filter: &str) -> Result<Vec<(&'static str, &'static str, String)>> {
    let mut figures = Vec::new();
    for engine in ENGINES {
        // A thousand host interpreters would not fit in a small machine.
        let title = "each of 1,000 idle sessions";
        if title.contains(filter)
            && engine.runtime().is_some_and(|it| it.reach() == Reach::Workspace)
        {
            figures.push((title, engine.name, idle_session(engine)?));
        }
    }
    let title = "making a workspace";
    if title.contains(filter) {
        let all_engines = || runpen::builder().mount("/w", MemoryMount::new(), Mode::ReadWrite);
        let made = Batch::of(10_000, || Ok(all_engines().build().map(|_| String::new())?))?;
        figures.push((title, "all", readable(made.median())));
    }
    Ok(figures)
}

fn idle_session(engine: &EngineInfo) -> Result<String> {
    let workspace = Workspace::builder()
        .shared_runtime(engine.runtime().context("not compiled in")?)
        .build()?;
    let executor = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let code = match engine.language {
        Language::Python => "import json\nx = json.dumps([1])",
        Language::JavaScript => "const x = JSON.stringify([1])",
        Language::Shell => "x=$(echo 1)",
    };
    let open = |id: usize| {
        let step = workspace.eval(engine.language, EvalArgs::new(code).session(id.to_string()));
        ensure!(executor.block_on(step)?.success(), "a session failed");
        Ok(())
    };
    open(0)?;
    // What an earlier measurement started has to be gone.
    std::thread::sleep(std::time::Duration::from_secs(2));
    let before = used_kib()?;
    (1..=SESSIONS).try_for_each(open)?;
    Ok(format!("{:.2} MiB", (used_kib()? - before) / 1024.0 / SESSIONS as f64))
}

/// The machine's memory that is no cache, so that workers and the kernel's own costs count.
fn used_kib() -> Result<f64> {
    let counts = std::fs::read_to_string("/proc/meminfo")?;
    let field = |name| {
        counts.lines().find_map(|line| {
            line.strip_prefix(name)?.split_whitespace().next()?.parse::<f64>().ok()
        })
    };
    let kinds = ["AnonPages:", "KernelStack:", "PageTables:", "Shmem:", "SUnreclaim:"];
    kinds.into_iter().map(field).sum::<Option<f64>>().context("cannot read the machine's memory")
}
