//! runpen over the Model Context Protocol, in both directions.
//!
//! [`serve_stdio`] and [`HttpServer`] offer an [`Agent`](runpen::agent::Agent)'s tools to clients.
//! [`ToolServers`] offers the tools of other servers to guests.
//!
//! ```no_run
//! use runpen::{CancellationToken, Config};
//! use runpen_mcp::{ServerConfig, ToolServers};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let memory = ServerConfig::from_command("npx -y @modelcontextprotocol/server-memory")?;
//! let servers = ToolServers::start(vec![memory], |notice| eprintln!("{notice}"))?;
//! let mut config = Config::default();
//! config.tool_groups = servers.groups();
//!
//! let agent = config.agent(config.workspace()?);
//! runpen_mcp::serve_stdio(agent, CancellationToken::new()).await?;
//! servers.stop().await;
//! # Ok(())
//! # }
//! ```

mod server;
mod tool_servers;

pub use server::{HttpOptions, HttpServer, TOKEN_VARIABLE, serve_stdio};
pub use tool_servers::{ServerConfig, ToolServers};

/// Room for the longest source or value, escaped, so that one too long gets an answer that says so.
const MAX_MESSAGE_BYTES: usize = 128 << 20;

/// Why a server could not be set up, or ended badly.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is unusable.
    #[error("{0}")]
    Invalid(String),
    /// A peer or the system failed.
    #[error("{0}")]
    Failed(String),
}

impl Error {
    fn failed(cause: impl ToString) -> Self {
        Self::Failed(cause.to_string())
    }
}
