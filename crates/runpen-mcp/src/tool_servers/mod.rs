//! The tools of other MCP servers, offered to guests.

mod call;
mod config;
mod connection;
mod upstream;
mod values;

use std::sync::Arc;
use std::time::Duration;

pub use config::ServerConfig;
use futures_util::future::join_all;
use runpen::{CancellationToken, ToolGroup};
use tokio::runtime::Builder;
use upstream::Upstream;

use crate::Error;

/// How long a server has to end by itself.
const STOP_TIME: Duration = Duration::from_secs(5);

type Notify = Arc<dyn Fn(&str) + Send + Sync>;

/// Running tool servers. Their clients have a thread of their own, since a message can take long to
/// read or write. Dropping this stops them.
pub struct ToolServers {
    upstreams: Vec<Arc<Upstream>>,
    stop: CancellationToken,
    stopped: CancellationToken,
}

runpen::opaque_debug!(ToolServers);

impl ToolServers {
    /// Starts the servers side by side, and returns at once. One that dies is started again when it
    /// is next called. `notify` is told when one fails or is restarted, with details that guests do
    /// not get.
    ///
    /// # Errors
    ///
    /// If the system gives no thread.
    pub fn start(
        mut servers: Vec<ServerConfig>,
        notify: impl Fn(&str) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let mut all =
            Self { upstreams: Vec::new(), stop: Default::default(), stopped: Default::default() };
        if servers.is_empty() {
            all.stopped.cancel();
            return Ok(all);
        }
        config::number_derived_names(&mut servers);
        let runtime = Builder::new_current_thread().enable_all().build().map_err(Error::failed)?;
        let notify: Notify = Arc::new(notify);
        let upstream = |server| {
            Upstream::new(server, runtime.handle().clone(), notify.clone(), all.stop.clone())
        };
        all.upstreams = servers.into_iter().map(upstream).collect();

        let upstreams = all.upstreams.clone();
        let stopped = all.stopped.clone().drop_guard();
        let serve = move || {
            runtime.block_on(async {
                join_all(upstreams.iter().map(Upstream::serve)).await;
                // A server that never answered is killed by a task that its transport leaves behind.
                tokio::task::yield_now().await;
            });
            runtime.shutdown_background();
            drop(stopped);
        };
        std::thread::Builder::new()
            .name("tool-servers".into())
            .spawn(serve)
            .map_err(Error::failed)?;
        Ok(all)
    }

    /// A group for each server, for [`Config::tool_groups`](runpen::Config::tool_groups).
    pub fn groups(&self) -> Vec<ToolGroup> {
        self.upstreams.iter().map(|upstream| upstream.group().clone()).collect()
    }

    /// Waits until the server of this namespace has listed its tools.
    ///
    /// # Errors
    ///
    /// If there is no such server, or its first start has failed.
    pub async fn ready(&self, namespace: &str) -> Result<(), Error> {
        let upstream = self.upstreams.iter().find(|upstream| upstream.name() == namespace);
        upstream
            .ok_or_else(|| Error::Invalid(format!("there is no server named {namespace:?}")))?
            .ready()
            .await
    }

    /// Stops the servers, and waits for them.
    pub async fn stop(&self) {
        self.stop.cancel();
        self.stopped.cancelled().await;
    }
}

impl Drop for ToolServers {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}
