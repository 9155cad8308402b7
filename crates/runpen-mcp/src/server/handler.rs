//! One client's requests, translated to and from its agent.

use std::borrow::Cow;
use std::io::Write;
use std::sync::{Arc, OnceLock};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    InitializeRequestParams, InitializeResult, ListToolsResult, PaginatedRequestParams,
    ProtocolVersion, ServerCapabilities, ServerConfig, SubscriptionFilter, Tool, ToolAnnotations,
    object,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use runpen::agent::{Agent, Reply, ToolDefinition};
use runpen::{CallOptions, CancellationToken, ToolCatalog};
use serde_json::json;
use tokio::sync::watch;
use tokio_util::sync::DropGuard;

use super::cores::spread;
use super::progress::Progress;

/// Where the structured form of a result with images is, in its `_meta`.
const META_KEY: &str = "runpen/result";

/// Makes a client's agent, which may be closed once the token is cancelled.
pub(super) type Admit = Arc<dyn Fn(CancellationToken) -> Result<Agent, String> + Send + Sync>;

pub(super) struct Handler {
    agent: OnceLock<Agent>,
    /// Over HTTP, where a handler is also made for requests that start no session.
    admit: Option<Admit>,
    /// The tools that the client was last told of.
    listed: watch::Sender<Option<Arc<ToolCatalog>>>,
    gone: CancellationToken,
    _cancels_gone: DropGuard,
}

impl Handler {
    pub(super) fn of(agent: Agent) -> Self {
        Self::new(agent.structured().into(), None)
    }

    pub(super) fn admitting(admit: Admit) -> Self {
        Self::new(OnceLock::new(), Some(admit))
    }

    fn new(agent: OnceLock<Agent>, admit: Option<Admit>) -> Self {
        let gone = CancellationToken::new();
        let _cancels_gone = gone.clone().drop_guard();
        Self { agent, admit, listed: watch::Sender::default(), gone, _cancels_gone }
    }

    fn agent(&self) -> Result<&Agent, ErrorData> {
        let message = "start a session with `initialize` first";
        self.agent.get().ok_or_else(|| ErrorData::invalid_request(message, None))
    }

    fn stale_lists(&self) -> Option<StaleLists> {
        let mut listed = self.listed.subscribe();
        listed.mark_changed();
        Some(StaleLists { agent: self.agent.get()?.clone(), listed })
    }
}

/// Tells when the list that the client has is out of date.
struct StaleLists {
    agent: Agent,
    listed: watch::Receiver<Option<Arc<ToolCatalog>>>,
}

impl StaleLists {
    /// Returns once for each list that the client has asked for. False when it has gone.
    async fn next(&mut self) -> bool {
        loop {
            if self.listed.changed().await.is_err() {
                return false;
            }
            let catalog = self.listed.borrow_and_update().clone();
            if let Some(catalog) = catalog {
                self.agent.workspace().tools_changed_since(&catalog).await;
                return true;
            }
        }
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().enable_tool_list_changed();
        let mut info = ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("runpen", env!("CARGO_PKG_VERSION")));
        info.instructions = self.agent.get().map(Agent::instructions);
        info
    }

    /// Later versions have no sessions over HTTP, so nothing would tell one client from another.
    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        let latest = match self.admit {
            Some(_) => &ProtocolVersion::LATEST_WITH_INITIALIZE,
            None => &ProtocolVersion::LATEST,
        };
        ProtocolVersion::known_up_to(latest).into()
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        if let (Some(admit), None) = (&self.admit, self.agent.get()) {
            let agent =
                admit(self.gone.clone()).map_err(|why| ErrorData::internal_error(why, None))?;
            self.agent.get_or_init(|| agent.structured());
        }
        context.peer.set_peer_info(request.clone());
        self.negotiate_initialize(&request)
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let Some(mut lists) = self.stale_lists() else { return };
        tokio::spawn(self.gone.clone().run_until_cancelled_owned(async move {
            while lists.next().await && context.peer.notify_tool_list_changed().await.is_ok() {}
        }));
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(SubscriptionFilter::builder().tools_list_changed().build())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let notify = async {
            let Some(mut lists) = self.stale_lists() else { return };
            while lists.next().await && context.sink().notify_tool_list_changed().await.is_ok() {}
            std::future::pending().await
        };
        tokio::select!(() = context.cancelled() => {}, () = notify => {});
        Ok(())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let agent = self.agent()?;
        let catalog = agent.catalog().await;
        let tools = agent.tools_for(&catalog).await;
        self.listed.send_replace(Some(catalog));
        Ok(ListToolsResult::with_all_items(tools.into_iter().map(tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let agent = self.agent()?.clone();
        let name = request.name;
        if !agent.has_tool(&name) {
            let message = format!("there is no tool named {name:.80?}");
            return Err(ErrorData::invalid_params(message, None));
        }
        let progress = context.meta.get_progress_token().map(|it| (Arc::<Progress>::default(), it));
        let mut options = CallOptions::default();
        options.cancel = Some(context.ct);
        options.sink = progress.as_ref().map(|(progress, _)| progress.clone() as _);
        let arguments = request.arguments.unwrap_or_default().into();
        let call = spread(async move { result(agent.call_with(&name, arguments, options).await) });
        Ok(match progress {
            Some((progress, token)) => Box::pin(progress.during(call, &context.peer, token)).await,
            None => Box::pin(call).await,
        }
        .into())
    }
}

fn tool(ToolDefinition { name, description, input_schema, effects, .. }: ToolDefinition) -> Tool {
    let annotations = ToolAnnotations::new()
        .read_only(effects.read_only)
        .destructive(effects.destructive)
        .open_world(effects.open_world);
    Tool::new(name, description, object(input_schema)).with_annotations(annotations)
}

/// A failure is a result too, so that the model sees it and can correct the call.
fn result(Reply { text, is_error, images, structured, save_error, .. }: Reply) -> CallToolResult {
    if let Some(error) = save_error {
        // Standard error is a server's log.
        writeln!(std::io::stderr(), "runpen: cannot save the overlay's changes: {error}").ok();
    }
    let mut content = vec![ContentBlock::text(text)];
    for (index, image) in images.iter().enumerate() {
        content.push(ContentBlock::text(format!("{}:", image.label(index))));
        content.push(ContentBlock::image(image.base64(), image.mime_type));
    }
    let mut result =
        if is_error { CallToolResult::error(content) } else { CallToolResult::success(content) };
    match structured {
        // Some clients drop the images of a result that has structured content.
        Some(structured) if !images.is_empty() => {
            result.meta = Some(object(json!({META_KEY: structured})).into());
        }
        structured => result.structured_content = structured,
    }
    result
}
