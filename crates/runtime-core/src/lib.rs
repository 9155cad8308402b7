//! The engine-independent half of runpen.
//!
//! A [`Workspace`] holds mounts, tools and an ordered list of runtimes. This crate plus one engine
//! crate is a complete product.
//!
//! ```
//! use runtime_core::fs::{MemoryMount, Mode};
//! use runtime_core::{Language, RunArgs, Workspace};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let workspace = Workspace::builder()
//!     .mount("/w", MemoryMount::new(), Mode::ReadWrite)
//!     .build()?;
//! workspace.files().write_file("/w/note.txt", b"hello").await?;
//! assert_eq!(workspace.files().read_file("/w/note.txt").await?, b"hello");
//!
//! // No engine was added with `.runtime(..)`, so there is nothing to run Python on.
//! let result = workspace.run(Language::Python, RunArgs::code("print(1)")).await?;
//! assert_eq!(result.exit_code, 127);
//! # Ok(())
//! # }
//! ```
//!
//! Authors of engines start at [`engine`].

mod bridge;
mod call;
mod collect;
mod context;
mod debug;
pub mod detect;
pub mod engine;
mod error;
mod eval;
pub mod fs;
mod language;
mod limits;
mod offload;
mod panics;
pub mod policy;
mod run;
mod runtime;
mod setters;
mod streams;
mod tools;
mod value;
mod wording;
mod workspace;

pub use async_trait::async_trait;
pub use bridge::{Dispatch, Scope};
pub use call::{CallOptions, Env};
pub use collect::{Collect, Collected};
pub use context::CallContext;
pub use error::{Error, Result};
pub use eval::{EvalArgs, EvalError, EvalErrorKind, EvalMode, EvalResult, EvalStatus, SessionId};
pub use language::{Dialect, Language};
pub use limits::{Limit, Limits, OutputLimit, PoolLimits};
pub use num_bigint::BigInt;
pub use policy::SessionView;
pub use run::{Outcome, Program, RunArgs, RunResult, Truncated};
pub use runtime::{Capabilities, Evaluator, LanguageRuntime, LineExecutor, Reach, Runtime};
pub use streams::{InputSource, OutputSink, Stdin, Stream};
pub use tokio_util::sync::CancellationToken;
pub use tools::{Effects, GroupStatus, Tool, ToolCatalog, ToolError, ToolGroup};
pub(crate) use value::ValueBudget;
pub use value::{JsonError, Map, Value};
pub use wording::Wording;
pub use workspace::{Stages, Workspace, WorkspaceBuilder};

/// A number for a name that no other process will choose.
fn random_id() -> u64 {
    getrandom::u64().expect("the kernel gives random numbers")
}
