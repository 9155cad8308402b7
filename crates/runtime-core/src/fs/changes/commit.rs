//! Applying edits to several mounts, all or nothing.
//!
//! Every new file is first written under a temporary name. Then renames swap them in, keeping each
//! old file under a temporary name, so that a failure can put everything back. A [`Journal`] lets
//! another process do that after a kill.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::plan::{Fault, Plan, Staging, at, plan};
use super::{Edit, Stamp, Step, name_some};
use crate::fs::content::Pieces;
use crate::fs::{Attributes, Errno, FsResult, Mount, OpenOptions, StoreError};

/// Why changes were not applied. They are still held.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CommitError {
    /// The host changed these paths too, in a way that does not merge.
    #[error("nothing was written, because these changed on the host meanwhile: {}", name_some(.0))]
    Conflict(Vec<PathBuf>),
    /// These files have the flaw [`WriteFailed`](super::Flaw::WriteFailed).
    #[error("nothing was written, because a write to these failed, so they may be incomplete: {}", name_some(.0))]
    Incomplete(Vec<PathBuf>),
    /// A program of the host has these SQLite files open.
    #[error("nothing was written, because these databases are in use, or have a log that was left behind (close every connection, or open and close each once): {}", name_some(.0))]
    InUse(Vec<PathBuf>),
    /// What the guest went on to write would be lost.
    #[error("nothing was written, because a guest has a file open for writing")]
    Busy,
    /// The tree below refused a change, and those before it were undone.
    #[error("nothing was written: {}: {errno}", path.display())]
    Staging {
        /// The path at fault.
        path: PathBuf,
        /// What went wrong.
        errno: Errno,
    },
    /// The tree below refused a change, and then refused to undo another. The old files are still
    /// there, under names that start with `.runpen-`.
    #[error("the changes were applied only in part, and cannot be undone: {}: {errno}", path.display())]
    Partial {
        /// The path at fault.
        path: PathBuf,
        /// What went wrong.
        errno: Errno,
    },
    /// The saved changes could not be read or updated.
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// One mount's part in a commit.
pub(in crate::fs) struct Target {
    /// Goes before its paths in errors.
    pub(in crate::fs) label: PathBuf,
    pub(in crate::fs) lower: Arc<dyn Mount>,
    pub(in crate::fs) edits: BTreeMap<PathBuf, Arc<Edit>>,
}

/// Where a commit says how far it is. Lists have an item for each target.
pub(in crate::fs) trait Journal: Send {
    /// These temporary names are about to be used.
    fn begin(&mut self, temporaries: &[&[PathBuf]]) -> Result<(), StoreError>;
    /// These steps are about to be taken.
    fn prepared(&mut self, steps: &[&[Step]]) -> Result<(), StoreError>;
    /// Every step was taken. Once this is recorded, none is undone.
    fn committed(&mut self) -> Result<(), StoreError>;
    /// No temporary name is left.
    fn end(&mut self) -> Result<(), StoreError>;
}

/// With `force`, the guest's version wins a conflict, and incomplete files are applied too.
pub(in crate::fs) async fn commit(
    targets: &[Target],
    force: bool,
    mut journal: Option<&mut dyn Journal>,
) -> Result<(), CommitError> {
    let mut plans = plan_all(targets, force).await?;
    if let Some(journal) = &mut journal {
        journal.begin(&plans.iter().map(|plan| &plan.temporaries[..]).collect::<Vec<_>>())?;
    }
    let mut taken = vec![0; targets.len()];
    let applied = stage_and_swap(targets, &mut plans, &mut journal, &mut taken).await;
    if applied.is_err() {
        for ((target, plan), taken) in targets.iter().zip(&plans).zip(taken).rev() {
            undo(target, &plan.steps[..taken]).await?;
        }
    }
    let mut clean = true;
    for (target, plan) in targets.iter().zip(&plans) {
        clean &= remove_temporaries(&*target.lower, &plan.temporaries).await.is_ok();
    }
    // The outcome stands either way. A journal that was left open has the rest removed later.
    if let Some(journal) = journal.filter(|_| clean) {
        journal.end().ok();
    }
    applied
}

async fn plan_all(targets: &[Target], force: bool) -> Result<Vec<Plan>, CommitError> {
    let mut plans = Vec::new();
    let mut conflicts = Vec::new();
    let mut incomplete = Vec::new();
    for target in targets {
        let token = crate::random_id();
        let plan = plan(target, force, token).await.map_err(|fault| refused(target, fault))?;
        conflicts.extend(plan.conflicts.iter().map(|path| target.label.join(path)));
        if !plan.in_use.is_empty() {
            return Err(CommitError::InUse(
                plan.in_use.iter().map(|it| target.label.join(it)).collect(),
            ));
        }
        let failed = target.edits.iter().filter(|(_, edit)| edit.write_failed && !force);
        incomplete.extend(failed.map(|(path, _)| target.label.join(path)));
        plans.push(plan);
    }
    if !incomplete.is_empty() {
        return Err(CommitError::Incomplete(incomplete));
    }
    if conflicts.is_empty() { Ok(plans) } else { Err(CommitError::Conflict(conflicts)) }
}

/// Counts in `taken` the steps of each plan that were begun.
async fn stage_and_swap(
    targets: &[Target],
    plans: &mut [Plan],
    journal: &mut Option<&mut dyn Journal>,
    taken: &mut [usize],
) -> Result<(), CommitError> {
    for (target, plan) in targets.iter().zip(&mut *plans) {
        for staging in &plan.staging {
            let step = &mut plan.steps[staging.step];
            let replaces = matches!(step, Step::Replace { .. });
            let stamp = stage(&*target.lower, staging, replaces).await;
            let stamp = stamp.map_err(at(step.path())).map_err(|fault| refused(target, fault))?;
            if let Step::Place { new, .. } | Step::Replace { new, .. } = step {
                *new = stamp;
            }
        }
    }
    if let Some(journal) = journal {
        journal.prepared(&plans.iter().map(|plan| &plan.steps[..]).collect::<Vec<_>>())?;
    }
    for ((target, plan), taken) in targets.iter().zip(&*plans).zip(taken) {
        for step in &plan.steps {
            *taken += 1;
            let done = step.run(&*target.lower).await;
            done.map_err(at(step.path())).map_err(|fault| refused(target, fault))?;
        }
    }
    if let Some(journal) = journal {
        journal.committed()?;
    }
    Ok(())
}

/// A file that `replaces` another is flushed, so that a power cut cannot lose both.
async fn stage(lower: &dyn Mount, staging: &Staging, replaces: bool) -> FsResult<Stamp> {
    let Staging { name, item, .. } = staging;
    if let Some(target) = item.link_target() {
        lower.symlink(&target, name).await?;
        return Ok(Stamp::of(&lower.stat(name).await?));
    }
    let file = lower.open(name, OpenOptions { mode: 0o600, ..OpenOptions::CREATE_NEW }).await?;
    let mut offset = 0;
    if let Some(content) = &item.content {
        for chunk in content.chunks() {
            file.write_at(&chunk.bytes, offset).await?;
            offset += chunk.bytes.len() as u64;
        }
    } else {
        let source = item.open_source(lower).await?.ok_or(Errno::ESTALE)?;
        let mut pieces = Pieces::new(&*source, item.size());
        while let Some(piece) = pieces.next().await? {
            file.write_at(&piece, offset).await?;
            offset += piece.len() as u64;
        }
    }
    let mode = Some(item.mode & 0o1777);
    let modified = Some(item.modified);
    file.set_attributes(Attributes { mode, modified, accessed: None }).await?;
    if replaces {
        file.sync().await?;
    }
    file.close().await?;
    Ok(Stamp::of(&lower.stat(name).await?))
}

/// Undoes those of `steps` that were taken, last first.
pub(in crate::fs) async fn undo(target: &Target, steps: &[Step]) -> Result<(), CommitError> {
    for step in steps.iter().rev() {
        let partial = |errno| CommitError::Partial { path: target.label.join(step.path()), errno };
        step.undo(&*target.lower).await.map_err(partial)?;
    }
    Ok(())
}

pub(in crate::fs) async fn remove_temporaries(
    lower: &dyn Mount,
    names: &[PathBuf],
) -> FsResult<()> {
    let mut outcome = Ok(());
    for name in names {
        // A name that was never used is absent, even on a tree that refuses every removal.
        if lower.stat(name).await.is_ok() {
            outcome = outcome.and(lower.remove_file(name).await);
        }
    }
    outcome
}

fn refused(target: &Target, (path, errno): Fault) -> CommitError {
    let path = target.label.join::<&Path>(&path);
    match errno {
        Errno::ESTALE => CommitError::Conflict(vec![path]),
        _ => CommitError::Staging { path, errno },
    }
}
