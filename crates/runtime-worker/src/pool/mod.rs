//! What runs in the host's process.

mod connection;
mod farewell;
mod guest;
mod keeper;
mod process;
mod template;

use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::Arc;

use runtime_core::engine::{Capacity, Descriptor, Engine, Host, Job};
use runtime_core::{Error, PoolLimits, Result, async_trait};

pub use self::guest::{Operations, Worker};
use self::keeper::Keeper;
pub(crate) use self::process::Footprint;
use self::template::Recipe;
use crate::Registered;
use crate::sys::process::is_in_executable;

/// How many workers may turn out dead before a call gives up. One kill of the process group
/// can take the spares, and as many again that were ordered from the template as it died.
const ATTEMPTS: usize = 4 * (keeper::SPARES + 1);

/// The workers of one interpreter. Dropping the pool and its sessions ends every process.
///
/// Calls need a tokio runtime with I/O and time enabled, and may come from several.
pub struct WorkerPool<I> {
    descriptor: Descriptor,
    capacity: Capacity,
    keeper: Arc<Keeper>,
    interpreter: PhantomData<fn() -> I>,
}

impl<I: Registered> WorkerPool<I> {
    /// A pool whose template is the current executable. It starts nothing until its first call.
    pub fn new(limits: PoolLimits) -> Arc<Self> {
        Self::build(limits, is_in_executable(I::entry()).then(|| "/proc/self/exe".into()))
    }

    /// A pool for a host whose executable does not hold the engine, such as an interpreter that has
    /// loaded it as a library. `program` is any executable that links the same version of it.
    pub fn with_program(limits: PoolLimits, program: impl Into<PathBuf>) -> Arc<Self> {
        Self::build(limits, Some(program.into()))
    }

    fn build(limits: PoolLimits, program: Option<PathBuf>) -> Arc<Self> {
        Arc::new(Self {
            descriptor: I::DESCRIPTOR,
            capacity: Capacity::new(limits),
            keeper: Arc::new(Keeper::new(Recipe { engine: I::DESCRIPTOR.name, program })),
            interpreter: PhantomData,
        })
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
        let mut reason = String::new();
        for _ in 0..ATTEMPTS {
            let connection = self.keeper.take().await.map_err(failed)?;
            match Worker::greet(connection, self.keeper.clone(), I::STACK_BYTES).await {
                Ok(worker) => return Ok(worker),
                Err(why) => reason = why,
            }
        }
        Err(failed(format!("no worker would start: {reason}")))
    }
}
