//! JavaScript and TypeScript on deno_core with its QuickJS back end, in a confined worker.
//!
//! Building it needs `cmake`. Its back end clones SIMDe with git, unless `CMAKE_TOOLCHAIN_FILE`
//! names this crate's `simde.cmake`, which uses the system's copy (Debian's `libsimde-dev`).
//!
//! ```
//! use runtime_core::{EvalArgs, Evaluator};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let args = EvalArgs::new("require('path').join(folder, 'a.txt')").input("folder", "/w");
//! assert_eq!(engine_deno::runtime().eval(args).await?.value, Some("/w/a.txt".into()));
//! # Ok(())
//! # }
//! ```

mod convert;
mod interpreter;
mod native;

use std::sync::{Arc, LazyLock};

use interpreter::Deno;
use runtime_core::engine::EngineRuntime;
use runtime_worker::WorkerPool;

/// A template process and its workers, which any number of workspaces can share.
pub type DenoPool = WorkerPool<Deno>;

/// One workspace's handle on a [`DenoPool`].
pub type DenoRuntime = EngineRuntime<DenoPool>;

/// A handle on the process's default pool.
pub fn runtime() -> DenoRuntime {
    static POOL: LazyLock<Arc<DenoPool>> = LazyLock::new(|| DenoPool::new(Default::default()));
    EngineRuntime::on(POOL.clone())
}
