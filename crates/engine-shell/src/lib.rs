//! Shell lines on [bashkit](https://crates.io/crates/bashkit), in confined workers.
//!
//! The shell and its usual commands are built in, and their files are the bridge's. `python3` and
//! `node` stages run on the workspace's runtimes, in the line's own scope.
//!
//! ```
//! use runtime_core::{Language, RunArgs, Workspace};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let workspace = Workspace::builder().runtime(engine_shell::runtime()).build()?;
//! let line = RunArgs::code("printf 'b\\na\\n' > /tmp/list; sort /tmp/list | head -n 1");
//! assert_eq!(workspace.run(Language::Shell, line).await?.stdout_text(), "a\n");
//! # Ok(())
//! # }
//! ```

mod host;
mod worker;

use std::sync::{Arc, LazyLock};

pub use host::ShellPool;
use runtime_core::engine::EngineRuntime;

/// One workspace's handle on a [`ShellPool`].
pub type ShellRuntime = EngineRuntime<ShellPool>;

/// A handle on the process's default pool.
pub fn runtime() -> ShellRuntime {
    static POOL: LazyLock<Arc<ShellPool>> = LazyLock::new(|| ShellPool::new(Default::default()));
    ShellRuntime::on(POOL.clone())
}
