//! Crash-isolated, kernel-confined worker processes for native interpreters, on Linux.
//!
//! An engine implements [`Interpreter`] and names it in [`register!`]. [`WorkerPool`] is then an
//! [`Engine`](runtime_core::engine::Engine): it starts the current executable again as a template,
//! which boots the interpreter once and forks a worker for each run or session. Inside a worker,
//! [`host`] is the only way out: it prints, and [`HOST`] has a method for each operation.
//!
//! ```
//! use runtime_core::engine::{Descriptor, EngineRuntime, Job, Reply};
//! use runtime_core::{EvalArgs, Evaluator, Language, Stream};
//! use runtime_worker::{HOST, Interpreter, WorkerPool, host};
//!
//! struct Shout;
//! runtime_worker::register!(Shout);
//!
//! impl Interpreter for Shout {
//!     const DESCRIPTOR: Descriptor = Descriptor::new("shout", Language::Python);
//!
//!     fn boot() -> Result<Self, String> {
//!         Ok(Self)
//!     }
//!
//!     fn execute(&mut self, job: Job) -> Reply {
//!         let Job::Eval(job) = job else { return Reply::Exited(0) };
//!         host::write(Stream::Stdout, job.code.to_uppercase().as_bytes()).ok();
//!         Reply::Value(HOST.cwd().ok().map(|cwd| cwd.to_str().into()))
//!     }
//! }
//!
//! #[tokio::main(flavor = "current_thread")]
//! async fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let runtime = EngineRuntime::on(WorkerPool::<Shout>::new(Default::default()));
//!     let result = runtime.eval(EvalArgs::new("hello")).await?;
//!     assert_eq!(result.stdout_text(), "HELLO");
//!     assert_eq!(result.value, Some("/tmp".into()));
//!     Ok(())
//! }
//! ```

#[cfg(not(target_os = "linux"))]
compile_error!("runtime-worker confines its workers with seccomp, so it needs Linux");

mod channel;
#[doc(hidden)]
pub mod frames;
pub mod helper;
mod interpreter;
mod pool;
mod sys;
mod wire;
mod worker;

pub use interpreter::{Interpreter, Registered};
pub use pool::{Operations, Worker, WorkerPool};
pub use worker::host::{self, HOST};
#[doc(hidden)]
pub use worker::template::enter as __enter;
