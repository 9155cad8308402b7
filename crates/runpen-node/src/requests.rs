//! What JavaScript can ask of a workspace.

use std::sync::Arc;

use runpen::agent::ToolDefinition;
use runpen::engine::MAX_INLINE_BYTES;
use runpen::front_end::{self, syntax_named};
use runpen::{CallOptions, CancellationToken};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::callbacks::{RequestId, Sink};
use crate::failure::{Failure, Result};
use crate::workspace::OpenWorkspace;
use crate::{convert, evaluate, files, reports};

pub(crate) struct Request {
    pub(crate) id: i64,
    pub(crate) operation: String,
    pub(crate) json: String,
    /// Standard input, or a file's content.
    pub(crate) bytes: Option<Vec<u8>>,
    pub(crate) cancel: CancellationToken,
}

pub(crate) enum Response {
    Json(String),
    Bytes(Vec<u8>),
}

/// Those of the requests that are done here. Each uses a few.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Arguments {
    session: Option<String>,
    language: Option<String>,
    format: Option<String>,
    name: String,
    /// A model's, as JSON text.
    arguments: String,
    is_streamed: bool,
}

impl Request {
    pub(crate) async fn parse<T: DeserializeOwned + Send + 'static>(&mut self) -> Result<T> {
        let json = std::mem::take(&mut self.json);
        Ok(convert(json.len() > MAX_INLINE_BYTES, move || serde_json::from_str(&json)).await?)
    }

    /// The options that tie a call to this request.
    pub(crate) fn call_options(&self, open: &OpenWorkspace, is_streamed: bool) -> CallOptions {
        let mut options = CallOptions::default();
        options.data = Some(Arc::new(RequestId(self.id)));
        options.cancel = Some(self.cancel.clone());
        if is_streamed {
            let sink = Sink { callbacks: open.callbacks.clone(), request: self.id };
            options.sink = Some(Arc::new(sink));
            options.tee = true;
        }
        options
    }
}

impl Response {
    pub(crate) fn json(value: impl Serialize) -> Result<Self> {
        serde_json::to_string(&value).map(Self::Json).map_err(Failure::internal)
    }
}

/// `open` is `None` once the workspace is closed.
pub(crate) async fn perform(open: Option<&OpenWorkspace>, request: Request) -> Result<Response> {
    let closed = || match request.operation.as_str() {
        // Its sessions were closed with it.
        "close" | "closeSession" => Response::json(()),
        _ => Err(Failure::closed()),
    };
    let Some(open) = open else { return closed() };
    if request.operation == "close" {
        open.close().await;
        return closed();
    }
    let Some(_in_use) = open.enter().await else { return closed() };
    match request.operation.as_str() {
        "run" => evaluate::run(open, request).await,
        "eval" => evaluate::eval(open, request).await,
        "readFile" | "writeFile" | "removeFile" | "listDir" => {
            Box::pin(files::perform(open.agent.workspace(), request)).await
        }
        _ => Box::pin(other(open, request)).await,
    }
}

async fn other(open: &OpenWorkspace, mut request: Request) -> Result<Response> {
    let arguments: Arguments = request.parse().await?;
    let workspace = open.agent.workspace();
    let unreadable = |errno| Failure::file(errno, "reading an overlay's changes");
    match request.operation.as_str() {
        "sessions" => {
            Response::json(workspace.sessions().iter().map(ToString::to_string).collect::<Vec<_>>())
        }
        "closeSession" => {
            workspace.close_session(&arguments.session.unwrap_or_default().into()).await;
            Response::json(())
        }
        "changes" => Response::json(front_end::changes(workspace).await.map_err(unreadable)?),
        "diff" => Response::json(front_end::diff(workspace).await.map_err(unreadable)?),
        "commit" => {
            workspace.commit().await?;
            Response::json(())
        }
        "discard" => {
            front_end::discard(workspace).await;
            Response::json(())
        }
        "toolStubs" => {
            let named = arguments.language.as_deref().map(syntax_named).transpose();
            let named = named.map_err(|reason| Failure::argument("language", reason))?;
            let (language, _) = named.unwrap_or(open.syntax);
            let catalog = request.cancel.run_until_cancelled(workspace.settled_tool_catalog());
            Response::json(catalog.await.ok_or_else(Failure::closed)?.stubs(language))
        }
        "instructions" => Response::json(open.agent.instructions()),
        "toolDefinitions" => {
            let tools = open.agent.tools().await;
            let format = arguments.format.as_deref();
            Response::json(tools.iter().map(|tool| definition(tool, format)).collect::<Vec<_>>())
        }
        "callTool" => {
            let Arguments { name, arguments, is_streamed, .. } = arguments;
            // The agent tells the model that a string is not an object.
            let arguments = serde_json::from_str(&arguments).unwrap_or(Json::String(arguments));
            let options = request.call_options(open, is_streamed);
            Response::json(reports::reply(&open.agent.call_with(&name, arguments, options).await))
        }
        unknown => Err(Failure::internal(format!("there is no request named {unknown}"))),
    }
}

fn definition(tool: &ToolDefinition, format: Option<&str>) -> Json {
    match format {
        Some("anthropic") => tool.to_anthropic(),
        Some("openai") => tool.to_openai_chat(),
        Some("openai-responses") => tool.to_openai_responses(),
        _ => {
            let ToolDefinition { name, description, input_schema, .. } = tool;
            json!({"name": name, "description": description, "inputSchema": input_schema})
        }
    }
}
