//! A guest's file locks, taken on the bridge so that the host and other guests see them.
//!
//! The bridge's locks belong to a handle, and `fcntl`'s to a process. So each process that locks a
//! file gets one handle to hold all its locks: the one that it used, unless another process has that.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use fuser::{INodeNo, LockOwner};
use runtime_core::fs::{Errno, Files, FsResult, Handle, LockKind, OpenOptions};

const WHOLE_FILE: Range<u64> = 0..i64::MAX as u64 + 1;
/// Each connection to a WAL database locks this byte of the `-shm` file, which it maps.
const WAL_IN_USE: Range<u64> = 128..129;
/// Where a guest's processes hold that byte among themselves.
const WAL_IN_USE_WITHIN_GUEST: Range<u64> = (1 << 40)..(1 << 40) + 1;

/// A connection locks some of these bytes of the `-shm` file for each transaction.
const WAL_TRANSACTION: Range<u64> = 120..128;
/// Each connection locks these bytes of the database before it reads anything.
const DATABASE_IN_USE: Range<u64> = 0x4000_0002..0x4000_0200;

/// Who asks, and about which file.
pub(super) struct Asker {
    pub(super) node: INodeNo,
    pub(super) owner: LockOwner,
    pub(super) file: Handle,
    /// `None` once the file has lost its name.
    pub(super) path: Option<PathBuf>,
}

/// What is asked for.
#[derive(Clone)]
pub(super) enum Lock {
    /// As `fcntl` takes.
    Range(Range<u64>, LockKind),
    /// As `flock` takes.
    Whole(LockKind),
}

#[derive(Default)]
pub(super) struct Locks(HashMap<INodeNo, FileLocks>);

#[derive(Default)]
struct FileLocks {
    /// By [`LockOwner`].
    holders: HashMap<u64, Holder>,
    /// The guest's `flock` locks. Towards others they are one exclusive lock, which `whole` holds.
    flocks: HashMap<Handle, LockKind>,
    whole: Option<Handle>,
    /// Holds [`WAL_IN_USE`] exclusively, since a mapping over FUSE shares no memory with others.
    wal: Option<Handle>,
}

struct Holder {
    /// The guest's handle that was first asked through.
    origin: Handle,
    /// That one, or a new one.
    handle: Handle,
}

impl Locks {
    /// Sets or releases a lock. `false` if another is in the way.
    pub(super) async fn set(&mut self, files: &Files, asker: &Asker, lock: Lock) -> FsResult<bool> {
        let locks = self.0.entry(asker.node).or_default();
        let (range, kind) = match lock {
            Lock::Whole(kind) => return locks.flock(files, asker, kind).await,
            Lock::Range(WHOLE_FILE, LockKind::Unlocked) => {
                self.release_owner(files, asker.node, asker.owner).await;
                return Ok(true);
            }
            Lock::Range(range, kind) => (range, kind),
        };
        if kind != LockKind::Unlocked && locks.is_shared_wal(files, asker, &range).await? {
            return Ok(false);
        }
        let Some(range) = locks.within_guest(files, asker, range).await? else { return Ok(false) };
        match files.lock_range(locks.holder(files, asker).await?, range, kind).await {
            // The process holds locks through a handle that is not open for this kind.
            Err(Errno::EBADF) => Err(Errno::ENOLCK),
            done => done,
        }
    }

    /// The kind of a lock that is in the way of this one, or `Unlocked`.
    pub(super) async fn conflict(
        &mut self,
        files: &Files,
        asker: &Asker,
        range: Range<u64>,
        kind: LockKind,
    ) -> FsResult<LockKind> {
        let locks = self.0.entry(asker.node).or_default();
        match locks.within_guest(files, asker, range).await? {
            Some(range) => {
                files.conflicting_lock(locks.holder(files, asker).await?, range, kind).await
            }
            None => Ok(LockKind::Exclusive),
        }
    }

    /// A process loses its locks on a file when it closes any descriptor of that file.
    pub(super) async fn release_owner(&mut self, files: &Files, node: INodeNo, owner: LockOwner) {
        if let Some(holder) = self.0.get_mut(&node).and_then(|locks| locks.holders.remove(&owner.0))
        {
            files.lock_range(holder.handle, WHOLE_FILE, LockKind::Unlocked).await.ok();
            holder.close(files);
        }
    }

    /// Forgets a handle that is about to be closed. `is_last` says that the file has no other.
    pub(super) fn release_file(
        &mut self,
        files: &Files,
        node: INodeNo,
        file: Handle,
        is_last: bool,
    ) {
        let Some(locks) = self.0.get_mut(&node) else { return };
        for (_, holder) in locks.holders.extract_if(|_, holder| holder.origin == file) {
            holder.close(files);
        }
        locks.drop_flock(files, file);
        if is_last && let Some(wal) = self.0.remove(&node).and_then(|locks| locks.wal) {
            files.close(wal).ok();
        }
    }
}

impl FileLocks {
    async fn holder(&mut self, files: &Files, asker: &Asker) -> FsResult<Handle> {
        if let Some(holder) = self.holders.get(&asker.owner.0) {
            return Ok(holder.handle);
        }
        let handle = match self.holders.values().any(|holder| holder.handle == asker.file) {
            true => asker.open_for_any_lock(files).await?,
            false => asker.file,
        };
        self.holders.insert(asker.owner.0, Holder { origin: asker.file, handle });
        Ok(handle)
    }

    /// Whether SQLite asks for `range` to use a WAL database that the host has open. An overlay
    /// would grant it, and the guest would then take the host's log for its own.
    async fn is_shared_wal(
        &self,
        files: &Files,
        asker: &Asker,
        range: &Range<u64>,
    ) -> FsResult<bool> {
        let Some(path) = &asker.path else { return Ok(false) };
        if *range == DATABASE_IN_USE {
            let mut index = path.clone().into_os_string();
            index.push("-shm");
            return has_connections(files, index.as_ref()).await;
        }
        let is_on_overlay = || {
            let found = files.dispatch().resolver().resolve(path);
            found.is_some_and(|(point, _)| point.overlay().is_some())
        };
        // There the guest's lock does not keep the host from opening the database later.
        let Some(wal) =
            self.wal.filter(|_| WAL_TRANSACTION.contains(&range.start) && is_on_overlay())
        else {
            return Ok(false);
        };
        // That lock would hide the host's.
        files.lock_range(wal, WAL_IN_USE, LockKind::Unlocked).await?;
        let is_shared = has_connections(files, path).await;
        let is_regained = files.lock_range(wal, WAL_IN_USE, LockKind::Exclusive).await?;
        Ok(is_shared? || !is_regained)
    }

    /// The range to lock for `range`. `None` for a WAL database that others have open.
    async fn within_guest(
        &mut self,
        files: &Files,
        asker: &Asker,
        range: Range<u64>,
    ) -> FsResult<Option<Range<u64>>> {
        let is_index = |path: &PathBuf| path.as_os_str().as_encoded_bytes().ends_with(b"-shm");
        if range != WAL_IN_USE || !asker.path.as_ref().is_some_and(is_index) {
            return Ok(Some(range));
        }
        if self.wal.is_none() {
            let handle = asker.open_for_any_lock(files).await?;
            let is_alone = match files.lock_range(handle, WAL_IN_USE, LockKind::Exclusive).await {
                // On a read-only mount it can only look.
                Err(Errno::EBADF) => {
                    let other =
                        files.conflicting_lock(handle, WAL_IN_USE, LockKind::Exclusive).await;
                    other.map(|other| other == LockKind::Unlocked)
                }
                taken => taken,
            };
            self.wal = keep_if(files, handle, is_alone)?;
        }
        Ok(self.wal.map(|_| WAL_IN_USE_WITHIN_GUEST))
    }

    async fn flock(&mut self, files: &Files, asker: &Asker, kind: LockKind) -> FsResult<bool> {
        let excludes = |(file, held): (&Handle, &LockKind)| {
            *file != asker.file && [kind, *held].contains(&LockKind::Exclusive)
        };
        // As in Linux, a lock that cannot be converted is lost, so that two who try do not deadlock.
        if kind == LockKind::Unlocked || self.flocks.iter().any(excludes) {
            self.drop_flock(files, asker.file);
            return Ok(kind == LockKind::Unlocked);
        }
        // Nobody else can open a file without a name.
        if self.whole.is_none() && asker.path.is_some() {
            let handle = asker.open(files, OpenOptions::READ).await?;
            self.whole = keep_if(files, handle, files.try_lock(handle).await)?;
            if self.whole.is_none() {
                return Ok(false);
            }
        }
        self.flocks.insert(asker.file, kind);
        Ok(true)
    }

    fn drop_flock(&mut self, files: &Files, file: Handle) {
        self.flocks.remove(&file);
        if let Some(whole) = self.whole.take_if(|_| self.flocks.is_empty()) {
            files.close(whole).ok();
        }
    }
}

/// Whether a program that shares memory through the `-shm` file at `index` has it open.
async fn has_connections(files: &Files, index: &Path) -> FsResult<bool> {
    let Ok(handle) = files.open(index, OpenOptions::READ).await else { return Ok(false) };
    let found = files.conflicting_lock(handle, WAL_IN_USE, LockKind::Exclusive).await;
    files.close(handle).ok();
    Ok(found? == LockKind::Shared)
}

/// `handle` if it got its lock. Otherwise it is closed.
fn keep_if(files: &Files, handle: Handle, is_locked: FsResult<bool>) -> FsResult<Option<Handle>> {
    if is_locked != Ok(true) {
        files.close(handle).ok();
    }
    Ok(is_locked?.then_some(handle))
}

impl Holder {
    fn close(self, files: &Files) {
        if self.handle != self.origin {
            files.close(self.handle).ok();
        }
    }
}

impl Asker {
    async fn open(&self, files: &Files, options: OpenOptions) -> FsResult<Handle> {
        let path = self.path.as_ref().ok_or(Errno::ENOLCK)?;
        files.open(path, OpenOptions { no_follow: true, ..options }).await
    }

    async fn open_for_any_lock(&self, files: &Files) -> FsResult<Handle> {
        match self.open(files, OpenOptions { write: true, ..OpenOptions::READ }).await {
            Err(_) => self.open(files, OpenOptions::READ).await,
            opened => opened,
        }
    }
}
