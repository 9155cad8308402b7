//! One rule, as a Rust policy and as a script: nothing may touch a `.env` file.

use runpen::fs::{MemoryMount, Mode};
use runpen::policy::{Operation, Policy, Target, Verdict};
use runpen::{Dialect, Language, RunArgs, async_trait};

struct NoSecrets;

#[async_trait]
impl Policy for NoSecrets {
    async fn pre_op(&self, operation: Operation<'_>) -> Verdict {
        match operation.target {
            Target::Path(path) if path.ends_with(".env") => Verdict::deny("it holds secrets"),
            _ => Verdict::Allow,
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let project = MemoryMount::new();
    project.insert(".env", "KEY=1")?;
    let in_rust = runpen::builder().policy(NoSecrets);
    let in_python = runpen::builder().policy_script(
        Language::Python,
        Dialect::Standard,
        include_str!("policy.py"),
    );

    for builder in [in_rust, in_python] {
        let workspace = builder.mount("/w", project.clone(), Mode::ReadWrite).build()?;
        let result =
            workspace.run(Language::Python, RunArgs::code("open('/tmp/../w/.env')")).await?;
        assert!(result.stderr_text().contains("PermissionError"));
    }
    Ok(())
}
