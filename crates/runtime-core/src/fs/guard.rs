//! A wrapper that turns a mount's panic into an error of that one operation.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;

use super::{
    Attributes, DirEntry, Errno, FsResult, LockKind, Metadata, Mount, MountFile, OpenOptions,
};
use crate::panics::{catch_panic, drop_quietly};

pub(super) struct GuardedMount(pub(super) Arc<dyn Mount>);

/// Holds a file until it is dropped.
struct GuardedFile(Option<Box<dyn MountFile>>);

/// Calling a method may panic as well as polling its future, so both happen inside the guard.
macro_rules! guarded {
    ($call:expr) => {
        catch_panic(async { $call.await }).await.unwrap_or(Err(Errno::EIO))
    };
}

#[async_trait]
impl Mount for GuardedMount {
    async fn stat(&self, path: &Path) -> FsResult<Metadata> {
        guarded!(self.0.stat(path))
    }

    async fn read_dir(&self, path: &Path) -> FsResult<Vec<DirEntry>> {
        guarded!(self.0.read_dir(path))
    }

    async fn open(&self, path: &Path, options: OpenOptions) -> FsResult<Box<dyn MountFile>> {
        Ok(Box::new(GuardedFile(Some(guarded!(self.0.open(path, options))?))))
    }

    async fn read_link(&self, path: &Path) -> FsResult<PathBuf> {
        guarded!(self.0.read_link(path))
    }

    async fn create_dir(&self, path: &Path, mode: u32) -> FsResult<()> {
        guarded!(self.0.create_dir(path, mode))
    }

    async fn remove_dir(&self, path: &Path) -> FsResult<()> {
        guarded!(self.0.remove_dir(path))
    }

    async fn remove_file(&self, path: &Path) -> FsResult<()> {
        guarded!(self.0.remove_file(path))
    }

    async fn rename(&self, from: &Path, to: &Path) -> FsResult<()> {
        guarded!(self.0.rename(from, to))
    }

    async fn exchange(&self, from: &Path, to: &Path) -> FsResult<()> {
        guarded!(self.0.exchange(from, to))
    }

    async fn symlink(&self, target: &Path, path: &Path) -> FsResult<()> {
        guarded!(self.0.symlink(target, path))
    }

    async fn set_attributes(&self, path: &Path, attributes: Attributes) -> FsResult<()> {
        guarded!(self.0.set_attributes(path, attributes))
    }

    fn held_bytes(&self) -> Option<u64> {
        self.0.held_bytes()
    }

    fn host_path(&self) -> Option<&Path> {
        self.0.host_path()
    }
}

impl GuardedFile {
    fn file(&self) -> &dyn MountFile {
        self.0.as_deref().expect("only dropping takes the file")
    }
}

impl Drop for GuardedFile {
    fn drop(&mut self) {
        drop_quietly(self.0.take());
    }
}

#[async_trait]
impl MountFile for GuardedFile {
    async fn stat(&self) -> FsResult<Metadata> {
        guarded!(self.file().stat())
    }

    async fn read_at(&self, buffer: &mut [u8], offset: u64) -> FsResult<usize> {
        guarded!(self.file().read_at(buffer, offset))
    }

    async fn write_at(&self, data: &[u8], offset: u64) -> FsResult<()> {
        guarded!(self.file().write_at(data, offset))
    }

    async fn append(&self, data: &[u8]) -> FsResult<u64> {
        guarded!(self.file().append(data))
    }

    async fn set_len(&self, size: u64) -> FsResult<()> {
        guarded!(self.file().set_len(size))
    }

    async fn set_attributes(&self, attributes: Attributes) -> FsResult<()> {
        guarded!(self.file().set_attributes(attributes))
    }

    async fn try_lock(&self) -> FsResult<bool> {
        guarded!(self.file().try_lock())
    }

    async fn lock_range(&self, range: Range<u64>, kind: LockKind) -> FsResult<bool> {
        guarded!(self.file().lock_range(range, kind))
    }

    async fn conflicting_lock(&self, range: Range<u64>, kind: LockKind) -> FsResult<LockKind> {
        guarded!(self.file().conflicting_lock(range, kind))
    }

    async fn close(&self) -> FsResult<()> {
        guarded!(self.file().close())
    }

    async fn sync(&self) -> FsResult<()> {
        guarded!(self.file().sync())
    }
}
