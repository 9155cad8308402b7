//! What a model meets: the tools' definitions, and each call's result as text and images.
//!
//! ```
//! use runpen::agent::Agent;
//! use serde_json::json;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let agent = Agent::new(runpen::builder().build()?);
//! let tools = agent.tools().await;
//! assert_eq!(tools[0].to_anthropic()["name"], "run_code");
//!
//! let reply = agent.call("run_code", json!({"code": "6 * 7"})).await;
//! assert_eq!(reply.text, "value: 42");
//! # Ok(())
//! # }
//! ```

mod changes;
mod cut;
mod definitions;
mod describe;
mod fence;
mod hints;
mod ignored;
mod images;
mod kept;
mod language;
mod reply;
mod run_code;
mod sessions;
mod shown;

use std::sync::Arc;
use std::time::Duration;

pub use definitions::ToolDefinition;
pub use hints::for_model;
pub use images::{IMAGES, Image};
pub(crate) use language::guess;
pub use reply::Reply;
use runtime_core::detect::Syntax;
use runtime_core::engine::offload;
use runtime_core::{CallOptions, CancellationToken, Effects, Language, ToolCatalog, Workspace};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use sessions::Sessions;
use tokio::sync::OnceCell;
use tokio::time::Instant;

/// How long after its start an agent's definitions wait for tools that are on their way.
const DEFINITIONS_WAIT: Duration = Duration::from_secs(3);
/// How long a search waits for them.
const SEARCH_WAIT: Duration = Duration::from_secs(10);
const SEARCH_CHARS: usize = 12_000;

/// A workspace as the tools `run_code`, `search_tools` and `show_changes`, for one model and its
/// sessions. Clones are the same agent.
#[derive(Clone)]
pub struct Agent {
    shared: Arc<Shared>,
    is_structured: bool,
}

runtime_core::opaque_debug!(Agent);

struct Shared {
    workspace: Workspace,
    options: AgentOptions,
    sessions: Arc<Sessions>,
    kept: kept::Kept,
    ignore_rules: ignored::Cache,
    /// Those of a host interpreter, which has to be asked.
    packages: OnceCell<Vec<String>>,
    started: Instant,
    closing: CancellationToken,
}

/// The settings of an [`Agent`].
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct AgentOptions {
    /// The language of code that names none, and of the stubs. Default: detected, and Python.
    pub language: Option<Syntax>,
    /// Live sessions. Beyond this, the one that has been idle longest is closed. Default: 64.
    pub max_sessions: usize,
    /// A session that has been idle for this long is closed. Default: 30 minutes.
    pub session_idle: Duration,
    /// The size of a whole reply as JSON, less its images. Default: 40,000.
    pub reply_chars: usize,
    /// How much of the output and the value a reply shows, in place of what `reply_chars` leaves.
    pub output_chars: Option<usize>,
    /// What a call can do beyond what the workspace shows, as when its overlays will be committed
    /// with no review. Default: [`Effects::NONE`].
    pub effects: Effects,
    /// The only language that code is detected as.
    pub(crate) only_language: Option<Language>,
}

impl Default for AgentOptions {
    fn default() -> Self {
        Self {
            language: None,
            max_sessions: 64,
            session_idle: Duration::from_secs(30 * 60),
            reply_chars: 40_000,
            output_chars: None,
            effects: Effects::NONE,
            only_language: None,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SearchTools {
    #[serde(default)]
    query: String,
    language: Option<String>,
}

impl Agent {
    /// An agent with the default options.
    pub fn new(workspace: Workspace) -> Self {
        Self::with_options(workspace, AgentOptions::default())
    }

    /// An agent with these options.
    pub fn with_options(workspace: Workspace, options: AgentOptions) -> Self {
        let shared = Shared {
            sessions: Sessions::new(workspace.clone(), options.max_sessions, options.session_idle),
            workspace,
            options,
            kept: kept::Kept::default(),
            ignore_rules: ignored::Cache::default(),
            packages: OnceCell::new(),
            started: Instant::now(),
            closing: CancellationToken::new(),
        };
        Self { shared: Arc::new(shared), is_structured: false }
    }

    /// The same agent, whose replies to `run_code` also have a [structured form](Reply::structured).
    /// The two forms share [`AgentOptions::reply_chars`].
    #[must_use]
    pub fn structured(self) -> Self {
        Self { is_structured: true, ..self }
    }

    /// Its workspace.
    pub fn workspace(&self) -> &Workspace {
        &self.shared.workspace
    }

    /// What to tell a model before it has seen the tools, in a few lines.
    pub fn instructions(&self) -> String {
        describe::instructions(self.workspace())
    }

    /// The tools to offer the model, `run_code` first. In its first 3 seconds, an agent waits here
    /// for the [groups](crate::ToolGroup) that are starting.
    pub async fn tools(&self) -> Vec<ToolDefinition> {
        self.tools_for(&*self.catalog().await).await
    }

    /// The workspace's tools, as [`Self::tools`] waits for them.
    pub async fn catalog(&self) -> Arc<ToolCatalog> {
        self.catalog_by(self.shared.started + DEFINITIONS_WAIT).await
    }

    /// Like [`Self::tools`], for a caller that wants to know [when they are out of
    /// date](Workspace::tools_changed_since).
    pub async fn tools_for(&self, catalog: &ToolCatalog) -> Vec<ToolDefinition> {
        definitions::all(&self.shared, catalog).await
    }

    /// Whether [`Self::call`] knows the tool `name`.
    pub fn has_tool(&self, name: &str) -> bool {
        match name {
            "run_code" | "search_tools" => true,
            "show_changes" => crate::front_end::overlays(self.workspace()).next().is_some(),
            _ => false,
        }
    }

    /// Does a call of the model's. Whatever goes wrong is in the reply, so that the model can correct
    /// it. Dropping the future stops the guest.
    pub async fn call(&self, name: &str, arguments: Json) -> Reply {
        self.call_with(name, arguments, CallOptions::default()).await
    }

    /// The same, with a cancellation token, the application's data or a sink, which gets the output
    /// as well as the reply.
    pub async fn call_with(&self, name: &str, arguments: Json, options: CallOptions) -> Reply {
        let replied = async {
            match name {
                "run_code" => run_code::call(self, parse(arguments)?, options).await,
                "search_tools" => Box::pin(self.search(parse(arguments)?)).await,
                "show_changes" => Box::pin(changes::show(&self.shared, parse(arguments)?)).await,
                _ => Err(format!("there is no tool named {name:.80?}")),
            }
        };
        let is_structured = self.is_structured && name == "run_code";
        replied.await.unwrap_or_else(|reason| Reply::refusal(&reason, is_structured))
    }

    /// Stops the calls that are running, refuses any more, and closes the workspace.
    pub async fn close(&self) {
        self.shared.closing.cancel();
        self.shared.sessions.wait_until_unused().await;
        self.workspace().close().await;
    }

    async fn search(&self, SearchTools { query, language }: SearchTools) -> Result<Reply, String> {
        let stated = language::named(self.workspace(), language.as_deref())?;
        let language =
            language::of_stubs(self.workspace(), stated.or(self.shared.options.language));
        let catalog = self.catalog_by(Instant::now() + SEARCH_WAIT).await;
        let found = offload(move || catalog.search(&query, language, SEARCH_CHARS)).await;
        Ok(Reply::plain(format!("{}\n\n{found}", describe::how_to_call(language))))
    }

    async fn catalog_by(&self, deadline: Instant) -> Arc<ToolCatalog> {
        let settled = tokio::time::timeout_at(deadline, self.workspace().settled_tool_catalog());
        settled.await.unwrap_or_else(|_| self.workspace().tool_catalog())
    }
}

fn parse<T: DeserializeOwned>(arguments: Json) -> Result<T, String> {
    let arguments = if arguments.is_null() { serde_json::json!({}) } else { arguments };
    serde_path_to_error::deserialize(arguments)
        .map_err(|error| format!("invalid arguments: {error}"))
}
