//! [Monty](https://crates.io/crates/monty), a subset of Python, in confined workers.
//!
//! A program's arguments are the global `argv`, and its input is the global `stdin`: bytes, or
//! `None`. `exit(code)` ends it. `open`, `pathlib` and `os` reach the workspace, and a failing tool
//! raises `RuntimeError`.
//!
//! ```
//! use runtime_core::{Language, RunArgs, Workspace};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let workspace = Workspace::builder().runtime(engine_monty::runtime()).build()?;
//! let program = RunArgs::script("add.py", "print(argv, int(stdin.decode()) + 1)").stdin("41");
//! let result = workspace.run(Language::Python, program).await?;
//! assert_eq!(result.stdout_text(), "['add.py'] 42\n");
//! # Ok(())
//! # }
//! ```

mod clock;
mod convert;
mod errors;
mod failure;
mod files;
mod interpreter;
mod microseconds;
mod source;
mod step;
mod tools;

use std::sync::{Arc, LazyLock};

use interpreter::Monty;
use runtime_core::engine::EngineRuntime;
use runtime_worker::WorkerPool;

/// Monty's workers, to share between workspaces.
pub type MontyPool = WorkerPool<Monty>;

/// One workspace's handle on a [`MontyPool`].
pub type MontyRuntime = EngineRuntime<MontyPool>;

/// A handle on the process's default pool.
pub fn runtime() -> MontyRuntime {
    static POOL: LazyLock<Arc<MontyPool>> = LazyLock::new(|| MontyPool::new(Default::default()));
    MontyRuntime::on(POOL.clone())
}
