//! Builds the engine's image: CPython linked into one module, optimised, compiled, booted and
//! photographed.
//!
//! It writes `code.bin`, `memory.bin`, `library.bin` and `image.rs` to `OUT_DIR`.

#[path = "../src/abi.rs"]
mod abi;
mod boot;
mod cpython;
mod host;
mod library;
mod link;
mod object;
mod optimise;
mod patches;
mod rewrite;

use std::hash::{DefaultHasher, Hasher};
use std::path::PathBuf;
use std::{env, fs};

use wasmtime::{
    Config, Engine, Module, OptLevel, RegallocAlgorithm, Result, ensure, error::Context,
};

fn main() -> Result<()> {
    for input in ["build", "guest", "src/abi.rs"] {
        println!("cargo::rerun-if-changed={input}");
    }
    ensure!(env::var("CARGO_CFG_TARGET_OS")? == "linux", "engine-wasi supports only Linux");
    let out = PathBuf::from(env::var_os("OUT_DIR").context("OUT_DIR is not set")?);

    let package = cpython::Package::locate(&out)?;
    let own = ["glue", "allocator", "collector", "comprehensions", "last_value", "sqlite"]
        .map(|name| wat::parse_file(format!("guest/{name}.wat")));
    let mut objects = own.into_iter().collect::<Result<Vec<_>, _>>()?;
    let overriding = objects.len();
    for name in cpython::LIBRARIES {
        objects.push(package.read(name)?);
    }
    let linked = link::link(&objects, overriding)?;

    let (host, target) = (env::var("HOST")?, env::var("TARGET")?);
    let sources = library::sources(&package)?;
    let optimised = optimised(&linked, sources.clone(), &host)?;
    let module = Module::new(&Engine::new(&settings(&host)?)?, &optimised)?;
    let code = if host == target {
        module.serialize()?
    } else {
        Engine::new(&settings(&target)?)?.precompile_module(&optimised)?
    };

    let files = boot::compile_library(&module, &linked, sources)?;
    let (library, index) = library::pack(&files);
    let snapshot = boot::snapshot(&module, &linked, files)?;

    let mut hasher = DefaultHasher::new();
    for (name, bytes) in [("code", &code), ("memory", &snapshot.pages), ("library", &library)] {
        fs::write(out.join(name).with_extension("bin"), bytes)?;
        hasher.write(bytes);
    }
    println!("cargo::rustc-env=IMAGE_HASH={:x}", hasher.finish());
    let (memory_bytes, errno, interrupt) =
        (snapshot.memory_bytes, linked.errno, snapshot.interrupt);
    let facts = format!(
        "Facts {{ memory_bytes: {memory_bytes}, errno: {errno}, interrupt: &{interrupt:?}, library: &{index:?} }}"
    );
    Ok(fs::write(out.join("image.rs"), facts)?)
}

/// The linked module, tuned to what it did in a training run.
fn optimised(linked: &link::Linked, sources: library::Tree, host: &str) -> Result<Vec<u8>> {
    let program = optimise::Program::parse(&linked.module)?;
    let mut hasty = settings(host)?;
    hasty
        .cranelift_opt_level(OptLevel::None)
        .cranelift_regalloc_algorithm(RegallocAlgorithm::SinglePass);
    let counting = Module::new(&Engine::new(&hasty)?, program.clone().instrumented()?)?;
    program.finish(&boot::train(&counting, linked, sources)?)
}

/// Compiles for every processor of `triple` that is still in service, not only for this one.
fn settings(triple: &str) -> Result<Config> {
    let mut config = abi::engine_config();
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
