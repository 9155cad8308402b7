//! Makes an image of `guest.wat`.

#[allow(unreachable_pub)]
#[path = "src/abi.rs"]
mod abi;

use std::path::PathBuf;
use std::{env, fs};

use runtime_wasm::{
    Boot, BootSyscalls, FinishOptions, Linker, Passes, Program, SyscallArgs, engine_config,
};
use wasmtime::{Engine, Module, Result, ensure};

struct BootHost;

impl BootSyscalls for BootHost {
    fn serve(&mut self, _: &mut [u8], number: i64, _: SyscallArgs) -> Result<i64> {
        ensure!(number == i64::from(abi::REFUEL), "the guest made system call {number} at boot");
        Ok(i32::MAX.into())
    }
}

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=guest.wat");
    let object = wat::parse_file("guest.wat")?;
    let linker = Linker::new(abi::STACK_BYTES).object(&object).syscall("log", abi::LOG);
    let linked = linker.export_prefix("guest_").link()?;
    let engine = Engine::new(&engine_config(abi::STACK_BYTES))?;

    let mut program = Program::parse(&linked)?;
    let instrumented = Module::new(&engine, program.instrumented()?)?;
    let mut training = Boot::start_profiling(&instrumented, &linked, BootHost)?;
    training.call::<u32, u32>("guest_sum", 10_000)?;
    training.call::<u32, u32>("guest_fork", 14)?;
    training.call::<u32, u32>("guest_fork_indirectly", 14)?;
    let profile = training.profile()?;
    program.optimise(&profile, Passes::ALL);

    let module = Module::new(&engine, program.finish(FinishOptions::new(abi::REFUEL))?)?;
    let snapshot = Boot::start(&module, &linked, BootHost)?.snapshot()?;

    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("code.bin"), module.serialize()?)?;
    fs::write(out.join("pages.bin"), snapshot.pages())?;
    fs::write(out.join("profile.bin"), profile.as_bytes())?;
    println!("cargo::rustc-env=MEMORY_BYTES={}", snapshot.memory_bytes());
    Ok(())
}
