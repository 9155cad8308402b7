//! What every engine needs, written once.
//!
//! An engine implements [`Engine`], which starts guests, and [`Guest`], which does one [`Job`] at a
//! time against a [`Host`]. [`EngineRuntime`] turns that into a
//! [`LanguageRuntime`](crate::LanguageRuntime) and an [`Evaluator`](crate::Evaluator), with
//! queueing, deadlines, cancellation, output capture, notices and sessions.
//!
//! [`Job`], [`Reply`] and their parts are exhaustive on purpose: an engine that ignored a new kind
//! of job, or a new field of one, would run it wrongly.

mod capture;
mod conclude;
mod descriptor;
mod host;
mod job;
mod output;
mod prepare;
mod protocol;
mod runtime;
mod script;
mod sessions;
mod started;
mod supervise;

use std::sync::Arc;

use async_trait::async_trait;
pub use descriptor::Descriptor;
pub use host::Host;
pub use job::{EvalJob, Failure, FailureKind, Job, Reply, RunJob, Source};
pub use output::Output;
#[doc(hidden)]
pub use protocol::hash::{PROTOCOL_HASH, hash_source};
pub use protocol::{Answer, CallError, Client, Finished, HoldsValues, Operation, Request};
pub use runtime::EngineRuntime;
pub use script::script_as_typed;
use tokio::sync::Semaphore;

pub use crate::bridge::raise_descriptor_limit;
use crate::fs::MountPoint;
pub use crate::offload::{MAX_INLINE_BYTES, offload};
pub use crate::value::ValueBudget;
use crate::{PoolLimits, Result};

/// A pool of one kind of interpreter: the costly parts, shared by many workspaces.
#[async_trait]
pub trait Engine: Send + Sync + 'static {
    /// One interpreter.
    type Guest: Guest;

    /// What the engine is.
    fn descriptor(&self) -> &Descriptor;

    /// The pool's places for runs and sessions.
    fn capacity(&self) -> &Capacity;

    /// The engine's own files, such as a standard library, to show to its guests.
    fn library(&self) -> Option<MountPoint> {
        None
    }

    /// A guest that holds nothing of any other. `job` is the first that it will be given.
    async fn start(&self, job: &Job, host: &Arc<Host>) -> Result<Self::Guest>;
}

/// One interpreter, for one run or one session. Dropping it must stop it, in the middle of a job
/// too: that is how deadlines and cancellation work.
#[async_trait]
pub trait Guest: Send + 'static {
    /// Does a job. The future must return to the executor every few milliseconds.
    async fn execute(&mut self, job: Job, host: &Arc<Host>) -> Reply;

    /// Called after a job was abandoned at a deadline or a cancellation, before the guest is
    /// dropped. It passes on output that the guest wrote and `host` has not yet seen.
    fn salvage(&mut self, _host: &Host) {}
}

/// A pool's places for runs and sessions.
#[derive(Debug)]
pub struct Capacity {
    limits: PoolLimits,
    runs: Semaphore,
    sessions: Arc<Semaphore>,
}

impl Capacity {
    /// Places for this many. There is always one for a run.
    pub fn new(limits: PoolLimits) -> Self {
        let places = |count: usize| Semaphore::new(count.min(Semaphore::MAX_PERMITS));
        Self {
            limits,
            runs: places(limits.concurrent_runs.max(1)),
            sessions: Arc::new(places(limits.sessions)),
        }
    }
}

impl Default for Capacity {
    fn default() -> Self {
        Self::new(PoolLimits::default())
    }
}
