//! Running programs from the repository's root.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub(crate) fn root() -> PathBuf {
    let manifest =
        std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    Path::new(&manifest).with_file_name("")
}

pub(crate) fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root());
    // Build scripts that watch these would rerun whenever cargo is called the other way.
    let set_by_cargo = ["CARGO_PKG_", "CARGO_MANIFEST_"];
    for (name, _) in std::env::vars_os() {
        if set_by_cargo.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    command
}

/// Always one profile and one set of features, so that each interpreter is compiled once.
pub(crate) fn cargo(subcommand: &str) -> Result<Command> {
    let mut cargo = command("cargo");
    cargo.args([subcommand, "--workspace", "--all-features"]);
    cargo.args((subcommand != "bench").then_some("--release"));
    // With an example among the targets, dependencies get the features that they have in a test.
    cargo.args((subcommand == "build").then_some("--example=agent_loop"));
    Ok(cargo)
}

/// Builds the `runpen` command, and returns its path.
pub(crate) fn runpen() -> Result<PathBuf> {
    cargo("build")?.args(["--bin", "runpen"]).run()?;
    Ok(target().join("release/runpen"))
}

pub(crate) trait Run {
    /// Runs it to its end, and fails if it does.
    fn run(&mut self) -> Result<()>;

    /// The same, and returns what it printed.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let words: Vec<_> = [self.get_program()]
            .into_iter()
            .chain(self.get_args())
            .map(OsStr::to_string_lossy)
            .collect();
        let line = words.join(" ");
        eprintln!("$ {line}");
        let status = self.status().with_context(|| format!("cannot start {line}"))?;
        ensure!(status.success(), "{line} failed ({status})");
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let program = self.get_program().display().to_string();
        let output = self
            .stderr(Stdio::inherit())
            .output()
            .with_context(|| format!("cannot start {program}"))?;
        ensure!(output.status.success(), "{program} failed ({})", output.status);
        Ok(String::from_utf8(output.stdout)?)
    }
}
