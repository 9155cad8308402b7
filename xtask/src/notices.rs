//! The licences of the third-party code in what `cargo xtask dist` builds.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use crate::run::{Run, command, root};

pub(crate) const SHIPPED: [&str; 3] = ["runpen-cli", "runpen-node", "runpen-python"];
/// The package that the build reads CPython out of.
const CPYTHON_SOURCE: &str = "componentize-py";

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    /// `None` for this repository's own.
    source: Option<String>,
    license: Option<String>,
    authors: Vec<String>,
    manifest_path: PathBuf,
}

/// `NOTICE.md`, a list of the crates, and then each distinct text once.
pub(crate) fn text() -> Result<String> {
    let linked = linked()?;
    let metadata = command("cargo").args(["metadata", "--locked", "--format-version=1"]).read()?;
    let Metadata { packages } = serde_json::from_str(&metadata)?;

    let mut notices = fs::read_to_string(root().join("NOTICE.md"))? + "\n## Crates\n\n";
    let mut owners_by_text: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for package in packages.iter().filter(|package| package.source.is_some()) {
        let Package { name, version, authors, .. } = package;
        let label = format!("{name} v{version}");
        let folder = package.manifest_path.with_file_name("");
        if name == CPYTHON_SOURCE {
            owners_by_text.entry(cpython_licence(&folder)?).or_default().push("CPython".into());
        } else if !linked.contains(&label) {
            continue;
        }
        let licence = package.license.as_deref().unwrap_or("its own licence");
        let texts = licence_texts(&folder)?;
        // Some crates are published without the text, and then this line is all their notice.
        let holders = if authors.is_empty() { "its authors".into() } else { authors.join(", ") };
        let copyright = if texts.is_empty() { format!("; copyright {holders}") } else { "".into() };
        notices += &format!("- {label}: {licence}{copyright}\n");
        for text in texts {
            owners_by_text.entry(text).or_default().push(label.clone());
        }
    }
    for (text, owners) in owners_by_text {
        notices += &format!("\n## {}\n\n{text}\n", owners.join(", "));
    }
    Ok(notices)
}

/// Each as `NAME vVERSION`.
fn linked() -> Result<BTreeSet<String>> {
    let tree = command("cargo")
        .args(["tree", "--locked", "--prefix=none", "--edges=normal,no-proc-macro"])
        .args(SHIPPED.map(|name| format!("--package={name}")))
        .read()?;
    Ok(tree.lines().map(|line| line.split(' ').take(2).collect::<Vec<_>>().join(" ")).collect())
}

fn licence_texts(folder: &Path) -> Result<BTreeSet<String>> {
    let mut texts = BTreeSet::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let words = ["license", "licence", "copying", "copyright", "notice"];
        if words.iter().any(|word| name.contains(word)) && entry.path().is_file() {
            let text = String::from_utf8_lossy(&fs::read(entry.path())?).replace('\r', "");
            texts.insert(text.trim().to_owned());
        }
    }
    Ok(texts)
}

fn cpython_licence(package: &Path) -> Result<String> {
    let path = package.join("python-lib.tar.zst");
    let packed = fs::File::open(&path).with_context(|| path.display().to_string())?;
    let mut library = tar::Archive::new(ruzstd::decoding::StreamingDecoder::new(packed)?);
    for entry in library.entries()? {
        let entry = entry?;
        if entry.path()? == Path::new("LICENSE.txt") {
            return Ok(std::io::read_to_string(entry)?);
        }
    }
    bail!("{} has no LICENSE.txt", path.display())
}
