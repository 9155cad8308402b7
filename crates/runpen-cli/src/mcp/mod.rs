//! `runpen mcp`: the workspace as an MCP server on stdio.

mod answer;
mod describe;
mod fence;
mod sessions;

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use runpen::engine::offload;
use runpen::{CancellationToken, EvalArgs, Stream, Workspace, detect};
use serde::Deserialize;
use sessions::Sessions;

use crate::cli::{Mcp, Options};
use crate::failure::{Failure, Result};
use crate::{overlays, signals, terminal};

/// The default output limit: what a model can be asked to read.
pub(crate) const OUTPUT_CHARS: usize = 50_000;
/// Room for the longest source, escaped, so that one too long gets an answer that says so.
const LINE_BYTES: usize = 128 << 20;

struct Server {
    workspace: Workspace,
    options: Options,
    sessions: Sessions,
    stopping: CancellationToken,
}

#[derive(Deserialize)]
struct RunCode {
    code: String,
    language: Option<String>,
    session: Option<String>,
    reset: Option<bool>,
}

pub(crate) async fn serve(
    Mcp { max_sessions, session_idle, options }: Mcp,
    workspace: Workspace,
) -> Result<i32> {
    let sessions = Sessions::new(workspace.clone(), max_sessions.get(), session_idle);
    let stopping = signals::on_signal()?;
    let server = Arc::new(Server { workspace, options, sessions, stopping });

    let (input, output) = rmcp::transport::io::stdio_pipes();
    let transport = AsyncRwTransport::new_server(input, output).with_max_line_length(LINE_BYTES);
    let serving = async {
        match server.clone().serve(transport).await {
            Ok(running) => running.waiting().await.map(drop).map_err(Failure::internal),
            Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => {
                Err(Failure::internal(format!("the client did not start a session: {error}")))
            }
        }
    };
    let ended = tokio::select! {
        ended = serving => ended,
        () = server.stopping.cancelled() => Ok(()),
        never = server.sessions.expire_idle() => never,
    };
    server.stopping.cancel();
    server.sessions.wait_until_unused().await;
    // Standard output belongs to the protocol.
    let show =
        |patch: &str| terminal::print(Stream::Stderr, patch.as_bytes()).map_err(Failure::output);
    overlays::close(&server.workspace, &server.options, ended.is_ok(), show)
        .await
        .and(ended)
        .map(|()| 0)
}

impl Server {
    /// An error is a request that could not be run at all.
    async fn run_code(
        &self,
        request: RunCode,
        cancel: CancellationToken,
    ) -> std::result::Result<CallToolResult, String> {
        let (code, fenced_as) = fence::strip(&request.code);
        let unknown = |name| {
            format!(
                "unknown language {name:.40?}: use one of {}",
                describe::languages(&self.workspace).join(", ")
            )
        };
        let stated = request.language.as_deref().filter(|name| !name.is_empty());
        let stated =
            stated.map(|name| detect::from_name(name).ok_or_else(|| unknown(name))).transpose()?;

        let name = request.session.as_deref().filter(|name| !name.is_empty());
        let turn = self.sessions.enter(name, request.reset.unwrap_or_default())?;
        let guess = || self.options.syntax(&self.workspace, None, code.as_bytes());
        let syntax @ (language, dialect) = turn.settle_syntax(stated.or(fenced_as), guess);

        let mut call =
            EvalArgs::new(code).dialect(dialect).session(turn.id()).cancel(cancel.clone());
        call.options.collect = Some(answer::IMAGES);
        let mut evaluation = std::pin::pin!(self.workspace.eval(language, call));
        let result = match self.stopping.run_until_cancelled(&mut evaluation).await {
            Some(result) => result,
            None => {
                cancel.cancel();
                evaluation.await
            }
        };
        let notice = turn.leave().await;
        let mut result = result.map_err(|error| error.message)?;
        // Closing a throwaway session flushes the files that its code left open.
        if name.is_none() {
            let error = self.workspace.save_changes().await.err();
            if let Some(error) = error.filter(|_| result.save_error.is_none()) {
                result.transcript.stderr.extend(format!("runpen: {}\n", error.notice()).bytes());
                result.transcript.save_error = Some(error.to_string());
            }
        }
        if let Some(error) = &result.save_error {
            crate::say::say(format!("cannot save the overlay's changes: {error}"));
        }
        answer::of(result, syntax, notice, &self.workspace).await
    }

    async fn show_changes(&self) -> std::result::Result<CallToolResult, String> {
        let patch = overlays::diff(&self.workspace).await.map_err(|failure| failure.to_string())?;
        let text = if patch.is_empty() {
            "No changes are pending.".into()
        } else {
            let limit = self.workspace.limits().output;
            offload(move || limit.apply(&patch)).await
        };
        Ok(CallToolResult::success(vec![ContentBlock::text(text)]))
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("runpen", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(describe::tools(
            &self.workspace,
            &self.options,
            &self.sessions,
        )))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> std::result::Result<CallToolResponse, ErrorData> {
        let answered = match &*request.name {
            "run_code" => {
                match serde_json::from_value(request.arguments.unwrap_or_default().into()) {
                    Ok(request) => self.run_code(request, context.ct).await,
                    Err(error) => Err(format!("invalid arguments: {error}")),
                }
            }
            "show_changes" if overlays::all(&self.workspace).next().is_some() => {
                self.show_changes().await
            }
            other => {
                return Err(ErrorData::invalid_params(
                    format!("there is no tool named {other:.80?}"),
                    None,
                ));
            }
        };
        // As a result, so that the model sees it and can correct the call.
        Ok(answered.unwrap_or_else(answer::refusal).into())
    }
}
