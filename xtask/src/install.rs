//! The crates as their users get them, outside the checkout.

use std::fs;
use std::path::Path;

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

/// Runs code on each engine's package from a new crate, then on the command as installed from git.
pub(crate) fn check() -> Result<()> {
    let place = std::env::temp_dir().join(format!("runpen-install-{}", std::process::id()));
    fs::create_dir(&place)?;
    let checked = packages(&place).and_then(|()| from_git(&place));
    fs::remove_dir_all(&place)?;
    checked
}

fn outside(place: &Path) -> std::process::Command {
    let mut cargo = command("cargo");
    cargo.current_dir(place).env("CARGO_TARGET_DIR", target().join("outside"));
    cargo.env("CMAKE_TOOLCHAIN_FILE", root().join("crates/engine-deno/simde.cmake"));
    cargo
}

fn packages(place: &Path) -> Result<()> {
    let unpublished = ["--exclude=xtask", "--exclude=runpen-tests"];
    command("cargo")
        .args(["package", "--workspace", "--no-verify", "--allow-dirty"])
        .args(unpublished)
        .run()?;
    let mut patches = String::new();
    for name in crates("")? {
        command("tar")
            .arg("-xf")
            .arg(target().join(format!("package/{name}-{VERSION}.crate")))
            .arg("-C")
            .arg(place)
            .run()?;
        patches += &format!("{name} = {{ path = \"../{name}-{VERSION}\" }}\n");
    }
    for engine in crates("engine-")? {
        let user = place.join(format!("user-of-{engine}"));
        fs::create_dir_all(user.join("src"))?;
        let manifest = format!(
            "package = {{ name = \"user-of-{engine}\", edition = \"2024\" }}\n[profile.dev]\ndebug = false\n[dependencies]\n\
             runtime-core = \"{VERSION}\"\nengine = {{ package = \"engine-{engine}\", version = \"{VERSION}\" }}\n\
             tokio = {{ version = \"1\", features = [\"macros\", \"rt\"] }}\n[patch.crates-io]\n{patches}"
        );
        fs::write(user.join("Cargo.toml"), manifest)?;
        let constructor =
            if engine == "subprocess" { "engine::python()" } else { "engine::runtime()" };
        fs::write(
            user.join("src/main.rs"),
            include_str!("../templates/user.rs").replace("engine::runtime()", constructor),
        )?;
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

/// Installs the last commit.
fn from_git(place: &Path) -> Result<()> {
    let url = format!("file://{}", root().to_str().context("the checkout's path is not UTF-8")?);
    outside(place)
        .args(["install", "--locked", "--git", &url, "runpen-cli", "--root", "."])
        .run()?;
    for (language, code) in [
        ("python", "print(6 * 7)"),
        ("javascript", "console.log(6 * 7)"),
        ("bash", "python3 -c 'print(42)'"),
    ] {
        let printed = command(place.join("bin/runpen"))
            .current_dir(place)
            .args(["run", "--lang", language, "-c", code])
            .read()?;
        ensure!(printed == "42\n", "the installed command printed {printed:?} for {language}");
    }
    Ok(())
}
