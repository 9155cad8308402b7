//! Runs a guest from its initial data: to profile it, or to take its snapshot.

use std::fmt;

use wasmtime::error::Context;
use wasmtime::{
    Caller, Extern, Func, Instance, Memory, Module, Result, Store, WasmParams, WasmResults, ensure,
};

use crate::abi::{MEMORY_EXPORT, PAGE_BYTES, STACK_EXPORT, SyscallArgs};
use crate::link::Linked;
use crate::optimise::{COUNTERS, Profile};
use crate::snapshot::Snapshot;

/// The host's side of a [`Boot`]. What it tells the guest may end up in the snapshot.
pub trait BootSyscalls: 'static {
    /// Serves a system call, as [`Syscalls::serve`](crate::Syscalls::serve) does.
    ///
    /// # Errors
    ///
    /// An error ends the guest's call, as a trap does.
    fn serve(&mut self, memory: &mut [u8], number: i64, args: SyscallArgs) -> Result<i64>;
}

/// A guest that starts from its objects' data and not from a snapshot. Its calls block, and its
/// memory has no limit.
pub struct Boot<H: 'static> {
    store: Store<H>,
    instance: Instance,
    memory: Memory,
    stack_bytes: usize,
}

impl<H: BootSyscalls> Boot<H> {
    /// Instantiates `module`, which was compiled from `linked`, and runs the objects' initialisers.
    ///
    /// # Errors
    ///
    /// If the module is not that of `linked`, or an initialiser fails.
    pub fn start(module: &Module, linked: &Linked, host: H) -> Result<Self> {
        Self::with_memory(module, linked, host, 0)
    }

    /// Like [`Self::start`], for a module from [`Program::instrumented`](crate::Program::instrumented).
    /// Its counters lie at 256 MiB, so the guest must use no memory there.
    ///
    /// # Errors
    ///
    /// As for [`Self::start`].
    pub fn start_profiling(module: &Module, linked: &Linked, host: H) -> Result<Self> {
        Self::with_memory(module, linked, host, COUNTERS.end)
    }

    fn with_memory(module: &Module, linked: &Linked, host: H, min_bytes: usize) -> Result<Self> {
        let mut store = Store::new(module.engine(), host);
        let syscall =
            Func::wrap(&mut store, |mut caller: Caller<'_, H>, number: i64, a, b, c, d, e, f| {
                let memory = caller.get_export(MEMORY_EXPORT).and_then(Extern::into_memory);
                let (memory, host) = memory.context("no memory")?.data_and_store_mut(&mut caller);
                host.serve(memory, number, [a, b, c, d, e, f])
            });
        let instance = Instance::new(&mut store, module, &[syscall.into()])?;
        let memory = instance.get_memory(&mut store, MEMORY_EXPORT).context("no memory")?;
        let missing_pages = min_bytes.saturating_sub(memory.data_size(&store)) / PAGE_BYTES;
        memory.grow(&mut store, missing_pages as u64)?;
        for (address, bytes) in linked.data() {
            memory.write(&mut store, address as usize, bytes)?;
        }
        let mut boot = Self { store, instance, memory, stack_bytes: linked.stack_bytes };
        for initialiser in &linked.initialisers {
            boot.call::<(), ()>(initialiser, ())?;
        }
        Ok(boot)
    }

    /// Calls an exported function.
    ///
    /// # Errors
    ///
    /// If there is no function of this name and type, the guest traps, or a system call fails.
    pub fn call<P: WasmParams, R: WasmResults>(&mut self, name: &str, arguments: P) -> Result<R> {
        let function = self.instance.get_typed_func(&mut self.store, name)?;
        function.call(&mut self.store, arguments)
    }

    /// The guest's memory.
    pub fn memory_mut(&mut self) -> &mut [u8] {
        self.memory.data_mut(&mut self.store)
    }

    /// The host's side.
    pub fn host_mut(&mut self) -> &mut H {
        self.store.data_mut()
    }

    /// The guest's state as it is now.
    ///
    /// # Errors
    ///
    /// If a call left frames on the stack, which a snapshot does not hold.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        let stack = self.instance.get_global(&mut self.store, STACK_EXPORT);
        let pointer = stack.context("no stack pointer")?.get(&mut self.store).i32();
        ensure!(pointer == Some(self.stack_bytes as i32), "the guest's stack is not empty");
        Snapshot::capture(self.memory.data(&self.store), self.stack_bytes)
    }

    /// What the guest has done so far.
    ///
    /// # Errors
    ///
    /// If its memory has no counters, because it was not started with [`Self::start_profiling`].
    pub fn profile(&self) -> Result<Profile> {
        let counters = self.memory.data(&self.store).get(COUNTERS);
        Ok(Profile::from_bytes(counters.context("the guest is not being profiled")?))
    }
}

impl<H> fmt::Debug for Boot<H> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Boot")
            .field("memory_bytes", &self.memory.data_size(&self.store))
            .finish_non_exhaustive()
    }
}
