//! What an overlay must know of SQLite, whose database is several files that belong together.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::Item;

const HEADER: &[u8; 16] = b"SQLite format 3\0";
/// What the names of a database's other files end with.
const SUFFIXES: [&str; 3] = ["-journal", "-wal", "-shm"];

pub(in crate::fs) fn is_database(item: &Item) -> bool {
    let mut start = [0; HEADER.len()];
    item.content.as_ref().is_some_and(|content| content.read_at(&mut start, 0) == start.len())
        && start == *HEADER
}

/// The database that `path` would be a journal, log or index of.
pub(in crate::fs) fn database_of(path: &Path) -> Option<&Path> {
    let name = path.as_os_str().as_bytes();
    let stem = SUFFIXES.iter().find_map(|suffix| name.strip_suffix(suffix.as_bytes()))?;
    Some(OsStr::from_bytes(stem).as_ref())
}

/// The write-ahead log of the database at `path`.
pub(super) fn log_of(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push("-wal");
    name.into()
}
