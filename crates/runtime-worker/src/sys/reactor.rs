//! Waiting for a socket in tokio.

use std::io;
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// Registers `socket` with the current runtime until the result is dropped.
pub(crate) fn watch(socket: Arc<UnixStream>) -> io::Result<AsyncFd<Arc<UnixStream>>> {
    // SAFETY: the `AsyncFd` owns a share of the socket, which keeps its one descriptor open.
    Ok(unsafe { AsyncFd::register_with_interest(socket, Interest::READABLE) }?)
}
