//! One call of a server's tool.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CancelledNotificationParam, RequestId, ServerResult,
};
use rmcp::service::PeerRequestOptions;
use rmcp::{Peer, RoleClient, ServiceError};
use runpen::{ToolError, Value};

use super::upstream::{Link, Upstream};
use super::values::{Wrapping, arguments_of, value_of};

/// A call that was under way when its server died is not made again, since it may have had effects.
pub(super) async fn call(
    upstream: &Upstream,
    name: String,
    args: Value,
    wrapping: Wrapping,
) -> Result<Value, ToolError> {
    let server = upstream.name();
    let failed = |error| match error {
        ServiceError::McpError(error) => ToolError::new(error.message),
        // The cause may hold a secret, as a URL can.
        ServiceError::TransportClosed | ServiceError::TransportSend(_) => ToolError::new(format!(
            "the tool server {server} has stopped or cannot be reached; the next call tries again"
        )),
        other => ToolError::new(format!("the tool server {server} failed: {other}")),
    };
    let Link { peer, outbox } = upstream.link().await?;
    let turn = outbox.acquire_owned().await.map_err(ToolError::new)?;
    let parameters = CallToolRequestParams::new(name).with_arguments(arguments_of(args)?);
    let mut request = CallToolRequest::new(parameters);
    // A pipe's transport drops the request, and with it the turn, once it has encoded it. HTTP's keeps
    // it until the answer begins, and has a bound of its own.
    if upstream.is_stdio() {
        request.extensions.insert(Arc::new(turn));
    } else {
        drop(turn);
    }
    let sent = peer.send_cancellable_request(request.into(), PeerRequestOptions::no_options());
    let handle = sent.await.map_err(failed)?;
    let mut pending = Pending(Some((peer, handle.id.clone())));
    let answer = handle.await_response().await;
    pending.0 = None;
    upstream.catch_up().await;
    match answer.map_err(failed)? {
        ServerResult::CallToolResult(result) => value_of(result, wrapping),
        _ => Err(ToolError::new(format!(
            "the tool server {server} wants more input, which code cannot give"
        ))),
    }
}

/// Tells the server when a guest stops waiting.
struct Pending(Option<(Peer<RoleClient>, RequestId)>);

impl Drop for Pending {
    fn drop(&mut self) {
        if let (Some((peer, id)), Ok(thread)) =
            (self.0.take(), tokio::runtime::Handle::try_current())
        {
            thread.spawn(async move {
                peer.notify_cancelled(CancelledNotificationParam::new(Some(id), None)).await
            });
        }
    }
}
