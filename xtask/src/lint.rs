//! Format, lints and types.

use anyhow::Result;

use crate::run::{Run, cargo, command};
use crate::{node, tools};

/// Guest-side Python that is type-checked. All Python is linted.
const PYTHON_SOURCE: &[&str] = &[
    "crates/engine-rustpython/python",
    "crates/engine-subprocess/guest",
    "crates/engine-wasi/guest",
    "crates/lang-python/python",
    "crates/runpen/src/agent/packages.py",
];

/// The guest-side JavaScript that ships. `jsconfig.json` lists the same.
const JAVASCRIPT_SOURCE: &[&str] =
    &["crates/engine-*/src/*.js", "crates/engine-subprocess/guest/*.js", "crates/lang-js/js"];
const JAVASCRIPT_TOOLS: &[&str] =
    &["@eslint/js@9.39.5", "eslint@9.39.5", "prettier@3.10.3", "typescript@5.9.3"];

pub(crate) fn all() -> Result<()> {
    command("cargo").args(["fmt", "--all", "--check"]).run()?;
    python()?;
    crate::python::lint()?;
    javascript()?;
    node::lint()?;
    cargo("clippy")?.args(["--all-targets", "--", "--deny", "warnings"]).run()?;
    cargo("doc")?.arg("--no-deps").env("RUSTDOCFLAGS", "--deny warnings").run()
}

fn python() -> Result<()> {
    let bin = tools::python("python-lint", "python3".as_ref(), &["mypy==2.5.0", "ruff==0.17.8"])?;
    command(bin.join("ruff")).args(["format", "--check"]).run()?;
    command(bin.join("ruff")).arg("check").run()?;
    command(bin.join("mypy")).args(PYTHON_SOURCE).run()
}

fn javascript() -> Result<()> {
    let modules = tools::npm("javascript-lint", JAVASCRIPT_TOOLS)?;
    let tool = |name: &str| command(modules.join(".bin").join(name));
    let linted =
        [JAVASCRIPT_SOURCE, &[node::CRATE, "tests/bench/*.js", "tests/mcp_clients/*.js"]].concat();
    tool("prettier").args(["--check", "--print-width=100"]).args(&linted).run()?;
    tool("eslint").args(&linted).env("NODE_PATH", &modules).run()?;
    tool("tsc").args(["--project", "jsconfig.json"]).run()
}
