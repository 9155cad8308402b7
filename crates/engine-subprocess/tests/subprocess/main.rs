//! The engine as its users call it. Its conformance cases run with every other engine's.

mod confinement;
mod execute;
mod fuse;
#[path = "../../../../tests/processes.rs"]
mod processes;
mod runtimes;

use std::sync::Arc;

use engine_subprocess::{Settings, SubprocessPool, SubprocessRuntime};
use runtime_core::{Language, RunArgs, RunResult, Workspace, WorkspaceBuilder};

/// A pool for each confinement that this machine can give.
fn pools(language: Language) -> [Arc<SubprocessPool>; 2] {
    [Settings::default(), Settings::default().without_namespaces()]
        .map(|settings| SubprocessPool::new(language, settings))
}

fn on(pool: &Arc<SubprocessPool>) -> WorkspaceBuilder {
    Workspace::builder().runtime(SubprocessRuntime::on(pool.clone()))
}

async fn run(workspace: &Workspace, args: RunArgs) -> RunResult {
    let language = workspace.runtimes().next().unwrap().language();
    workspace.run(language, args).await.unwrap()
}

async fn printed(workspace: &Workspace, args: RunArgs) -> String {
    let result = run(workspace, args).await;
    assert!(
        result.success(),
        "{}: {}{}",
        result.exit_code,
        result.stdout_text(),
        result.stderr_text()
    );
    result.stdout_text().into()
}

/// Whether a live process has `word` among its arguments.
fn is_running(word: &str) -> bool {
    let lines = std::fs::read_dir("/proc").unwrap().flatten();
    let mut lines = lines.filter_map(|entry| std::fs::read(entry.path().join("cmdline")).ok());
    lines.any(|line| line.split(|byte| *byte == 0).any(|arg| arg == word.as_bytes()))
}
