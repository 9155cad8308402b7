//! `--tools-from`: the tools of stdio MCP servers, offered to guests.
//!
//! Their clients run on a thread of their own, since a message can take long to read or write.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CallToolResult, CancelledNotificationParam,
    ContentBlock, RequestId, ServerResult,
};
use rmcp::service::{PeerRequestOptions, RunningService};
use rmcp::transport::TokioChildProcess;
use rmcp::{Peer, RoleClient, ServiceError, ServiceExt};
use runpen::{CancellationToken, Tool, ToolError, Value};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;

use crate::failure::{Failure, Result};
use crate::signals::on_signal;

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
    thread: Option<Handle>,
}

/// One running server. Cheap to clone.
#[derive(Clone)]
struct Server {
    peer: Peer<RoleClient>,
    /// The rest of its command may hold a secret, and guests see this name in errors.
    program: String,
    /// Held by the one request that waits to be written. The others wait for it with their calls,
    /// so a server that has stopped reading keeps none of their arguments in memory.
    outbox: Arc<Semaphore>,
}

impl ToolServers {
    pub(crate) async fn start(&mut self, command: &str) -> Result<Vec<Tool>> {
        let words = shlex::split(command).filter(|words| !words.is_empty());
        let words = words
            .ok_or_else(|| Failure::usage(format!("--tools-from {command:?} is not a command")))?;
        let program =
            std::path::Path::new(&words[0]).file_name().unwrap_or_default().display().to_string();
        let thread = self.thread()?;
        let stop = on_signal()?;
        let connecting = thread.spawn(connect(words, program.clone(), stop));
        let (service, listed) = connecting.await.map_err(Failure::internal)??;
        let outbox = Arc::new(Semaphore::new(1));
        let server = Server { peer: service.peer().clone(), program, outbox };
        self.running.push(service);

        let mut tools = Vec::new();
        for tool in listed {
            let name = tool.name.to_string();
            if let Some(other) = self.offered_by.insert(name.clone(), command.into()) {
                return Err(Failure::usage(format!(
                    "the tool {name:?} is offered by both {other:?} and {command:?}: the names clash"
                )));
            }
            let server = server.clone();
            let thread = thread.clone();
            let mut schema = tool.schema_as_json_value();
            remove_patterns(&mut schema);
            let handler = move |args| {
                let call = call(server.clone(), tool.name.to_string(), args);
                run_on(thread.clone(), call)
            };
            let description = tool.description.unwrap_or_default();
            tools.push(Tool::new(name, description, schema, handler).tolerate_invalid_schema());
        }
        Ok(tools)
    }

    pub(crate) async fn stop(self) {
        let Some(thread) = self.thread else { return };
        let stopping = thread.spawn(async {
            for mut service in self.running {
                service.close_with_timeout(STOP_TIME).await.ok();
            }
            // A server that never answered is killed by a task that its transport leaves behind.
            tokio::task::yield_now().await;
        });
        stopping.await.ok();
    }

    fn thread(&mut self) -> Result<Handle> {
        if let Some(thread) = &self.thread {
            return Ok(thread.clone());
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(Failure::internal)?;
        let handle = runtime.handle().clone();
        let serve = move || runtime.block_on(std::future::pending::<()>());
        let thread = std::thread::Builder::new().name("tool-servers".into());
        thread.spawn(serve).map_err(Failure::internal)?;
        Ok(self.thread.insert(handle).clone())
    }
}

/// Leaves patterns to the server. Servers differ in what `\w` or `\d` match, and JSON Schema's own
/// dialect would refuse text that they accept.
fn remove_patterns(schema: &mut serde_json::Value) {
    match schema {
        serde_json::Value::Object(keywords) => {
            keywords.retain(|keyword, value| !(keyword == "pattern" && value.is_string()));
            let is_data = |keyword: &str| matches!(keyword, "const" | "default" | "enum");
            for (_, inner) in keywords.iter_mut().filter(|(keyword, _)| !is_data(keyword)) {
                remove_patterns(inner);
            }
        }
        serde_json::Value::Array(schemas) => schemas.iter_mut().for_each(remove_patterns),
        _ => {}
    }
}

/// JSON in which a 64-bit integer, such as an id, is a plain number. A server knows no tags.
fn for_server(value: &Value) -> serde_json::Value {
    match value {
        Value::Int(number) => (*number).into(),
        Value::BigInt(number) => u64::try_from(number).map_or_else(|_| value.to_json(), Into::into),
        Value::List(items) => items.iter().map(for_server).collect(),
        Value::Map(entries) => entries.iter().map(|(key, item)| (key, for_server(item))).collect(),
        _ => value.to_json(),
    }
}

/// Starts a server, and lists its tools.
async fn connect(
    words: Vec<String>,
    program: String,
    stop: CancellationToken,
) -> Result<(RunningService<RoleClient, ()>, Vec<rmcp::model::Tool>)> {
    let mut process = tokio::process::Command::new(&words[0]);
    process.args(&words[1..]).kill_on_drop(true);
    let spawned = TokioChildProcess::builder(process).max_line_length(LINE_BYTES).spawn();
    let (transport, _) = spawned.map_err(|error| {
        Failure::usage(format!("cannot start the tool server {}: {error}", words[0]))
    })?;
    let failed = |why: String| {
        Failure::internal(format!("the tool server {program} did not list its tools: {why}"))
    };
    let mut running = None;
    let greet = async {
        let service = ().serve(transport).await.map_err(|error| failed(error.to_string()))?;
        running.insert(service).list_all_tools().await.map_err(|error| failed(error.to_string()))
    };
    let listed = match stop.run_until_cancelled(tokio::time::timeout(START_TIME, greet)).await {
        None => Err(Failure::cancelled()),
        Some(Err(_)) => Err(failed(format!("no answer in {START_TIME:?}"))),
        Some(Ok(listed)) => listed,
    };
    if let (Err(_), Some(service)) = (&listed, &mut running) {
        service.close_with_timeout(STOP_TIME).await.ok();
    }
    listed.map(|listed| (running.expect("it has listed its tools"), listed))
}

/// Does `call` on the clients' thread. Dropping the future stops it.
async fn run_on(
    thread: Handle,
    call: impl Future<Output = std::result::Result<Value, ToolError>> + Send + 'static,
) -> std::result::Result<Value, ToolError> {
    let mut tasks = tokio::task::JoinSet::new();
    tasks.spawn_on(call, &thread);
    let ended = tasks.join_next().await.expect("one was spawned");
    ended.unwrap_or_else(|_| Err(ToolError::new("the call to the tool server panicked")))
}

async fn call(
    Server { peer, program, outbox }: Server,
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
    let turn = outbox.acquire_owned().await.map_err(ToolError::new)?;
    let Value::Map(args) = args else { return Err(ToolError::new("the arguments must be a map")) };
    let arguments = args.into_iter().map(|(key, value)| (key, for_server(&value))).collect();
    let mut request =
        CallToolRequest::new(CallToolRequestParams::new(name).with_arguments(arguments));
    // The transport drops the request, and with it the turn, once it has encoded it.
    request.extensions.insert(Arc::new(turn));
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_keyword_pattern_is_removed() {
        let with =
            |inner| json!({"properties": {"pattern": inner, "b": {"const": {"pattern": "x"}}}});
        let mut schema = with(json!({"anyOf": [{"type": "string", "pattern": "^a$"}]}));
        remove_patterns(&mut schema);
        assert_eq!(schema, with(json!({"anyOf": [{"type": "string"}]})));
    }

    #[test]
    fn integers_of_64_bits_reach_a_server_untagged() {
        let plain = json!({"ids": [1_u64 << 60, u64::MAX, i64::MIN]});
        assert_eq!(for_server(&Value::from_json(&plain).unwrap()), plain);
    }
}
