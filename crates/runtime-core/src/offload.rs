//! Moving long work off the thread that serves other calls.

use std::panic::resume_unwind;

use tokio::runtime::Handle;
use tokio::sync::oneshot;

/// Up to this much data is converted in a few milliseconds, which is not worth a thread.
pub const MAX_INLINE_BYTES: usize = 2 << 20;

/// Runs `work` on a blocking thread. It goes on to its end even if this future is dropped.
pub(crate) async fn run_to_end<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> T {
    let runtime = Handle::current();
    offload(move || runtime.block_on(work)).await
}

/// Runs `work` on a blocking thread. If this future is dropped, it stops at its next pause.
pub(crate) async fn run_while_awaited<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> T {
    let (_awaited, abandoned) = oneshot::channel::<()>();
    let done = run_to_end(async {
        tokio::select! {
            done = work => Some(done),
            _ = abandoned => None,
        }
    });
    done.await.expect("only dropping this future abandons the work")
}

/// Does `work` on a blocking thread, so that this one goes on serving other calls.
pub async fn offload<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(done) => done,
        Err(Ok(panic)) => resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}
