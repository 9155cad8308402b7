//! Runs the interpreter at build time: to profile it, to compile its library, and for the snapshot.

use std::fs;

use runtime_wasm::{Boot, Linked, Profile, Snapshot};
use wasmtime::error::Context;
use wasmtime::{Module, Result, WasmParams, WasmResults, ensure};

use crate::abi::{ERRNOS, HOME, STACK_BYTES};
use crate::host::BuildHost;
use crate::library::Tree;

/// Free heap in the snapshot. A run that needs no more leaves an instance that can be used again.
const SPARE_HEAP_BYTES: u32 = 4 << 20;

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

/// The bits that a Ctrl-C sets, by address.
pub(crate) type InterruptBits = Vec<(usize, u8)>;

/// Runs the training program on an instrumented module.
pub(crate) fn train(module: &Module, linked: &Linked, sources: Tree) -> Result<Profile> {
    let host = BuildHost::new(sources, linked.address("errno")?);
    let mut python = Python::initialise(Boot::start_profiling(module, linked, host)?)?;
    python.run("guest/training.py")?;
    python.boot.profile()
}

/// Adds bytecode for every module to `sources`.
pub(crate) fn compile_library(module: &Module, linked: &Linked, sources: Tree) -> Result<Tree> {
    let mut python = Python::start(module, linked, sources)?;
    python.run("guest/compile_library.py")?;
    Ok(std::mem::take(&mut python.boot.host_mut().files))
}

/// Boots the interpreter and its driver.
pub(crate) fn snapshot(
    module: &Module,
    linked: &Linked,
    mut files: Tree,
) -> Result<(Snapshot, InterruptBits)> {
    for driver in lang_python::DRIVER {
        files.insert(format!("/build/driver/{}", driver.name), driver.source.into());
    }
    files.insert("/build/driver/_runpen_wasi".into(), fs::read("guest/_runpen_wasi.py")?);
    let errnos: Vec<_> =
        ERRNOS[1..].iter().map(|(name, number)| format!("{name} {number}")).collect();
    files.insert("/build/errnos".into(), errnos.join("\n").into());

    let mut python = Python::start(module, linked, files)?;
    python.run("guest/boot.py")?;
    python.call::<_, ()>("runpen_seal", SPARE_HEAP_BYTES)?;
    python.call::<_, ()>("runpen_renew_pools", ())?;
    python.call::<_, ()>("runpen_reset_collector", ())?;
    let snapshot = python.boot.snapshot()?;
    Ok((snapshot, interrupt_bits(&mut python)?))
}

/// Simulates a Ctrl-C, and sees what it changes. The host can then do the same without a call.
fn interrupt_bits(python: &mut Python) -> Result<InterruptBits> {
    let before = python.boot.memory_mut().to_vec();
    python.call::<_, ()>("runpen_interrupt", ())?;
    let after = python.boot.memory_mut();
    let changed = (STACK_BYTES..before.len()).filter(|&address| before[address] != after[address]);
    let bits: Vec<_> =
        changed.map(|address| (address, after[address] & !before[address])).collect();
    ensure!((1..8).contains(&bits.len()), "a Ctrl-C should set a few flags: {bits:?}");
    Ok(bits)
}

struct Python {
    boot: Boot<BuildHost>,
}

impl Python {
    fn start(module: &Module, linked: &Linked, files: Tree) -> Result<Self> {
        let host = BuildHost::new(files, linked.address("errno")?);
        Self::initialise(Boot::start(module, linked, host)?)
    }

    fn initialise(boot: Boot<BuildHost>) -> Result<Self> {
        let mut python = Self { boot };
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

    /// Copies `text` into the guest as a C string. The allocation is zeroed, which ends it.
    fn string(&mut self, text: &str) -> Result<u32> {
        let address: u32 = self.call("runpen_allocate", text.len() as u32 + 1)?;
        self.boot.memory_mut()[address as usize..][..text.len()].copy_from_slice(text.as_bytes());
        Ok(address)
    }

    /// Calls a function that returns 0 for success.
    fn check(&mut self, export: &str, arguments: impl WasmParams) -> Result<()> {
        let status: i32 = self.call(export, arguments)?;
        ensure!(status == 0, "{export} failed:\n{}", self.log());
        Ok(())
    }

    fn call<P: WasmParams, R: WasmResults>(&mut self, export: &str, arguments: P) -> Result<R> {
        let result = self.boot.call(export, arguments);
        result.with_context(|| format!("in {export}:\n{}", self.log()))
    }

    fn log(&mut self) -> String {
        String::from_utf8_lossy(&self.boot.host_mut().log).into()
    }
}
