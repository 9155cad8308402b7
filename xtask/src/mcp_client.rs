//! Installs the official Python MCP client, and calls `runpen mcp` from it.

use anyhow::Result;

use crate::run::{Run, command, runpen};
use crate::tools;

pub(crate) fn run() -> Result<()> {
    let bin = tools::python("python-mcp", "python3".as_ref(), &["mcp==2.4.1"])?;
    command(bin.join("python")).arg("tests/mcp_client.py").arg(runpen()?).run()
}
