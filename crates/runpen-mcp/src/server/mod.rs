//! An agent as an MCP server.

mod cores;
mod handler;
mod http;
mod progress;

use std::sync::Arc;

use handler::Handler;
pub use http::{HttpOptions, HttpServer, TOKEN_VARIABLE};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::async_rw::AsyncRwTransport;
use runpen::CancellationToken;
use runpen::agent::Agent;

use crate::{Error, MAX_MESSAGE_BYTES};

/// Serves one client on this process's standard input and output, until it leaves or `stop` is
/// cancelled. The agent is closed by then.
///
/// # Errors
///
/// If the client does not start a session.
pub async fn serve_stdio(agent: Agent, stop: CancellationToken) -> Result<(), Error> {
    let (input, output) = rmcp::transport::io::stdio_pipes();
    let transport =
        AsyncRwTransport::new_server(input, output).with_max_line_length(MAX_MESSAGE_BYTES);
    let serving = async {
        match Arc::new(Handler::of(agent.clone())).serve(transport).await {
            Ok(running) => running.waiting().await.map(drop).map_err(Error::failed),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => {
                Err(Error::Failed(format!("the client did not start a session: {error}")))
            }
        }
    };
    let ended = stop.run_until_cancelled(serving).await;
    agent.close().await;
    ended.unwrap_or(Ok(()))
}
