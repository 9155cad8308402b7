//! Builds the engine's image: CPython linked into one module, optimised, compiled and booted.
//!
//! It writes `code.bin`, `memory.bin`, `library.bin` and `image.rs` to `OUT_DIR`.

#[path = "../src/abi.rs"]
mod abi;
mod boot;
mod cpython;
mod frames;
mod host;
mod library;
mod link;
mod output;
mod patches;

use std::env;
use std::path::{Path, PathBuf};

use output::Output;
use runtime_wasm::{FinishOptions, Linked, Passes, Program};
use wasmtime::error::Context;
use wasmtime::{Config, Engine, Module, OptLevel, RegallocAlgorithm, Result, ensure};

fn main() -> Result<()> {
    for input in ["build", "guest", "src/abi.rs"] {
        println!("cargo::rerun-if-changed={input}");
    }
    println!("cargo::rerun-if-env-changed=DOCS_RS");
    ensure!(env::var("CARGO_CFG_TARGET_OS")? == "linux", "engine-wasi supports only Linux");
    let out = PathBuf::from(env::var_os("OUT_DIR").context("OUT_DIR is not set")?);

    // docs.rs has no network to fetch CPython with, and documentation needs no image.
    let output = match env::var_os("DOCS_RS") {
        Some(_) => Output::default(),
        None => build(&out)?,
    };
    output.write(&out)
}

fn build(out: &Path) -> Result<Output> {
    let host = env::var("HOST")?;
    let target = env::var("TARGET")?;
    let package = cpython::Package::locate(out)?;
    let linked = link::link(&package)?;
    let sources = library::sources(&package)?;

    let finished = optimise_and_meter(&linked, sources.clone(), &host)?;
    let module = Module::new(&Engine::new(&compiler_config(&host)?)?, &finished)?;
    let code = if host == target {
        module.serialize()?
    } else {
        Engine::new(&compiler_config(&target)?)?.precompile_module(&finished)?
    };

    let files = boot::compile_library(&module, &linked, sources)?;
    let (library, library_index) = library::pack(&files);
    let (snapshot, interrupt) = boot::snapshot(&module, &linked, files)?;
    Ok(Output {
        code,
        memory: snapshot.pages().to_vec(),
        memory_bytes: snapshot.memory_bytes(),
        errno: linked.address("errno")?,
        interrupt,
        library,
        library_index,
    })
}

/// The linked module, tuned to what it does in a training run, then metered and verified.
fn optimise_and_meter(linked: &Linked, sources: library::Tree, host: &str) -> Result<Vec<u8>> {
    let mut program = Program::parse(linked)?;
    // The instrumented module runs only once, so it is compiled quickly and not well.
    let mut config = compiler_config(host)?;
    config.cranelift_opt_level(OptLevel::None);
    config.cranelift_regalloc_algorithm(RegallocAlgorithm::SinglePass);
    let instrumented = Module::new(&Engine::new(&config)?, program.instrumented()?)?;
    program.optimise(&boot::train(&instrumented, linked, sources)?, Passes::ALL);

    let has_debug_info = env::var("DEBUG")? != "false";
    program.finish(FinishOptions::new(abi::Syscall::Refuel as u32).keep_names(has_debug_info))
}

/// Compiles for every processor of `triple` that is still in service, not only for this one.
fn compiler_config(triple: &str) -> Result<Config> {
    let mut config = runtime_wasm::engine_config(abi::STACK_BYTES);
    config.target(triple)?;
    if triple.starts_with("x86_64") {
        #[allow(unsafe_code)]
        // SAFETY: wasmtime checks that the processor has these features before it loads the code.
        unsafe {
            config.cranelift_flag_enable("x86-64-v2")
        };
    }
    Ok(config)
}
