//! A workspace that JavaScript holds, from its start to its end.

use std::sync::Arc;

use parking_lot::Mutex;
use runpen::agent::Agent;
use runpen::detect::Syntax;
use runpen::{CancellationToken, Dialect, Language};
use runpen_mcp::ToolServers;
use tokio::sync::{RwLock, RwLockReadGuard};

use crate::RUNTIME;
use crate::callbacks::Callbacks;
use crate::failure::{Failure, Result};
use crate::peer::Peer;
use crate::settings::WorkspaceSettings;

pub(crate) struct OpenWorkspace {
    pub(crate) agent: Agent,
    pub(crate) callbacks: Callbacks,
    /// The language of a call that names none.
    pub(crate) syntax: Syntax,
    /// The parent of each request's token.
    pub(crate) closing: CancellationToken,
    servers: ToolServers,
    /// Each request reads it, so that closing can wait for them all.
    in_use: RwLock<()>,
}

/// Closes its workspace when it is collected, or when its thread ends.
#[allow(unreachable_pub, reason = "napi needs the types of exported functions to be public")]
pub struct Handle(Mutex<Option<Arc<OpenWorkspace>>>);

runpen::opaque_debug!(Handle);

impl OpenWorkspace {
    pub(crate) fn new(peer: &Arc<Peer>, id: i64, settings: &str) -> Result<Self> {
        let settings: WorkspaceSettings = serde_json::from_str(settings)?;
        let callbacks = Callbacks { peer: peer.clone(), workspace: id };
        let servers = settings.servers()?;
        let mut config = settings.into_config(&callbacks)?;

        let peer = peer.clone();
        let notify = move |notice: &str| {
            peer.tell("notice", id, serde_json::Value::from(notice).to_string(), None);
        };
        let servers = ToolServers::start(servers, notify).map_err(Failure::internal)?;
        config.tool_groups = servers.groups();
        Ok(Self {
            agent: config.agent(config.workspace()?),
            callbacks,
            syntax: config.language.unwrap_or((Language::Python, Dialect::Standard)),
            closing: CancellationToken::new(),
            servers,
            in_use: RwLock::new(()),
        })
    }

    /// Keeps it open for one request. `None` once it is closing.
    pub(crate) async fn enter(&self) -> Option<RwLockReadGuard<'_, ()>> {
        let guard = self.in_use.read().await;
        (!self.closing.is_cancelled()).then_some(guard)
    }

    pub(crate) async fn close(&self) {
        self.closing.cancel();
        let _alone = self.in_use.write().await;
        self.agent.close().await;
        self.servers.stop().await;
    }
}

impl Handle {
    pub(crate) fn new(open: OpenWorkspace) -> Self {
        Self(Mutex::new(Some(Arc::new(open))))
    }

    /// After the last use it holds nothing, so descriptors and overlays do not wait for a collection.
    pub(crate) fn get(&self, is_last_use: bool) -> Option<Arc<OpenWorkspace>> {
        let mut held = self.0.lock();
        if is_last_use { held.take() } else { held.clone() }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if let Some(open) = self.get(true) {
            RUNTIME.spawn(async move { open.close().await });
        }
    }
}
