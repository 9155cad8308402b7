//! Reaps every pool's processes as the host exits. The kernel would kill them anyway, but leave them
//! to the init process, and a container's often reaps nothing.

use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// The longest that an exit is held up.
const PATIENCE: Duration = Duration::from_secs(1);

/// How to close a keeper's thread, and a channel that disconnects when it has ended.
type Entry = (Box<dyn Fn() + Send>, Receiver<()>);

static KEEPERS: Mutex<Vec<Entry>> = Mutex::new(Vec::new());
static HOST: OnceLock<u32> = OnceLock::new();

pub(super) fn enrol(close: impl Fn() + Send + 'static, ended: Receiver<()>) {
    HOST.get_or_init(|| {
        crate::sys::process::at_exit(close_all);
        std::process::id()
    });
    let mut keepers = KEEPERS.lock();
    keepers.retain(|(_, ended)| ended.try_recv() == Err(TryRecvError::Empty));
    keepers.push((Box::new(close), ended));
}

extern "C" fn close_all() {
    // A fork of the host has none of these threads.
    if HOST.get() != Some(&std::process::id()) {
        return;
    }
    let (keepers, started) = (std::mem::take(&mut *KEEPERS.lock()), Instant::now());
    keepers.iter().for_each(|(close, _)| close());
    for (_, ended) in keepers {
        ended.recv_timeout(PATIENCE.saturating_sub(started.elapsed())).ok();
    }
}
