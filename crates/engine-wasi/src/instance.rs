//! One instance of the interpreter: making it, running a job on it, and restoring it.

use std::sync::Arc;

use runtime_core::Reach;
use runtime_core::engine::{Host, Job, Reply};
use wasmtime::{Caller, Func, Global, Memory, ResourceLimiter, Store, Trap, TypedFunc};

use crate::abi::STACK_BYTES;
use crate::image::{self, FACTS};
use crate::pages;
use crate::syscalls::{self, Process};

pub(crate) struct Instance {
    store: Store<State>,
    memory: Memory,
    stack: Global,
    fuel: Global,
    execute: TypedFunc<(), u32>,
    written: pages::Written,
    /// Its last job returned. One that trapped or was abandoned is never used again.
    at_rest: bool,
}

#[derive(Default)]
struct State {
    memory: Option<Memory>,
    /// Everything that the host holds for the guest.
    process: Process,
    limiter: Limiter,
}

impl Instance {
    pub(crate) async fn new() -> Result<Self, String> {
        Self::instantiate(image::loaded()?).await.map_err(|error| format!("{error:#}"))
    }

    async fn instantiate(loaded: &image::Loaded) -> wasmtime::Result<Self> {
        let mut store = Store::new(loaded.module.engine(), State::default());
        store.limiter(|state| &mut state.limiter);
        let syscall = Func::wrap_async(
            &mut store,
            |mut caller: Caller<'_, State>, (number, a, b, c, d, e, f): (i64, _, _, _, _, _, _)| {
                Box::new(async move {
                    let memory = caller.data().memory.expect("the module has no start function");
                    let (memory, state) = memory.data_and_store_mut(&mut caller);
                    syscalls::serve(&mut state.process, memory, number, [a, b, c, d, e, f]).await
                })
            },
        );
        let instance =
            wasmtime::Instance::new_async(&mut store, &loaded.module, &[syscall.into()]).await?;
        let memory = instance.get_memory(&mut store, "memory").expect("the linker exports it");
        let stack = instance.get_global(&mut store, "stack").expect("the linker exports it");
        let fuel = instance.get_global(&mut store, "fuel").expect("the linker exports it");
        let execute = instance.get_typed_func(&mut store, "runpen_execute")?;

        let missing =
            (FACTS.memory_bytes - memory.data_size(&store)) as u64 / memory.page_size(&store);
        memory.grow(&mut store, missing)?;
        pages::map_snapshot(memory.data_mut(&mut store), &loaded.snapshot)?;
        store.data_mut().memory = Some(memory);
        Ok(Self { store, memory, stack, execute, fuel, written: Default::default(), at_rest: true })
    }

    pub(crate) async fn execute(&mut self, job: Job, host: &Arc<Host>) -> Reply {
        let state = self.store.data_mut();
        state.limiter =
            Limiter { allowance: host.limits().memory_for(Reach::Workspace), refused: false };
        state.process.begin(job, host.clone());
        self.fuel.set(&mut self.store, syscalls::FUEL.into()).expect("it is a mutable i32");

        self.at_rest = false;
        let ended = self.execute.call_async(&mut self.store, ()).await;
        self.at_rest = matches!(ended, Ok(1));

        let state = self.store.data_mut();
        match (state.process.end(), ended) {
            (Some(reply), Ok(1)) => reply,
            (Some(Reply::Exited(code)), Err(_)) => Reply::Terminated(code),
            _ if state.limiter.refused => Reply::OutOfMemory,
            (_, Ok(_)) => Reply::Crashed("the program broke the interpreter's state".into()),
            (_, Err(error)) => Reply::Crashed(match error.downcast_ref() {
                Some(Trap::UnreachableCodeReached) => "the interpreter aborted".into(),
                _ => error.root_cause().to_string(),
            }),
        }
    }

    /// This instance as it was when new, if that is cheaper than making another.
    pub(crate) fn restored(mut self) -> Option<Self> {
        if !self.at_rest || self.memory.data_size(&self.store) != FACTS.memory_bytes {
            return None;
        }
        self.store.data_mut().process = Process::default();
        self.stack.set(&mut self.store, (STACK_BYTES as i32).into()).ok()?;
        self.written.restore(self.memory.data_mut(&mut self.store)).then_some(self)
    }

    #[cfg(test)]
    pub(crate) fn memory(&mut self) -> &mut [u8] {
        self.memory.data_mut(&mut self.store)
    }
}

/// The memory limit counts what a guest adds to the snapshot, which all guests share.
#[derive(Default)]
struct Limiter {
    allowance: u64,
    refused: bool,
}

impl ResourceLimiter for Limiter {
    fn memory_growing(
        &mut self,
        _: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let allowed = desired.saturating_sub(FACTS.memory_bytes) as u64 <= self.allowance;
        self.refused |= !allowed;
        Ok(allowed)
    }

    fn table_growing(&mut self, _: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(true)
    }
}
