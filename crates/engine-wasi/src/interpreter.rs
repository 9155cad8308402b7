//! One instance of the interpreter, and running a job on it.

use std::sync::Arc;

use runtime_core::Reach;
use runtime_core::engine::{Host, Job, Reply};
use runtime_wasm::{Budget, Instance, SyscallArgs, Syscalls};
use wasmtime::{Trap, TypedFunc};

use crate::image;
use crate::syscalls::{self, Process};

/// What `runpen_execute` returns unless an exception escaped the driver.
const DRIVER_RETURNED: u32 = 1;

pub(crate) struct Interpreter {
    instance: Instance<Process>,
    execute: TypedFunc<(), u32>,
    /// A job broke the driver, so this instance is never used again.
    broken: bool,
}

impl Interpreter {
    pub(crate) async fn new() -> Result<Self, String> {
        let describe = |error: wasmtime::Error| format!("{error:#}");
        let mut instance = Instance::new(image::get()?).await.map_err(describe)?;
        let execute = instance.function("runpen_execute").map_err(describe)?;
        Ok(Self { instance, execute, broken: false })
    }

    pub(crate) async fn execute(&mut self, job: Job, host: &Arc<Host>) -> Reply {
        let added_memory_bytes = host.limits().memory_for(Reach::Workspace);
        let budget = Budget { fuel: syscalls::FUEL, added_memory_bytes };
        self.instance.host_mut().begin(job, host.clone());
        let ended = self.instance.call(&self.execute, (), budget).await;
        self.broken |= !matches!(ended, Ok(DRIVER_RETURNED));

        match (self.instance.host_mut().end(), ended) {
            (Some(reply), Ok(DRIVER_RETURNED)) => reply,
            (Some(Reply::Exited(code)), Err(_)) => Reply::Terminated(code),
            _ if self.instance.hit_memory_limit() => Reply::OutOfMemory,
            (_, Ok(_)) => Reply::Crashed("the program broke the interpreter's state".into()),
            (_, Err(error)) => Reply::Crashed(match error.downcast_ref() {
                Some(Trap::UnreachableCodeReached) => "the interpreter aborted".into(),
                _ => error.root_cause().to_string(),
            }),
        }
    }

    /// This interpreter as it was when new, if that is cheaper than making another.
    pub(crate) fn restored(self) -> Option<Self> {
        if self.broken {
            return None;
        }
        Some(Self { instance: self.instance.restored()?, ..self })
    }

    #[cfg(test)]
    pub(crate) fn memory(&mut self) -> &[u8] {
        self.instance.memory_mut()
    }
}

impl Syscalls for Process {
    fn serve(
        &mut self,
        memory: &mut [u8],
        number: i64,
        args: SyscallArgs,
    ) -> impl Future<Output = wasmtime::Result<i64>> + Send {
        syscalls::serve(self, memory, number, args)
    }
}
