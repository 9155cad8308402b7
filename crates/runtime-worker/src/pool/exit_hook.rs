//! Reaps every pool's processes as the host exits. The kernel would kill them anyway, but leave them
//! to the init process, and a container's often reaps nothing.

use std::sync::LazyLock;
use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::helper::PerProcess;

/// The longest that an exit is held up.
const TIMEOUT: Duration = Duration::from_secs(1);

/// How to close a reaper's thread, and a channel that disconnects when it has ended.
type Entry = (Box<dyn Fn() + Send>, Receiver<()>);

static REAPERS: LazyLock<PerProcess<Mutex<Vec<Entry>>>> = LazyLock::new(|| {
    crate::sys::process::at_exit(close_all);
    PerProcess::default()
});

pub(super) fn register(close: impl Fn() + Send + 'static, ended: Receiver<()>) {
    let mut reapers = REAPERS.get_or_init(Mutex::default).lock();
    reapers.retain(|(_, ended)| ended.try_recv() == Err(TryRecvError::Empty));
    reapers.push((Box::new(close), ended));
}

extern "C" fn close_all() {
    let reapers = std::mem::take(&mut *REAPERS.get_or_init(Mutex::default).lock());
    let started = Instant::now();
    for (close, _) in &reapers {
        close();
    }
    for (_, ended) in reapers {
        ended.recv_timeout(TIMEOUT.saturating_sub(started.elapsed())).ok();
    }
}
