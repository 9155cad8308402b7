//! The native module of runpen's Node package, whose JavaScript is in `package/`.
//!
//! The two halves exchange JSON over a [`Channel`]. JavaScript checks the types of arguments and
//! starts a request. That runs on this module's own threads, never on the event loop, and may ask
//! JavaScript for a tool call, a hook's verdict or room for output before it ends.

mod callbacks;
mod evaluate;
mod failure;
mod files;
mod peer;
mod reports;
mod requests;
mod settings;
mod workspace;

use std::ffi::OsString;
use std::sync::{Arc, LazyLock};

use napi::Env;
use napi::bindgen_prelude::{External, Uint8Array};
use napi_derive::napi;
use peer::{Listener, Peer};
use requests::Request;
use runpen::engine::offload;
use tokio::runtime::{Builder, Runtime};
use workspace::{Handle, OpenWorkspace};

/// Not napi's, which ends with a worker thread while the engines' pools still need it.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let runtime = Builder::new_multi_thread().thread_name("runpen").enable_all().build();
    runtime.expect("the system gives threads")
});

/// The link to one JavaScript thread.
#[napi]
pub struct Channel(Arc<Peer>);

runpen::opaque_debug!(Channel);

#[napi]
#[allow(clippy::missing_errors_doc, reason = "only the package's own JavaScript calls these")]
impl Channel {
    /// `listener` gets every event, and does not keep the process alive.
    #[napi(constructor)]
    pub fn new(env: Env, listener: Listener) -> napi::Result<Self> {
        let peer = Arc::new(Peer::new(listener));
        env.add_env_cleanup_hook(peer.clone(), |peer| peer.leave())?;
        Ok(Self(peer))
    }

    /// Makes a workspace, which JavaScript knows as `id`. An error's message is JSON.
    #[napi]
    pub fn open(&self, id: i64, settings: String) -> napi::Result<External<Handle>> {
        let _entered = RUNTIME.enter();
        match OpenWorkspace::new(&self.0, id, &settings) {
            Ok(open) => Ok(External::new(Handle::new(open))),
            Err(failure) => Err(napi::Error::from_reason(failure.to_json())),
        }
    }

    /// Starts the request `id`, which ends with the event `done` or `failed`.
    #[napi]
    pub fn start(
        &self,
        handle: &External<Handle>,
        id: i64,
        operation: String,
        json: String,
        bytes: Option<Uint8Array>,
    ) {
        let open = handle.get(operation == "close");
        // Copied now, since JavaScript may change them once this returns.
        let bytes = bytes.map(|bytes| bytes.to_vec());
        let cancel = open.as_ref().map(|open| open.closing.child_token()).unwrap_or_default();
        let request = Request { id, operation, json, bytes, cancel: cancel.clone() };
        self.0.spawn(id, cancel, async move { requests::perform(open.as_deref(), request).await });
    }

    /// Stops the guest of the request `id`, which then ends as usual.
    #[napi]
    pub fn cancel(&self, id: i64) {
        self.0.cancel(id);
    }

    /// Answers the question `id` with a value as JSON, or with an error's message.
    #[napi]
    pub fn answer(&self, id: i64, is_error: bool, text: String) {
        self.0.answer(id, if is_error { Err(text) } else { Ok(text) });
    }
}

/// Runs the `runpen` command on this thread, and returns its exit code.
#[napi(js_name = "main")]
pub fn run_command(args: Vec<String>) -> i32 {
    runpen_cli::main(args.into_iter().map(OsString::from))
}

/// Does a large conversion on another thread, so that this one goes on serving other calls.
async fn convert<T: Send + 'static>(
    is_large: bool,
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    if is_large { offload(work).await } else { work() }
}
