//! The pool of instances, and one of them as a guest.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use runtime_core::engine::{Capacity, Descriptor, Engine, Guest, Host, Job, Reply};
use runtime_core::fs::{Mode, MountPoint};
use runtime_core::{Capabilities, Error, Language, PoolLimits, Result, async_trait};

use crate::abi::HOME;
use crate::interpreter::Interpreter;
use crate::library::Library;

/// Restored instances kept for the next runs. Each holds up to 4 MiB.
const MAX_IDLE: usize = 16;

static DESCRIPTOR: Descriptor = Descriptor::new("wasi", Language::Python)
    .capabilities(Capabilities::NONE.modules(true))
    .idle_switches(lang_python::IDLE_SWITCHES)
    .interruptible(true)
    .import_hint(
        "the wasi engine has the standard library and mounted pure-Python code; \
         the subprocess engine runs the host's Python, with its packages and threads",
    );

type Idle = Arc<Mutex<Vec<Interpreter>>>;

/// Instances of CPython, shared by any number of workspaces.
pub struct WasiPool {
    capacity: Capacity,
    library: MountPoint,
    idle: Idle,
}

impl WasiPool {
    /// A pool with these limits. It loads nothing until its first run.
    pub fn new(limits: PoolLimits) -> Arc<Self> {
        let library = MountPoint::new(HOME, Arc::new(Library), Mode::ReadOnly);
        Arc::new(Self { capacity: Capacity::new(limits), library, idle: Idle::default() })
    }
}

impl fmt::Debug for WasiPool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("WasiPool")
            .field("idle", &self.idle.lock().len())
            .finish_non_exhaustive()
    }
}

#[async_trait]
impl Engine for WasiPool {
    type Guest = WasiGuest;

    fn descriptor(&self) -> &Descriptor {
        &DESCRIPTOR
    }

    fn capacity(&self) -> &Capacity {
        &self.capacity
    }

    fn library(&self) -> Option<MountPoint> {
        Some(self.library.clone())
    }

    async fn start(&self, _: &Job, _: &Arc<Host>) -> Result<WasiGuest> {
        let restored = self.idle.lock().pop();
        let instance = match restored {
            Some(instance) => instance,
            None => Box::pin(Interpreter::new())
                .await
                .map_err(|reason| Error::Engine { engine: DESCRIPTOR.name.into(), reason })?,
        };
        Ok(WasiGuest { instance: Some(instance), idle: self.idle.clone() })
    }
}

/// One run's or session's interpreter.
pub struct WasiGuest {
    instance: Option<Interpreter>,
    idle: Idle,
}

impl fmt::Debug for WasiGuest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("WasiGuest").finish_non_exhaustive()
    }
}

#[async_trait]
impl Guest for WasiGuest {
    async fn execute(&mut self, job: Job, host: &Arc<Host>) -> Reply {
        self.instance.as_mut().expect("it is taken only on drop").execute(job, host).await
    }
}

impl Drop for WasiGuest {
    fn drop(&mut self) {
        if self.idle.lock().len() < MAX_IDLE
            && let Some(restored) = self.instance.take().and_then(Interpreter::restored)
        {
            self.idle.lock().push(restored);
        }
    }
}

#[cfg(test)]
mod tests;
