//! The system packages that engine-deno needs to build, and that the benchmark needs to run.

use std::path::Path;

use anyhow::{Context, Result};

use crate::run::{Run, command};

/// Installs what is missing if that needs no password, and otherwise says how.
pub(crate) fn require_packages() -> Result<()> {
    let has_simde = ["/usr/include", "/usr/local/include"]
        .iter()
        .any(|folder| Path::new(folder).join("simde/simde-common.h").exists());
    let packages = [("cmake", succeeds("cmake", &["--version"])), ("libsimde-dev", has_simde)];
    let missing: Vec<_> = packages.iter().filter(|(_, found)| !found).map(|it| it.0).collect();
    if missing.is_empty() {
        return Ok(());
    }
    install(&missing).with_context(|| {
        let missing = missing.join(" ");
        format!(
            "engine-deno needs cmake and the SIMDe headers. On Debian or Ubuntu, run:\n\n    \
             sudo apt-get update && sudo apt-get install {missing}"
        )
    })
}

/// Installs the peer of the subprocess engine in the same way.
pub(crate) fn require_bubblewrap() -> Result<()> {
    match succeeds("bwrap", &["--version"]) {
        true => Ok(()),
        false => install(&["bubblewrap"]).context("the benchmark needs the package bubblewrap"),
    }
}

fn install(packages: &[&str]) -> Result<()> {
    let is_root = command("id").arg("-u").read()?.trim() == "0";
    let apt = || {
        let mut apt = command(if is_root { "apt-get" } else { "sudo" });
        if !is_root {
            apt.args(["--non-interactive", "apt-get"]);
        }
        apt
    };
    apt().arg("update").run()?;
    apt().args(["install", "--yes"]).args(packages).run()
}

fn succeeds(program: &str, args: &[&str]) -> bool {
    command(program).args(args).output().is_ok_and(|output| output.status.success())
}
