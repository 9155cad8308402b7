//! The library as its users call it.

mod calls;
mod host;
mod overlay;
mod policy;
mod sqlite;
mod stages;
mod stubs;
mod wasi;
mod workspace;

use runpen::{Language, RunArgs, RunResult, Workspace};

async fn python(workspace: &Workspace, code: &str) -> RunResult {
    workspace.run(Language::Python, RunArgs::code(code)).await.unwrap()
}

/// What `code` prints. It must succeed.
async fn printed(workspace: &Workspace, code: &str) -> String {
    let result = python(workspace, code).await;
    assert!(result.success(), "{}", result.stderr_text());
    result.stdout_text().into()
}
