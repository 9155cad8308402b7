//! What runs in the host's process.

mod connection;
mod exit_hook;
mod guest;
mod process;
mod reaper;
mod template;

use std::fmt;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::Arc;

use runtime_core::engine::{Capacity, Descriptor, Engine, Host, Job};
use runtime_core::{Error, PoolLimits, Result, async_trait};

pub use self::guest::{Operations, Worker};
pub(crate) use self::process::Footprint;
use self::reaper::Reaper;
use self::template::Recipe;
use crate::Registered;
use crate::helper::PerProcess;

/// How many workers may turn out dead before a call gives up. One kill of the process group
/// can take the spares, and as many again that were ordered from the template as it died.
const ATTEMPTS: usize = 4 * (reaper::SPARES + 1);

/// The workers of one interpreter. Dropping the pool and its sessions ends every process.
///
/// Calls need a tokio runtime with I/O and time enabled, and may come from several.
pub struct WorkerPool<I> {
    descriptor: Descriptor,
    capacity: Capacity,
    recipe: Recipe,
    reaper: PerProcess<Arc<Reaper>>,
    interpreter: PhantomData<fn() -> I>,
}

impl<I: Registered> WorkerPool<I> {
    /// A pool with these limits. It starts nothing until its first call.
    pub fn new(limits: PoolLimits) -> Arc<Self> {
        Self::build(limits, None)
    }

    /// A pool that starts its template from `program`, whatever
    /// [`helper::set_program`](crate::helper::set_program) says.
    pub fn with_program(limits: PoolLimits, program: impl Into<PathBuf>) -> Arc<Self> {
        Self::build(limits, Some(program.into()))
    }

    fn build(limits: PoolLimits, program: Option<PathBuf>) -> Arc<Self> {
        Arc::new(Self {
            descriptor: I::DESCRIPTOR,
            capacity: Capacity::new(limits),
            recipe: Recipe { engine: I::DESCRIPTOR.name, constructor: I::entry(), program },
            reaper: PerProcess::default(),
            interpreter: PhantomData,
        })
    }
}

impl<I> fmt::Debug for WorkerPool<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WorkerPool").field("engine", &self.descriptor.name).finish_non_exhaustive()
    }
}

#[async_trait]
impl<I: Registered> Engine for WorkerPool<I> {
    type Guest = Worker;

    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    fn capacity(&self) -> &Capacity {
        &self.capacity
    }

    async fn start(&self, _: &Job, _: &Arc<Host>) -> Result<Worker> {
        let failed = |reason| Error::Engine { engine: self.descriptor.name.into(), reason };
        let reaper = self.reaper.get_or_init(|| Arc::new(Reaper::new(self.recipe.clone())));
        let mut reason = String::new();
        for _ in 0..ATTEMPTS {
            let connection = reaper.take().await.map_err(failed)?;
            match Worker::greet(connection, reaper.clone(), I::STACK_BYTES).await {
                Ok(worker) => return Ok(worker),
                Err(why) => reason = why,
            }
        }
        Err(failed(format!("no worker would start: {reason}")))
    }
}
