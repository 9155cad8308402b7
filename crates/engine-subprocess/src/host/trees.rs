//! The two trees that a [mirror](super::mirror) copies between.

use std::ffi::OsString;
use std::fs::{File, Permissions};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Duration;

use runtime_core::fs::{
    Attributes, Errno, FileKind, Files, FsResult, Metadata, OpenOptions, nanos_of, time_from_nanos,
};
use rustix::fs::{AtFlags, FileType, Mode, OFlags, ResolveFlags};
use rustix::time::{ClockId, clock_gettime};

use crate::sys::CLOCK_TICK;

/// What tells that an entry has changed. For a folder, that is its kind alone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp {
    pub(super) kind: FileKind,
    pub(super) size: u64,
    pub(super) mode: u32,
    /// In nanoseconds.
    pub(super) modified: i64,
    changed: i64,
    inode: u64,
}

impl Stamp {
    const FOLDER: Self =
        Self { kind: FileKind::Dir, size: 0, mode: 0o755, modified: 0, changed: 0, inode: 0 };
}

/// Paths are inside `/tmp`, and a link in the last place is never followed.
pub(super) trait Tree {
    async fn list(&self, folder: &Path) -> FsResult<Vec<(OsString, Stamp)>>;

    async fn stat(&self, path: &Path) -> FsResult<Stamp>;

    async fn remove(&self, path: &Path, kind: FileKind) -> FsResult<()>;

    async fn create_dir(&self, path: &Path) -> FsResult<()>;

    async fn read_link(&self, path: &Path) -> FsResult<PathBuf>;

    async fn symlink(&self, target: &Path, path: &Path) -> FsResult<()>;

    async fn read_at(&self, path: &Path, buffer: &mut [u8], offset: u64) -> FsResult<usize>;

    /// At offset 0 it creates or empties the file.
    async fn write_at(&self, path: &Path, data: &[u8], offset: u64) -> FsResult<()>;

    /// Gives a file the mode and time of `like`.
    async fn set_attributes(&self, path: &Path, like: &Stamp) -> FsResult<()>;
}

/// The bridge's `/tmp`, under the call's quotas.
pub(super) struct SharedTree<'f>(pub(super) &'f Files);

fn in_tmp(path: &Path) -> PathBuf {
    Path::new("/tmp").join(path)
}

impl Tree for SharedTree<'_> {
    async fn list(&self, folder: &Path) -> FsResult<Vec<(OsString, Stamp)>> {
        let mut entries = Vec::new();
        for entry in self.0.read_dir(in_tmp(folder)).await? {
            tokio::task::consume_budget().await;
            let stamp = self.stat(&folder.join(&entry.name)).await;
            entries.extend(stamp.map(|stamp| (entry.name, stamp)));
        }
        Ok(entries)
    }

    async fn stat(&self, path: &Path) -> FsResult<Stamp> {
        let Metadata { kind, size, mode, inode, modified, changed, .. } =
            self.0.lstat(in_tmp(path)).await?;
        let [modified, changed] = [modified, changed].map(nanos_of);
        let stamp = Stamp { kind, size, mode, modified, changed, inode };
        Ok(if kind == FileKind::Dir { Stamp::FOLDER } else { stamp })
    }

    async fn remove(&self, path: &Path, kind: FileKind) -> FsResult<()> {
        match kind {
            FileKind::Dir => self.0.remove_dir(in_tmp(path)).await,
            _ => self.0.remove_file(in_tmp(path)).await,
        }
    }

    async fn create_dir(&self, path: &Path) -> FsResult<()> {
        self.0.create_dir(in_tmp(path), 0o755).await
    }

    async fn read_link(&self, path: &Path) -> FsResult<PathBuf> {
        self.0.read_link(in_tmp(path)).await
    }

    async fn symlink(&self, target: &Path, path: &Path) -> FsResult<()> {
        self.0.symlink(target, in_tmp(path)).await
    }

    async fn read_at(&self, path: &Path, buffer: &mut [u8], offset: u64) -> FsResult<usize> {
        let options = OpenOptions { no_follow: true, ..OpenOptions::READ };
        let file = self.0.open(in_tmp(path), options).await?;
        let count = self.0.read_at(file, buffer, offset).await;
        self.0.close(file).and(count)
    }

    async fn write_at(&self, path: &Path, data: &[u8], offset: u64) -> FsResult<()> {
        let options = OpenOptions { no_follow: true, truncate: offset == 0, ..OpenOptions::WRITE };
        let file = self.0.open(in_tmp(path), options).await?;
        let written = self.0.write_at(file, data, offset).await;
        self.0.close(file).and(written)
    }

    async fn set_attributes(&self, path: &Path, like: &Stamp) -> FsResult<()> {
        let attributes = Attributes {
            mode: Some(like.mode & 0o777),
            accessed: None,
            modified: Some(time_from_nanos(like.modified)),
        };
        self.0.set_attributes(in_tmp(path), attributes, false).await
    }
}

/// The guest's own `/tmp`. The guest may have put anything in it, so no link is followed and no
/// mount is entered.
pub(super) struct OwnTree {
    root: OwnedFd,
    /// The latest time of change in any listing.
    newest: AtomicI64,
}

impl OwnTree {
    pub(super) fn new(root: OwnedFd) -> Self {
        Self { root, newest: 0.into() }
    }

    /// The kernel stamps files with a clock that moves in ticks. Until the next, a file that was
    /// listed could be written again and keep its stamp.
    pub(super) async fn outwait_clock_tick(&self) {
        let now = || {
            let time = clock_gettime(ClockId::RealtimeCoarse);
            time.tv_sec * 1_000_000_000 + time.tv_nsec
        };
        for _ in 0..CLOCK_TICK.as_millis() {
            if now() > self.newest.load(Relaxed) {
                return;
            }
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }

    fn open(&self, path: &Path, flags: OFlags) -> io::Result<OwnedFd> {
        let path = Path::new(".").join(path);
        let mode =
            if flags.contains(OFlags::CREATE) { Mode::RUSR | Mode::WUSR } else { Mode::empty() };
        let within = ResolveFlags::BENEATH | ResolveFlags::NO_SYMLINKS | ResolveFlags::NO_XDEV;
        Ok(rustix::fs::openat2(&self.root, path, flags | OFlags::CLOEXEC, mode, within)?)
    }

    /// A pipe could have taken the file's place.
    fn open_file(&self, path: &Path, flags: OFlags) -> io::Result<File> {
        self.open(path, flags | OFlags::NONBLOCK).map(File::from)
    }

    /// Does `operation` on the folder that holds `path`, and the name in it.
    fn at<T>(
        &self,
        path: &Path,
        operation: impl FnOnce(OwnedFd, &Path) -> rustix::io::Result<T>,
    ) -> FsResult<T> {
        let (parent, name) = path.parent().zip(path.file_name()).ok_or(Errno::EINVAL)?;
        let folder = self.open(parent, OFlags::PATH | OFlags::DIRECTORY)?;
        Ok(operation(folder, name.as_ref()).map_err(io::Error::from)?)
    }
}

fn stamp_at(folder: &OwnedFd, name: &Path) -> rustix::io::Result<Stamp> {
    let found = rustix::fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW)?;
    let kind = match FileType::from_raw_mode(found.st_mode) {
        FileType::Directory => return Ok(Stamp::FOLDER),
        FileType::RegularFile => FileKind::File,
        FileType::Symlink => FileKind::Symlink,
        _ => FileKind::Other,
    };
    let nanos = |seconds: i64, nanos| seconds.saturating_mul(1_000_000_000).saturating_add(nanos);
    Ok(Stamp {
        kind,
        size: found.st_size as u64,
        mode: found.st_mode & 0o777,
        modified: nanos(found.st_mtime, found.st_mtime_nsec as i64),
        changed: nanos(found.st_ctime, found.st_ctime_nsec as i64),
        inode: found.st_ino,
    })
}

impl Tree for OwnTree {
    async fn list(&self, folder: &Path) -> FsResult<Vec<(OsString, Stamp)>> {
        let folder = self.open(folder, OFlags::RDONLY | OFlags::DIRECTORY)?;
        let mut entries = Vec::new();
        for entry in rustix::fs::Dir::read_from(&folder).map_err(io::Error::from)? {
            tokio::task::consume_budget().await;
            let name =
                OsString::from_vec(entry.map_err(io::Error::from)?.file_name().to_bytes().into());
            if name != "."
                && name != ".."
                && let Ok(stamp) = stamp_at(&folder, name.as_ref())
            {
                self.newest.fetch_max(stamp.changed, Relaxed);
                entries.push((name, stamp));
            }
        }
        Ok(entries)
    }

    async fn stat(&self, path: &Path) -> FsResult<Stamp> {
        self.at(path, |folder, name| stamp_at(&folder, name))
    }

    async fn remove(&self, path: &Path, kind: FileKind) -> FsResult<()> {
        let flags = if kind == FileKind::Dir { AtFlags::REMOVEDIR } else { AtFlags::empty() };
        self.at(path, |folder, name| rustix::fs::unlinkat(folder, name, flags))
    }

    async fn create_dir(&self, path: &Path) -> FsResult<()> {
        self.at(path, |folder, name| rustix::fs::mkdirat(folder, name, 0o755.into()))
    }

    async fn read_link(&self, path: &Path) -> FsResult<PathBuf> {
        let target = self.at(path, |folder, name| rustix::fs::readlinkat(folder, name, []))?;
        Ok(OsString::from_vec(target.into_bytes()).into())
    }

    async fn symlink(&self, target: &Path, path: &Path) -> FsResult<()> {
        self.at(path, |folder, name| rustix::fs::symlinkat(target, folder, name))
    }

    async fn read_at(&self, path: &Path, buffer: &mut [u8], offset: u64) -> FsResult<usize> {
        Ok(self.open_file(path, OFlags::RDONLY)?.read_at(buffer, offset)?)
    }

    async fn write_at(&self, path: &Path, data: &[u8], offset: u64) -> FsResult<()> {
        let start = if offset == 0 { OFlags::CREATE | OFlags::TRUNC } else { OFlags::empty() };
        Ok(self.open_file(path, OFlags::WRONLY | start)?.write_all_at(data, offset)?)
    }

    async fn set_attributes(&self, path: &Path, like: &Stamp) -> FsResult<()> {
        let file = self.open_file(path, OFlags::WRONLY)?;
        file.set_modified(time_from_nanos(like.modified))?;
        Ok(file.set_permissions(Permissions::from_mode(like.mode & 0o777))?)
    }
}
