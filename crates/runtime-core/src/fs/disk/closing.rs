//! Closing a file without releasing the host's own locks on it.
//!
//! POSIX releases all of a process's classic locks on a file when that process closes any
//! descriptor of it. So if the application has a SQLite transaction open, a guest that closed the
//! same database would unlock it for every other program. Such a descriptor is parked until the
//! locks are gone, and is used again meanwhile so that parked ones cannot pile up.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use super::fcntl::{get_lock, set_lock};
use crate::fs::{LockKind, OpenOptions};

static PARKED: Mutex<Vec<(File, Access)>> = Mutex::new(Vec::new());
static ANY_PARKED: AtomicBool = AtomicBool::new(false);

/// What an open descriptor can do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Access {
    read: bool,
    write: bool,
    append: bool,
}

impl From<OpenOptions> for Access {
    fn from(OpenOptions { read, write, append, .. }: OpenOptions) -> Self {
        Self { read, write, append }
    }
}

pub(super) fn close(file: File, access: Access) {
    let must_wait = is_locked_by_this_process(&file);
    if must_wait || ANY_PARKED.load(Relaxed) {
        let mut parked = PARKED.lock();
        parked.retain(|(file, _)| is_locked_by_this_process(file));
        if must_wait {
            set_lock(&file, 0..u64::MAX, LockKind::Unlocked).ok();
            file.unlock().ok();
            parked.push((file, access));
        }
        ANY_PARKED.store(!parked.is_empty(), Relaxed);
    }
}

/// A parked descriptor of the file whose device and inode `identify` gives.
pub(super) fn unpark(
    access: Access,
    identify: impl FnOnce() -> Option<(u64, u64)>,
) -> Option<File> {
    let identity = ANY_PARKED.load(Relaxed).then(identify)??;
    let mut parked = PARKED.lock();
    let index = parked.iter().position(|(file, has)| {
        *has == access && file.metadata().is_ok_and(|found| (found.dev(), found.ino()) == identity)
    })?;
    Some(parked.swap_remove(index).0)
}

/// The kernel names one holder of a range, so this looks on either side of each that is another's.
fn is_locked_by_this_process(file: &File) -> bool {
    const MAX_LOOKS: usize = 16;
    let mut next = Some(0..u64::MAX);
    let mut later = Vec::new();
    for _ in 0..MAX_LOOKS {
        let Some(range) = next.take().or_else(|| later.pop()) else { break };
        match get_lock(file, range.clone(), LockKind::Exclusive) {
            Ok(held) if held.kind == LockKind::Unlocked => {}
            Ok(held) if held.pid == std::process::id() as libc::pid_t => return true,
            Ok(held) => {
                let sides = [range.start..held.range.start, held.range.end..range.end];
                later.extend(sides.into_iter().filter(|side| !side.is_empty()));
            }
            Err(_) => break,
        }
    }
    false
}
