//! The Node package: its lints, its tests and its tarball.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::dist::{self, VERSION};
use crate::run::{Run, cargo, command, root, target};
use crate::{install, tools};

pub(crate) const CRATE: &str = "crates/runpen-node";
/// What the tests import, and the newest Node that they run on besides the system's.
const PACKAGES: [&str; 5] = [
    "@types/json-schema@7.0.15",
    "@types/node@20.19.43",
    "ai@7.1.24",
    "typescript@5.9.3",
    "zod@4.7.0",
];
const NEWEST_NODE: &str = "24.24.0";

/// Checks the package's types. `lint::javascript` has its format and lints.
pub(crate) fn lint() -> Result<()> {
    let project = project(&["package", "tsconfig.json"])?;
    command(project.join("node_modules/.bin/tsc")).arg("--project").arg(&project).run()
}

pub(crate) fn test() -> Result<()> {
    cargo("build")?.arg("--lib").run()?;
    let project = project(&["examples", "tests"])?;
    let modules = install_as_built()?;
    fs::copy(root().join("docs/node.md"), project.join("node.md"))?;
    let mut tests = Vec::new();
    for entry in fs::read_dir(project.join("tests"))? {
        tests.push(entry?.path());
    }
    tests.retain(|path| path.to_string_lossy().ends_with(".test.mjs"));
    ensure!(!tests.is_empty(), "{CRATE}/tests has no test");
    let newest = modules.join(format!("node-linux-{}/bin/node", processor()?));
    for node in ["node".into(), newest] {
        let flags = ["--test", "--test-reporter=spec", "--test-timeout=180000"];
        command(node).args(flags).args(&tests).current_dir(&project).run()?;
    }
    Ok(())
}

/// A `node_modules` folder that has the package, with every engine.
pub(crate) fn for_benchmark() -> Result<PathBuf> {
    cargo("build")?.arg("--lib").run()?;
    install_as_built()
}

/// Packs the native module that was last built, then installs the tarball in `place` and runs it.
pub(crate) fn dist(out: &Path, place: &Path) -> Result<()> {
    let package = place.join("package");
    assemble(&package)?;
    command("strip").arg(package.join("runpen.node")).run()?;
    dist::add_notices(out, &package)?;
    fs::copy(root().join("docs/node.md"), package.join("README.md"))?;
    command("npm").args(["pack", "--silent", "--pack-destination"]).arg(out).arg(&package).run()?;
    let tarball = out.join(format!("runpen-{VERSION}.tgz"));
    dist::check_size(&tarball)?;

    let user = place.join("node-user");
    fs::create_dir(&user)?;
    fs::write(user.join("package.json"), "{}")?;
    let flags = ["install", "--offline", "--no-audit", "--no-fund"];
    command("npm").args(flags).arg(tarball).current_dir(&user).run()?;
    fs::copy(root().join(CRATE).join("tests/installed.mjs"), user.join("installed.mjs"))?;
    command("node").arg("installed.mjs").current_dir(&user).run()?;
    install::runs_each_language(&user.join("node_modules/.bin/runpen"), &user)
}

fn modules() -> Result<PathBuf> {
    let node = format!("node-linux-{}@{NEWEST_NODE}", processor()?);
    tools::npm("node-package", &[&PACKAGES[..], &[&node]].concat())
}

/// The folder above [`modules`], with fresh copies of these parts of the crate. Node and TypeScript
/// look for packages only in the folders above a file.
fn project(parts: &[&str]) -> Result<PathBuf> {
    let project = modules()?.with_file_name("");
    for part in parts {
        copy_afresh(&root().join(CRATE).join(part), &project.join(part))?;
    }
    Ok(project)
}

/// Puts the package in [`modules`] as npm would, without the time that packing takes.
fn install_as_built() -> Result<PathBuf> {
    let modules = modules()?;
    assemble(&modules.join("runpen"))?;
    command("ln")
        .args(["-sf", "../runpen/bin/runpen.js"])
        .arg(modules.join(".bin/runpen"))
        .run()?;
    Ok(modules)
}

/// Makes `folder` the package, for this processor.
fn assemble(folder: &Path) -> Result<()> {
    copy_afresh(&root().join(CRATE).join("package"), folder)?;
    let built = target().join("release/librunpen_node.so");
    fs::copy(&built, folder.join("runpen.node")).with_context(|| built.display().to_string())?;
    let path = folder.join("package.json");
    let mut manifest: serde_json::Value = serde_json::from_slice(&fs::read(&path)?)?;
    ensure!(manifest["version"] == VERSION, "{CRATE}/package/package.json must say {VERSION}");
    manifest["cpu"] = [processor()?].into();
    Ok(fs::write(path, format!("{manifest:#}\n"))?)
}

fn copy_afresh(from: &Path, to: &Path) -> Result<()> {
    if to.is_dir() {
        fs::remove_dir_all(to)?;
    }
    command("cp").arg("-R").args([from, to]).run()
}

/// As npm names it.
fn processor() -> Result<&'static str> {
    match std::env::consts::ARCH {
        "x86_64" => Ok("x64"),
        "aarch64" => Ok("arm64"),
        other => bail!("the Node package is not built for {other}"),
    }
}
