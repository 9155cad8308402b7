//! A mount that holds writes in memory, over a tree that it leaves untouched.
//!
//! | File | Holds |
//! |---|---|
//! | `tree`, `node` | an entry for each path that a guest changed. All else is read from below each time |
//! | `base`, `seen` | what each change is based on |
//! | `view`, `file`, `rename` | the operations of guests |
//! | `author`, `checkpoint` | which call made each change, and the snapshots taken when calls end |
//! | `group` | saving and committing all the overlays of a workspace together |

mod author;
mod base;
mod checkpoint;
mod file;
mod group;
mod node;
mod rename;
mod seen;
mod tree;
mod view;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

pub(crate) use author::{Author, Call, Identity, RunningCall};
pub(crate) use group::Group;
use tree::Layer;
use view::View;

use super::changes::{self, Change, CommitError};
use super::{FsResult, Mount};
use crate::offload::{run_to_end, run_while_awaited};

/// Up to this many changes are listed on the caller's thread.
const MAX_LISTED_INLINE: usize = 32;
/// Listing looks for changes that the host has applied among this many, and at the rest only if it
/// finds one.
const SAMPLED: usize = 256;

/// The changes that guests have made to a mount of mode [`Overlay`](super::Mode::Overlay). They
/// last across runs, until they are committed or discarded.
///
/// ```
/// use runtime_core::Workspace;
/// use runtime_core::fs::{MemoryMount, Mode};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let project = MemoryMount::new();
/// project.insert("a.txt", "old\n")?;
/// let workspace = Workspace::builder().mount("/w", project.clone(), Mode::Overlay).build()?;
/// workspace.files().write_file("/w/a.txt", b"new\n").await?;
///
/// let overlay = workspace.mounts()[0].overlay().unwrap();
/// assert!(overlay.diff().await?.contains("-old\n+new\n"));
/// assert_eq!(project.read("a.txt")?, b"old\n");
/// overlay.commit().await?;
/// assert_eq!(project.read("a.txt")?, b"new\n");
/// # Ok(())
/// # }
/// ```
pub struct Overlay {
    layer: Arc<Layer>,
    /// Its workspace's overlays, and its index among them.
    group: OnceLock<(Arc<Group>, usize)>,
}

impl Overlay {
    pub(super) fn new(lower: Arc<dyn Mount>) -> Self {
        Self { layer: Layer::new(lower), group: OnceLock::new() }
    }

    /// What guests have changed, by path. A folder is listed only if it is empty or its mode
    /// changed. What a running call is writing is listed once that call ends.
    ///
    /// # Errors
    ///
    /// If the mount below cannot be read.
    pub async fn changes(&self) -> FsResult<Vec<Change>> {
        if let Some(changes) = self.layer.list_if_quick(MAX_LISTED_INLINE).await {
            return Ok(changes);
        }
        let layer = self.layer.clone();
        let list = async move { changes::summarise(&layer.caught_up(SAMPLED).await.edits) };
        Ok(run_to_end(list).await)
    }

    /// The changes as a patch for `git apply` in the mounted folder, against what they were based
    /// on.
    ///
    /// # Errors
    ///
    /// If the tree below cannot be read, or a file above 256 MiB was moved over another.
    pub async fn diff(&self) -> FsResult<String> {
        self.diff_of(|_| true).await
    }

    /// The part of the [patch](Self::diff) for the paths, inside the mount, that are `wanted`.
    ///
    /// # Errors
    ///
    /// As [`Self::diff`].
    pub async fn diff_of(
        &self,
        wanted: impl Fn(&Path) -> bool + Send + Sync + 'static,
    ) -> FsResult<String> {
        let layer = self.layer.clone();
        let edits =
            run_to_end(async move { layer.caught_up(usize::MAX).await.edits.clone() }).await;
        let lower = self.layer.lower.clone();
        run_while_awaited(async move { changes::patch(&*lower, &edits, wanted).await }).await
    }

    /// Applies this overlay's changes as [`Workspace::commit`](crate::Workspace::commit) does
    /// those of all. Paths in an error are inside the mount.
    ///
    /// # Errors
    ///
    /// See [`CommitError`].
    pub async fn commit(&self) -> Result<(), CommitError> {
        let (group, index) = self.group();
        group.commit(Some(*index)).await
    }

    /// Forgets the changes, and removes them from the workspace's store.
    pub async fn discard(&self) {
        let (group, index) = self.group();
        group.discard(*index).await;
    }

    /// The tree as a guest sees it. Its changes count as those of `author`.
    pub(crate) fn view(&self, author: Option<Arc<dyn Author>>) -> Arc<dyn Mount> {
        Arc::new(View::new(self.layer.clone(), author))
    }

    /// Whether the files that are open on it take descriptors of the host.
    pub(crate) fn is_over_host_folder(&self) -> bool {
        self.layer.lower.host_path().is_some()
    }

    fn group(&self) -> &(Arc<Group>, usize) {
        self.group.get_or_init(|| (Group::alone(self.layer.clone()), 0))
    }
}

impl fmt::Debug for Overlay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Overlay").finish_non_exhaustive()
    }
}
