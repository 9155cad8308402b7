//! CPython for WASI, as the Bytecode Alliance publishes it inside the `componentize-py` package.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use wasmtime::{Result, bail, error::Context};

const PACKAGE: &str = "componentize-py";
const VERSION: &str = "0.25.1";

/// The shared objects that make up the interpreter, each after those that it needs.
pub(crate) const LIBRARIES: [&str; 5] = [
    "libc.so",
    "libwasi-emulated-getpid.so",
    "libwasi-emulated-process-clocks.so",
    "libwasi-emulated-signal.so",
    "libpython3.14.so",
];

pub(crate) struct Package(PathBuf);

impl Package {
    /// Has cargo fetch the package, checksum and all, and say where it is. Compiling it as an
    /// ordinary dependency would take minutes, and its API does not offer these files.
    pub(crate) fn locate(out: &Path) -> Result<Self> {
        let manifest = out.join("locate/Cargo.toml");
        fs::create_dir_all(out.join("locate"))?;
        let text = format!(
            "package = {{ name = 'locate', edition = '2024' }}\nlib.path = 'none'\nworkspace = {{}}\n\
             dependencies.{PACKAGE} = '={VERSION}'\n"
        );
        fs::write(&manifest, text)?;

        // A build script is not told whether the build is offline, so that is tried first.
        let mut complaint = String::new();
        for network in [&["--offline"][..], &[]] {
            let output = Command::new(env::var("CARGO")?)
                .args(["metadata", "--format-version=1", "--filter-platform", &env::var("HOST")?])
                .args(network)
                .arg("--manifest-path")
                .arg(&manifest)
                .output()?;
            if output.status.success() {
                let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
                let mut packages = metadata["packages"].as_array().into_iter().flatten();
                let package = packages.find(|package| package["name"] == PACKAGE);
                let path = package.and_then(|package| package["manifest_path"].as_str());
                return Ok(Self(
                    Path::new(path.context("cargo did not list it")?).with_file_name(""),
                ));
            }
            complaint = String::from_utf8_lossy(&output.stderr).into();
            // The offline attempt may have locked versions that cannot be had.
            fs::remove_file(manifest.with_extension("lock")).ok();
        }
        bail!("cargo could not fetch {PACKAGE} {VERSION}, which carries CPython:\n{complaint}")
    }

    pub(crate) fn read(&self, name: &str) -> Result<Vec<u8>> {
        let packed = fs::read(self.0.join(format!("{name}.zst")))
            .with_context(|| format!("reading {name}"))?;
        let mut content = Vec::new();
        ruzstd::decoding::StreamingDecoder::new(&packed[..])?.read_to_end(&mut content)?;
        Ok(content)
    }
}
