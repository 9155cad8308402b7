//! The limit on files created, in folders that a guest writes to without passing the bridge.

use std::fs::{self, Metadata};
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use crate::plan::Plan;
use crate::sys::CLOCK_TICK;

pub(super) struct NewFiles {
    folders: Vec<PathBuf>,
    since: SystemTime,
    most: u64,
    /// The free inodes of each folder's file system when `counted` was found.
    free: Vec<u64>,
    counted: u64,
}

impl NewFiles {
    pub(super) fn from_now(plan: &Plan) -> Self {
        let writable = plan.view.iter().filter(|entry| entry.kind.is_writable());
        let folders: Vec<_> = writable.map(|entry| entry.guest.clone()).collect();
        let since = SystemTime::now() - CLOCK_TICK;
        let free = free_inodes(&folders);
        Self { folders, since, most: plan.files_created, free, counted: 0 }
    }

    /// Others use up inodes too, so that only says when the files are worth counting.
    pub(super) fn are_too_many(&mut self) -> bool {
        let now = free_inodes(&self.folders);
        let used = self.free.iter().zip(&now).map(|(then, now)| then.saturating_sub(*now));
        if used.sum::<u64>() > self.most.saturating_sub(self.counted) {
            (self.free, self.counted) = (now, self.count());
        }
        self.counted > self.most
    }

    fn count(&self) -> u64 {
        let was_changed = |found: &Metadata| {
            SystemTime::UNIX_EPOCH
                + Duration::new(found.ctime().max(0) as u64, found.ctime_nsec() as u32)
                >= self.since
        };
        let is_new =
            |found: &Metadata| found.created().map_or(was_changed(found), |at| at >= self.since);
        let mut folders = self.folders.clone();
        let mut count = 0;
        while let Some(folder) = folders.pop().filter(|_| count <= self.most) {
            let may_have_new = folder.symlink_metadata().as_ref().map_or(true, was_changed);
            let entries = match fs::read_dir(&folder) {
                Ok(entries) => entries,
                Err(error)
                    if !may_have_new || [NotFound, NotADirectory].contains(&error.kind()) =>
                {
                    continue;
                }
                // What cannot be counted could hold anything.
                Err(_) => return u64::MAX,
            };
            for entry in entries.flatten() {
                count += u64::from(may_have_new && entry.metadata().as_ref().is_ok_and(is_new));
                folders.extend(
                    entry.file_type().is_ok_and(|kind| kind.is_dir()).then(|| entry.path()),
                );
            }
        }
        count
    }
}

fn free_inodes(folders: &[PathBuf]) -> Vec<u64> {
    folders
        .iter()
        .map(|folder| rustix::fs::statvfs(folder).map_or(0, |found| found.f_ffree))
        .collect()
}
