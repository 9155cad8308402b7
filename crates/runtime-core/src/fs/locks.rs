//! Advisory locks on byte ranges, which SQLite uses to share a database.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::{Errno, FsResult};

/// Bounds the time and memory that one file's locks take. SQLite holds three for a connection.
const MAX_RANGES: usize = 4096;

/// How a range of a file is locked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LockKind {
    /// Not at all: `F_UNLCK`.
    Unlocked,
    /// Others may hold it too, but not exclusively: `F_RDLCK`.
    Shared,
    /// Nobody else may hold it: `F_WRLCK`.
    Exclusive,
}

/// The locks on one file that is kept in memory.
#[derive(Default)]
pub(super) struct LockTable(Mutex<Vec<Lock>>);

struct Lock {
    owner: u64,
    range: Range<u64>,
    kind: LockKind,
}

/// One open file's share of a [`LockTable`]. Dropping it releases its locks.
pub(super) struct LockOwner {
    table: Arc<LockTable>,
    id: u64,
}

impl LockOwner {
    pub(super) fn new(table: Arc<LockTable>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self { table, id: NEXT_ID.fetch_add(1, Relaxed) }
    }

    /// See [`MountFile::lock_range`](super::MountFile::lock_range).
    pub(super) fn lock(&self, range: Range<u64>, kind: LockKind) -> FsResult<bool> {
        let mut locks = self.table.0.lock();
        if self.conflict_in(&locks, &range, kind) != LockKind::Unlocked {
            return Ok(false);
        }
        let replaced = |lock: &Lock| lock.owner == self.id && overlap(&lock.range, &range);
        let mut added = Vec::new();
        for old in locks.iter().filter(|lock| replaced(lock)) {
            for rest in [old.range.start..range.start, range.end..old.range.end] {
                added.push(Lock { range: rest, ..*old });
            }
        }
        let freed = added.len() / 2;
        added.push(Lock { owner: self.id, range: range.clone(), kind });
        added.retain(|lock| !lock.range.is_empty() && lock.kind != LockKind::Unlocked);
        if locks.len() - freed + added.len() > MAX_RANGES {
            return Err(Errno::ENOLCK);
        }
        locks.retain(|lock| !replaced(lock));
        locks.extend(added);
        Ok(true)
    }

    /// See [`MountFile::conflicting_lock`](super::MountFile::conflicting_lock).
    pub(super) fn conflict(&self, range: Range<u64>, kind: LockKind) -> LockKind {
        self.conflict_in(&self.table.0.lock(), &range, kind)
    }

    fn conflict_in(&self, locks: &[Lock], range: &Range<u64>, kind: LockKind) -> LockKind {
        let conflicts = |lock: &&Lock| {
            let excludes = kind == LockKind::Exclusive || lock.kind == LockKind::Exclusive;
            kind != LockKind::Unlocked
                && excludes
                && lock.owner != self.id
                && overlap(&lock.range, range)
        };
        locks.iter().find(conflicts).map_or(LockKind::Unlocked, |lock| lock.kind)
    }
}

impl Drop for LockOwner {
    fn drop(&mut self) {
        self.table.0.lock().retain(|lock| lock.owner != self.id);
    }
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}
