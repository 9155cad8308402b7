//! Links, optimises, meters, snapshots, runs and restores a WebAssembly guest. It knows no language.
//!
//! A guest is one module with one import, a numbered system call. An [`Image`] holds its compiled
//! code and a [`Snapshot`] of its memory after start-up. Each [`Instance`] maps that snapshot
//! copy-on-write, and can be restored to it after a run. The code is *metered*: it counts its work
//! in *fuel*, and makes a system call whenever that runs out, so the host can always stop it.
//!
//! # Making an image
//!
//! The `compile` feature adds these steps, which can run in a build script or at any later time:
//!
//! | Step | With |
//! |---|---|
//! | link shared objects into one module | `Linker` |
//! | profile a training run (optional) | `Program::instrumented`, `Boot::start_profiling` |
//! | optimise, meter and verify | `Program::optimise`, `Program::finish` |
//! | compile to machine code | wasmtime with its `cranelift` feature, and [`engine_config`] |
//! | start the guest and take the snapshot | `Boot` |
//!
//! ```
//! # #[cfg(feature = "compile")] {
//! use runtime_wasm::{FinishOptions, Linker, Program, verify_metering};
//!
//! let object = wat::parse_str(r#"(module (func (export "guest_spin") (loop (br 0))))"#)?;
//! let linked = Linker::new(1 << 16).object(&object).export_prefix("guest_").link()?;
//! assert!(verify_metering(linked.module()).is_err());
//!
//! // Now the loop makes system call 0 whenever its fuel runs out.
//! let metered = Program::parse(&linked)?.finish(FinishOptions::new(0))?;
//! verify_metering(&metered)?;
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The repository's `crates/runtime-wasm/example` takes a small guest through every step, and runs it.

#[cfg(not(target_os = "linux"))]
compile_error!("runtime-wasm restores memory with Linux's madvise and pagemap");

mod abi;
#[cfg(feature = "compile")]
mod boot;
mod executable;
mod image;
mod instance;
#[cfg(feature = "compile")]
mod link;
#[cfg(feature = "compile")]
mod object;
#[cfg(feature = "compile")]
mod optimise;
mod pagemap;
mod pages;
mod snapshot;
#[cfg(feature = "compile")]
mod verify;

pub use abi::{SYSCALL_ARGUMENTS, SyscallArgs, engine_config};
pub use image::Image;
pub use instance::{Budget, Instance, Syscalls};
pub use snapshot::Snapshot;
#[cfg(feature = "compile")]
pub use {
    boot::{Boot, BootSyscalls},
    link::{Body, Linked, Linker, Symbols},
    optimise::{FinishOptions, Passes, Profile, Program},
    verify::verify_metering,
};
