//! One connection's database file, and SQLite's locking protocol on it.

use std::ops::Range;

use runtime_core::fs::LockKind::{self, Exclusive, Shared, Unlocked};
use runtime_core::fs::{Errno, Files, Handle};

use super::locks::{self, ALL, GUEST_READERS, Level, OTHER_PROGRAMS, PENDING, RESERVED, SHARED};
use super::snapshot::{self, Snapshot};
use super::{Error, Result, read_fully};

/// SQLite reads this much before it takes any lock.
const HEADER_BYTES: usize = 100;
const MAGIC: &[u8] = b"SQLite format 3\0";
/// The header's format versions, for writing and for reading.
const VERSIONS: Range<usize> = 18..20;
const WAL_VERSION: u8 = 2;

pub(super) struct Database {
    file: Handle,
    level: Level,
    /// The file had no header when this transaction began.
    is_new: bool,
    /// Present for a WAL database.
    wal: Option<Box<Snapshot>>,
}

impl Database {
    pub(super) fn new(file: Handle) -> Self {
        Self { file, level: Level::Unlocked, is_new: false, wal: None }
    }

    /// The host memory that it holds.
    pub(super) fn held_bytes(&self) -> u64 {
        self.wal.as_ref().map_or(0, |wal| wal.held_bytes())
    }

    /// Raises the lock. It may hold `room` bytes of host memory afterwards.
    pub(super) async fn lock(&mut self, files: &Files, wanted: Level, room: u64) -> Result<()> {
        let locked = match (self.level, wanted) {
            (level, _) if level >= wanted => return Ok(()),
            (Level::Unlocked, Level::Shared) => self.share(files, room).await,
            (Level::Shared, Level::Reserved) => self.reserve(files, room).await,
            (Level::Shared | Level::Reserved | Level::Pending, Level::Exclusive) => {
                self.exclude(files, room).await
            }
            _ => return Err(Errno::EINVAL.into()),
        };
        match locked {
            Ok(()) => self.level = wanted,
            // A writer keeps what it has, so that it gets its turn.
            Err(Error::Busy) if self.level >= Level::Reserved => {}
            Err(_) => self.release(files, self.level.min(Level::Reserved)).await?,
        }
        locked
    }

    pub(super) async fn unlock(&mut self, files: &Files, wanted: Level) -> Result<()> {
        if self.level > wanted && wanted <= Level::Shared {
            self.release(files, wanted).await?;
        }
        Ok(())
    }

    /// Whether some connection is writing, so that a journal is live and must not be rolled back.
    pub(super) async fn is_reserved(&self, files: &Files) -> Result<bool> {
        Ok(self.level > Level::Shared
            || files.conflicting_lock(self.file, RESERVED, Exclusive).await? != Unlocked)
    }

    pub(super) async fn size(&self, files: &Files) -> Result<u64> {
        match self.wal.as_ref().filter(|_| self.level > Level::Unlocked).and_then(|wal| wal.size())
        {
            Some(size) => Ok(size),
            // SQLite once made empty databases one byte long on some systems.
            None => {
                Ok(Some(files.fstat(self.file).await?.size).filter(|&size| size != 1).unwrap_or(0))
            }
        }
    }

    /// Returns `false`, with the rest of `buffer` zeroed, if the file ends first.
    pub(super) async fn read(
        &mut self,
        files: &Files,
        buffer: &mut [u8],
        offset: u64,
    ) -> Result<bool> {
        let count = match &mut self.wal {
            Some(wal) if self.level > Level::Unlocked => wal.read(files, buffer, offset).await?,
            _ => read_fully(files, self.file, buffer, offset).await?,
        };
        let is_first_page = offset == 0 && count > HEADER_BYTES && buffer.starts_with(MAGIC);
        if self.level == Level::Unlocked && is_first_page && buffer[VERSIONS][1] == WAL_VERSION {
            snapshot::check_has_no_log(files, self.file).await?;
        }
        buffer[count..].fill(0);
        Ok(count == buffer.len())
    }

    pub(super) async fn write(
        &mut self,
        files: &Files,
        data: &mut [u8],
        offset: u64,
    ) -> Result<()> {
        if let (0, Level::Exclusive, Some(versions)) = (offset, self.level, data.get_mut(VERSIONS))
        {
            if self.wal.is_some() {
                // `VACUUM` and a backup bring a header of their own.
                versions.fill(WAL_VERSION);
            } else if versions[1] == WAL_VERSION {
                self.wal = Some(Snapshot::new(files, self.file)?.into());
            }
        }
        Ok(files.write_at(self.file, data, offset).await?)
    }

    pub(super) fn end_snapshot(&mut self, files: &Files) {
        if let Some(wal) = &mut self.wal {
            wal.end(files);
        }
    }

    async fn share(&mut self, files: &Files, room: u64) -> Result<()> {
        self.set(files, PENDING, Shared).await?;
        self.set(files, GUEST_READERS, Shared).await?;
        let mut header = [0; VERSIONS.end];
        self.is_new = read_fully(files, self.file, &mut header, 0).await? <= 1;
        if header[VERSIONS][1] == WAL_VERSION {
            self.set(files, PENDING, Unlocked).await?;
            let wal = match &mut self.wal {
                Some(wal) => wal,
                none => none.insert(Snapshot::new(files, self.file)?.into()),
            };
            return wal.begin(files, room).await;
        }
        self.wal = None;
        self.set(files, SHARED, Shared).await?;
        self.set(files, PENDING, Unlocked).await
    }

    async fn reserve(&mut self, files: &Files, room: u64) -> Result<()> {
        self.set(files, RESERVED, Exclusive).await?;
        self.keep_other_programs_out(files, room).await
    }

    async fn exclude(&mut self, files: &Files, room: u64) -> Result<()> {
        match self.level {
            // It is rolling back the journal of a writer that died.
            Level::Shared => self.keep_other_programs_out(files, room).await?,
            _ => {
                self.set(files, PENDING, Exclusive).await?;
                self.level = Level::Pending;
            }
        }
        self.set(files, SHARED, Exclusive).await?;
        match &mut self.wal {
            Some(wal) => wal.checkpoint(files).await,
            // The log of a database that was deleted would be applied to this one.
            None if self.is_new => snapshot::remove_stale_log(files, self.file).await,
            None => Ok(()),
        }
    }

    /// Programs that write a WAL database take no notice of `RESERVED`.
    async fn keep_other_programs_out(&mut self, files: &Files, room: u64) -> Result<()> {
        let Some(wal) = &mut self.wal else { return Ok(()) };
        if !files.lock_range(self.file, OTHER_PROGRAMS, Exclusive).await? {
            return Err(Error::WalInUse);
        }
        wal.check_is_latest(files, room).await
    }

    /// Gives up every lock that `level` does not need.
    async fn release(&mut self, files: &Files, level: Level) -> Result<()> {
        self.level = level;
        if level == Level::Unlocked {
            self.end_snapshot(files);
            return self.set(files, ALL, Unlocked).await;
        }
        self.set(files, GUEST_READERS, Shared).await?;
        match (&self.wal, level) {
            (None, _) => self.set(files, OTHER_PROGRAMS, Shared).await?,
            (Some(_), Level::Shared) => self.set(files, OTHER_PROGRAMS, Unlocked).await?,
            (Some(_), _) => {}
        }
        if level == Level::Shared {
            self.set(files, RESERVED, Unlocked).await?;
        }
        self.set(files, PENDING, Unlocked).await
    }

    async fn set(&self, files: &Files, range: Range<u64>, kind: LockKind) -> Result<()> {
        locks::set(files, self.file, range, kind).await
    }
}
