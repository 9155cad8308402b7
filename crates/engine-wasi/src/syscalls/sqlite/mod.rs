//! SQLite's file methods: reading, writing and locking a database.
//!
//! The guest's SQLite was built without WAL, and always writes with a rollback journal. For a WAL
//! database these methods show it the file with the log applied, and let it write only while no
//! other program has the database open.

mod database;
mod locks;
mod log;
mod snapshot;

use std::collections::HashMap;

use database::Database;
use runtime_core::Reach;
use runtime_core::fs::{Errno, Files, Handle};

use super::files::unsigned;
use super::{Answer, Args, Call, handle};
use crate::abi::Syscall;

/// Where SQLite's `unixFile` has its descriptor.
const DESCRIPTOR_OFFSET: i64 = 12;

const SQLITE_OK: i64 = 0;
const SQLITE_BUSY: i64 = 5;
const SQLITE_NOMEM: i64 = 7;
const SQLITE_IOERR: i64 = 10;
const SQLITE_FULL: i64 = 13;
const SQLITE_IOERR_SHORT_READ: i64 = SQLITE_IOERR | 2 << 8;

/// The databases that a guest has locked and not yet closed.
#[derive(Default)]
pub(super) struct Databases {
    open: HashMap<Handle, Database>,
    /// The last failure, until SQLite is asked for its message.
    failure: Option<Error>,
}

impl Databases {
    /// The result code of a failure that SQLite has not reported yet, or 0.
    pub(super) fn failure_code(&self) -> i64 {
        self.failure.map_or(SQLITE_OK, Error::code)
    }

    pub(super) fn forget(&mut self, files: &Files, file: Handle) {
        if let Some(mut database) = self.open.remove(&file) {
            database.end_snapshot(files);
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Error {
    /// Another connection's lock is in the way.
    Busy,
    /// A write to a WAL database that another program has open.
    WalInUse,
    /// Another program got to a WAL database in the middle of a transaction.
    WalChanged,
    /// A WAL database with a log, on a connection that takes no locks.
    WalWithoutLocks,
    /// The index of a WAL database's log would pass the memory limit.
    LogTooLarge,
    Io(Errno),
}

type Result<T> = std::result::Result<T, Error>;

impl From<Errno> for Error {
    fn from(errno: Errno) -> Self {
        Self::Io(errno)
    }
}

impl Error {
    fn code(self) -> i64 {
        match self {
            Self::Busy | Self::WalInUse | Self::WalChanged => SQLITE_BUSY,
            Self::LogTooLarge => SQLITE_NOMEM,
            Self::Io(Errno::ENOSPC) => SQLITE_FULL,
            Self::WalWithoutLocks | Self::Io(_) => SQLITE_IOERR,
        }
    }

    /// `None` where SQLite's own says it all.
    fn message(self) -> Option<String> {
        Some(match self {
            Self::Busy | Self::LogTooLarge | Self::Io(Errno::ENOSPC) => return None,
            Self::WalInUse => "database is locked: another program has it open in WAL mode, and \
                the wasi engine can only read it until that program closes it"
                .into(),
            Self::WalChanged => "database is locked: another program opened or changed it in WAL \
                mode during this transaction; roll back and try again"
                .into(),
            Self::WalWithoutLocks => "this WAL database has a -wal file, which cannot be read \
                without locks; open it without nolock, immutable or unix-none"
                .into(),
            Self::Io(errno) => format!("disk I/O error: {errno}"),
        })
    }
}

impl Call<'_> {
    /// Returns SQLite's result code.
    pub(super) async fn on_database(&mut self, syscall: Syscall, args: Args) -> Answer {
        let result = self.file_method(syscall, args).await;
        Ok(result.unwrap_or_else(|error| self.process.databases.failure.insert(error).code()))
    }

    /// The message for the failure that had this result code, or a null pointer.
    pub(super) fn database_failure(&mut self, code: i64) -> Answer {
        let failure = self.process.databases.failure.take_if(|error| error.code() == code & 0xff);
        failure.and_then(Error::message).map_or(Ok(0), |message| self.put_static(&message))
    }

    async fn file_method(&mut self, syscall: Syscall, [this, b, c, d, ..]: Args) -> Result<i64> {
        use Syscall as S;
        let fault = |_| Errno::EINVAL;
        let file = handle(self.memory.int(this + DESCRIPTOR_OFFSET).map_err(fault)?);
        let files = self.host.files();
        let databases = &mut self.process.databases;
        let mut room = 0;
        if syscall == S::SqliteLock {
            files.opened_as(file)?;
            databases.failure = None;
            databases.open.entry(file).or_insert_with(|| Database::new(file));
            let others = databases.open.iter().filter(|(other, _)| **other != file);
            let held = others.map(|(_, other)| other.held_bytes()).sum();
            room = self.host.limits().memory_for(Reach::Workspace).saturating_sub(held);
        }
        // Journals and temporary files are never locked, and need no state.
        let mut unlocked = Database::new(file);
        let database = databases.open.get_mut(&file).unwrap_or(&mut unlocked);
        match syscall {
            S::SqliteLock => database.lock(files, b.try_into()?, room).await?,
            S::SqliteUnlock => database.unlock(files, b.try_into()?).await?,
            S::SqliteReserved => {
                let reserved = i32::from(database.is_reserved(files).await?);
                self.memory.put(b, &reserved.to_le_bytes()).map_err(fault)?;
            }
            S::SqliteSize => {
                self.memory.put(b, &database.size(files).await?.to_le_bytes()).map_err(fault)?;
            }
            S::SqliteRead => {
                let buffer = self.memory.bytes_mut(b, c).map_err(fault)?;
                if !database.read(files, buffer, unsigned(d)?).await? {
                    return Ok(SQLITE_IOERR_SHORT_READ);
                }
            }
            _ => {
                let data = self.memory.bytes_mut(b, c).map_err(fault)?;
                database.write(files, data, unsigned(d)?).await?;
            }
        }
        Ok(SQLITE_OK)
    }
}

/// Reads until `buffer` is full or the file ends, and returns how much it got.
async fn read_fully(files: &Files, file: Handle, buffer: &mut [u8], offset: u64) -> Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match files.read_at(file, &mut buffer[filled..], offset + filled as u64).await? {
            0 => break,
            count => filled += count,
        }
    }
    Ok(filled)
}
