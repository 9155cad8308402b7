//! [RustPython](https://crates.io/crates/rustpython-vm) in confined workers, with its standard
//! library frozen in.
//!
//! ```
//! use runtime_core::{EvalArgs, Language, Workspace};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let workspace = Workspace::builder().runtime(engine_rustpython::runtime()).build()?;
//! let code = EvalArgs::new("import json; json.dumps(sorted(xs))").input("xs", vec![2.into(), 1.into()]);
//! assert_eq!(workspace.eval(Language::Python, code).await?.value, Some("[1, 2]".into()));
//! # Ok(())
//! # }
//! ```
//!
//! # Building
//!
//! With a new lock file, `pymath` gets a newer `malachite-bigint` than RustPython and the build
//! fails. Run this once, with the newer version as `cargo tree -i malachite-bigint` names it:
//!
//! ```text
//! cargo update malachite-bigint@0.14.0 --precise 0.9.2
//! ```
//!
//! `rustpython-vm` copies the environment of its build into the executable, where anyone who has the
//! file can read it. So the build fails if a variable looks like a secret. To keep the whole
//! environment out, set `RUSTC_WRAPPER` to the script `rustc-wrapper` in this crate. The failure
//! gives its path.

mod boot;
mod collector;
mod compile;
mod convert;
mod interpreter;
mod local_time;
mod native;
mod nesting;
mod sort;

use std::sync::{Arc, LazyLock};

use interpreter::RustPython;
use runtime_core::engine::EngineRuntime;
use runtime_worker::WorkerPool;

/// RustPython's workers, to share between workspaces.
pub type RustPythonPool = WorkerPool<RustPython>;

/// One workspace's handle on a [`RustPythonPool`].
pub type RustPythonRuntime = EngineRuntime<RustPythonPool>;

/// A handle on the process's default pool.
pub fn runtime() -> RustPythonRuntime {
    static POOL: LazyLock<Arc<RustPythonPool>> =
        LazyLock::new(|| RustPythonPool::new(Default::default()));
    RustPythonRuntime::on(POOL.clone())
}
