//! Requests that wait for a lock. The bridge's locks never block, and the thread that serves the
//! guest must not either, so each is a task that tries again.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use fuser::{ReplyEmpty, RequestId};
use parking_lot::Mutex;
use runtime_core::CancellationToken;
use runtime_core::fs::Errno;

use super::locks::{Asker, Lock, Locks};
use super::tree::Tree;

const RETRY: Duration = Duration::from_millis(10);

pub(super) type SharedLocks = Arc<tokio::sync::Mutex<Locks>>;

#[derive(Default)]
pub(super) struct Waiting(Arc<Mutex<HashMap<RequestId, CancellationToken>>>);

impl Waiting {
    /// Replies once the lock is taken, the request is interrupted or the guest is dropped.
    pub(super) fn start(
        &self,
        tree: &Tree,
        locks: SharedLocks,
        request: RequestId,
        asker: Asker,
        lock: Lock,
        reply: ReplyEmpty,
    ) {
        let (files, waiting) = (tree.files.clone(), self.0.clone());
        let stop = tree.dropped.child_token();
        waiting.lock().insert(request, stop.clone());
        tree.runtime.spawn(async move {
            let errno = loop {
                if stop.run_until_cancelled(tokio::time::sleep(RETRY)).await.is_none() {
                    break Some(libc::EINTR);
                }
                match locks.lock().await.set(&files, &asker, lock.clone()).await {
                    Ok(false) => {}
                    done => break done.err().map(Errno::code),
                }
            };
            waiting.lock().remove(&request);
            match errno {
                Some(errno) => reply.error(fuser::Errno::from_i32(errno)),
                None => reply.ok(),
            }
        });
    }

    /// The process that made `request` got a signal.
    pub(super) fn interrupt(&self, request: RequestId) {
        if let Some(stop) = self.0.lock().get(&request) {
            stop.cancel();
        }
    }
}
