//! Builds the engine's image: CPython linked into one module, compiled, booted and photographed.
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
mod rewrite;

use std::path::PathBuf;
use std::{env, fs};

use wasmtime::{Engine, Module, Result, ensure, error::Context};

fn main() -> Result<()> {
    for input in ["build", "guest", "src/abi.rs"] {
        println!("cargo::rerun-if-changed={input}");
    }
    ensure!(env::var("CARGO_CFG_TARGET_OS")? == "linux", "engine-wasi supports only Linux");
    let out = PathBuf::from(env::var_os("OUT_DIR").context("OUT_DIR is not set")?);

    let package = cpython::Package::locate(&out)?;
    let mut objects =
        vec![wat::parse_file("guest/glue.wat")?, wat::parse_file("guest/allocator.wat")?];
    let overriding = objects.len();
    for name in cpython::LIBRARIES {
        objects.push(package.read(name)?);
    }
    let linked = link::link(&objects, overriding)?;

    let (host, target) = (env::var("HOST")?, env::var("TARGET")?);
    let engine = compiler(&host)?;
    let module = Module::new(&engine, &linked.module)?;
    let code = if host == target {
        module.serialize()?
    } else {
        compiler(&target)?.precompile_module(&linked.module)?
    };

    let files = boot::compile_library(&module, &linked, library::sources(&package)?)?;
    let (library, index) = library::pack(&files);
    let snapshot = boot::snapshot(&module, &linked, files)?;

    fs::write(out.join("code.bin"), code)?;
    fs::write(out.join("memory.bin"), &snapshot.pages)?;
    fs::write(out.join("library.bin"), library)?;
    let (memory_bytes, errno, interrupt) =
        (snapshot.memory_bytes, linked.errno, snapshot.interrupt);
    let facts = format!(
        "Facts {{ memory_bytes: {memory_bytes}, errno: {errno}, interrupt: &{interrupt:?}, library: &{index:?} }}"
    );
    Ok(fs::write(out.join("image.rs"), facts)?)
}

/// Compiles for every processor of `triple` that is still in service, not only for this one.
fn compiler(triple: &str) -> Result<Engine> {
    let mut config = abi::engine_config();
    config.target(triple)?;
    if triple.starts_with("x86_64") {
        #[allow(unsafe_code)]
        // SAFETY: wasmtime checks that the processor has these features before it loads the code.
        unsafe {
            config.cranelift_flag_enable("x86-64-v2")
        };
    }
    Engine::new(&config)
}
