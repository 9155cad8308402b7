//! The steps that change the tree below in a commit. Each can be undone, even by another process
//! that does not know whether it was done.

use std::path::{Path, PathBuf};

use super::{Stamp, absent_as_none};
use crate::fs::{Attributes, Errno, FsResult, Mount};

/// `staged` and `aside` are temporary names. A stamp says what a file was when the step was planned.
#[derive(Clone)]
pub(in crate::fs) enum Step {
    /// Moves a file or link out of the way.
    SetAside {
        path: PathBuf,
        aside: PathBuf,
        old: Stamp,
    },
    /// Moves a file or link to where nothing is.
    Place {
        path: PathBuf,
        staged: PathBuf,
        new: Stamp,
    },
    /// Both at once. The old one ends at `staged`, or at `aside` if the tree cannot exchange.
    Replace {
        path: PathBuf,
        staged: PathBuf,
        aside: PathBuf,
        old: Stamp,
        new: Stamp,
    },
    MakeDir {
        path: PathBuf,
        mode: u32,
    },
    RemoveDir {
        path: PathBuf,
        mode: u32,
    },
    SetMode {
        path: PathBuf,
        old: u32,
        new: u32,
    },
}

impl Step {
    pub(super) fn path(&self) -> &Path {
        let (Self::SetAside { path, .. }
        | Self::Place { path, .. }
        | Self::Replace { path, .. }
        | Self::MakeDir { path, .. }
        | Self::RemoveDir { path, .. }
        | Self::SetMode { path, .. }) = self;
        path
    }

    /// Fails with `ESTALE` if the host has changed the entry since the step was planned. That is
    /// checked after the entry has left its name, so that no edit can come in between.
    pub(super) async fn run(&self, tree: &dyn Mount) -> FsResult<()> {
        let done = match self {
            Self::SetAside { path, aside, old } => set_aside(tree, path, aside, *old).await,
            Self::Place { path, staged, .. } => move_to_vacancy(tree, staged, path).await,
            Self::Replace { path, staged, aside, old, .. } => {
                match tree.exchange(staged, path).await {
                    Ok(()) => check(tree, staged, *old).await,
                    Err(Errno::ENOTSUP) => {
                        set_aside(tree, path, aside, *old).await?;
                        move_to_vacancy(tree, staged, path).await
                    }
                    Err(errno) => Err(errno),
                }
            }
            // A folder's own mode may forbid filling it, so a later step sets that.
            Self::MakeDir { path, mode } => tree.create_dir(path, mode | 0o700).await,
            Self::RemoveDir { path, .. } => tree.remove_dir(path).await,
            Self::SetMode { path, new, .. } => set_mode(tree, path, *new).await,
        };
        done.map_err(|errno| match errno {
            Errno::ENOENT | Errno::EEXIST | Errno::ENOTEMPTY | Errno::ENOTDIR => Errno::ESTALE,
            other => other,
        })
    }

    /// Undoes as much of it as was done. A file that the host has edited since then stays.
    pub(super) async fn undo(&self, tree: &dyn Mount) -> FsResult<()> {
        match self {
            Self::SetAside { path, aside, .. } => move_back(tree, aside, path).await,
            Self::Place { path, staged, new } => take_back(tree, path, staged, *new).await,
            Self::Replace { path, staged, aside, new, .. } => {
                if stamp_at(tree, aside).await?.is_some() {
                    take_back(tree, path, staged, *new).await?;
                    return move_back(tree, aside, path).await;
                }
                let exchanged = stamp_at(tree, staged).await?.is_some_and(|found| found != *new);
                if exchanged && stamp_at(tree, path).await? == Some(*new) {
                    tree.exchange(staged, path).await?;
                }
                Ok(())
            }
            Self::MakeDir { path, .. } => match tree.remove_dir(path).await {
                Err(Errno::ENOENT | Errno::ENOTDIR | Errno::ENOTEMPTY) => Ok(()),
                removed => removed,
            },
            Self::RemoveDir { path, mode } if stamp_at(tree, path).await?.is_none() => {
                tree.create_dir(path, *mode).await?;
                set_mode(tree, path, *mode).await
            }
            Self::RemoveDir { .. } => Ok(()),
            Self::SetMode { path, old, new } => match absent_as_none(tree.stat(path).await)? {
                Some(found) if found.mode & 0o1777 == new & 0o1777 => {
                    set_mode(tree, path, *old).await
                }
                _ => Ok(()),
            },
        }
    }
}

async fn stamp_at(tree: &dyn Mount, path: &Path) -> FsResult<Option<Stamp>> {
    Ok(absent_as_none(tree.stat(path).await)?.as_ref().map(Stamp::of))
}

async fn check(tree: &dyn Mount, path: &Path, expected: Stamp) -> FsResult<()> {
    if stamp_at(tree, path).await? == Some(expected) { Ok(()) } else { Err(Errno::ESTALE) }
}

async fn set_aside(tree: &dyn Mount, path: &Path, aside: &Path, old: Stamp) -> FsResult<()> {
    tree.rename(path, aside).await?;
    check(tree, aside, old).await
}

async fn move_to_vacancy(tree: &dyn Mount, from: &Path, to: &Path) -> FsResult<()> {
    if stamp_at(tree, to).await?.is_some() {
        return Err(Errno::EEXIST);
    }
    tree.rename(from, to).await
}

async fn move_back(tree: &dyn Mount, from: &Path, to: &Path) -> FsResult<()> {
    if stamp_at(tree, from).await?.is_some() && stamp_at(tree, to).await?.is_none() {
        tree.rename(from, to).await?;
    }
    Ok(())
}

async fn take_back(tree: &dyn Mount, path: &Path, staged: &Path, new: Stamp) -> FsResult<()> {
    if stamp_at(tree, path).await? == Some(new) {
        move_back(tree, path, staged).await?;
    }
    Ok(())
}

/// Leaves a mode that is right alone, since setting one clears a folder's setgid bit.
async fn set_mode(tree: &dyn Mount, path: &Path, mode: u32) -> FsResult<()> {
    if tree.stat(path).await?.mode & 0o1777 == mode & 0o1777 {
        return Ok(());
    }
    tree.set_attributes(path, Attributes { mode: Some(mode & 0o1777), ..Default::default() }).await
}
