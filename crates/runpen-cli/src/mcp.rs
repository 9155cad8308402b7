//! `runpen mcp`.

use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use runpen::agent::Agent;
use runpen::{Config, Effects, Stream, Wording};
use runpen_mcp::{HttpOptions, HttpServer, TOKEN_VARIABLE};

use crate::cli::{Mcp, Options};
use crate::failure::{Failure, Result};
use crate::say::say;
use crate::{overlays, signals, terminal};

pub(crate) async fn serve(args: Mcp, mut config: Config) -> Result<i32> {
    let Mcp { max_sessions, session_idle, http, allow_host, max_clients, options } = args;
    // A model reads the notices, and the agent cuts the output itself, to keep the rest.
    config.wording = Wording::default();
    config.limits.output = runpen::Limits::default().output;
    config.agent.output_chars = options.max_output;
    config.agent.max_sessions = max_sessions.get();
    config.agent.session_idle = session_idle;
    config.agent.effects = Effects::NONE.destructive(options.commit);
    let workspace = config.workspace()?;
    let stop = signals::on_signal()?;

    let Some(address) = http else {
        let agent = config.agent(workspace);
        let ended = runpen_mcp::serve_stdio(agent.clone(), stop).await.map_err(Failure::from);
        return settle(&agent, &options, ended.is_ok()).await.and(ended).map(|()| 0);
    };
    let mut settings = HttpOptions::default();
    settings.token = std::env::var(TOKEN_VARIABLE).ok().filter(|token| !token.is_empty());
    settings.hosts = allow_host;
    settings.max_clients = max_clients.get();
    let server = HttpServer::bind(address, settings).await.map_err(|error| match error {
        runpen_mcp::Error::Invalid(cause) => {
            Failure::usage(format!("{cause}: set {TOKEN_VARIABLE}"))
        }
        error => error.into(),
    })?;
    say(format!("serving MCP at {}", server.url()));

    let shared = Arc::new((options, AtomicI32::new(0)));
    let for_clients = shared.clone();
    let on_leave = move |agent| {
        let shared = for_clients.clone();
        async move {
            let (options, exit_code) = &*shared;
            if let Err(failure) = settle(&agent, options, true).await {
                exit_code.store(failure.report(), Relaxed);
            }
        }
    };
    server.serve(config, on_leave, stop).await;
    Ok(shared.1.load(Relaxed))
}

async fn settle(agent: &Agent, options: &Options, success: bool) -> Result<()> {
    // Standard output belongs to the protocol.
    let show =
        |patch: &str| terminal::print(Stream::Stderr, patch.as_bytes()).map_err(Failure::output);
    overlays::close(agent.workspace(), options, success, show).await
}
