//! One guest's view of the namespace: its working directory, and looking at entries.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use parking_lot::Mutex;

use super::dispatch::Effect;
use super::open::Device;
use super::walk::{Last, Owner, Place};
use super::{Dispatch, Scope};
use crate::fs::{DirEntry, Errno, FileKind, FsResult, Metadata, MountPoint};
use crate::policy::{Target, Verdict};

/// The file operations of one guest, as on Linux. Relative paths start at its working directory.
/// Dropping it closes its handles.
///
/// # Errors
///
/// Each operation fails with the [`Errno`] that its system call would give. A read-only mount gives
/// `EROFS`, a refusal by policy `EACCES`, and a quota `ENOSPC` or `EMFILE`.
pub struct Files {
    pub(super) dispatch: Dispatch,
    pub(super) scope: Scope,
    pub(super) library: Option<MountPoint>,
    /// Tells its handles from those of the scope's other guests.
    pub(super) id: u64,
    cwd: Mutex<PathBuf>,
    umask: AtomicU32,
}

crate::opaque_debug!(Files);

#[allow(clippy::missing_errors_doc, reason = "`Files` documents them")]
impl Files {
    pub(super) fn new(dispatch: Dispatch, scope: Scope) -> Self {
        let id = scope.handles().new_owner();
        Self {
            dispatch,
            scope,
            library: None,
            id,
            cwd: Mutex::new("/tmp".into()),
            umask: 0o022.into(),
        }
    }

    /// Adds the engine's own files, which are not listed and which policy is not asked about.
    pub(crate) fn with_library(mut self, library: Option<MountPoint>) -> Self {
        self.library = library;
        self
    }

    /// The scope that it works in.
    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    /// The workspace's mounts, tools and policy.
    pub fn dispatch(&self) -> &Dispatch {
        &self.dispatch
    }

    /// The working directory.
    pub fn cwd(&self) -> PathBuf {
        self.cwd.lock().clone()
    }

    /// The permission bits that new files and folders lose. It starts as `0o022`.
    pub fn umask(&self) -> u32 {
        self.umask.load(Relaxed)
    }

    /// Sets the [umask](Self::umask), and returns the one before. On a disk mount the host's own
    /// umask applies as well.
    pub fn set_umask(&self, mask: u32) -> u32 {
        self.umask.swap(mask & 0o777, Relaxed)
    }

    /// The permission bits of a new entry that asks for `mode`.
    pub(super) fn masked(&self, mode: u32) -> u32 {
        mode & 0o777 & !self.umask()
    }

    /// Changes the working directory.
    pub async fn chdir(&self, path: impl AsRef<Path>) -> FsResult<()> {
        self.move_to(self.reach("stat", path.as_ref(), Last::Follow, false).await?)
    }

    /// Sets the working directory as the host chose it, which policy is not asked about.
    pub(crate) async fn start_in(&self, path: &Path) -> FsResult<()> {
        self.move_to(self.resolve(path, Last::Follow).await?)
    }

    fn move_to(&self, place: Place<'_>) -> FsResult<()> {
        if !place.existing()?.is_dir() {
            return Err(Errno::ENOTDIR);
        }
        *self.cwd.lock() = place.path;
        Ok(())
    }

    /// Describes what `path` leads to.
    pub async fn stat(&self, path: impl AsRef<Path>) -> FsResult<Metadata> {
        self.describe(path.as_ref(), Last::Follow).await
    }

    /// Describes `path` itself, even if it is a link.
    pub async fn lstat(&self, path: impl AsRef<Path>) -> FsResult<Metadata> {
        self.describe(path.as_ref(), Last::Keep).await
    }

    /// Succeeds if `path` exists and, with `write`, is on a mount that can be written.
    pub async fn access(&self, path: impl AsRef<Path>, write: bool) -> FsResult<()> {
        let place = self.reach("stat", path.as_ref(), Last::Follow, false).await?;
        if Device::at(&place).is_some() {
            return Ok(());
        }
        place.existing()?;
        if write { place.check_writable() } else { Ok(()) }
    }

    /// The absolute path of an existing entry, with no link in it.
    pub async fn real_path(&self, path: impl AsRef<Path>) -> FsResult<PathBuf> {
        let place = self.reach("stat", path.as_ref(), Last::Follow, false).await?;
        place.existing()?;
        Ok(place.path)
    }

    /// Reads a link's target.
    pub async fn read_link(&self, path: impl AsRef<Path>) -> FsResult<PathBuf> {
        let place = self.reach("readlink", path.as_ref(), Last::Keep, false).await?;
        if place.existing()?.kind != FileKind::Symlink {
            return Err(Errno::EINVAL);
        }
        let target = place.point.mount.read_link(place.inner()).await?;
        // On a mount, an absolute target is a path of the host.
        if target.is_absolute() && place.owner != Owner::Scratch {
            Err(Errno::EACCES)
        } else {
            Ok(target)
        }
    }

    /// Lists a folder by name, with the mounts below it merged in.
    pub async fn read_dir(&self, path: impl AsRef<Path>) -> FsResult<Vec<DirEntry>> {
        let place = self.reach("readdir", path.as_ref(), Last::Follow, false).await?;
        if !place.existing()?.is_dir() {
            return Err(Errno::ENOTDIR);
        }
        let tmp = place.path.parent().is_none().then_some("tmp".as_ref());
        let merged = self.dispatch.resolver().names_below(&place.path).chain(tmp);
        let mut entries: Vec<_> =
            merged.map(|name| DirEntry { name: name.into(), kind: FileKind::Dir }).collect();
        match place.point.mount.read_dir(place.inner()).await {
            Ok(own) => entries.extend(own),
            Err(Errno::ENOENT | Errno::ENOTDIR) if !entries.is_empty() => {}
            Err(errno) => return Err(errno),
        }
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        entries.dedup_by(|later, earlier| later.name == earlier.name);
        Ok(entries)
    }

    async fn describe(&self, path: &Path, last: Last) -> FsResult<Metadata> {
        let place = self.reach("stat", path, last, false).await?;
        match Device::at(&place) {
            Some(_) => Ok(Metadata::new(FileKind::Other, 0)),
            None => place.existing(),
        }
    }

    /// Resolves `path`, and asks policy about doing `op` there.
    pub(super) async fn reach(
        &self,
        op: &'static str,
        path: &Path,
        last: Last,
        write: bool,
    ) -> FsResult<Place<'_>> {
        let place = self.resolve(path, last).await?;
        if place.owner != Owner::Library {
            self.permit(op, &place.path, write).await?;
        }
        Ok(place)
    }

    pub(super) async fn permit(&self, op: &'static str, path: &Path, write: bool) -> FsResult<()> {
        let effect = if write { Effect::Write } else { Effect::Read };
        match self.dispatch.pre_op(&self.scope, op, Target::Path(path), effect).await {
            Verdict::Allow => Ok(()),
            Verdict::Deny(_) => Err(Errno::EACCES),
        }
    }
}

impl Drop for Files {
    fn drop(&mut self) {
        self.scope.handles().close_all(self.id);
    }
}
