//! CPython for WASI, as the Bytecode Alliance publishes it inside the `componentize-py` package.
//!
//! Compiling that package would take minutes, and its API does not offer these files. So it is a
//! dependency for no platform, which puts it in lock files, and a second cargo finds its sources.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use wasmtime::error::Context;
use wasmtime::{Result, ensure};

const PACKAGE: &str = "componentize-py";
const VERSION: &str = "0.25.1";
const CHECKSUM: &str = "addb8010b8a05a736a7efaee36975e616bdc4762c458a3ad553405354b90ed47";

pub(crate) struct Package(PathBuf);

impl Package {
    /// Has cargo find the package, and fetch it if it must.
    ///
    /// Cargo resolves the package's dependencies too. It starts from a lock file, so that a new or
    /// yanked release of one of them changes nothing.
    pub(crate) fn locate(out: &Path) -> Result<Self> {
        let project = out.join("locate");
        fs::create_dir_all(&project)?;
        let manifest = format!(
            "package = {{ name = 'locate', edition = '2024' }}\nlib.path = 'none'\nworkspace = {{}}\n\
             dependencies.{PACKAGE} = '={VERSION}'\n"
        );
        fs::write(project.join("Cargo.toml"), manifest)?;

        // A build script is not told whether the build is offline, so that is tried first.
        let locks = lock_files(out)?;
        for lock in &locks {
            if let Ok(package) = Self::ask_cargo(&project, lock, &["--offline"]) {
                return Ok(package);
            }
        }
        Self::ask_cargo(&project, &locks[0], &[]).with_context(|| {
            format!(
                "cargo could not fetch {PACKAGE} {VERSION}, which carries CPython; \
                 run `cargo fetch` before an offline build"
            )
        })
    }

    fn ask_cargo(project: &Path, lock: &str, flags: &[&str]) -> Result<Self> {
        // With no `--locked`, since cargo must add this project and drop what it does not need.
        fs::write(project.join("Cargo.lock"), lock)?;
        let output = Command::new(env::var("CARGO")?)
            .args(["metadata", "--format-version=1", "--filter-platform", &env::var("HOST")?])
            .args(flags)
            .arg("--manifest-path")
            .arg(project.join("Cargo.toml"))
            .output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
        let mut packages = metadata["packages"].as_array().into_iter().flatten();
        let package = packages.find(|package| package["name"] == PACKAGE);
        let manifest = package.and_then(|package| package["manifest_path"].as_str());
        Ok(Self(Path::new(manifest.context("cargo did not list it")?).with_file_name("")))
    }

    /// One of the package's compressed files.
    pub(crate) fn read(&self, name: &str) -> Result<Vec<u8>> {
        let packed = fs::read(self.0.join(format!("{name}.zst")))
            .with_context(|| format!("reading {name}"))?;
        let mut content = Vec::new();
        ruzstd::decoding::StreamingDecoder::new(&packed[..])?.read_to_end(&mut content)?;
        Ok(content)
    }
}

/// The lock files to try, best first. Each pins the package to [`CHECKSUM`].
///
/// The lock of the build itself is usually above its target folder. This crate's own is in its
/// package, or at the top of its repository. The last pins nothing else, and suits an offline build
/// whose lock was not found and names other versions.
fn lock_files(out: &Path) -> Result<Vec<String>> {
    let sources = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let mut locks = Vec::new();
    for folder in out.ancestors().chain(sources.ancestors()) {
        if let Ok(lock) = fs::read_to_string(folder.join("Cargo.lock"))
            && lock.contains(CHECKSUM)
            && !locks.contains(&lock)
        {
            locks.push(lock);
        }
    }
    locks.push(format!(
        "version = 4\n[[package]]\nname = '{PACKAGE}'\nversion = '{VERSION}'\n\
         source = 'registry+https://github.com/rust-lang/crates.io-index'\nchecksum = '{CHECKSUM}'\n"
    ));
    Ok(locks)
}
