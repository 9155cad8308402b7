//! A host folder as a mount.
//!
//! Calls block the caller's task for one system call on a local disk, which costs far less than a
//! hop to another thread. Only `sync` and long listings are moved off it.

mod closing;
mod fcntl;

use std::fs::{File, FileTimes, Permissions, TryLockError};
use std::io::Write;
use std::ops::Range;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use async_trait::async_trait;
use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt};
use cap_std::fs::{Dir, DirBuilder, DirBuilderExt, MetadataExt, OpenOptionsExt};
use rustix::fs::{AtFlags, RenameFlags, Timespec, Timestamps, UTIME_OMIT};

use super::{
    Attributes, DirEntry, Errno, FileKind, FsResult, LockKind, Metadata, Mount, MountFile,
    OpenOptions, nanos_of, time_from_nanos,
};
use crate::offload::offload;
use crate::{Error, Result};

const MAX_LISTED_INLINE: usize = 2048;
const NANOS_PER_SECOND: i64 = 1_000_000_000;
const SET_ID_BITS: u32 = 0o6000;

/// A folder of the host. Nothing outside it can be reached, whatever links it holds.
///
/// ```
/// use runtime_core::Workspace;
/// use runtime_core::fs::{DiskMount, Mode};
///
/// let workspace = Workspace::builder().mount("/w", DiskMount::open(".")?, Mode::Overlay).build()?;
/// # Ok::<_, runtime_core::Error>(())
/// ```
#[derive(Debug)]
pub struct DiskMount {
    root: Dir,
    path: PathBuf,
}

impl DiskMount {
    /// Opens the host folder at `path`.
    ///
    /// # Errors
    ///
    /// If `path` is not a folder that this process can open.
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
        self.at(path, |dir, name| Ok(describe(&dir.symlink_metadata(name)?)))
    }

    async fn read_dir(&self, path: &Path) -> FsResult<Vec<DirEntry>> {
        let mut entries =
            self.at(path, |dir, name| Ok(dir.open_dir_nofollow(name)?.entries()?))?;
        let describe = |entry: std::io::Result<cap_std::fs::DirEntry>| {
            let entry = entry?;
            // Some file systems leave the kind out of a listing.
            let kind = match kind_of(entry.file_type()?) {
                FileKind::Other => kind_of(entry.metadata()?.file_type()),
                kind => kind,
            };
            Ok(DirEntry { name: entry.file_name(), kind })
        };
        let mut listed: Vec<_> =
            entries.by_ref().take(MAX_LISTED_INLINE).map(describe).collect::<FsResult<_>>()?;
        if listed.len() == MAX_LISTED_INLINE {
            listed.extend(
                offload(move || entries.map(describe).collect::<FsResult<Vec<_>>>()).await?,
            );
        }
        Ok(listed)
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
        let file = self.at(path, |dir, name| {
            let identify = || dir.symlink_metadata(name).ok().map(|it| (it.dev(), it.ino()));
            let may_exist = !(options.create && options.exclusive);
            match may_exist.then(|| closing::unpark(options.into(), identify)).flatten() {
                Some(file) if options.truncate => Ok(file.set_len(0).map(|()| file)?),
                Some(file) => Ok(file),
                None => Ok(dir.open_with(name, &how)?.into_std()),
            }
        })?;

        let found = describe(&cap_std::fs::Metadata::from_file(&file)?);
        match found.kind {
            FileKind::File => {}
            FileKind::Dir => return Err(Errno::EISDIR),
            _ => return Err(Errno::EACCES),
        }
        // The kernel leaves these bits on when root writes, which would hand them to the guest.
        if options.write && found.mode & SET_ID_BITS != 0 {
            file.set_permissions(permissions(found.mode))?;
        }
        Ok(Box::new(DiskFile { file: Some(Arc::new(file)), access: options.into() }))
    }

    async fn read_link(&self, path: &Path) -> FsResult<PathBuf> {
        self.at(path, |dir, name| Ok(dir.read_link_contents(name)?))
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

    async fn exchange(&self, from: &Path, to: &Path) -> FsResult<()> {
        self.at(from, |from_dir, from| {
            self.at(to, |dir, to| {
                match rustix::fs::renameat_with(from_dir, from, dir, to, RenameFlags::EXCHANGE) {
                    // What a file system that lacks the flag answers, or a kernel that lacks the call.
                    Err(rustix::io::Errno::INVAL | rustix::io::Errno::NOSYS) => Err(Errno::ENOTSUP),
                    done => Ok(done.map_err(std::io::Error::from)?),
                }
            })
        })
    }

    async fn symlink(&self, target: &Path, path: &Path) -> FsResult<()> {
        self.at(path, |dir, name| Ok(dir.symlink_contents(target, name)?))
    }

    async fn set_attributes(&self, path: &Path, attributes: Attributes) -> FsResult<()> {
        self.at(path, |dir, name| {
            if let Some(mode) = attributes.mode {
                dir.set_permissions(name, cap_std::fs::Permissions::from_std(permissions(mode)))?;
            }
            if attributes.accessed.is_some() || attributes.modified.is_some() {
                // cap-std panics at a time before 1970.
                let times = Timestamps {
                    last_access: timespec(attributes.accessed),
                    last_modification: timespec(attributes.modified),
                };
                let set = rustix::fs::utimensat(dir, name, &times, AtFlags::SYMLINK_NOFOLLOW);
                set.map_err(std::io::Error::from)?;
            }
            Ok(())
        })
    }

    fn host_path(&self) -> Option<&Path> {
        Some(&self.path)
    }
}

struct DiskFile {
    /// `None` only while this is dropped.
    file: Option<Arc<File>>,
    access: closing::Access,
}

impl DiskFile {
    fn file(&self) -> &Arc<File> {
        self.file.as_ref().expect("only dropping takes the file")
    }
}

impl Drop for DiskFile {
    fn drop(&mut self) {
        if let Some(file) = self.file.take().and_then(Arc::into_inner) {
            closing::close(file, self.access);
        }
    }
}

#[async_trait]
impl MountFile for DiskFile {
    async fn stat(&self) -> FsResult<Metadata> {
        Ok(describe(&cap_std::fs::Metadata::from_file(self.file())?))
    }

    async fn read_at(&self, buffer: &mut [u8], offset: u64) -> FsResult<usize> {
        Ok(self.file().read_at(buffer, offset)?)
    }

    async fn write_at(&self, data: &[u8], offset: u64) -> FsResult<()> {
        Ok(self.file().write_all_at(data, offset)?)
    }

    async fn append(&self, data: &[u8]) -> FsResult<u64> {
        (&**self.file()).write_all(data)?;
        Ok(self.file().metadata()?.len())
    }

    async fn set_len(&self, size: u64) -> FsResult<()> {
        Ok(self.file().set_len(size)?)
    }

    async fn set_attributes(&self, attributes: Attributes) -> FsResult<()> {
        if let Some(mode) = attributes.mode {
            self.file().set_permissions(permissions(mode))?;
        }
        let mut times = FileTimes::new();
        times = attributes.accessed.map_or(times, |time| times.set_accessed(time));
        times = attributes.modified.map_or(times, |time| times.set_modified(time));
        Ok(self.file().set_times(times)?)
    }

    async fn try_lock(&self) -> FsResult<bool> {
        match self.file().try_lock() {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    async fn lock_range(&self, range: Range<u64>, kind: LockKind) -> FsResult<bool> {
        Ok(fcntl::set_lock(self.file(), range, kind)?)
    }

    async fn conflicting_lock(&self, range: Range<u64>, kind: LockKind) -> FsResult<LockKind> {
        Ok(fcntl::get_lock(self.file(), range, kind)?.kind)
    }

    async fn sync(&self) -> FsResult<()> {
        let file = self.file().clone();
        Ok(offload(move || file.sync_all()).await?)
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

fn timespec(time: Option<SystemTime>) -> Timespec {
    match time.map(nanos_of) {
        Some(nanos) => Timespec {
            tv_sec: nanos.div_euclid(NANOS_PER_SECOND),
            tv_nsec: nanos.rem_euclid(NANOS_PER_SECOND),
        },
        None => Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
    }
}

fn describe(found: &cap_std::fs::Metadata) -> Metadata {
    let time = |seconds: i64, nanos: i64| {
        time_from_nanos(seconds.saturating_mul(NANOS_PER_SECOND).saturating_add(nanos))
    };
    Metadata {
        mode: found.mode() & 0o7777,
        inode: found.ino(),
        accessed: time(found.atime(), found.atime_nsec()),
        modified: time(found.mtime(), found.mtime_nsec()),
        changed: time(found.ctime(), found.ctime_nsec()),
        ..Metadata::new(kind_of(found.file_type()), found.len())
    }
}
