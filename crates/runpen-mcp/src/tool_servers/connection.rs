//! One life of a tool server: starting it, and agreeing on a version of the protocol.

use rmcp::model::{ClientConfig, Implementation, ProtocolVersion, SubscriptionFilter};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext,
    RunningService,
};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use rmcp::{ClientHandler, RoleClient};
use tokio::sync::watch;

use super::config::Transport;
use crate::{MAX_MESSAGE_BYTES, TOKEN_VARIABLE};

/// As many as a guest may have in flight.
const MAX_HTTP_REQUESTS: usize = 64;

pub(super) type Service = RunningService<RoleClient, Client>;

/// Counts the times that a server has said that its tools changed.
pub(super) type Changes = watch::Sender<u64>;

pub(super) struct Client {
    changed: Changes,
}

impl ClientHandler for Client {
    fn get_info(&self) -> ClientConfig {
        let mut info = ClientConfig::default();
        info.client_info = Implementation::new("runpen", env!("CARGO_PKG_VERSION"));
        info
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.changed.send_modify(|count| *count += 1);
    }
}

pub(super) enum Failure {
    /// Its program could not be run.
    Spawn(String),
    Greeting(Box<ClientInitializeError>),
}

/// `initialize` comes first, since an older server may stall or die at a request that it does not
/// know. A server that refuses it is asked again in the way that replaced it.
pub(super) async fn open(transport: &Transport, changed: &Changes) -> Result<Service, Failure> {
    let refusal = match greet(transport, changed, ClientLifecycleMode::Initialize).await {
        Err(Failure::Greeting(error))
            if !matches!(*error, ClientInitializeError::ConnectionClosed(_)) =>
        {
            error
        }
        opened => return opened,
    };
    let discover =
        ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] };
    let service =
        greet(transport, changed, discover).await.map_err(|_| Failure::Greeting(refusal))?;
    let peer = service.peer().clone();
    let changed = changed.clone();
    tokio::spawn(async move {
        let wanted = SubscriptionFilter::builder().tools_list_changed().build();
        let Ok(mut subscription) = peer.listen(wanted).await else { return };
        while let Ok(Some(_)) = subscription.next().await {
            changed.send_modify(|count| *count += 1);
        }
    });
    Ok(service)
}

async fn greet(
    transport: &Transport,
    changed: &Changes,
    lifecycle: ClientLifecycleMode,
) -> Result<Service, Failure> {
    let client = Client { changed: changed.clone() };
    let greeted = match transport {
        Transport::Stdio { program, args, env, cwd } => {
            let mut command = tokio::process::Command::new(program);
            command.args(args).env_remove(TOKEN_VARIABLE).envs(env).kill_on_drop(true);
            if let Some(cwd) = cwd {
                command.current_dir(cwd);
            }
            let spawned =
                TokioChildProcess::builder(command).max_line_length(MAX_MESSAGE_BYTES).spawn();
            let (process, _) =
                spawned.map_err(|error| Failure::Spawn(format!("{program}: {error}")))?;
            client.serve_with_lifecycle(process, lifecycle).await
        }
        Transport::Http { url, headers } => {
            // It fails only if the process has chosen a provider, which then serves.
            #[allow(deprecated, reason = "its successor is a long build of C")]
            rustls::crypto::ring::default_provider().install_default().ok();
            // A redirect would take the headers to a host that they were not meant for.
            let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
            let http = http.default_headers(headers.clone()).build();
            let http = http.map_err(|error| Failure::Spawn(error.to_string()))?;
            let settings = StreamableHttpClientTransportConfig::with_uri(&**url)
                .max_concurrent_requests(MAX_HTTP_REQUESTS)
                .max_sse_event_size(MAX_MESSAGE_BYTES)
                .max_json_response_size(MAX_MESSAGE_BYTES);
            let transport = StreamableHttpClientTransport::with_client(http, settings);
            client.serve_with_lifecycle(transport, lifecycle).await
        }
    };
    greeted.map_err(|error| Failure::Greeting(error.into()))
}
