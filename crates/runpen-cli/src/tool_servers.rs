//! `--tools-from`: the tools of stdio MCP servers, offered to guests.

use std::collections::HashMap;
use std::time::Duration;

use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CallToolResult, CancelledNotificationParam,
    ContentBlock, RequestId, ServerResult,
};
use rmcp::service::{PeerRequestOptions, RunningService};
use rmcp::transport::TokioChildProcess;
use rmcp::{Peer, RoleClient, ServiceError, ServiceExt};
use runpen::{Tool, ToolError, Value};

use crate::failure::{Failure, Result};
use crate::terminal::on_signal;

/// Long enough for `npx` to fetch a server.
const START_TIME: Duration = Duration::from_secs(30);
const STOP_TIME: Duration = Duration::from_secs(5);
/// Room for the largest value.
const LINE_BYTES: usize = 128 << 20;

#[derive(Default)]
pub(crate) struct ToolServers {
    running: Vec<RunningService<RoleClient, ()>>,
    /// The command that offers each tool.
    offered_by: HashMap<String, String>,
}

impl ToolServers {
    pub(crate) async fn start(&mut self, command: &str) -> Result<Vec<Tool>> {
        let words = shlex::split(command).filter(|words| !words.is_empty());
        let words = words
            .ok_or_else(|| Failure::usage(format!("--tools-from {command:?} is not a command")))?;
        // The rest of the command may hold a secret, and guests see this name in errors.
        let program =
            std::path::Path::new(&words[0]).file_name().unwrap_or_default().display().to_string();
        let mut process = tokio::process::Command::new(&words[0]);
        process.args(&words[1..]).kill_on_drop(true);
        let spawned = TokioChildProcess::builder(process).max_line_length(LINE_BYTES).spawn();
        let (transport, _) = spawned.map_err(|error| {
            Failure::usage(format!("cannot start the tool server {}: {error}", words[0]))
        })?;

        let greet = async {
            let service = ().serve(transport).await?;
            let peer = service.peer().clone();
            self.running.push(service);
            Ok::<_, Box<dyn std::error::Error>>((peer.list_all_tools().await?, peer))
        };
        let failed = |why: String| {
            Failure::internal(format!("the tool server {program} did not list its tools: {why}"))
        };
        let answer =
            on_signal()?.run_until_cancelled_owned(tokio::time::timeout(START_TIME, greet)).await;
        let answer = answer
            .ok_or_else(Failure::cancelled)?
            .map_err(|_| failed(format!("no answer in {START_TIME:?}")))?;
        let (listed, peer) = answer.map_err(|error| failed(error.to_string()))?;

        let mut tools = Vec::new();
        for tool in listed {
            let name = tool.name.to_string();
            if let Some(other) = self.offered_by.insert(name.clone(), command.into()) {
                return Err(Failure::usage(format!(
                    "the tool {name:?} is offered by both {other:?} and {command:?}: the names clash"
                )));
            }
            let (peer, program, schema) =
                (peer.clone(), program.clone(), tool.schema_as_json_value());
            let handler =
                move |args| call(peer.clone(), program.clone(), tool.name.to_string(), args);
            tools.push(Tool::new(name, tool.description.unwrap_or_default(), schema, handler));
        }
        Ok(tools)
    }

    pub(crate) async fn stop(self) {
        for mut service in self.running {
            service.close_with_timeout(STOP_TIME).await.ok();
        }
        // A server that never answered is killed by a task that its transport leaves behind.
        tokio::task::yield_now().await;
    }
}

async fn call(
    peer: Peer<RoleClient>,
    program: String,
    name: String,
    args: Value,
) -> std::result::Result<Value, ToolError> {
    let failed = |error| match error {
        ServiceError::McpError(error) => ToolError::new(error.message),
        ServiceError::TransportClosed | ServiceError::TransportSend(_) => {
            ToolError::new(format!("the tool server {program} has stopped"))
        }
        other => ToolError::new(format!("the tool server {program} failed: {other}")),
    };
    let arguments = args
        .as_map()
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.clone(), value.to_json()))
        .collect();
    let request = CallToolRequest::new(CallToolRequestParams::new(name).with_arguments(arguments));
    let handle = peer
        .send_cancellable_request(request.into(), PeerRequestOptions::no_options())
        .await
        .map_err(failed)?;
    let mut pending = Pending(Some((peer, handle.id.clone())));
    let answer = handle.await_response().await;
    pending.0 = None;
    match answer.map_err(failed)? {
        ServerResult::CallToolResult(result) => value_of(result),
        _ => Err(failed(ServiceError::UnexpectedResponse)),
    }
}

/// Its structured content if it has any, else its text.
fn value_of(result: CallToolResult) -> std::result::Result<Value, ToolError> {
    let texts: Vec<_> =
        result.content.iter().filter_map(ContentBlock::as_text).map(|block| &*block.text).collect();
    let json = match (result.is_error, result.structured_content) {
        (Some(true), Some(json)) if texts.is_empty() => return Err(ToolError::new(json)),
        (Some(true), _) => return Err(ToolError::new(texts.join("\n"))),
        (_, Some(json)) => json,
        // An image or a resource has no text, and must not come back as an empty string.
        _ if texts.is_empty() && !result.content.is_empty() => serde_json::json!(result.content),
        _ => return Ok(texts.join("\n").into()),
    };
    Value::from_json(&json).map_err(ToolError::new)
}

/// Tells the server when a guest stops waiting.
struct Pending(Option<(Peer<RoleClient>, RequestId)>);

impl Drop for Pending {
    fn drop(&mut self) {
        if let Some((peer, id)) = self.0.take() {
            tokio::spawn(async move {
                peer.notify_cancelled(CancelledNotificationParam::new(Some(id), None)).await
            });
        }
    }
}
