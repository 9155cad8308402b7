//! CPython 3.14 on wasmtime, in process: runpen's default Python.
//!
//! The interpreter is compiled and booted when this crate is built. Each run starts from a
//! copy-on-write snapshot of it, on the caller's task, and reaches nothing but the bridge.
//!
//! ```
//! use runtime_core::{EvalArgs, Language, Workspace};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let workspace = Workspace::builder().runtime(engine_wasi::runtime()).build()?;
//! let args = EvalArgs::new("import statistics\nstatistics.median(xs)")
//!     .input("xs", [3, 1, 2].into_iter().collect::<runtime_core::Value>());
//! assert_eq!(workspace.eval(Language::Python, args).await?.value, Some(2.into()));
//! # Ok(())
//! # }
//! ```
//!
//! Its build script runs Cranelift, which is much quicker optimised:
//!
//! ```toml
//! [profile.dev.package]
//! cranelift-codegen.opt-level = 2
//! regalloc2.opt-level = 2
//! ```

// The build script uses the parts that this crate does not.
#[allow(dead_code)]
mod abi;
mod image;
mod interpreter;
mod library;
mod pool;
mod syscalls;

use std::sync::{Arc, LazyLock};

pub use pool::WasiPool;
use runtime_core::PoolLimits;
use runtime_core::engine::EngineRuntime;

/// A handle on a [`WasiPool`], for one workspace.
pub type WasiRuntime = EngineRuntime<WasiPool>;

/// A runtime on the process's shared pool. For a pool of your own, use [`WasiRuntime::on`].
pub fn runtime() -> WasiRuntime {
    static POOL: LazyLock<Arc<WasiPool>> = LazyLock::new(|| WasiPool::new(PoolLimits::default()));
    WasiRuntime::on(POOL.clone())
}
