//! Runs untrusted code against a workspace of mounts.
//!
//! This crate is all of [`runtime_core`], a cargo feature for each engine, and the [`agent`] layer
//! that offers a workspace to a model.
//!
//! ```
//! use runpen::fs::{MemoryMount, Mode};
//! use runpen::{Language, RunArgs};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let files = MemoryMount::new();
//! files.insert("name.txt", "Ada")?;
//! let workspace = runpen::builder().mount("/w", files, Mode::ReadOnly).build()?;
//!
//! let code = "print('Hello,', open('/w/name.txt').read())";
//! let result = workspace.run(Language::Python, RunArgs::code(code)).await?;
//! assert_eq!(result.stdout_text(), "Hello, Ada\n");
//! # Ok(())
//! # }
//! ```
//!
//! # Features
//!
//! Each feature adds an engine as a module of the same name. [`builder`] uses the first of this
//! table that serves a language, and never `subprocess`.
//!
//! | Feature | Default | Runs |
//! |---|---|---|
//! | `wasi` | yes | Python, on CPython in WebAssembly |
//! | `rustpython` | | Python, on RustPython |
//! | `monty` | | a subset of Python |
//! | `deno` | | JavaScript and TypeScript, on QuickJS. Building it needs cmake and SIMDe |
//! | `boa` | yes | JavaScript and TypeScript, on Boa |
//! | `shell` | yes | bash and its usual commands |
//! | `subprocess` | | the host's own python3, node and bash |
//! | `all-engines` | | all of these |

pub mod agent;
mod config;
mod engines;
#[doc(hidden)]
pub mod front_end;

pub use config::{Config, MountConfig, PolicyConfig};
#[cfg(feature = "boa")]
pub use engine_boa as boa;
#[cfg(feature = "deno")]
pub use engine_deno as deno;
#[cfg(feature = "monty")]
pub use engine_monty as monty;
#[cfg(feature = "rustpython")]
pub use engine_rustpython as rustpython;
#[cfg(feature = "shell")]
pub use engine_shell as shell;
#[cfg(feature = "subprocess")]
pub use engine_subprocess as subprocess;
#[cfg(feature = "wasi")]
pub use engine_wasi as wasi;
pub use engines::{ENGINES, EngineInfo, builder, with_default_engines};
pub use runtime_core::*;
#[cfg(any(
    feature = "boa",
    feature = "deno",
    feature = "monty",
    feature = "rustpython",
    feature = "shell",
    feature = "subprocess"
))]
pub use runtime_worker::helper::{ProgramAlreadySet, set_program as set_helper_program};
