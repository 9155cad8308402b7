//! Applying an overlay to the tree below: check, stage every new file, then swap them in.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use super::changes::Difference;
use super::layers::{Layers, copy_content};
use crate::fs::{Attributes, Errno, FileKind, FsResult, Metadata, OpenOptions};

/// Why an overlay was not committed. It still holds its changes.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CommitError {
    /// These paths changed below the overlay after a guest read or changed them.
    #[error("nothing was written, because these changed on the host meanwhile: {}", list(.0))]
    Conflict(Vec<PathBuf>),
    /// What the guest went on to write would be lost.
    #[error("nothing was written, because a guest has a file open for writing")]
    Busy,
    /// The changes could not be read or staged.
    #[error("nothing was written: {}: {errno}", path.display())]
    Staging {
        /// The path at fault, inside the mount.
        path: PathBuf,
        /// What went wrong.
        errno: Errno,
    },
    /// The tree below refused a change after others were made.
    #[error("the changes were applied only in part: {}: {errno}", path.display())]
    Partial {
        /// The path at fault, inside the mount.
        path: PathBuf,
        /// What went wrong.
        errno: Errno,
    },
}

fn list(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(", ")
}

pub(super) async fn apply(layers: &Layers) -> Result<(), CommitError> {
    if layers.upper.has_writers() {
        return Err(CommitError::Busy);
    }
    let differences = layers
        .differences()
        .await
        .map_err(|errno| CommitError::Staging { path: ".".into(), errno })?;
    let conflicts: Vec<_> =
        differences.iter().filter(|one| one.conflict).map(|one| one.path.clone()).collect();
    if !conflicts.is_empty() {
        return Err(CommitError::Conflict(conflicts));
    }
    let mut staged = vec![None; differences.len()];
    let result = stage_and_swap(layers, &differences, &mut staged).await;
    for leftover in staged.into_iter().flatten() {
        layers.lower.remove_file(&leftover).await.ok();
    }
    result
}

async fn stage_and_swap(
    layers: &Layers,
    differences: &[Difference],
    staged: &mut [Option<PathBuf>],
) -> Result<(), CommitError> {
    let unique = RandomState::new().hash_one(());
    for (index, Difference { path, new, same_content, .. }) in differences.iter().enumerate() {
        if let Some(new) = new.filter(|new| !new.is_dir() && !same_content) {
            let temporary =
                lasting_folder(layers, path).await.join(format!(".runpen-{unique:016x}-{index}"));
            let stage = stage(layers, path, new, staged[index].insert(temporary)).await;
            stage.map_err(|errno| CommitError::Staging { path: path.clone(), errno })?;
        }
    }

    let lower = &layers.lower;
    let partial = |path: &Path| {
        let path = path.to_owned();
        move |errno| CommitError::Partial { path, errno }
    };
    for Difference { path, old, new, .. } in differences.iter().rev() {
        match (old.map(|old| old.is_dir()), new.map(|new| new.is_dir())) {
            (Some(true), None | Some(false)) => {
                lower.remove_dir(path).await.map_err(partial(path))?
            }
            (Some(false), None | Some(true)) => {
                lower.remove_file(path).await.map_err(partial(path))?
            }
            _ => {}
        }
    }
    for (Difference { path, new, same_content, .. }, staged) in differences.iter().zip(staged) {
        if let Some(temporary) = staged {
            lower.rename(temporary, path).await.map_err(partial(path))?;
            *staged = None;
        } else if new.is_some() && !same_content {
            lower.create_dir(path, 0o700).await.map_err(partial(path))?;
        }
    }
    // Last and from the inside out, since a folder's mode may forbid filling it.
    for Difference { path, new, same_content, .. } in differences.iter().rev() {
        if let Some(new) = new.filter(|new| new.is_dir() || *same_content) {
            lower.set_attributes(path, mode_of(new)).await.map_err(partial(path))?;
        }
    }
    Ok(())
}

/// The nearest folder above `path` that the lower tree has. The new view has it too, so it stays.
async fn lasting_folder<'p>(layers: &Layers, path: &'p Path) -> &'p Path {
    for folder in path.ancestors().skip(1) {
        if layers.lower.stat(folder).await.is_ok_and(|found| found.is_dir()) {
            return folder;
        }
    }
    Path::new("")
}

async fn stage(layers: &Layers, path: &Path, new: Metadata, temporary: &Path) -> FsResult<()> {
    if new.kind == FileKind::Symlink {
        return layers.lower.symlink(&layers.read_link(path).await?, temporary).await;
    }
    let file = layers
        .lower
        .open(temporary, OpenOptions { mode: 0o600, ..OpenOptions::CREATE_NEW })
        .await?;
    copy_content(&*layers.content(path).await?, &*file).await?;
    file.set_attributes(Attributes { modified: Some(new.modified), ..mode_of(new) }).await?;
    file.sync().await
}

fn mode_of(entry: Metadata) -> Attributes {
    Attributes { mode: Some(entry.mode & 0o1777), ..Attributes::default() }
}
