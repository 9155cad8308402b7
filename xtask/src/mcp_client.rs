//! Installs the official MCP clients and some published servers, and calls `runpen mcp` from them.

use anyhow::Result;

use crate::run::{Run, command, runpen};
use crate::tools;

const PYTHON: &[&str] = &["matplotlib==3.11.2", "mcp==2.4.1", "mypy==2.5.0", "pandas==3.1.2"];
const NPM: &[&str] = &[
    "@modelcontextprotocol/client@2.6.0",
    "@modelcontextprotocol/server-everything@2026.8.31",
    "@modelcontextprotocol/server-filesystem@2026.8.31",
    "@modelcontextprotocol/server-memory@2026.8.31",
    "typescript@5.9.3",
];

pub(crate) fn run() -> Result<()> {
    let bin = tools::python("python-mcp", "python3".as_ref(), PYTHON)?;
    let modules = tools::npm("javascript-mcp", NPM)?;
    command(bin.join("python")).arg("tests/mcp_clients/main.py").arg(runpen()?).arg(modules).run()
}
