//! The writing end of a change set, which a workspace owns.

use std::iter::empty;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

use super::format::{Record, Selection, StoredMount, Taken};
use super::log::{LOCK_TIMEOUT, Log};
use super::{ChangeStore, SetFiles, StoreError};
use crate::fs::CommitError;
use crate::fs::changes::{Edits, Target};

/// A log is written afresh once it is this much more than twice as long as it started.
const SLACK_BYTES: u64 = 64 << 20;

pub(in crate::fs) struct MountName {
    pub(in crate::fs) guest: PathBuf,
    pub(in crate::fs) host: Option<PathBuf>,
}

pub(in crate::fs) struct Saver {
    files: SetFiles,
    mounts: Vec<MountName>,
    /// `None` while there is nothing to save, or it could not be saved.
    log: Option<Log>,
    /// The length past which the log is mostly old versions.
    max_bytes: u64,
    watch: LogWatch,
}

/// Tells, without waiting for the [`Saver`], whether another process has touched its log.
#[derive(Clone, Default)]
pub(in crate::fs) struct LogWatch(Arc<Mutex<Option<Watched>>>);

struct Watched {
    file: Arc<std::fs::File>,
    /// `None` while a commit is open.
    end: Option<u64>,
}

/// A [`Saver`] that holds its log's lock until this is dropped.
pub(in crate::fs) struct LockedSaver<'s>(&'s mut Saver);

impl LogWatch {
    pub(in crate::fs) fn has_news(&self) -> bool {
        self.0.lock().as_ref().is_some_and(|Watched { file, end }| {
            !file.metadata().is_ok_and(|found| found.nlink() > 0 && Some(found.len()) == *end)
        })
    }
}

impl Saver {
    pub(in crate::fs) fn new(store: &ChangeStore, mounts: Vec<MountName>, watch: LogWatch) -> Self {
        let id = format!("{:010x}", crate::random_id() >> 24);
        Self { files: store.files(&id), mounts, log: None, max_bytes: 0, watch }
    }

    /// The set's id, if it exists.
    pub(in crate::fs) fn id(&self) -> Option<String> {
        self.log.as_ref().map(|log| log.files.id.clone())
    }

    pub(in crate::fs) fn lock(&mut self) -> Result<LockedSaver<'_>, StoreError> {
        self.log.as_ref().map(|log| log.lock(LOCK_TIMEOUT)).transpose()?;
        Ok(LockedSaver(self))
    }
}

impl LockedSaver<'_> {
    /// Each batch of changes that other processes have applied or discarded, by mount.
    pub(in crate::fs) fn read_taken(&mut self) -> Vec<Vec<Vec<Taken>>> {
        let mut news = Vec::new();
        let Some(log) = &mut self.0.log else { return news };
        let read = log.read_new(|record| {
            if let Record::Taken(taken) = record {
                news.push(taken);
            }
        });
        // Whatever happened to the file, the workspace has all that it takes to write it again.
        let whole = log.file.metadata().is_ok_and(|found| found.len() >= log.end);
        if read.is_err() || !whole || log.drop_tail().is_err() || !log.is_in_place() {
            self.0.log = None;
        }
        news
    }

    /// Undoes a commit of this set whose process was killed. `targets` has each mount's tree.
    pub(in crate::fs) async fn recover(&mut self, targets: &[Target]) -> Result<(), CommitError> {
        if let Some(log) = &mut self.0.log
            && log.recover(targets).await?.is_some()
        {
            log.tidy(false)?;
        }
        Ok(())
    }

    /// Whether [`Self::write`] needs every edit, and not only those that changed.
    pub(in crate::fs) fn needs_all(&self) -> bool {
        self.0.log.as_ref().is_none_or(|log| log.commit.is_none() && log.end > self.0.max_bytes)
    }

    /// Saves the new state of these paths of each mount.
    pub(in crate::fs) fn write(&mut self, changed: &[Edits]) -> Result<(), StoreError> {
        let stored =
            |edits: &Edits| edits.iter().map(|(path, it)| (path.into(), it.into())).collect();
        let record = Record::Saved(changed.iter().map(stored).collect());
        let versions = changed.iter().flat_map(Edits::values);
        let edits = versions.flat_map(|it| it.finished.iter().chain(&it.unfinished));
        let items = edits.flat_map(|edit| edit.base.as_deref().into_iter().chain(&edit.new));
        let chunks = items.flat_map(|item| &item.content).flat_map(|it| it.chunks());
        let chunks = chunks.map(|chunk| &**chunk);

        let needs_all = self.needs_all();
        if let Some(log) = self.0.log.as_mut().filter(|_| !needs_all) {
            let unchanged = changed.iter().all(Edits::is_empty);
            return if unchanged { Ok(()) } else { log.append(chunks, record) };
        }
        let stored = |name: &MountName| StoredMount {
            guest: name.guest.clone().into(),
            host: name.host.clone().map(Into::into),
        };
        let mounts = Record::Mounts(self.0.mounts.iter().map(stored).collect());
        let log = Log::create(&self.0.files, |log| {
            log.append(empty(), mounts)?;
            log.append(chunks, record)
        })?;
        self.0.max_bytes = log.end * 2 + SLACK_BYTES;
        self.0.log = Some(log);
        Ok(())
    }

    /// Removes the set, which has no change left. `false` if it must stay, or cannot go.
    pub(in crate::fs) fn remove(&mut self) -> bool {
        self.0.log.take_if(|log| log.commit.is_none() && log.tidy(true).is_ok());
        !self.has_log()
    }

    pub(in crate::fs) fn has_log(&self) -> bool {
        self.0.log.is_some()
    }

    /// Commits `targets`, whose edits have all been saved.
    pub(in crate::fs) async fn commit(
        &mut self,
        targets: &[Target],
        only: Option<usize>,
    ) -> Result<(), CommitError> {
        let log = self.0.log.as_mut().expect("the caller saw that it has a log");
        let taken = |target: &Target| {
            target.edits.keys().map(|path| Taken { path: path.into(), unfinished: false }).collect()
        };
        let selection = Selection { only, ..Selection::default() };
        let taken = targets.iter().map(taken).collect();
        log.commit(targets, selection, false, taken).await
    }

    /// Ends a commit, once what is left of the set has been written.
    pub(in crate::fs) fn tidy(&self) {
        if let Some(log) = &self.0.log {
            log.tidy(false).ok();
        }
    }
}

impl Drop for LockedSaver<'_> {
    fn drop(&mut self) {
        let Saver { log, watch, .. } = &*self.0;
        *watch.0.lock() = log.as_ref().map(|log| Watched {
            file: log.file.clone(),
            end: log.commit.is_none().then_some(log.end),
        });
        if let Some(log) = log {
            log.file.unlock().ok();
        }
    }
}
