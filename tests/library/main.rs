//! The library as its users call it.

mod agent;
mod calls;
mod host;
mod overlay;
mod policy;
mod scratch;
mod sqlite;
mod stages;
mod stubs;
mod tool_groups;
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

/// A configuration for each engine, with that engine first, and the engine's language.
fn each_engine() -> impl Iterator<Item = (runpen::Config, Language)> {
    runpen::ENGINES.iter().map(|engine| {
        let mut config = runpen::Config::default();
        config.engines.push(engine.name.into());
        (config, engine.language)
    })
}
