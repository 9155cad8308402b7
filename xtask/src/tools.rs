//! Installs the linters and the benchmark's peers into the target folder, at pinned versions.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::run::{Run, command, target};

/// The `bin` folder of a virtual environment of `python` that has `packages`.
pub(crate) fn python(name: &str, python: &Path, packages: &[&str]) -> Result<PathBuf> {
    let folder = install(name, packages, |folder| {
        command(python).args(["-m", "venv", "--clear"]).arg(folder).run()?;
        command(folder.join("bin/python"))
            .args(["-m", "pip", "install", "--quiet"])
            .args(packages)
            .run()
    });
    Ok(folder?.join("bin"))
}

/// A `node_modules` folder that has `packages`.
pub(crate) fn npm(name: &str, packages: &[&str]) -> Result<PathBuf> {
    let folder = install(name, packages, |folder| {
        let quietly = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
        command("npm").args(["install", "--prefix"]).arg(folder).args(quietly).args(packages).run()
    });
    Ok(folder?.join("node_modules"))
}

/// Calls `fill` on the folder of this name, unless it has `packages` already.
pub(crate) fn install(
    name: &str,
    packages: &[&str],
    fill: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let folder = target().join("tools").join(name);
    let (stamp, wanted) = (folder.join("installed.txt"), packages.join("\n"));
    if !fs::read_to_string(&stamp).is_ok_and(|installed| installed == wanted) {
        fs::create_dir_all(&folder)?;
        fill(&folder)?;
        fs::write(stamp, wanted)?;
    }
    Ok(folder)
}
