//! Format, lints and types.

use anyhow::Result;

use crate::run::{Run, cargo, command};
use crate::tools;

/// Guest-side Python that is type-checked. All Python is linted.
const PYTHON_SOURCE: &[&str] =
    &["crates/engine-rustpython/python", "crates/engine-wasi/guest", "crates/lang-python/python"];

pub(crate) fn all() -> Result<()> {
    command("cargo").args(["fmt", "--all", "--check"]).run()?;
    python()?;
    cargo("clippy")?.args(["--all-targets", "--", "--deny", "warnings"]).run()?;
    cargo("doc")?.arg("--no-deps").env("RUSTDOCFLAGS", "--deny warnings").run()
}

fn python() -> Result<()> {
    let bin = tools::python("python-lint", "python3".as_ref(), &["mypy==2.5.0", "ruff==0.17.8"])?;
    command(bin.join("ruff")).args(["format", "--check"]).run()?;
    command(bin.join("ruff")).arg("check").run()?;
    command(bin.join("mypy")).args(PYTHON_SOURCE).run()
}
