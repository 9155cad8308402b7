//! One tool server over all its lives: it is started, followed, and started again when it has died.

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::{Peer, RoleClient};
use runpen::{CancellationToken, Effects, Tool, ToolError, ToolGroup};
use tokio::runtime::Handle;
use tokio::sync::{Notify, Semaphore, watch};
use tokio_util::task::AbortOnDropHandle;

use super::config::{ServerConfig, Transport, matches};
use super::connection::{self, Changes, Failure, Service};
use super::values::{Wrapping, close_arguments, remove_patterns};
use super::{STOP_TIME, call};
use crate::Error;

/// Long enough for `npx` to fetch a server.
const START_TIME: Duration = Duration::from_secs(30);
/// A server that has never listed its tools is tried again after each of these, since no guest can
/// call it.
const RETRY_SECONDS: [u64; 4] = [2, 10, 30, 120];
const CATCH_UP_TIME: Duration = Duration::from_secs(2);
/// The least time between two starts or two listings.
const PAUSE: Duration = Duration::from_millis(100);

pub(super) struct Upstream {
    config: ServerConfig,
    group: ToolGroup,
    /// The thread that all clients run on.
    thread: Handle,
    notify: super::Notify,
    stop: CancellationToken,
    life: watch::Sender<Life>,
    announced: Changes,
    /// How many of those changes the group has caught up with.
    followed: Changes,
    /// A call needs it to be started again.
    wanted: Notify,
    first_failure: Mutex<Option<Error>>,
}

/// The outcome of its latest start.
#[derive(Clone, Default)]
struct Life {
    starts: u64,
    link: Option<Link>,
}

#[derive(Clone)]
pub(super) struct Link {
    pub(super) peer: Peer<RoleClient>,
    /// Held by the one request that waits to be written. The others wait for it with their calls,
    /// so a server that has stopped reading keeps none of their arguments in memory.
    pub(super) outbox: Arc<Semaphore>,
}

impl Upstream {
    pub(super) fn new(
        config: ServerConfig,
        thread: Handle,
        notify: super::Notify,
        stop: CancellationToken,
    ) -> Arc<Self> {
        let group = ToolGroup::new(&config.name);
        let group = if config.is_inline { group.inline() } else { group };
        let life = watch::Sender::default();
        let first_failure = Mutex::default();
        Arc::new(Self {
            config,
            group,
            thread,
            notify,
            stop,
            life,
            announced: Changes::default(),
            followed: Changes::default(),
            wanted: Notify::new(),
            first_failure,
        })
    }

    pub(super) fn group(&self) -> &ToolGroup {
        &self.group
    }

    pub(super) fn name(&self) -> &str {
        &self.config.name
    }

    pub(super) fn is_stdio(&self) -> bool {
        matches!(self.config.transport, Transport::Stdio { .. })
    }

    pub(super) async fn ready(&self) -> Result<(), Error> {
        self.group.settled().await;
        self.first_failure.lock().clone().map_or(Ok(()), Err)
    }

    /// Its whole time, until the servers are stopped.
    pub(super) async fn serve(self: &Arc<Self>) {
        let mut service = None;
        self.stop.run_until_cancelled(self.supervise(&mut service)).await;
        self.group.fail("it has been stopped");
        if let Some(mut service) = service {
            service.close_with_timeout(STOP_TIME).await.ok();
        }
    }

    /// A way to the running server, which is started again if it has died.
    pub(super) async fn link(&self) -> Result<Link, ToolError> {
        let mut lives = self.life.subscribe();
        let Life { starts, link } = lives.borrow().clone();
        if let Some(link) = link.filter(|link| !link.peer.is_transport_closed()) {
            return Ok(link);
        }
        self.wanted.notify_one();
        let next =
            lives.wait_for(|life| life.starts > starts).await.ok().and_then(|it| it.link.clone());
        next.ok_or_else(|| {
            ToolError::new(format!(
                "the tool server {} has stopped, and did not start again",
                self.name()
            ))
        })
    }

    async fn supervise(self: &Arc<Self>, slot: &mut Option<Service>) {
        let mut retries = RETRY_SECONDS.into_iter().map(Duration::from_secs);
        let mut has_listed = false;
        loop {
            let started = tokio::time::timeout(START_TIME, self.start(slot)).await;
            let started = started
                .unwrap_or_else(|_| Err(self.unlisted(format!("no answer in {START_TIME:?}"))));
            let link = started.as_ref().ok().cloned();
            self.life.send_modify(|life| *life = Life { starts: life.starts + 1, link });
            match started {
                Ok(Link { peer, .. }) => {
                    has_listed = true;
                    self.follow(&peer).await;
                    (self.notify)(&format!(
                        "the tool server {} has stopped: starting it again",
                        self.name()
                    ));
                }
                Err(error) => {
                    if let Some(mut service) = slot.take() {
                        service.close_with_timeout(STOP_TIME).await.ok();
                    }
                    (self.notify)(&error.to_string());
                    if has_listed {
                        self.wanted.notified().await;
                    } else {
                        self.first_failure.lock().get_or_insert(error);
                        // The cause may hold a secret, as a URL can.
                        self.group.fail("its server did not start");
                        let Some(pause) = retries.next() else {
                            return std::future::pending().await;
                        };
                        tokio::time::sleep(pause).await;
                    }
                    tokio::time::sleep(PAUSE).await;
                }
            }
        }
    }

    async fn start(self: &Arc<Self>, slot: &mut Option<Service>) -> Result<Link, Error> {
        if let Some(mut dead) = slot.take() {
            dead.close_with_timeout(STOP_TIME).await.ok();
        }
        let service =
            connection::open(&self.config.transport, &self.announced).await.map_err(|failure| {
                match failure {
                    Failure::Spawn(cause) => Error::Invalid(format!(
                        "cannot start the tool server {}: {cause}",
                        self.name()
                    )),
                    Failure::Greeting(cause) => self.unlisted(cause.to_string()),
                }
            })?;
        let peer = slot.insert(service).peer().clone();
        if let Some(instructions) = peer.peer_info().and_then(|info| info.instructions.clone()) {
            self.group.set_remarks(&instructions);
        }
        self.list(&peer).await?;
        Ok(Link { peer, outbox: Arc::new(Semaphore::new(1)) })
    }

    /// Keeps the tools up to date, until a call finds the server dead.
    async fn follow(self: &Arc<Self>, peer: &Peer<RoleClient>) {
        let died = async {
            self.wanted.notified().await;
            while !peer.is_transport_closed() {
                self.wanted.notified().await;
            }
        };
        let relist = async {
            loop {
                let followed = *self.followed.borrow();
                self.announced.subscribe().wait_for(|count| *count > followed).await.ok();
                if let Ok(Err(error)) = tokio::time::timeout(START_TIME, self.list(peer)).await {
                    (self.notify)(&error.to_string());
                }
                tokio::time::sleep(PAUSE).await;
            }
        };
        tokio::select!(() = died => {}, () = relist => {});
    }

    async fn list(self: &Arc<Self>, peer: &Peer<RoleClient>) -> Result<(), Error> {
        let announced = *self.announced.borrow();
        let listed = self.replace_tools(peer).await;
        self.followed.send_replace(announced);
        listed
    }

    /// Waits a moment for the tools that the server has announced, which the guest may call next.
    pub(super) async fn catch_up(&self) {
        // The announcement came before the answer, and is handled in a task of its own.
        tokio::task::yield_now().await;
        let announced = *self.announced.borrow();
        let mut followed = self.followed.subscribe();
        tokio::time::timeout(CATCH_UP_TIME, followed.wait_for(|count| *count >= announced))
            .await
            .ok();
    }

    async fn replace_tools(self: &Arc<Self>, peer: &Peer<RoleClient>) -> Result<(), Error> {
        let has_tools = peer.peer_info().is_none_or(|info| info.capabilities.tools.is_some());
        let listed = match peer.list_all_tools().await {
            Err(rmcp::ServiceError::McpError(_)) if !has_tools => Vec::new(),
            listed => listed.map_err(|error| self.unlisted(error.to_string()))?,
        };
        for pattern in self.config.include.iter().flatten().chain(&self.config.exclude) {
            if !listed.iter().any(|tool| matches(pattern, &tool.name)) {
                (self.notify)(&format!(
                    "the tool server {} has no tool {pattern:?} to filter",
                    self.name()
                ));
            }
        }
        let offered = listed.into_iter().filter(|tool| self.config.offers(&tool.name));
        self.group.set(offered.map(|tool| self.tool(tool)));
        Ok(())
    }

    fn unlisted(&self, mut cause: String) -> Error {
        if let Transport::Http { url, .. } = &self.config.transport
            && let Some((_, query)) = url.split_once('?')
        {
            cause = cause.replace(query, "...");
        }
        Error::Failed(format!("the tool server {} did not list its tools: {cause}", self.name()))
    }

    fn tool(self: &Arc<Self>, tool: rmcp::model::Tool) -> Tool {
        let mut schema = tool.schema_as_json_value();
        remove_patterns(&mut schema);
        close_arguments(&mut schema);
        let output = tool.output_schema.map(|schema| (*schema).clone().into());
        let (wrapping, output) = Wrapping::of(output);
        let upstream = Arc::downgrade(self);
        let name = tool.name.clone();
        let handler =
            move |args| call_on_thread(upstream.clone(), name.to_string(), args, wrapping);
        let hints = tool.annotations.unwrap_or_default();
        let is_read_only = hints.read_only_hint == Some(true);
        let effects = Effects::default()
            .read_only(is_read_only)
            .destructive(!is_read_only && hints.is_destructive())
            .open_world(hints.open_world_hint != Some(false));
        let made = Tool::new(tool.name, tool.description.unwrap_or_default(), schema, handler);
        let made = made.tolerate_invalid_schema().with_effects(effects);
        match output {
            Some(output) => made.with_output_schema(output),
            None => made,
        }
    }
}

/// Dropping the future stops the call.
async fn call_on_thread(
    upstream: Weak<Upstream>,
    name: String,
    args: runpen::Value,
    wrapping: Wrapping,
) -> Result<runpen::Value, ToolError> {
    let stopped = || ToolError::new("the tool's server has been stopped");
    let upstream = upstream.upgrade().ok_or_else(stopped)?;
    let thread = upstream.thread.clone();
    let task = thread.spawn(async move { call::call(&upstream, name, args, wrapping).await });
    AbortOnDropHandle::new(task).await.unwrap_or_else(|_| Err(stopped()))
}
