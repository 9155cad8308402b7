//! Runs the interpreter at build time: to profile it, to compile its library, and for the snapshot.

use std::fs;

use wasmtime::{
    Caller, Func, Instance, Memory, Module, Result, Store, WasmParams, WasmResults, ensure,
    error::Context,
};

use crate::abi::{ERRNOS, HOME, STACK_BYTES, SYSCALLS};
use crate::host::BuildHost;
use crate::library::Tree;
use crate::link::Linked;
use crate::optimise::profile::{COUNTS_ADDRESS, COUNTS_BYTES};

/// Free heap in the snapshot. A run that needs no more leaves an instance that can be used again.
const SPARE_HEAP_BYTES: u32 = 4 << 20;
/// The largest page of any supported system.
const PAGE_BYTES: usize = 1 << 16;

const SETTINGS: [(&str, i64); 9] = [
    ("buffered_stdio", 0),
    ("hash_seed", 0),
    ("install_signal_handlers", 1),
    ("isolated", 0),
    ("safe_path", 0),
    ("use_hash_seed", 1),
    ("user_site_directory", 0),
    ("utf8_mode", 1),
    ("write_bytecode", 0),
];

pub(crate) struct Snapshot {
    /// Memory from the end of the stack to the last page that is not all zeros.
    pub(crate) pages: Vec<u8>,
    pub(crate) memory_bytes: usize,
    /// The bits that a Ctrl-C sets, by address.
    pub(crate) interrupt: Vec<(usize, u8)>,
}

/// Runs the training program on an instrumented module, and returns its counts.
pub(crate) fn train(module: &Module, linked: &Linked, sources: Tree) -> Result<Vec<u8>> {
    let mut python = Python::start(module, linked, sources, COUNTS_ADDRESS + COUNTS_BYTES)?;
    python.run("guest/training.py")?;
    Ok(python.memory.data(&python.store)[COUNTS_ADDRESS..][..COUNTS_BYTES].to_vec())
}

/// Adds bytecode for every module to `sources`.
pub(crate) fn compile_library(module: &Module, linked: &Linked, sources: Tree) -> Result<Tree> {
    let mut python = Python::start(module, linked, sources, 0)?;
    python.run("guest/compile_library.py")?;
    Ok(python.store.into_data().files)
}

pub(crate) fn snapshot(module: &Module, linked: &Linked, mut files: Tree) -> Result<Snapshot> {
    for driver in lang_python::DRIVER {
        files.insert(format!("/build/driver/{}", driver.name), driver.source.into());
    }
    files.insert("/build/driver/_runpen_wasi".into(), fs::read("guest/_runpen_wasi.py")?);
    let errnos: Vec<_> =
        ERRNOS[1..].iter().map(|(name, number)| format!("{name} {number}")).collect();
    files.insert("/build/errnos".into(), errnos.join("\n").into());

    let mut python = Python::start(module, linked, files, 0)?;
    python.run("guest/boot.py")?;
    python.call::<_, ()>("runpen_seal", SPARE_HEAP_BYTES)?;
    python.call::<_, ()>("runpen_renew_pools", ())?;
    python.call::<_, ()>("runpen_reset_collector", ())?;
    let memory = python.memory.data(&python.store)[STACK_BYTES..].to_vec();

    python.call::<_, ()>("runpen_interrupt", ())?;
    let changes =
        memory.iter().zip(&python.memory.data(&python.store)[STACK_BYTES..]).zip(STACK_BYTES..);
    let interrupt: Vec<_> = changes
        .filter(|((old, new), _)| old != new)
        .map(|((old, new), at)| (at, new & !old))
        .collect();
    ensure!((1..8).contains(&interrupt.len()), "a Ctrl-C should set a few flags: {interrupt:?}");

    let used = memory.iter().rposition(|&byte| byte != 0).context("memory is empty")? + 1;
    let pages = memory[..used.next_multiple_of(PAGE_BYTES)].to_vec();
    Ok(Snapshot { pages, memory_bytes: STACK_BYTES + memory.len(), interrupt })
}

struct Python {
    store: Store<BuildHost>,
    instance: Instance,
    memory: Memory,
}

impl Python {
    /// Its memory has at least `memory_bytes`.
    fn start(module: &Module, linked: &Linked, files: Tree, memory_bytes: usize) -> Result<Self> {
        let mut store = Store::new(module.engine(), BuildHost::new(files, linked.errno));
        let syscall = Func::wrap(
            &mut store,
            |mut caller: Caller<'_, BuildHost>, number: i64, a, b, c, d, e, f| {
                let memory = caller.get_export("memory").and_then(|export| export.into_memory());
                let (memory, host) =
                    memory.expect("the linker exports it").data_and_store_mut(&mut caller);
                host.serve(SYSCALLS[number as usize].0, [a, b, c, d, e, f], memory)
            },
        );
        let instance = Instance::new(&mut store, module, &[syscall.into()])?;
        let memory = instance.get_memory(&mut store, "memory").context("no memory")?;
        let missing = memory_bytes.saturating_sub(memory.data_size(&store)) / PAGE_BYTES;
        memory.grow(&mut store, missing as u64)?;
        for (address, bytes) in &linked.data {
            memory.write(&mut store, *address as usize, bytes)?;
        }
        let mut python = Self { store, instance, memory };
        for initialiser in &linked.initialisers {
            python.call::<_, ()>(initialiser, ())?;
        }

        let config: u32 = python.call("runpen_config", ())?;
        for (name, value) in SETTINGS {
            let name = python.string(name)?;
            python.check("runpen_set_number", (config, name, value))?;
        }
        for (name, value) in [("home", HOME.into()), ("executable", format!("{HOME}/bin/python3"))]
        {
            let arguments = (config, python.string(name)?, python.string(&value)?);
            python.check("runpen_set_text", arguments)?;
        }
        let arguments = (config, python.string("_runpen_call")?);
        python.check("runpen_start", arguments)?;
        Ok(python)
    }

    fn run(&mut self, script: &str) -> Result<()> {
        let source = self.string(&fs::read_to_string(script)?)?;
        self.check("runpen_run", source).with_context(|| format!("running {script}"))
    }

    fn string(&mut self, text: &str) -> Result<u32> {
        let address: u32 = self.call("runpen_allocate", text.len() as u32 + 1)?;
        self.memory.write(&mut self.store, address as usize, &[text.as_bytes(), &[0]].concat())?;
        Ok(address)
    }

    fn check(&mut self, export: &str, arguments: impl WasmParams) -> Result<()> {
        let status: i32 = self.call(export, arguments)?;
        ensure!(status == 0, "{export} failed:\n{}", self.log());
        Ok(())
    }

    fn call<P: WasmParams, R: WasmResults>(&mut self, export: &str, arguments: P) -> Result<R> {
        let result =
            self.instance.get_typed_func(&mut self.store, export)?.call(&mut self.store, arguments);
        result.with_context(|| format!("in {export}:\n{}", self.log()))
    }

    fn log(&self) -> String {
        String::from_utf8_lossy(&self.store.data().log).into()
    }
}
