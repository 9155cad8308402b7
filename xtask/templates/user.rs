//! A program that depends on `runtime-core` and one engine.

use runtime_core::fs::{MemoryMount, Mode};
use runtime_core::{Language, LanguageRuntime, RunArgs, Runtime, Workspace};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (runtime, files) = (engine::runtime(), MemoryMount::new());
    let (name, language) = (runtime.name().to_owned(), runtime.language());
    files.insert("n", "42")?;
    let workspace = Workspace::builder().runtime(runtime).mount("/w", files, Mode::ReadOnly).build()?;
    let code = match language {
        Language::Python => "print(open('/w/n').read())",
        Language::JavaScript => "console.log(require('fs').readFileSync('/w/n', 'utf8'))",
        Language::Shell => "echo $(cat /w/n)",
    };
    let result = workspace.run(language, RunArgs::code(code)).await?;
    assert_eq!(result.stdout_text(), "42\n", "{}", result.stderr_text());
    println!("{name} runs from its package");
    Ok(())
}
