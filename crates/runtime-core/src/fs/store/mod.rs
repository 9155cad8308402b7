//! Overlay changes on disk, where they outlive the process that made them.
//!
//! A change set is one append-only file, a [`log`] of the records in [`format`]. The workspace
//! that owns it appends after each call, through a [`Saver`]. Any process can append that it has
//! applied or discarded the changes, as a [`ChangeSet`] does. Writers hold the file's `flock`.

mod change_set;
mod format;
mod journal;
mod log;
mod saver;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use change_set::{ApplyOptions, ChangeSet, SavedMount};
pub(super) use format::Taken;
pub(super) use saver::{LockedSaver, LogWatch, MountName, Saver};

use super::CommitError;

const EXTENSION: &str = "changes";
/// Holds an empty file for each commit that has begun and not ended, and drafts of logs.
const PENDING: &str = "pending";
const DRAFT_EXTENSION: &str = "draft";
/// A draft that nobody has written for this long was left by a process that was killed.
const DRAFT_LIFETIME: Duration = Duration::from_secs(3600);

/// A folder of saved change sets. Give it to [`WorkspaceBuilder::change_store`], and each call's
/// changes to overlays are in it before that call returns.
///
/// ```
/// use runtime_core::Workspace;
/// use runtime_core::fs::{ApplyOptions, ChangeStore, DiskMount, Mode};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let (project, state) = (tempfile::tempdir()?, tempfile::tempdir()?);
/// let store = ChangeStore::new(state.path());
/// let workspace = Workspace::builder()
///     .mount("/w", DiskMount::open(&project)?, Mode::Overlay)
///     .change_store(store.clone())
///     .build()?;
/// workspace.files().write_file("/w/a.txt", b"new\n").await?;
/// let id = workspace.save_changes().await?.expect("there is a change");
///
/// // Later, in any process:
/// store.open(&id).await?.apply(ApplyOptions::default()).await?;
/// assert_eq!(std::fs::read(project.path().join("a.txt"))?, b"new\n");
/// # Ok(())
/// # }
/// ```
///
/// [`WorkspaceBuilder::change_store`]: crate::WorkspaceBuilder::change_store
#[derive(Debug, Clone)]
pub struct ChangeStore {
    folder: PathBuf,
}

/// Why a [`ChangeStore`] could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// No change set has this id.
    #[error("there is no saved change set {0:?}")]
    NotFound(String),
    /// The file system refused.
    #[error("{}: {error}", path.display())]
    Io {
        /// The file or folder at fault.
        path: PathBuf,
        /// What went wrong.
        error: io::Error,
    },
    /// The file is not a change set, or fails its checksums.
    #[error("{} is damaged", .0.display())]
    Damaged(PathBuf),
    /// A later release wrote it, in a format that this one does not know.
    #[error("{} has format version {version}: open it with a newer runpen", path.display())]
    TooNew {
        /// The change set's file.
        path: PathBuf,
        /// Its version.
        version: u32,
    },
    /// Another process has been writing or applying it for too long.
    #[error("{} is locked by another process", .0.display())]
    Locked(PathBuf),
    /// The folder that the changes are for cannot be opened.
    #[error("cannot open the folder that was mounted at {}: {reason}", guest.display())]
    NoFolder {
        /// Where guests saw it.
        guest: PathBuf,
        /// What went wrong.
        reason: String,
    },
}

impl StoreError {
    /// Says that changes could not be saved. It names no path of the host, so a model may read it.
    pub fn notice(&self) -> String {
        let cause = match self {
            Self::Io { error, .. } => error.to_string(),
            Self::Locked(_) => "another process has locked the store".into(),
            _ => "the store cannot be read".into(),
        };
        format!("the overlay's changes could not be saved, and are only in memory: {cause}")
    }
}

/// A commit that was killed, and what became of it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Recovery {
    /// Its change set.
    pub id: String,
    /// `true` if it was finished, and `false` if it was undone because the set has had more
    /// changes since. After an error the changes are still saved.
    pub outcome: Result<bool, CommitError>,
}

impl ChangeStore {
    /// The store in `folder`, which is made when something is first saved. Only its owner can enter.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        Self { folder: std::path::absolute(&folder).unwrap_or(folder) }
    }

    /// The ids of the change sets, the one that was written last first.
    ///
    /// # Errors
    ///
    /// If the folder exists and cannot be listed.
    pub fn ids(&self) -> Result<Vec<String>, StoreError> {
        let mut sets = Vec::new();
        for path in list(&self.folder)? {
            let id = path.file_name().and_then(|name| name.to_str()?.split_once('.'));
            if let Some((id, EXTENSION)) = id
                && let Ok(written) = path.metadata().and_then(|found| found.modified())
            {
                sets.push((std::cmp::Reverse(written), id.to_owned()));
            }
        }
        sets.sort();
        Ok(sets.into_iter().map(|(_, id)| id).collect())
    }

    /// Reads the list of a change set's changes.
    ///
    /// # Errors
    ///
    /// If there is none with this id, or it cannot be read.
    pub async fn open(&self, id: &str) -> Result<ChangeSet, StoreError> {
        if id.is_empty() || !id.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return Err(StoreError::NotFound(id.into()));
        }
        ChangeSet::open(self.files(id)).await
    }

    /// Finishes every commit whose process was killed, and removes its temporary files. Call it
    /// when your program starts. With nothing to do, it costs one listing of a folder.
    pub async fn recover(&self) -> Vec<Recovery> {
        let mut recovered = Vec::new();
        for path in list(&self.folder.join(PENDING)).unwrap_or_default() {
            if path.extension().is_some_and(|extension| extension == DRAFT_EXTENSION) {
                let written = path.metadata().and_then(|found| found.modified());
                if written.is_ok_and(|at| at.elapsed().is_ok_and(|age| age > DRAFT_LIFETIME)) {
                    std::fs::remove_file(path).ok();
                }
            } else if let Some(id) = path.file_name().and_then(|name| name.to_str())
                && let Some(outcome) = change_set::recover(self.files(id)).await.transpose()
            {
                recovered.push(Recovery { id: id.into(), outcome });
            }
        }
        recovered
    }

    fn files(&self, id: &str) -> SetFiles {
        let marker = self.folder.join(PENDING).join(id);
        SetFiles {
            id: id.into(),
            log: self.folder.join(id).with_extension(EXTENSION),
            draft: marker.with_extension(DRAFT_EXTENSION),
            marker,
        }
    }
}

/// Where one change set is kept.
#[derive(Debug, Clone)]
struct SetFiles {
    id: String,
    log: PathBuf,
    /// A new log, until it is whole.
    draft: PathBuf,
    /// Exists while a commit is under way.
    marker: PathBuf,
}

fn list(folder: &Path) -> Result<Vec<PathBuf>, StoreError> {
    match std::fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries.and_then(|entries| entries.map(|it| Ok(it?.path())).collect()),
    }
    .map_err(io_error(folder))
}

fn io_error(path: &Path) -> impl FnOnce(io::Error) -> StoreError {
    move |error| StoreError::Io { path: path.into(), error }
}
