//! The host of the job that is running on this thread.

use std::cell::Cell;

use runtime_core::Limits;
use runtime_core::engine::{Answer, CallError, Client, Request};
use runtime_core::fs::Errno;

thread_local! {
    /// An engine's native callbacks have no way to pass it on, so [`execute`](crate::execute) leaves it here.
    static HOST: Cell<&'static dyn Client> = const { Cell::new(&NoHost) };
}

pub(crate) fn host() -> &'static dyn Client {
    HOST.get()
}

pub(crate) fn connect(client: &'static dyn Client) {
    HOST.set(client);
}

/// While an engine boots.
struct NoHost;

impl Client for NoHost {
    fn request(&self, _: Request) -> Result<Answer, CallError> {
        Err(Errno::ENOSYS.into())
    }

    fn limits(&self) -> Limits {
        Limits::default()
    }

    fn is_interrupted(&self) -> bool {
        false
    }
}
