//! Streamable HTTP, with an agent for each client.

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderValue, Request, Response, StatusCode, header, uri::Authority};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper_util::rt::{TokioIo, TokioTimer};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use runpen::agent::Agent;
use runpen::{CancellationToken, Config};
use subtle::ConstantTimeEq;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_util::task::TaskTracker;

use super::handler::{Admit, Handler};
use crate::Error;

/// Where the command reads [`HttpOptions::token`]. Tool servers do not inherit it.
pub const TOKEN_VARIABLE: &str = "RUNPEN_MCP_TOKEN";

/// Room for the longest source.
const MAX_BODY_BYTES: usize = 20 << 20;
const MAX_CONNECTIONS: usize = 1024;
const MIN_TOKEN_BYTES: usize = 16;
const HEADER_TIME: Duration = Duration::from_secs(30);
const PATH: &str = "/mcp";

/// The settings of an [`HttpServer`].
#[derive(Clone)]
#[non_exhaustive]
pub struct HttpOptions {
    /// The bearer token that each request must have. It is needed unless the address is loopback.
    pub token: Option<String>,
    /// The names that clients may reach it by, beyond `localhost` and its addresses.
    pub hosts: Vec<String>,
    /// Clients at once. One more is refused. Default: 64.
    pub max_clients: usize,
}

runpen::opaque_debug!(HttpOptions);

impl Default for HttpOptions {
    fn default() -> Self {
        Self { token: None, hosts: Vec::new(), max_clients: 64 }
    }
}

/// A socket that is ready to serve MCP. Each client gets a workspace of its own.
#[derive(Debug)]
pub struct HttpServer {
    listener: TcpListener,
    gate: Gate,
}

/// What a request must pass.
#[derive(Debug)]
struct Gate {
    address: SocketAddr,
    options: HttpOptions,
}

impl HttpServer {
    /// Listens on `address`.
    ///
    /// # Errors
    ///
    /// If it cannot, or the token is missing where it is needed or is shorter than 16 bytes.
    pub async fn bind(address: SocketAddr, options: HttpOptions) -> Result<Self, Error> {
        match &options.token {
            None if !address.ip().is_loopback() => {
                let needed = format!("{address} is not a loopback address, so it needs a token");
                return Err(Error::Invalid(needed));
            }
            Some(token) if token.len() < MIN_TOKEN_BYTES => {
                return Err(Error::Invalid(format!(
                    "a token needs at least {MIN_TOKEN_BYTES} characters"
                )));
            }
            _ => {}
        }
        let failed = |error| Error::Failed(format!("cannot listen on {address}: {error}"));
        let listener = TcpListener::bind(address).await.map_err(failed)?;
        let address = listener.local_addr().map_err(failed)?;
        Ok(Self { listener, gate: Gate { address, options } })
    }

    /// What to give clients.
    pub fn url(&self) -> String {
        format!("http://{}{PATH}", self.gate.address)
    }

    /// Serves until `stop` is cancelled. A client's agent is closed and given to `on_leave` when the
    /// client ends its session, has been idle for the agent's `session_idle`, or the server stops.
    pub async fn serve<F: Future<Output = ()> + Send + 'static>(
        self,
        config: Config,
        on_leave: impl Fn(Agent) -> F + Send + Sync + 'static,
        stop: CancellationToken,
    ) {
        let Self { listener, gate } = self;
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(config.agent.session_idle);
        // The gate checks `Host`, and knows more than a list can say.
        let settings = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_max_request_body_bytes(MAX_BODY_BYTES)
            .with_cancellation_token(stop.child_token());
        let clients = TaskTracker::new();
        let admit = admission(config, gate.options.max_clients, on_leave, &clients, &stop);
        let make = move || Ok(Arc::new(Handler::admitting(admit.clone())));
        let service = StreamableHttpService::new(make, Arc::new(sessions), settings);
        let shared = Arc::new((gate, service));

        let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        let accept = async {
            while let Ok(place) = places.clone().acquire_owned().await {
                let Ok((stream, _)) = listener.accept().await else {
                    // The process is out of descriptors, or the client has already gone.
                    tokio::time::sleep(Duration::from_millis(50)).await;
                    continue;
                };
                stream.set_nodelay(true).ok();
                let shared = shared.clone();
                tokio::spawn(stop.clone().run_until_cancelled_owned(async move {
                    let (gate, service) = &*shared;
                    let requests = hyper::service::service_fn(async |request| {
                        Ok::<_, Infallible>(match gate.check(&request) {
                            Ok(()) => answer(service, request).await,
                            Err((status, reason)) => refusal(status, reason),
                        })
                    });
                    let mut http = hyper::server::conn::http1::Builder::new();
                    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIME);
                    http.serve_connection(TokioIo::new(stream), requests).await.ok();
                    drop(place);
                }));
            }
        };
        stop.run_until_cancelled(accept).await;
        clients.close();
        clients.wait().await;
    }
}

async fn answer(
    service: &StreamableHttpService<Arc<Handler>, LocalSessionManager>,
    request: Request<hyper::body::Incoming>,
) -> Response<BoxBody<Bytes, Infallible>> {
    let is_leaving = request.method() == http::Method::DELETE;
    let mut response = service.handle(request).await;
    // The official Python client takes "accepted" for a failure to leave.
    if is_leaving && response.status() == StatusCode::ACCEPTED {
        *response.status_mut() = StatusCode::OK;
    }
    response
}

fn admission<F: Future<Output = ()> + Send + 'static>(
    config: Config,
    max_clients: usize,
    on_leave: impl Fn(Agent) -> F + Send + Sync + 'static,
    clients: &TaskTracker,
    stop: &CancellationToken,
) -> Admit {
    let on_leave = Arc::new(on_leave);
    let clients = clients.clone();
    let stop = stop.clone();
    Arc::new(move |gone| {
        if clients.len() >= max_clients {
            return Err(format!(
                "the server already has {max_clients} clients, which is its limit"
            ));
        }
        // The cause may name a path of the host.
        let workspace = config.workspace().map_err(|_| "the server cannot open its folders")?;
        let agent = config.agent(workspace);
        let leaving = agent.clone();
        let on_leave = on_leave.clone();
        let stop = stop.clone();
        clients.spawn(async move {
            stop.run_until_cancelled(gone.cancelled()).await;
            leaving.close().await;
            on_leave(leaving).await;
        });
        Ok(agent)
    })
}

impl Gate {
    fn check<B>(&self, request: &Request<B>) -> Result<(), (StatusCode, &'static str)> {
        let text = |name| request.headers().get(name).map(|it| it.to_str().unwrap_or_default());
        let host = text(header::HOST).and_then(|host| host.parse::<Authority>().ok());
        let Some(host) = host.filter(|host| self.is_known(host.host())) else {
            return Err((StatusCode::FORBIDDEN, "this server is not known by that Host"));
        };
        if text(header::ORIGIN).is_some_and(|origin| !is_same_origin(origin, &host)) {
            return Err((StatusCode::FORBIDDEN, "requests from another Origin are refused"));
        }
        if let Some(token) = &self.options.token {
            let given = text(header::AUTHORIZATION).and_then(|value| value.split_once(' '));
            let given = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
            if !given.is_some_and(|(_, given)| given.as_bytes().ct_eq(token.as_bytes()).into()) {
                return Err((StatusCode::UNAUTHORIZED, "the bearer token is missing or wrong"));
            }
        }
        match request.uri().path().trim_end_matches('/') {
            PATH | "" => Ok(()),
            _ => Err((StatusCode::NOT_FOUND, "the server is at /mcp")),
        }
    }

    /// An attacker's page can point a name of theirs at this server, but not an address.
    fn is_known(&self, host: &str) -> bool {
        is_loopback(host)
            || (address_of(host).is_some() && !self.address.ip().is_loopback())
            || self.options.hosts.iter().any(|known| known.eq_ignore_ascii_case(host))
    }
}

fn address_of(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost") || address_of(host).is_some_and(|it| it.is_loopback())
}

fn is_same_origin(origin: &str, host: &Authority) -> bool {
    let origin = origin.strip_prefix("http://").or(origin.strip_prefix("https://"));
    origin.and_then(|origin| origin.parse::<Authority>().ok()).is_some_and(|origin| {
        let are_loopback = is_loopback(origin.host()) && is_loopback(host.host());
        origin == *host || (are_loopback && origin.port_u16() == host.port_u16())
    })
}

fn refusal(status: StatusCode, reason: &'static str) -> Response<BoxBody<Bytes, Infallible>> {
    let mut response = Response::new(Full::from(reason).boxed());
    *response.status_mut() = status;
    if status == StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status(address: &str, headers: &[(&str, &str)]) -> u16 {
        let mut options = HttpOptions::default();
        options.hosts.push("sandbox.example".into());
        options.token = (!address.starts_with("127.")).then(|| "0123456789abcdef".into());
        let gate = Gate { address: address.parse().unwrap(), options };
        let request = Request::builder().uri(PATH);
        let request = headers.iter().fold(request, |it, (name, value)| it.header(*name, *value));
        gate.check(&request.body(()).unwrap()).map_or_else(|(status, _)| status.as_u16(), |()| 200)
    }

    #[test]
    fn a_web_page_cannot_reach_a_loopback_server() {
        for (host, origin, wanted) in [
            ("127.0.0.1:80", None, 200),
            ("[::1]:80", Some("http://localhost:80"), 200),
            ("sandbox.example", Some("https://sandbox.example"), 200),
            ("evil.example:80", None, 403),
            ("localhost.evil.example", None, 403),
            ("10.0.0.1:80", None, 403),
            ("localhost:80", Some("http://localhost:3000"), 403),
            ("localhost:80", Some("http://evil.example:80"), 403),
            ("localhost:80", Some("null"), 403),
        ] {
            let headers: Vec<_> =
                [("host", host)].into_iter().chain(origin.map(|it| ("origin", it))).collect();
            assert_eq!(status("127.0.0.1:80", &headers), wanted, "{headers:?}");
        }
    }

    #[test]
    fn another_address_takes_only_the_token() {
        for (given, wanted) in [
            ("Bearer 0123456789abcdef", 200),
            ("Bearer 0123456789abcde", 401),
            ("Basic 0123456789abcdef", 401),
            ("", 401),
        ] {
            assert_eq!(
                status("0.0.0.0:80", &[("host", "10.0.0.1"), ("authorization", given)]),
                wanted
            );
        }
    }
}
