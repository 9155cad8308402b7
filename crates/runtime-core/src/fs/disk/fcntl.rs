//! Locks on byte ranges of a host file.
//!
//! They are open file description locks (`F_OFD_SETLK`): each belongs to one open file rather than
//! to the process, so guests exclude each other, and they conflict with the classic locks that the
//! host's SQLite takes. Neither std nor rustix offers them.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;

use crate::fs::LockKind;

/// Who holds a lock, and how.
pub(super) struct Holder {
    pub(super) kind: LockKind,
    pub(super) range: Range<u64>,
    /// For a classic lock, its process.
    pub(super) pid: libc::pid_t,
}

/// Sets or releases a lock without waiting. `false` if another holder is in the way.
pub(super) fn set_lock(file: &File, range: Range<u64>, kind: LockKind) -> io::Result<bool> {
    match call(file, libc::F_OFD_SETLK, range, kind) {
        Ok(_) => Ok(true),
        Err(error) if matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) => {
            Ok(false)
        }
        Err(error) => Err(error),
    }
}

/// A lock that would be in the way of this one. Its kind is `Unlocked` if there is none.
pub(super) fn get_lock(file: &File, range: Range<u64>, kind: LockKind) -> io::Result<Holder> {
    let found = call(file, libc::F_OFD_GETLK, range, kind)?;
    let kind = match found.l_type.into() {
        libc::F_RDLCK => LockKind::Shared,
        libc::F_WRLCK => LockKind::Exclusive,
        _ => LockKind::Unlocked,
    };
    let start = found.l_start as u64;
    let end = if found.l_len == 0 { u64::MAX } else { start + found.l_len as u64 };
    Ok(Holder { kind, range: start..end, pid: found.l_pid })
}

fn call(
    file: &File,
    command: libc::c_int,
    range: Range<u64>,
    kind: LockKind,
) -> io::Result<libc::flock> {
    let kind = match kind {
        LockKind::Unlocked => libc::F_UNLCK,
        LockKind::Shared => libc::F_RDLCK,
        LockKind::Exclusive => libc::F_WRLCK,
    };
    let start = i64::try_from(range.start).map_err(|_| io::ErrorKind::InvalidInput)?;
    let mut lock = libc::flock {
        l_type: kind as libc::c_short,
        l_whence: libc::SEEK_SET as libc::c_short,
        l_start: start,
        // 0 reaches to the end of any file.
        l_len: i64::try_from(range.end).map_or(0, |end| end - start),
        l_pid: 0,
    };
    // SAFETY: the descriptor is open, and both commands take a pointer to one `flock`.
    match unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut lock) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(lock),
    }
}
