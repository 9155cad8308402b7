//! A disk mount that fails when it is told to.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

use runtime_core::async_trait;
use runtime_core::fs::{
    Attributes, DirEntry, DiskMount, Errno, FsResult, Metadata, Mount, MountFile, OpenOptions,
};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Fault {
    /// One change is refused.
    Once,
    /// Nothing happens from then on, which leaves the disk as a kill would.
    Kill,
}

#[derive(Clone)]
pub(crate) struct Faulty {
    disk: Arc<DiskMount>,
    fault: Fault,
    can_exchange: bool,
    /// The changes that succeed before the fault. It is negative after that.
    left: Arc<AtomicI64>,
}

impl Faulty {
    pub(crate) fn new(folder: &Path, fault: Fault, can_exchange: bool) -> Self {
        let disk = Arc::new(DiskMount::open(folder).unwrap());
        Self { disk, fault, can_exchange, left: Arc::new(i64::MAX.into()) }
    }

    pub(crate) fn fail_after(&self, changes: i64) {
        self.left.store(changes, SeqCst);
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.left.load(SeqCst) < 0
    }

    fn change(&self) -> FsResult<&DiskMount> {
        match (self.left.fetch_sub(1, SeqCst), self.fault) {
            (0, _) | (..0, Fault::Kill) => Err(Errno::EIO),
            _ => Ok(&self.disk),
        }
    }
}

#[async_trait]
impl Mount for Faulty {
    async fn stat(&self, path: &Path) -> FsResult<Metadata> {
        self.disk.stat(path).await
    }

    async fn read_dir(&self, path: &Path) -> FsResult<Vec<DirEntry>> {
        self.disk.read_dir(path).await
    }

    async fn open(&self, path: &Path, options: OpenOptions) -> FsResult<Box<dyn MountFile>> {
        let disk = if options.write { self.change()? } else { &self.disk };
        disk.open(path, options).await
    }

    async fn read_link(&self, path: &Path) -> FsResult<PathBuf> {
        self.disk.read_link(path).await
    }

    async fn create_dir(&self, path: &Path, mode: u32) -> FsResult<()> {
        self.change()?.create_dir(path, mode).await
    }

    async fn remove_dir(&self, path: &Path) -> FsResult<()> {
        self.change()?.remove_dir(path).await
    }

    async fn remove_file(&self, path: &Path) -> FsResult<()> {
        self.change()?.remove_file(path).await
    }

    async fn rename(&self, from: &Path, to: &Path) -> FsResult<()> {
        self.change()?.rename(from, to).await
    }

    async fn exchange(&self, from: &Path, to: &Path) -> FsResult<()> {
        if self.can_exchange {
            self.change()?.exchange(from, to).await
        } else {
            Err(Errno::ENOTSUP)
        }
    }

    async fn symlink(&self, target: &Path, path: &Path) -> FsResult<()> {
        self.change()?.symlink(target, path).await
    }

    async fn set_attributes(&self, path: &Path, attributes: Attributes) -> FsResult<()> {
        self.change()?.set_attributes(path, attributes).await
    }

    fn host_path(&self) -> Option<&Path> {
        self.disk.host_path()
    }
}
