//! The crates as their users get them, outside the checkout.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::run::{Run, command, root, target};

/// The crate that is each engine's interpreter.
const INTERPRETERS: [(&str, &str); 6] = [
    ("boa", "boa_engine"),
    ("deno", "deno_core"),
    ("monty", "monty"),
    ("rustpython", "rustpython-vm"),
    ("shell", "bashkit"),
    ("wasi", "wasmtime"),
];
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The names of the folders in `crates` that start with `prefix`, without it.
fn crates(prefix: &str) -> Result<Vec<String>> {
    let entries = fs::read_dir(root().join("crates"))?
        .map(|entry| Ok(entry?.file_name().display().to_string()));
    let mut names: Vec<String> = entries.collect::<Result<_>>()?;
    names.sort();
    Ok(names.iter().filter_map(|name| name.strip_prefix(prefix)).map(String::from).collect())
}

/// No engine pulls in another or its interpreter, and each feature of the facade compiles alone.
pub(crate) fn independence() -> Result<()> {
    for engine in crates("engine-")? {
        let package = format!("engine-{engine}");
        let tree = command("cargo")
            .args(["tree", "--prefix=none", "--edges=normal,build", "--package", &package])
            .read()?;
        for name in tree.lines().filter_map(|line| line.split(' ').next()) {
            let others = INTERPRETERS
                .iter()
                .any(|&(owner, interpreter)| interpreter == name && owner != engine);
            ensure!(
                !others && (name == package || !name.starts_with("engine-")),
                "{package} pulls in {name}"
            );
        }
        command("cargo")
            .args([
                "check",
                "--release",
                "--package=runpen",
                "--no-default-features",
                "--features",
                &engine,
            ])
            .run()?;
    }
    command("cargo")
        .args(["check", "--release", "--package=runpen-cli", "--no-default-features"])
        .run()
}

/// The executable lacks the canary that `.cargo/config.toml` puts in the environment of its build.
pub(crate) fn holds_no_environment(executable: &Path) -> Result<()> {
    let canary = std::env::var("RUNPEN_BUILD_CANARY").context("run this as `cargo xtask`")?;
    let holds_it = String::from_utf8_lossy(&fs::read(executable)?).contains(&canary);
    ensure!(!holds_it, "{} holds the environment of its build", executable.display());
    Ok(())
}

/// Runs code on each package, then on the command as installed from git.
pub(crate) fn check() -> Result<()> {
    let place = std::env::temp_dir().join(format!("runpen-install-{}", std::process::id()));
    fs::create_dir(&place)?;
    let checked = unpack(&place).and_then(|patches| {
        engines(&place, &patches)?;
        outside_engine(&place, &patches)?;
        packaged_command(&place, &patches)?;
        from_git(&place)
    });
    fs::remove_dir_all(&place)?;
    checked
}

fn outside(place: &Path) -> std::process::Command {
    let mut cargo = command("cargo");
    cargo.current_dir(place).env("CARGO_TARGET_DIR", target().join("outside"));
    cargo.env("CMAKE_TOOLCHAIN_FILE", root().join("crates/engine-deno/simde.cmake"));
    cargo.env("RUSTC_WRAPPER", root().join("crates/engine-rustpython/rustc-wrapper"));
    cargo
}

/// Builds and unpacks the packages. Returns the section of a manifest that leads to them.
fn unpack(place: &Path) -> Result<String> {
    let unpublished =
        ["--exclude=xtask", "--exclude=runpen-tests", "--exclude=runtime-wasm-example"];
    command("cargo")
        .args(["package", "--workspace", "--no-verify", "--allow-dirty"])
        .args(unpublished)
        .run()?;
    let mut patches = String::from("\n[patch.crates-io]\n");
    for name in crates("")? {
        command("tar")
            .arg("-xf")
            .arg(target().join(format!("package/{name}-{VERSION}.crate")))
            .arg("-C")
            .arg(place)
            .run()?;
        if name != "runpen-cli" {
            patches += &format!("{name} = {{ path = \"../{name}-{VERSION}\" }}\n");
        }
    }
    Ok(patches)
}

/// A new crate, with no lock file, that depends on `runtime-core`, tokio and `more`.
fn new_crate(place: &Path, name: &str, more: &str, main: &str) -> Result<PathBuf> {
    let folder = place.join(name);
    fs::create_dir_all(folder.join("src"))?;
    let manifest = format!(
        "package = {{ name = \"{name}\", edition = \"2024\" }}\n[profile.dev]\ndebug = false\n\
         [dependencies]\nruntime-core = \"{VERSION}\"\n\
         tokio = {{ version = \"1\", features = [\"macros\", \"rt\"] }}\n{more}"
    );
    fs::write(folder.join("Cargo.toml"), manifest)?;
    fs::write(folder.join("src/main.rs"), main)?;
    Ok(folder)
}

fn engines(place: &Path, patches: &str) -> Result<()> {
    for engine in crates("engine-")? {
        let more = format!(
            "engine = {{ package = \"engine-{engine}\", version = \"{VERSION}\" }}{patches}"
        );
        let constructor =
            if engine == "subprocess" { "engine::python()" } else { "engine::runtime()" };
        let main = include_str!("../templates/user.rs").replace("engine::runtime()", constructor);
        let user = new_crate(place, &format!("user-of-{engine}"), &more, &main)?;
        if engine == "rustpython" {
            // The line on that crate's front page.
            outside(&user)
                .args(["update", "--quiet", "malachite-bigint@0.14.0", "--precise", "0.9.2"])
                .run()?;
        }
        outside(&user).args(["run", "--quiet"]).run()?;
    }
    Ok(())
}

/// The engine that the manual shows.
fn outside_engine(place: &Path, patches: &str) -> Result<()> {
    let page = fs::read_to_string(root().join("docs/adding-an-engine.md"))?;
    let block = page.split("```").find_map(|block| block.strip_prefix("rust\n"));
    let more =
        format!("runtime-conformance = \"{VERSION}\"\nruntime-worker = \"{VERSION}\"{patches}");
    let folder = new_crate(place, "tiny", &more, block.context("the page has no Rust example")?)?;
    outside(&folder).args(["run", "--quiet"]).run()
}

/// The packages of the command and the facade.
fn packaged_command(place: &Path, patches: &str) -> Result<()> {
    let folder = place.join(format!("runpen-cli-{VERSION}"));
    let manifest = folder.join("Cargo.toml");
    fs::write(&manifest, fs::read_to_string(&manifest)? + patches)?;
    outside(&folder).args(["build", "--release", "--quiet"]).run()?;
    runs_each_language(&target().join("outside/release/runpen"), place)
}

/// Installs the last commit.
fn from_git(place: &Path) -> Result<()> {
    let url = format!("file://{}", root().to_str().context("the checkout's path is not UTF-8")?);
    outside(place)
        .args(["install", "--locked", "--git", &url, "runpen-cli", "--root", "."])
        .run()?;
    runs_each_language(&place.join("bin/runpen"), place)
}

pub(crate) fn runs_each_language(runpen: &Path, place: &Path) -> Result<()> {
    for (language, code) in [
        ("python", "print(6 * 7)"),
        ("javascript", "console.log(6 * 7)"),
        ("bash", "python3 -c 'print(42)'"),
    ] {
        let printed = command(runpen)
            .current_dir(place)
            .args(["run", "--lang", language, "-c", code])
            .read()?;
        ensure!(printed == "42\n", "{} printed {printed:?} for {language}", runpen.display());
    }
    Ok(())
}
