//! Stops a build that would put a secret in the executable.
//!
//! The build script of `rustpython-vm` copies its whole environment into that crate. Only
//! `rustc-wrapper`, beside this file, can prevent it, and only cargo's configuration can name that.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

const WRAPPER: &[u8] = include_bytes!("rustc-wrapper");
/// Parts of a secret's name.
const SECRET_PARTS: [&str; 6] = ["CREDENTIAL", "PASSPHRASE", "PASSW", "PRIVATE", "SECRET", "TOKEN"];
/// Endings of a word in a secret's name. Elsewhere they are innocent, as in `KEYBOARD` and `PATH`.
const SECRET_ENDINGS: [&str; 5] = ["KEY", "KEYS", "_AUTH", "_PASS", "_PAT"];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=RUSTC_WRAPPER");
    let wrapper = env::var_os("RUSTC_WRAPPER").and_then(|path| fs::read(path).ok());
    if wrapper.is_some_and(|script| script == WRAPPER) {
        return;
    }
    let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    let variables = env::vars_os().map(|(name, value)| (text(name), text(value)));
    let secrets: BTreeSet<_> = variables
        .chain(copied_earlier())
        .filter(|(name, value)| is_secret(name, value))
        .map(|(name, _)| name)
        .collect();
    if !secrets.is_empty() {
        let names = Vec::from_iter(secrets).join(", ");
        let wrapper = Path::new(env!("CARGO_MANIFEST_DIR")).join("rustc-wrapper");
        eprintln!(
            "rustpython-vm copies its build's environment into the executable, and this build's \
             has, or had, what looks like a secret: {names}.\n\
             Run `cargo clean -p rustpython-vm` (with `--release` for a release build). Then \
             either build without those variables, or keep the whole environment out with\n\n    \
             RUSTC_WRAPPER={} cargo build\n",
            wrapper.display()
        );
        std::process::exit(1);
    }
}

fn is_secret(name: &str, value: &str) -> bool {
    let name = format!("_{}_", name.to_uppercase());
    let is_named_so = SECRET_PARTS.iter().any(|part| name.contains(part))
        || SECRET_ENDINGS.iter().any(|end| name.contains(&format!("{end}_")));
    // As in `postgres://user:password@host`.
    let has_password = value.split("://").skip(1).any(|rest| {
        let authority = rest.split('/').next().unwrap_or_default();
        authority.rsplit_once('@').is_some_and(|(user, _)| user.contains(':'))
    });
    has_password || (is_named_so && !value.is_empty() && !name.ends_with("_SOCK_"))
}

/// The variables that an earlier build copied. Cargo uses that copy again, whatever is set now.
fn copied_earlier() -> Vec<(String, String)> {
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let builds = out.ancestors().nth(2).and_then(|folder| fs::read_dir(folder).ok());
    let mut variables = Vec::new();
    for build in builds.into_iter().flatten().flatten() {
        if build.file_name().to_string_lossy().starts_with("rustpython-vm-")
            && let Ok(copy) = fs::read_to_string(build.path().join("out/env_vars.rs"))
        {
            let list = copy.trim_start_matches("sysvars! { \"").trim_end_matches("\" }");
            let pairs = list.split("\", \"").filter_map(|pair| pair.split_once("\" => \""));
            variables.extend(pairs.map(|(name, value)| (name.into(), value.into())));
        }
    }
    variables
}
