//! A WAL database as it was when a transaction began, while other programs go on writing to it.
//!
//! They append to the `-wal` file, and change the database only in a checkpoint. That needs a lock
//! in the `-shm` file, which a snapshot holds. If there is no such file yet, it looks again after
//! each read: nobody can remove one while the database is locked.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use runtime_core::fs::{Errno, Files, Handle, LockKind, OpenOptions, nanos_of};

use super::locks::{self, WAL_READERS};
use super::log::{Log, Position};
use super::{Error, Result, read_fully};

/// What SQLite compares to learn whether its cached pages still hold. A writer in WAL mode does not
/// keep these bytes up to date.
const CHANGE_COUNTER: Range<u64> = 24..40;
/// How many pages a checkpoint copies before it yields.
const PAGES_PER_TURN: usize = 32;

pub(super) struct Snapshot {
    database: Handle,
    log_path: PathBuf,
    shm_path: PathBuf,
    log_file: Option<Handle>,
    shm_file: Option<Handle>,
    /// Kept between transactions, so that each reads only the frames that are new.
    log: Option<Log>,
    /// The database file when the last transaction began.
    stamp: Option<Stamp>,
    /// The file was unchanged once its clock had moved on, so any change will show in its stamp.
    stamp_is_sure: bool,
    cache_is_stale: bool,
}

#[derive(PartialEq)]
struct Stamp {
    size: u64,
    modified: SystemTime,
    changed: SystemTime,
}

impl Snapshot {
    pub(super) fn new(files: &Files, database: Handle) -> Result<Self> {
        Ok(Self {
            database,
            log_path: beside(files, database, "-wal")?,
            shm_path: beside(files, database, "-shm")?,
            log_file: None,
            shm_file: None,
            log: None,
            stamp: None,
            stamp_is_sure: false,
            cache_is_stale: false,
        })
    }

    pub(super) fn held_bytes(&self) -> u64 {
        self.log.as_ref().map_or(0, Log::held_bytes)
    }

    /// Starts a transaction. The database must be locked for reading.
    pub(super) async fn begin(&mut self, files: &Files, room: u64) -> Result<()> {
        self.shm_file = open_if_present(files, &self.shm_path).await?;
        if let Some(shm) = self.shm_file {
            locks::set(files, shm, WAL_READERS, LockKind::Shared).await?;
        }
        let stamp = Stamp::of(files, self.database).await?;
        self.cache_is_stale |= !self.stamp_is_sure || self.stamp.as_ref() != Some(&stamp);
        self.stamp_is_sure = stamp.is_settled();
        self.stamp = Some(stamp);

        let position = self.position();
        let read = self.read_log(files, room).await;
        self.cache_is_stale |= self.position() != position;
        read?;
        self.check_undisturbed(files).await
    }

    pub(super) fn end(&mut self, files: &Files) {
        for file in [self.log_file.take(), self.shm_file.take()].into_iter().flatten() {
            // It fails only if the guest has closed the descriptor itself.
            files.close(file).ok();
        }
    }

    /// The size of the database, if the log overrules the file's.
    pub(super) fn size(&self) -> Option<u64> {
        self.log.as_ref()?.database_bytes()
    }

    pub(super) async fn read(
        &mut self,
        files: &Files,
        buffer: &mut [u8],
        offset: u64,
    ) -> Result<usize> {
        let count = match self.read_through_log(files, buffer, offset).await? {
            Some(count) => count,
            None => read_fully(files, self.database, buffer, offset).await?,
        };
        self.check_undisturbed(files).await?;
        if (offset..offset + count as u64) == CHANGE_COUNTER && self.cache_is_stale {
            self.cache_is_stale = false;
            buffer.iter_mut().for_each(|byte| *byte = !*byte);
        }
        Ok(count)
    }

    /// Fails if another program has committed since the transaction began.
    pub(super) async fn check_is_latest(&mut self, files: &Files, room: u64) -> Result<()> {
        self.check_undisturbed(files).await?;
        if self.log_file.is_none() {
            self.log_file = open_if_present(files, &self.log_path).await?;
        }
        let Some(file) = self.log_file else { return Ok(()) };
        let has_more = match (&self.log, Log::open(files, file).await?) {
            (Some(log), Some(now)) if log.is_same(&now) => log.has_more(files, file, room).await?,
            (_, Some(now)) => now.has_more(files, file, room).await?,
            (_, None) => false,
        };
        if has_more { Err(Error::WalChanged) } else { Ok(()) }
    }

    /// Moves the log into the database and removes it, as the last connection to close does. The
    /// database must be locked exclusively.
    pub(super) async fn checkpoint(&mut self, files: &Files) -> Result<()> {
        if let (Some(log), Some(file), Some(size)) = (&self.log, self.log_file, self.size())
            && log.is_intact(files, file).await?
        {
            files.sync(file).await?;
            let mut page = vec![0; log.page_bytes() as usize];
            for (turn, (offset, in_log)) in log.pages().enumerate() {
                if read_fully(files, file, &mut page, in_log).await? < page.len() {
                    return Err(Errno::EIO.into());
                }
                files.write_at(self.database, &page, offset).await?;
                if (turn + 1).is_multiple_of(PAGES_PER_TURN) {
                    tokio::task::yield_now().await;
                }
            }
            files.set_len(self.database, size).await?;
            files.sync(self.database).await?;
        }
        self.log = None;
        if let Some(file) = self.log_file.take() {
            files.close(file)?;
            files.remove_file(&self.log_path).await?;
        }
        if let Some(file) = self.shm_file.take() {
            files.close(file)?;
            files.remove_file(&self.shm_path).await?;
        }
        Ok(())
    }

    fn position(&self) -> Option<Position> {
        self.log.as_ref().map(Log::position)
    }

    async fn read_log(&mut self, files: &Files, room: u64) -> Result<()> {
        let known = self.log.take();
        self.log_file = open_if_present(files, &self.log_path).await?;
        let Some(file) = self.log_file else { return Ok(()) };
        let Some(now) = Log::open(files, file).await? else { return Ok(()) };
        let mut log = known.filter(|known| known.is_same(&now)).unwrap_or(now);
        log.catch_up(files, file, room).await?;
        if log.is_intact(files, file).await? {
            self.log = Some(log);
        }
        Ok(())
    }

    /// `None` if the database file alone is the snapshot.
    async fn read_through_log(
        &mut self,
        files: &Files,
        buffer: &mut [u8],
        offset: u64,
    ) -> Result<Option<usize>> {
        let (Some(log), Some(file)) = (&self.log, self.log_file) else { return Ok(None) };
        let mut count = 0;
        while count < buffer.len() {
            let at = offset + count as u64;
            let length =
                (buffer.len() - count).min((log.page_bytes() - at % log.page_bytes()) as usize);
            let (source, at) = log.find(at).map_or((self.database, at), |in_log| (file, in_log));
            let got = read_fully(files, source, &mut buffer[count..][..length], at).await?;
            count += got;
            if got < length {
                break;
            }
        }
        // A writer that had already chosen to start the log again may do so now. It chooses that
        // only when the whole log is in the database.
        if !log.is_intact(files, file).await? {
            self.log = None;
            return Ok(None);
        }
        Ok(Some(count))
    }

    /// Fails if a checkpoint could have changed the database since the transaction began.
    async fn check_undisturbed(&mut self, files: &Files) -> Result<()> {
        if self.shm_file.is_some() {
            return Ok(());
        }
        let is_settled = self.stamp.as_ref().is_some_and(Stamp::is_settled);
        let Some(shm) = open_if_present(files, &self.shm_path).await? else {
            self.stamp_is_sure |= is_settled;
            return Ok(());
        };
        let unchanged = async {
            locks::set(files, shm, WAL_READERS, LockKind::Shared).await?;
            Ok(self.stamp_is_sure && self.stamp == Some(Stamp::of(files, self.database).await?))
        };
        let error = match unchanged.await {
            Ok(true) => {
                self.shm_file = Some(shm);
                return Ok(());
            }
            Ok(false) | Err(Error::Busy) => Error::WalChanged,
            Err(error) => error,
        };
        files.close(shm)?;
        Err(error)
    }
}

impl Stamp {
    async fn of(files: &Files, file: Handle) -> Result<Self> {
        let found = files.fstat(file).await?;
        Ok(Self { size: found.size, modified: found.modified, changed: found.changed })
    }

    /// Whether its file system's clock has ticked since, so that any change will show.
    fn is_settled(&self) -> bool {
        let in_whole_seconds = nanos_of(self.changed) % 1_000_000_000 == 0;
        let tick = Duration::from_millis(if in_whole_seconds { 2000 } else { 20 });
        self.changed.elapsed().unwrap_or_else(|ahead| ahead.duration()) > tick
    }
}

/// Fails if the database has a log, which cannot be read safely without locks.
pub(super) async fn check_has_no_log(files: &Files, database: Handle) -> Result<()> {
    match files.access(beside(files, database, "-wal")?, false).await {
        Ok(()) => Err(Error::WalWithoutLocks),
        Err(_) => Ok(()),
    }
}

/// Removes the log that an earlier database of the same name left.
pub(super) async fn remove_stale_log(files: &Files, database: Handle) -> Result<()> {
    let path = beside(files, database, "-wal")?;
    if files.access(&path, false).await.is_ok() {
        files.remove_file(path).await?;
    }
    Ok(())
}

fn beside(files: &Files, database: Handle, suffix: &str) -> Result<PathBuf> {
    let mut path = files.opened_as(database)?.0.into_os_string();
    path.push(suffix);
    Ok(path.into())
}

async fn open_if_present(files: &Files, path: &Path) -> Result<Option<Handle>> {
    match files.open(path, OpenOptions::READ).await {
        Ok(file) => Ok(Some(file)),
        Err(Errno::ENOENT | Errno::ENAMETOOLONG) => Ok(None),
        Err(errno) => Err(errno.into()),
    }
}
