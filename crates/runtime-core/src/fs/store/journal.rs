//! A change set's log as the journal of a commit, and recovery from it after a kill.

use std::ffi::OsString;
use std::iter::empty;
use std::path::PathBuf;

use super::format::{Record, Selection, Taken};
use super::log::Log;
use super::{StoreError, io_error};
use crate::fs::CommitError;
use crate::fs::changes::{self, Journal, Step, Target, remove_temporaries, undo};

/// A commit that has begun and not ended. Lists have an item for each mount.
pub(super) struct OpenCommit {
    selection: Selection,
    temporaries: Vec<Vec<PathBuf>>,
    steps: Vec<Vec<Step>>,
    committed: bool,
    /// More changes were saved since it began, which nobody has asked to apply.
    superseded: bool,
}

/// What recovery did about a commit that was killed.
pub(super) enum Recovered {
    /// It had taken every step.
    Committed,
    /// With what it was to apply, if that can be tried again.
    Undone(Option<Selection>),
}

impl OpenCommit {
    /// Whether it may have changed the mount with this index.
    pub(super) fn touches(&self, mount: usize) -> bool {
        self.temporaries.get(mount).is_some_and(|names| !names.is_empty())
            || self.steps.get(mount).is_some_and(|steps| !steps.is_empty())
    }

    /// Keeps `open` up to date with the log's next record. Returns that if it is about the changes.
    pub(super) fn follow(open: &mut Option<Self>, record: Record) -> Option<Record> {
        match (record, open.as_mut()) {
            (Record::Begin { selection, temporaries }, _) => {
                let temporaries = convert(temporaries);
                let steps = Vec::new();
                *open = Some(Self {
                    selection,
                    temporaries,
                    steps,
                    committed: false,
                    superseded: false,
                });
            }
            (Record::Prepared(steps), Some(commit)) => commit.steps = convert(steps),
            (Record::End, _) => *open = None,
            (record, commit) => {
                if let Some(commit) = commit {
                    commit.committed |= matches!(record, Record::Taken(_));
                    commit.superseded |= matches!(record, Record::Saved(_));
                }
                return Some(record);
            }
        }
        None
    }
}

impl Log {
    /// Commits `targets`, one for each mount, and records that `taken` have left the set.
    pub(super) async fn commit(
        &mut self,
        targets: &[Target],
        selection: Selection,
        force: bool,
        taken: Vec<Vec<Taken>>,
    ) -> Result<(), CommitError> {
        changes::commit(targets, force, Some(&mut Committing { log: self, selection, taken })).await
    }

    /// Undoes or cleans up after an open commit. The caller has the lock, so its process is gone.
    /// `targets` has each mount's tree.
    pub(super) async fn recover(
        &mut self,
        targets: &[Target],
    ) -> Result<Option<Recovered>, CommitError> {
        let Some(commit) = &self.commit else { return Ok(None) };
        for (target, steps) in targets.iter().zip(&commit.steps).rev().filter(|_| !commit.committed)
        {
            undo(target, steps).await?;
        }
        for (target, names) in targets.iter().zip(&commit.temporaries) {
            let removed = remove_temporaries(&*target.lower, names).await;
            removed.map_err(|errno| io_error(&target.label)(errno.into()))?;
        }
        let recovered = match commit.committed {
            true => Recovered::Committed,
            false => Recovered::Undone((!commit.superseded).then(|| commit.selection.clone())),
        };
        self.append(empty(), Record::End)?;
        Ok(Some(recovered))
    }

    /// Removes the marker, and the set too if it has `nothing_left`, unless a commit is open.
    pub(super) fn tidy(&self, nothing_left: bool) -> Result<(), StoreError> {
        if self.commit.is_some() {
            return Ok(());
        } else if nothing_left && self.is_in_place() {
            std::fs::remove_file(&self.files.log).map_err(io_error(&self.files.log))?;
        }
        // Last, so that after a kill the next start comes back to this set.
        std::fs::remove_file(&self.files.marker).ok();
        Ok(())
    }
}

struct Committing<'l> {
    log: &'l mut Log,
    selection: Selection,
    taken: Vec<Vec<Taken>>,
}

impl Journal for Committing<'_> {
    fn begin(&mut self, temporaries: &[&[PathBuf]]) -> Result<(), StoreError> {
        let files = &self.log.files;
        let marked = files.make_folders().and_then(|()| std::fs::write(&files.marker, ""));
        marked.map_err(io_error(&files.marker))?;
        let names = |names: &&[PathBuf]| names.iter().map(OsString::from).collect();
        let temporaries = temporaries.iter().map(names).collect();
        self.log.append(empty(), Record::Begin { selection: self.selection.clone(), temporaries })
    }

    fn prepared(&mut self, steps: &[&[Step]]) -> Result<(), StoreError> {
        let steps = convert(steps.iter().map(|steps| steps.to_vec()).collect());
        self.log.append(empty(), Record::Prepared(steps))?;
        self.log.file.sync_data().map_err(io_error(&self.log.files.log))
    }

    fn committed(&mut self) -> Result<(), StoreError> {
        self.log.append(empty(), Record::Taken(std::mem::take(&mut self.taken)))
    }

    fn end(&mut self) -> Result<(), StoreError> {
        self.log.append(empty(), Record::End)
    }
}

fn convert<A, B: From<A>>(lists: Vec<Vec<A>>) -> Vec<Vec<B>> {
    lists.into_iter().map(|list| list.into_iter().map(B::from).collect()).collect()
}
