//! The host's own python3, node and bash, confined by the kernel. For Linux.
//!
//! [`execute_code`] runs a program with one call. [`python`], [`node`] and [`bash`] are runtimes for a
//! workspace, with its mounts, tools and sessions. [`Confinement`] says what holds a guest.
//!
//! ```
//! use engine_subprocess::{ExecuteOptions, execute_code};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() {
//! let result = execute_code("python", "print(6 * 7)", ExecuteOptions::default()).await;
//! assert_eq!((&*result.stdout, result.exit_code), ("42\n", 0));
//! # }
//! ```

mod execute;
mod folder;
mod frames;
mod host;
mod plan;
mod sandbox;
mod settings;
mod sys;

pub use execute::{
    ExecuteOptions, ExecuteResult, detect_language, execute_code, is_supported_language,
};
pub use host::pool::{SubprocessPool, pool, pool_with};
use runtime_core::Language;
use runtime_core::engine::EngineRuntime;
pub use settings::{Confinement, Settings};

/// A handle on a [`SubprocessPool`], for one workspace.
pub type SubprocessRuntime = EngineRuntime<SubprocessPool>;

/// A runtime of the `python3` on `PATH`.
pub fn python() -> SubprocessRuntime {
    EngineRuntime::on(pool(Language::Python))
}

/// A runtime of the `node` on `PATH`.
pub fn node() -> SubprocessRuntime {
    EngineRuntime::on(pool(Language::JavaScript))
}

/// A runtime of the `bash` on `PATH`.
pub fn bash() -> SubprocessRuntime {
    EngineRuntime::on(pool(Language::Shell))
}
