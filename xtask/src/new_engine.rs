//! Makes an engine's crate, and names it wherever engines are listed.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::run::{Run, command, root, target};

const SAMPLE: &str = include_str!("../../crates/runtime-worker/examples/new_engine.rs");
const MANIFEST: &str = r#"[package]
name = "engine-sample"
description = "The sample engine"
version.workspace = true
edition.workspace = true
rust-version.workspace = true
license.workspace = true

[dependencies]
runtime-core.workspace = true
runtime-worker.workspace = true

[lints]
workspace = true
"#;

/// A file, the text that a line goes before, and the line.
const ENTRIES: &[(&str, &str, &str)] = &[
    (
        "Cargo.toml",
        "\nengine-shell =",
        r#"engine-sample = { version = "VERSION", path = "crates/engine-sample" }"#,
    ),
    ("crates/runpen/Cargo.toml", "\n    \"wasi\",\n]\nboa", r#"    "sample","#),
    ("crates/runpen/Cargo.toml", "\nshell =", r#"sample = ["dep:engine-sample"]"#),
    (
        "crates/runpen/Cargo.toml",
        "\nengine-shell =",
        "engine-sample = { workspace = true, optional = true }",
    ),
    ("crates/runpen-cli/Cargo.toml", "\n    \"wasi\",\n]\nboa", r#"    "sample","#),
    ("crates/runpen-cli/Cargo.toml", "\nshell =", r#"sample = ["runpen/sample"]"#),
    (
        "crates/runpen/src/lib.rs",
        "\npub use engines::",
        "#[cfg(feature = \"sample\")]\npub use engine_sample as sample;",
    ),
    (
        "crates/runpen/src/engines.rs",
        "\n];",
        r#"    engine!("sample", Python, Workspace, "sample, in a worker", "sample.", engine_sample::runtime()),"#,
    ),
];

pub(crate) fn run(name: &str, language: &str) -> Result<()> {
    write(&root(), name, language)?;
    command("cargo").args(["fmt", "--all"]).run()?;
    println!(
        "Write the interpreter in crates/engine-{name}/src/lib.rs, then: cargo xtask test-engines {name}"
    );
    Ok(())
}

/// In a copy of the checkout, the command compiles with a new engine.
pub(crate) fn check() -> Result<()> {
    let copy = target().join("tmp/new-engine");
    if copy.exists() {
        fs::remove_dir_all(&copy)?;
    }
    fs::create_dir_all(&copy)?;
    let workspace = ["Cargo.lock", "Cargo.toml", "crates", "tests", "xtask"];
    command("cp").arg("-a").args(workspace).arg(&copy).run()?;
    write(&copy, "mini", "python")?;
    command("cargo")
        .args(["check", "--release", "--package=runpen-cli", "--no-default-features"])
        .arg("--features=mini")
        .current_dir(&copy)
        .env("CARGO_TARGET_DIR", target())
        .run()?;
    Ok(fs::remove_dir_all(copy)?)
}

fn write(root: &Path, name: &str, language: &str) -> Result<()> {
    for (path, text) in files(root, name, language)? {
        fs::create_dir_all(path.with_file_name(""))?;
        fs::write(path, text)?;
    }
    Ok(())
}

/// Every file to write, so that a refusal changes none.
fn files(root: &Path, name: &str, language: &str) -> Result<Vec<(PathBuf, String)>> {
    let plain = name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    ensure!(
        plain && name.starts_with(char::is_alphabetic),
        "an engine's name is a lower-case letter, then letters and digits"
    );
    let folder = root.join(format!("crates/engine-{name}"));
    ensure!(!folder.exists(), "{} exists already", folder.display());
    let variant = match language {
        "javascript" => "JavaScript",
        "shell" => "Shell",
        _ => "Python",
    };
    let fill = |text: &str| {
        text.replace("Python", variant)
            .replace("VERSION", env!("CARGO_PKG_VERSION"))
            .replace("sample", name)
            .replace("Sample", &(name[..1].to_uppercase() + &name[1..]))
    };
    let mut files = vec![
        (folder.join("Cargo.toml"), fill(MANIFEST)),
        (folder.join("src/lib.rs"), fill(SAMPLE)),
    ];
    for entries in ENTRIES.chunk_by(|a, b| a.0 == b.0) {
        let path = root.join(entries[0].0);
        let mut text = fs::read_to_string(&path)?;
        for (file, anchor, line) in entries {
            let at =
                text.find(anchor).with_context(|| format!("{file} no longer holds {anchor:?}"))?;
            text.insert_str(at, &format!("\n{}", fill(line)));
        }
        files.push((path, text));
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_list_of_engines_gets_the_new_one() {
        let made = files(&root(), "zz9", "javascript").unwrap();
        assert_eq!(made.len(), 7);
        assert!(
            made.iter().all(|(_, text)| text.contains("zz9") && !text.contains("engine-sample"))
        );
        assert!(made[1].1.contains("Language::JavaScript") && made[1].1.contains("struct Zz9;"));
        for taken_or_odd in ["boa", "", "9z", "a-b", "../a"] {
            assert!(files(&root(), taken_or_odd, "python").is_err(), "{taken_or_odd}");
        }
    }
}
