//! JavaScript and TypeScript on Boa, in a confined worker.
//!
//! It is pure Rust, so it builds with no system package.
//!
//! ```
//! use runtime_core::{EvalArgs, Evaluator};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let args = EvalArgs::new("require('path').join(folder, 'a.txt')").input("folder", "/w");
//! assert_eq!(engine_boa::runtime().eval(args).await?.value, Some("/w/a.txt".into()));
//! # Ok(())
//! # }
//! ```

mod convert;
mod faster;
mod interpreter;
mod miscompiled;
mod native;

use std::sync::{Arc, LazyLock};

use interpreter::Boa;
use runtime_core::engine::EngineRuntime;
use runtime_worker::WorkerPool;

/// A template process and its workers, which any number of workspaces can share.
pub type BoaPool = WorkerPool<Boa>;

/// One workspace's handle on a [`BoaPool`].
pub type BoaRuntime = EngineRuntime<BoaPool>;

/// A handle on the process's default pool.
pub fn runtime() -> BoaRuntime {
    static POOL: LazyLock<Arc<BoaPool>> = LazyLock::new(|| BoaPool::new(Default::default()));
    EngineRuntime::on(POOL.clone())
}
