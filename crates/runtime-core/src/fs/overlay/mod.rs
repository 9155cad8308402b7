//! A mount that holds writes in memory, over a tree that it leaves untouched.
//!
//! An entry is pulled into the upper tree when a guest first changes it or something below it.
//! From then on the lower one is hidden, so removing or moving it needs no other record. All else
//! is read from the lower tree each time.

mod changes;
mod commit;
mod layers;
mod patch;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
pub use changes::{Change, ChangeKind};
pub use commit::CommitError;
use layers::{Layers, Source};
use tokio::sync::Mutex;

use super::{
    Attributes, DirEntry, Errno, FsResult, MemoryMount, Metadata, Mount, MountFile, OpenOptions,
};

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
    layers: Mutex<Layers>,
    /// The layers' upper tree, to measure without waiting for them.
    upper: parking_lot::Mutex<MemoryMount>,
}

impl Overlay {
    pub(super) fn new(lower: Arc<dyn Mount>) -> Self {
        let layers = Layers::new(lower);
        Self { upper: layers.upper.clone().into(), layers: Mutex::new(layers) }
    }

    /// What differs from the tree below, by path. A folder is listed only if it is empty or its
    /// mode changed.
    pub async fn changes(&self) -> FsResult<Vec<Change>> {
        Ok(changes::summarise(&self.layers.lock().await.differences().await?))
    }

    /// The changes as a patch that `git apply` accepts in the mounted folder.
    pub async fn diff(&self) -> FsResult<String> {
        patch::write(&*self.layers.lock().await).await
    }

    /// Applies the changes to the tree below, and replaces each file atomically. If one of those
    /// files changed there meanwhile, nothing is written.
    pub async fn commit(&self) -> Result<(), CommitError> {
        let mut layers = self.layers.lock().await;
        commit::apply(&layers).await?;
        self.clear(&mut layers);
        Ok(())
    }

    /// Forgets the changes.
    pub async fn discard(&self) {
        self.clear(&mut *self.layers.lock().await);
    }

    /// How much memory opening `path` for writing will take.
    pub(crate) async fn bytes_to_copy(&self, path: &Path) -> u64 {
        match self.layers.lock().await.find(path).await {
            Ok((found, Source::Lower(_))) => found.size,
            _ => 0,
        }
    }

    fn clear(&self, layers: &mut Layers) {
        *layers = Layers::new(layers.lower.clone());
        *self.upper.lock() = layers.upper.clone();
    }
}

#[async_trait]
impl Mount for Overlay {
    async fn stat(&self, path: &Path) -> FsResult<Metadata> {
        Ok(self.layers.lock().await.find(path).await?.0)
    }

    async fn read_dir(&self, path: &Path) -> FsResult<Vec<DirEntry>> {
        self.layers.lock().await.list(path).await
    }

    async fn open(&self, path: &Path, options: OpenOptions) -> FsResult<Box<dyn MountFile>> {
        self.layers.lock().await.open(path, options).await
    }

    async fn read_link(&self, path: &Path) -> FsResult<PathBuf> {
        self.layers.lock().await.read_link(path).await
    }

    async fn create_dir(&self, path: &Path, mode: u32) -> FsResult<()> {
        self.layers.lock().await.pull(path).await?.create_dir(path, mode).await
    }

    async fn remove_dir(&self, path: &Path) -> FsResult<()> {
        let mut layers = self.layers.lock().await;
        if !layers.list(path).await?.is_empty() {
            return Err(Errno::ENOTEMPTY);
        }
        layers.pull(path).await?.remove_dir(path).await
    }

    async fn remove_file(&self, path: &Path) -> FsResult<()> {
        self.layers.lock().await.pull(path).await?.remove_file(path).await
    }

    async fn rename(&self, from: &Path, to: &Path) -> FsResult<()> {
        let mut layers = self.layers.lock().await;
        if layers.find(from).await?.0.is_dir()
            && layers.list(to).await.is_ok_and(|entries| !entries.is_empty())
        {
            return Err(Errno::ENOTEMPTY);
        }
        layers.pull(from).await?;
        layers.pull(to).await?.rename(from, to).await
    }

    async fn symlink(&self, target: &Path, path: &Path) -> FsResult<()> {
        self.layers.lock().await.pull(path).await?.symlink(target, path).await
    }

    async fn set_attributes(&self, path: &Path, attributes: Attributes) -> FsResult<()> {
        self.layers.lock().await.pull(path).await?.set_attributes(path, attributes).await
    }

    fn held_bytes(&self) -> Option<u64> {
        self.upper.lock().held_bytes()
    }
}
