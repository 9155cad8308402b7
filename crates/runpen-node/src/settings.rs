//! The options of `new Workspace`, and those that a call shares with it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use runpen::detect::Syntax;
use runpen::front_end::{mode_named, parse_size, syntax_named, with_limit};
use runpen::fs::MemoryMount;
use runpen::policy::FunctionPolicy;
use runpen::{Config, Env, Limits, MountConfig, PolicyConfig, Value};
use runpen_mcp::ServerConfig;
use serde::Deserialize;

use crate::callbacks::{Callbacks, Hooks, ToolSettings};
use crate::failure::{Failure, OPTIONS, Result};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct WorkspaceSettings {
    mounts: Vec<(String, MountSettings)>,
    tools: Vec<ToolSettings>,
    tool_servers: serde_json::Map<String, serde_json::Value>,
    hooks: Vec<String>,
    engines: Vec<String>,
    preload: Vec<String>,
    unconfined: bool,
    #[serde(flatten)]
    settings: Settings,
}

/// What a workspace sets for every call, and a call can change for itself.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Settings {
    language: Option<String>,
    pub(crate) env: Env,
    pub(crate) cwd: Option<PathBuf>,
    timeout_ms: Option<f64>,
    memory: Option<Amount>,
    limits: BTreeMap<String, Amount>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Amount {
    Number(u64),
    Text(String),
}

#[derive(Deserialize)]
struct MountSettings {
    path: Option<PathBuf>,
    /// A map of bytes, as tagged JSON.
    files: Option<String>,
    mode: Option<String>,
}

impl WorkspaceSettings {
    pub(crate) fn servers(&self) -> Result<Vec<ServerConfig>> {
        let servers =
            ServerConfig::from_json(&serde_json::json!({ "mcpServers": self.tool_servers }));
        servers.map_err(|error| Failure::argument("options.toolServers", error))
    }

    /// Without the tools of servers.
    pub(crate) fn into_config(self, callbacks: &Callbacks) -> Result<Config> {
        let mut config = Config::default();
        for (guest, mount) in self.mounts {
            config.mounts.push(mount.at(guest)?);
        }
        config.tools = self.tools.into_iter().map(|tool| callbacks.tool(tool)).collect();
        if !self.hooks.is_empty() {
            let hooks = Hooks { callbacks: callbacks.clone(), defined: self.hooks };
            config.policy = Some(PolicyConfig::Host(Arc::new(FunctionPolicy(hooks))));
        }
        config.engines = self.engines;
        config.preload = self.preload;
        config.unconfined = self.unconfined;
        config.language = self.settings.syntax()?;
        config.limits = self.settings.limits()?;
        config.env = self.settings.env;
        config.cwd = self.settings.cwd;
        config.wording = OPTIONS;
        Ok(config)
    }
}

impl MountSettings {
    fn at(self, guest: String) -> Result<MountConfig> {
        let refuse = |reason| Failure::argument(&format!("options.mounts.{guest}"), reason);
        let mode = self.mode.as_deref().map(mode_named).transpose().map_err(refuse)?;
        let mode = mode.unwrap_or_default();
        if let Some(host) = self.path {
            return Ok(MountConfig::folder(guest, host, mode));
        }
        let tree = MemoryMount::new();
        let files = Value::parse_json(self.files.as_deref().unwrap_or("{}"))?;
        for (path, content) in files.as_map().into_iter().flatten() {
            let inserted = tree.insert(path, content.as_bytes().unwrap_or_default());
            inserted.map_err(|errno| refuse(format!("cannot hold a file at {path:?}: {errno}")))?;
        }
        Ok(MountConfig::tree(guest, Arc::new(tree), mode))
    }
}

impl Settings {
    pub(crate) fn syntax(&self) -> Result<Option<Syntax>> {
        let syntax = self.language.as_deref().map(syntax_named).transpose();
        syntax.map_err(|reason| Failure::argument("options.language", reason))
    }

    pub(crate) fn limits(&self) -> Result<Limits> {
        let mut limits = Limits::default();
        if let Some(milliseconds) = self.timeout_ms {
            let timeout = Duration::try_from_secs_f64(milliseconds / 1000.0);
            let timeout = timeout.map_err(|error| Failure::argument("options.timeoutMs", error))?;
            limits = limits.timeout(timeout);
        }
        if let Some(amount) = &self.memory {
            limits = amount.set(limits, "options", "memory")?;
        }
        for (name, amount) in &self.limits {
            limits = amount.set(limits, "options.limits", name)?;
        }
        Ok(limits)
    }
}

impl Amount {
    /// Sets the limit that is the option `name` of the object `owner`.
    fn set(&self, limits: Limits, owner: &str, name: &str) -> Result<Limits> {
        let amount = match self {
            Self::Number(number) => Ok(*number),
            Self::Text(text) => parse_size(text),
        };
        let limits = amount.and_then(|amount| with_limit(limits, &snake_case(name), amount));
        limits.map_err(|reason| Failure::argument(&format!("{owner}.{name}"), reason))
    }
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
