//! The bytes that every SQLite locks, and what a lock on each means.

use std::ops::Range;

use runtime_core::fs::{Errno, Files, Handle, LockKind};

use super::{Error, Result};

const BASE: u64 = 0x4000_0000;
/// A writer that waits for readers to leave holds it, which keeps new ones out.
pub(super) const PENDING: Range<u64> = BASE..BASE + 1;
/// The one connection that may have a journal holds it.
pub(super) const RESERVED: Range<u64> = BASE + 1..BASE + 2;
/// Readers share it, and a writer holds it while it changes the file.
pub(super) const SHARED: Range<u64> = BASE + 2..BASE + 512;
/// The part of [`SHARED`] that guests lock to read a WAL database.
pub(super) const GUEST_READERS: Range<u64> = SHARED.start..SHARED.start + 1;
/// The rest, which other programs then hold alone: each for as long as it has the database open.
pub(super) const OTHER_PROGRAMS: Range<u64> = GUEST_READERS.end..SHARED.end;
pub(super) const ALL: Range<u64> = PENDING.start..SHARED.end;

/// In a `-shm` file, the first two read locks. While a reader shares the first no checkpoint
/// changes the database, and while it shares the second nobody starts the log again.
pub(super) const WAL_READERS: Range<u64> = 123..125;

/// How far a connection has locked its database.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Unlocked,
    Shared,
    Reserved,
    Pending,
    Exclusive,
}

impl TryFrom<i64> for Level {
    type Error = Errno;

    /// From SQLite's number. It never asks for `Pending`.
    fn try_from(number: i64) -> std::result::Result<Self, Errno> {
        match number {
            0 => Ok(Self::Unlocked),
            1 => Ok(Self::Shared),
            2 => Ok(Self::Reserved),
            4 => Ok(Self::Exclusive),
            _ => Err(Errno::EINVAL),
        }
    }
}

/// Sets a lock without waiting. SQLite's busy handler does that.
pub(super) async fn set(
    files: &Files,
    file: Handle,
    range: Range<u64>,
    kind: LockKind,
) -> Result<()> {
    if files.lock_range(file, range, kind).await? { Ok(()) } else { Err(Error::Busy) }
}
