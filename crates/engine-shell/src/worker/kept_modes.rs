//! The modes and times of files that stand for others. bashkit makes each as a plain new file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bashkit::Result;
use parking_lot::Mutex;
use runtime_core::fs;

use super::files;

#[derive(Clone, Copy)]
pub(super) struct Attributes {
    pub(super) mode: u32,
    pub(super) modified: SystemTime,
}

/// Where the files that one command writes get their attributes from.
pub(super) enum KeptModes {
    /// For `gzip` and its like: the file that was read last.
    LastRead(Mutex<PathBuf>),
    /// For `sed -i.bak`: the file, of those that were read, that the backup is named after.
    Namesake(Mutex<Vec<PathBuf>>),
    /// For `tar -x`: the files of the archive, by the names that they are extracted under.
    Members(HashMap<PathBuf, Attributes>),
}

impl KeptModes {
    pub(super) fn note_read(&self, path: &Path) {
        match self {
            Self::LastRead(last) => *last.lock() = path.into(),
            Self::Namesake(read) => read.lock().push(path.into()),
            Self::Members(_) => {}
        }
    }

    /// Those of a file of `size` bytes that is to be written at `path`.
    pub(super) fn of(&self, path: &Path, size: usize) -> Option<Attributes> {
        let stat = |path: &Path| files::stat(path).ok();
        let found = match self {
            Self::LastRead(last) => stat(&last.lock())?,
            Self::Namesake(read) => {
                let (read, backup) = (read.lock(), path.file_name()?.to_str()?);
                let is_namesake = |original: &&PathBuf| {
                    original.file_name().is_some_and(|it| backup.contains(&*it.to_string_lossy()))
                };
                let mut originals: Vec<_> = read.iter().filter(is_namesake).collect();
                originals.sort_by_key(|it| (it.parent() == path.parent(), it.as_os_str().len()));
                let mut found = originals.into_iter().rev().filter_map(|original| stat(original));
                found.find(|found| found.size == size as u64)?
            }
            Self::Members(members) => {
                let tail = |skipped| path.iter().skip(skipped).collect::<PathBuf>();
                return (0..path.iter().count()).find_map(|n| members.get(&tail(n))).copied();
            }
        };
        Some(Attributes { mode: found.mode & 0o777, modified: found.modified })
    }
}

impl Attributes {
    pub(super) fn give_to(self, path: &Path) -> Result<()> {
        let attributes =
            fs::Attributes { mode: Some(self.mode), accessed: None, modified: Some(self.modified) };
        files::set_attributes(path, attributes)
    }
}
