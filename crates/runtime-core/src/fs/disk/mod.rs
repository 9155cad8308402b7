//! A host folder as a mount.
//!
//! Calls block the caller's task for one system call on a local disk, which costs far less than a
//! hop to another thread. Only `sync` is moved off it.

mod fcntl;

use std::fs::{File, FileTimes, Permissions, TryLockError};
use std::io::Write;
use std::ops::Range;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, SystemTimeSpec};
use cap_std::fs::{Dir, DirBuilder, DirBuilderExt, MetadataExt, OpenOptionsExt};

use super::{
    Attributes, DirEntry, Errno, FileKind, FsResult, LockKind, Metadata, Mount, MountFile,
    OpenOptions, time_from_nanos,
};
use crate::{Error, Result};

const SET_ID_BITS: u32 = 0o6000;

/// A folder of the host. Nothing outside it can be reached, whatever links it holds.
#[derive(Debug)]
pub struct DiskMount {
    root: Dir,
    path: PathBuf,
}

impl DiskMount {
    /// Opens the host folder at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let given = path.as_ref();
        let open = || {
            let path = given.canonicalize()?;
            Ok(Self { root: Dir::open_ambient_dir(&path, cap_std::ambient_authority())?, path })
        };
        open().map_err(|error: std::io::Error| Error::Mount {
            path: given.into(),
            reason: Errno::from(error).to_string(),
        })
    }

    /// Calls `act` with the folder that holds `path` and the last name, following no link.
    fn at<T>(&self, path: &Path, act: impl FnOnce(&Dir, &Path) -> FsResult<T>) -> FsResult<T> {
        let mut names = path.iter();
        let name = names.next_back().map_or(Path::new("."), Path::new);
        let mut parent = None;
        for step in names {
            parent = Some(parent.as_ref().unwrap_or(&self.root).open_dir_nofollow(step)?);
        }
        act(parent.as_ref().unwrap_or(&self.root), name)
    }
}

#[async_trait]
impl Mount for DiskMount {
    async fn stat(&self, path: &Path) -> FsResult<Metadata> {
        self.at(path, |dir, name| describe(&dir.symlink_metadata(name)?))
    }

    async fn read_dir(&self, path: &Path) -> FsResult<Vec<DirEntry>> {
        let entries = self.at(path, |dir, name| Ok(dir.open_dir_nofollow(name)?.entries()?))?;
        let describe = |entry: std::io::Result<cap_std::fs::DirEntry>| {
            let entry = entry?;
            // Some file systems leave the kind out of a listing.
            let kind = match kind_of(entry.file_type()?) {
                FileKind::Other => kind_of(entry.metadata()?.file_type()),
                kind => kind,
            };
            Ok(DirEntry { name: entry.file_name(), kind })
        };
        entries.map(describe).collect()
    }

    async fn open(&self, path: &Path, options: OpenOptions) -> FsResult<Box<dyn MountFile>> {
        // Without O_NONBLOCK, a pipe swapped in after the bridge's check would hang the host.
        let mut flags = libc::O_NONBLOCK | libc::O_NOCTTY;
        for (wanted, flag) in [
            (options.create, libc::O_CREAT),
            (options.create && options.exclusive, libc::O_EXCL),
            (options.truncate, libc::O_TRUNC),
            (options.append, libc::O_APPEND),
        ] {
            flags |= if wanted { flag } else { 0 };
        }
        let mut how = cap_std::fs::OpenOptions::new();
        how.read(options.read).write(options.write).follow(FollowSymlinks::No);
        how.custom_flags(flags).mode(options.mode & 0o777);
        let file = self.at(path, |dir, name| Ok(dir.open_with(name, &how)?))?;

        let found = describe(&file.metadata()?)?;
        match found.kind {
            FileKind::File => {}
            FileKind::Dir => return Err(Errno::EISDIR),
            _ => return Err(Errno::EACCES),
        }
        let file = file.into_std();
        // The kernel leaves these bits on when root writes, which would hand them to the guest.
        if options.write && found.mode & SET_ID_BITS != 0 {
            file.set_permissions(permissions(found.mode))?;
        }
        Ok(Box::new(DiskFile(Arc::new(file))))
    }

    async fn read_link(&self, path: &Path) -> FsResult<PathBuf> {
        // cap-std refuses an absolute target, which would be a path of the host.
        self.at(path, |dir, name| Ok(dir.read_link(name)?))
    }

    async fn create_dir(&self, path: &Path, mode: u32) -> FsResult<()> {
        self.at(path, |dir, name| {
            Ok(dir.create_dir_with(name, DirBuilder::new().mode(mode & 0o777))?)
        })
    }

    async fn remove_dir(&self, path: &Path) -> FsResult<()> {
        self.at(path, |dir, name| Ok(dir.remove_dir(name)?))
    }

    async fn remove_file(&self, path: &Path) -> FsResult<()> {
        self.at(path, |dir, name| Ok(dir.remove_file(name)?))
    }

    async fn rename(&self, from: &Path, to: &Path) -> FsResult<()> {
        self.at(from, |from_dir, from| self.at(to, |dir, to| Ok(from_dir.rename(from, dir, to)?)))
    }

    async fn symlink(&self, target: &Path, path: &Path) -> FsResult<()> {
        self.at(path, |dir, name| Ok(dir.symlink(target, name)?))
    }

    async fn set_attributes(&self, path: &Path, attributes: Attributes) -> FsResult<()> {
        self.at(path, |dir, name| {
            if let Some(mode) = attributes.mode {
                dir.set_permissions(name, cap_std::fs::Permissions::from_std(permissions(mode)))?;
            }
            if attributes.accessed.is_some() || attributes.modified.is_some() {
                let spec =
                    |time| SystemTimeSpec::Absolute(cap_std::time::SystemTime::from_std(time));
                dir.set_symlink_times(
                    name,
                    attributes.accessed.map(spec),
                    attributes.modified.map(spec),
                )?;
            }
            Ok(())
        })
    }

    fn host_path(&self) -> Option<&Path> {
        Some(&self.path)
    }
}

struct DiskFile(Arc<File>);

#[async_trait]
impl MountFile for DiskFile {
    async fn stat(&self) -> FsResult<Metadata> {
        describe(&cap_std::fs::Metadata::from_file(&self.0)?)
    }

    async fn read_at(&self, buffer: &mut [u8], offset: u64) -> FsResult<usize> {
        Ok(self.0.read_at(buffer, offset)?)
    }

    async fn write_at(&self, data: &[u8], offset: u64) -> FsResult<()> {
        Ok(self.0.write_all_at(data, offset)?)
    }

    async fn append(&self, data: &[u8]) -> FsResult<u64> {
        (&*self.0).write_all(data)?;
        Ok(self.0.metadata()?.len())
    }

    async fn set_len(&self, size: u64) -> FsResult<()> {
        Ok(self.0.set_len(size)?)
    }

    async fn set_attributes(&self, attributes: Attributes) -> FsResult<()> {
        if let Some(mode) = attributes.mode {
            self.0.set_permissions(permissions(mode))?;
        }
        let mut times = FileTimes::new();
        times = attributes.accessed.map_or(times, |time| times.set_accessed(time));
        times = attributes.modified.map_or(times, |time| times.set_modified(time));
        Ok(self.0.set_times(times)?)
    }

    async fn try_lock(&self) -> FsResult<bool> {
        match self.0.try_lock() {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    async fn lock_range(&self, range: Range<u64>, kind: LockKind) -> FsResult<bool> {
        Ok(fcntl::set_lock(&self.0, range, kind)?)
    }

    async fn conflicting_lock(&self, range: Range<u64>, kind: LockKind) -> FsResult<LockKind> {
        Ok(fcntl::get_lock(&self.0, range, kind)?.kind)
    }

    async fn sync(&self) -> FsResult<()> {
        let file = self.0.clone();
        Ok(tokio::task::spawn_blocking(move || file.sync_all()).await.map_err(|_| Errno::EIO)??)
    }
}

fn permissions(mode: u32) -> Permissions {
    Permissions::from_mode(mode & 0o7777 & !SET_ID_BITS)
}

fn kind_of(file_type: cap_std::fs::FileType) -> FileKind {
    if file_type.is_file() {
        FileKind::File
    } else if file_type.is_dir() {
        FileKind::Dir
    } else if file_type.is_symlink() {
        FileKind::Symlink
    } else {
        FileKind::Other
    }
}

fn describe(found: &cap_std::fs::Metadata) -> FsResult<Metadata> {
    Ok(Metadata {
        mode: found.mode() & 0o7777,
        inode: found.ino(),
        accessed: found.accessed()?.into_std(),
        modified: found.modified()?.into_std(),
        changed: time_from_nanos(
            found.ctime().saturating_mul(1_000_000_000).saturating_add(found.ctime_nsec()),
        ),
        ..Metadata::new(kind_of(found.file_type()), found.len())
    })
}
