//! runpen over MCP.
