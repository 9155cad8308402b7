//! One instance of an image: making it, calling it, and restoring it.

use std::fmt;

use rustix::process::{Resource, getrlimit};
use wasmtime::error::Context;
use wasmtime::{
    Caller, Func, Global, Memory, ResourceLimiter, Result, Store, TypedFunc, WasmParams,
    WasmResults,
};

use crate::abi::{FUEL_EXPORT, MEMORY_EXPORT, STACK_EXPORT, SyscallArgs};
use crate::image::Image;
use crate::pages::{self, DirtyPages};

/// The host's side of one instance. Restoring the instance replaces it with its default.
pub trait Syscalls: Default + Send + 'static {
    /// Serves a system call. The guest is suspended until the future completes.
    ///
    /// The call that asks for more fuel must answer with a positive `i32`. It is the host's chance
    /// to yield to the executor, or to stop the guest.
    ///
    /// # Errors
    ///
    /// An error ends the guest's call, as a trap does.
    fn serve(
        &mut self,
        memory: &mut [u8],
        number: i64,
        args: SyscallArgs,
    ) -> impl Future<Output = Result<i64>> + Send;
}

/// What one call may use.
#[derive(Debug, Clone, Copy)]
pub struct Budget {
    /// The work before the guest first asks for more, in turns of a loop.
    pub fuel: i32,
    /// How far the memory may grow beyond the snapshot, which all instances share.
    pub added_memory_bytes: u64,
}

/// A guest with its own memory, which starts as the image's snapshot.
pub struct Instance<H: 'static> {
    image: Image,
    store: Store<State<H>>,
    instance: wasmtime::Instance,
    memory: Memory,
    stack: Global,
    fuel: Global,
    dirty: DirtyPages,
    /// No call has trapped or been abandoned.
    intact: bool,
}

struct State<H> {
    host: H,
    memory: Option<Memory>,
    limiter: Limiter,
}

impl<H: Syscalls> Instance<H> {
    /// Makes an instance of `image`.
    ///
    /// # Errors
    ///
    /// If the module did not come from this crate's linker, the snapshot is not the module's, or
    /// the system refuses the address space.
    pub async fn new(image: &Image) -> Result<Self> {
        let instance = Self::instantiate(image).await;
        match getrlimit(Resource::As).current {
            Some(limit) => instance.with_context(|| {
                format!(
                    "each instance reserves over 4 GiB of address space, and this process may \
                     have {} MiB (raise `ulimit -v`, or systemd's LimitAS)",
                    limit >> 20
                )
            }),
            None => instance,
        }
    }

    async fn instantiate(image: &Image) -> Result<Self> {
        let module = &image.0.module;
        let memory_bytes = image.snapshot().memory_bytes();
        let limiter = Limiter { max_bytes: memory_bytes as u64, refused: false };
        let state = State { host: H::default(), memory: None, limiter };
        let mut store = Store::new(module.engine(), state);
        store.limiter(|state| &mut state.limiter);
        let syscall = Func::wrap_async(
            &mut store,
            |mut caller: Caller<'_, State<H>>,
             (number, a, b, c, d, e, f): (i64, _, _, _, _, _, _)| {
                Box::new(async move {
                    let memory = caller.data().memory.context("the module has a start function")?;
                    let (memory, state) = memory.data_and_store_mut(&mut caller);
                    state.host.serve(memory, number, [a, b, c, d, e, f]).await
                })
            },
        );
        let instance = wasmtime::Instance::new_async(&mut store, module, &[syscall.into()]).await?;
        let memory = instance.get_memory(&mut store, MEMORY_EXPORT).context("no memory")?;
        let stack = instance.get_global(&mut store, STACK_EXPORT).context("no stack pointer")?;
        let fuel = instance.get_global(&mut store, FUEL_EXPORT).context("no fuel")?;

        // The limiter has already refused a module whose memory is larger than the snapshot.
        let missing_bytes = (memory_bytes - memory.data_size(&store)) as u64;
        let missing_pages = missing_bytes / memory.page_size(&store);
        memory.grow(&mut store, missing_pages)?;
        pages::map_snapshot(memory.data_mut(&mut store), &image.0)?;
        store.data_mut().memory = Some(memory);
        let dirty = DirtyPages::default();
        Ok(Self { image: image.clone(), store, instance, memory, stack, fuel, dirty, intact: true })
    }

    /// Looks up an exported function. The handle stays valid when this instance is restored.
    ///
    /// # Errors
    ///
    /// If there is no function of this name and type.
    pub fn function<P: WasmParams, R: WasmResults>(
        &mut self,
        name: &str,
    ) -> Result<TypedFunc<P, R>> {
        self.instance.get_typed_func(&mut self.store, name)
    }

    /// Calls a function. Dropping the future stops the guest.
    ///
    /// # Errors
    ///
    /// If the guest traps, or a system call fails.
    ///
    /// # Panics
    ///
    /// If `function` belongs to another instance.
    pub async fn call<P: WasmParams + Sync, R: WasmResults + Sync>(
        &mut self,
        function: &TypedFunc<P, R>,
        arguments: P,
        budget: Budget,
    ) -> Result<R> {
        let snapshot_bytes = self.image.snapshot().memory_bytes() as u64;
        let max_bytes = snapshot_bytes.saturating_add(budget.added_memory_bytes);
        self.store.data_mut().limiter = Limiter { max_bytes, refused: false };
        // Far below zero, the next charge could wrap round to a large supply.
        self.fuel.set(&mut self.store, budget.fuel.max(0).into())?;

        // If this future is dropped, the flag stays false.
        let was_intact = std::mem::replace(&mut self.intact, false);
        let results = function.call_async(&mut self.store, arguments).await?;
        self.intact = was_intact;
        Ok(results)
    }

    /// The host's side.
    pub fn host_mut(&mut self) -> &mut H {
        &mut self.store.data_mut().host
    }

    /// The guest's memory.
    pub fn memory_mut(&mut self) -> &mut [u8] {
        self.memory.data_mut(&mut self.store)
    }

    /// Whether the last call tried to grow the memory beyond its budget.
    pub fn hit_memory_limit(&self) -> bool {
        self.store.data().limiter.refused
    }

    /// This instance as it was when new, with its written pages copied back from the snapshot.
    ///
    /// `None` if a call trapped or was abandoned, the memory grew, or a new instance is cheaper.
    pub fn restored(mut self) -> Option<Self> {
        self.reset_all_but_memory()?;
        let memory = self.memory.data_mut(&mut self.store);
        self.dirty.restore(memory, &self.image.0).then_some(self)
    }

    /// Like [`Self::restored`], but gives the written pages back to the system. The instance then
    /// holds no memory of its own, and its next run is slower.
    pub fn released(mut self) -> Option<Self> {
        self.reset_all_but_memory()?;
        let memory = self.memory.data_mut(&mut self.store);
        self.dirty.discard(memory).then_some(self)
    }

    /// `None` if this instance cannot be used again.
    fn reset_all_but_memory(&mut self) -> Option<()> {
        let snapshot = self.image.snapshot();
        if !self.intact || self.memory.data_size(&self.store) != snapshot.memory_bytes() {
            return None;
        }
        let state = self.store.data_mut();
        state.host = H::default();
        state.limiter.refused = false;
        self.stack.set(&mut self.store, (snapshot.stack_bytes() as i32).into()).ok()
    }
}

impl<H> fmt::Debug for Instance<H> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Instance")
            .field("memory_bytes", &self.memory.data_size(&self.store))
            .field("intact", &self.intact)
            .finish_non_exhaustive()
    }
}

struct Limiter {
    max_bytes: u64,
    refused: bool,
}

impl ResourceLimiter for Limiter {
    fn memory_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        let allowed = desired as u64 <= self.max_bytes;
        self.refused |= !allowed;
        Ok(allowed)
    }

    /// Only asked when the table is made, since the linker refuses code that changes it.
    fn table_growing(&mut self, _: usize, _: usize, _: Option<usize>) -> Result<bool> {
        Ok(true)
    }
}
