//! The trait of a file tree.

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::time::{as_nanos, as_optional_nanos};
use super::{Errno, FsResult, LockKind};

/// A file tree. A read-only one needs only the first three methods.
///
/// Paths are relative to the tree's root, which is the empty path, and hold no `.` or `..`. A
/// mount never follows a link: one in the middle of a path is `ENOTDIR`. The bridge follows links,
/// and applies the mode and the quotas, before it calls a mount.
#[async_trait]
pub trait Mount: Send + Sync + 'static {
    /// Describes the entry at `path`.
    async fn stat(&self, path: &Path) -> FsResult<Metadata>;

    /// Lists a folder, in any order.
    async fn read_dir(&self, path: &Path) -> FsResult<Vec<DirEntry>>;

    /// Opens a regular file. It stays usable after an unlink or a rename.
    async fn open(&self, path: &Path, options: OpenOptions) -> FsResult<Box<dyn MountFile>>;

    /// Reads a link's target.
    async fn read_link(&self, _path: &Path) -> FsResult<PathBuf> {
        Err(Errno::EINVAL)
    }

    /// Makes a folder with these permission bits.
    async fn create_dir(&self, _path: &Path, _mode: u32) -> FsResult<()> {
        Err(Errno::EROFS)
    }

    /// Removes an empty folder.
    async fn remove_dir(&self, _path: &Path) -> FsResult<()> {
        Err(Errno::EROFS)
    }

    /// Removes a file or a link.
    async fn remove_file(&self, _path: &Path) -> FsResult<()> {
        Err(Errno::EROFS)
    }

    /// Moves an entry, replacing a file or an empty folder at `to`.
    async fn rename(&self, _from: &Path, _to: &Path) -> FsResult<()> {
        Err(Errno::EROFS)
    }

    /// Swaps two entries at once, as `RENAME_EXCHANGE` does. Only the commit of an overlay uses it.
    /// Without it, a file that is being replaced is missing for a moment.
    async fn exchange(&self, _from: &Path, _to: &Path) -> FsResult<()> {
        Err(Errno::ENOTSUP)
    }

    /// Makes a link at `path`.
    async fn symlink(&self, _target: &Path, _path: &Path) -> FsResult<()> {
        Err(Errno::EROFS)
    }

    /// Changes an entry's mode or times.
    async fn set_attributes(&self, _path: &Path, _attributes: Attributes) -> FsResult<()> {
        Err(Errno::EROFS)
    }

    /// How much host memory the tree holds, if it is kept there. Writes to such a tree count
    /// against [`Limits::held_bytes`](crate::Limits), and to any other against `disk_growth`.
    fn held_bytes(&self) -> Option<u64> {
        None
    }

    /// The host folder that this tree is, if it is nothing more than that.
    fn host_path(&self) -> Option<&Path> {
        None
    }
}

/// An open file of a [`Mount`]. The bridge keeps the position and checks the access mode.
#[async_trait]
pub trait MountFile: Send + Sync {
    /// Describes the file.
    async fn stat(&self) -> FsResult<Metadata>;

    /// Reads at an offset; 0 means the end.
    async fn read_at(&self, buffer: &mut [u8], offset: u64) -> FsResult<usize>;

    /// Writes all of `data` at an offset. A gap reads as zeros.
    async fn write_at(&self, _data: &[u8], _offset: u64) -> FsResult<()> {
        Err(Errno::EROFS)
    }

    /// Writes all of `data` at the end, and returns the new size.
    async fn append(&self, data: &[u8]) -> FsResult<u64> {
        let size = self.stat().await?.size;
        self.write_at(data, size).await?;
        Ok(size + data.len() as u64)
    }

    /// Cuts or extends the file.
    async fn set_len(&self, _size: u64) -> FsResult<()> {
        Err(Errno::EROFS)
    }

    /// Changes the file's mode or times.
    async fn set_attributes(&self, _attributes: Attributes) -> FsResult<()> {
        Err(Errno::EROFS)
    }

    /// Locks the whole file until this is dropped, as `flock` does, or says that another holds it.
    /// A tree that several guests can write needs this, or the two methods below, for SQLite to be
    /// safe on it.
    async fn try_lock(&self) -> FsResult<bool> {
        Ok(true)
    }

    /// Sets this open file's lock on a range of bytes, as `F_OFD_SETLK` does, or returns `false` if
    /// another's lock is in the way. The range is not empty. Dropping the file releases its locks.
    ///
    /// The default locks the whole file with [`Self::try_lock`], so readers exclude each other.
    async fn lock_range(&self, _range: Range<u64>, kind: LockKind) -> FsResult<bool> {
        Ok(kind == LockKind::Unlocked || self.try_lock().await?)
    }

    /// The kind of another open file's lock that is in the way of this one, or `Unlocked`.
    async fn conflicting_lock(&self, _range: Range<u64>, _kind: LockKind) -> FsResult<LockKind> {
        Ok(LockKind::Unlocked)
    }

    /// Waits until what was written is durable.
    async fn sync(&self) -> FsResult<()> {
        Ok(())
    }

    /// Finishes what was written, and reports what could not be, as an upload would. It is called
    /// once, before the file is dropped, when a guest closes it or ends by itself. The files of a
    /// guest that is stopped are only dropped.
    async fn close(&self) -> FsResult<()> {
        Ok(())
    }
}

/// How to open a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenOptions {
    /// Allow reads.
    pub read: bool,
    /// Allow writes.
    pub write: bool,
    /// Every write goes to the end.
    pub append: bool,
    /// Create the file if it is missing.
    pub create: bool,
    /// With `create`, fail if it exists.
    pub exclusive: bool,
    /// Empty the file.
    pub truncate: bool,
    /// Fail unless it is a folder.
    pub directory: bool,
    /// Fail if the last component is a link.
    pub no_follow: bool,
    /// The permission bits of a new file.
    pub mode: u32,
}

impl OpenOptions {
    /// Mode `r`.
    pub const READ: Self = Self {
        read: true,
        write: false,
        append: false,
        create: false,
        exclusive: false,
        truncate: false,
        directory: false,
        no_follow: false,
        mode: 0o666,
    };
    /// Mode `w`.
    pub const WRITE: Self =
        Self { read: false, write: true, create: true, truncate: true, ..Self::READ };
    /// Mode `a`.
    pub const APPEND: Self = Self { append: true, truncate: false, ..Self::WRITE };
    /// Mode `x`.
    pub const CREATE_NEW: Self = Self { exclusive: true, truncate: false, ..Self::WRITE };

    /// Adds `+` to a mode.
    #[must_use]
    pub const fn update(self) -> Self {
        Self { read: true, write: true, ..self }
    }

    /// Reads the flags of `open`, with the numbers that x86-64 Linux gives them.
    pub fn from_linux_flags(flags: u32, mode: u32) -> Self {
        Self {
            read: flags & 3 != 1,
            write: flags & 3 != 0,
            create: flags & 0o100 != 0,
            exclusive: flags & 0o200 != 0,
            truncate: flags & 0o1000 != 0,
            append: flags & 0o2000 != 0,
            directory: flags & 0o200000 != 0,
            no_follow: flags & 0o400000 != 0,
            mode,
        }
    }
}

/// The kind of an entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileKind {
    /// A regular file.
    File,
    /// A folder.
    Dir,
    /// A symbolic link.
    Symlink,
    /// A device, pipe or socket. It is listed, and cannot be opened.
    Other,
}

impl FileKind {
    /// The type bits of `st_mode`.
    pub fn mode_bits(self) -> u32 {
        match self {
            Self::File => 0o100000,
            Self::Dir => 0o040000,
            Self::Symlink => 0o120000,
            Self::Other => 0o020000,
        }
    }
}

/// What `stat` tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Metadata {
    /// The kind.
    pub kind: FileKind,
    /// The length of a file or of a link's target.
    pub size: u64,
    /// Permission bits.
    pub mode: u32,
    /// Which mount it is on. The bridge fills this in.
    pub device: u64,
    /// Tells the entries of one mount apart. With 0, the bridge derives it from the path.
    pub inode: u64,
    /// The time of last access.
    #[serde(with = "as_nanos")]
    pub accessed: SystemTime,
    /// The time of last change to the content.
    #[serde(with = "as_nanos")]
    pub modified: SystemTime,
    /// The time of last change of any kind. Unlike `modified`, nobody can set it.
    #[serde(with = "as_nanos")]
    pub changed: SystemTime,
}

impl Metadata {
    /// An entry with the usual mode, dated at the epoch.
    pub fn new(kind: FileKind, size: u64) -> Self {
        let mode = match kind {
            FileKind::File => 0o644,
            FileKind::Dir => 0o755,
            FileKind::Symlink => 0o777,
            FileKind::Other => 0o666,
        };
        let epoch = SystemTime::UNIX_EPOCH;
        Self {
            kind,
            size,
            mode,
            device: 0,
            inode: 0,
            accessed: epoch,
            modified: epoch,
            changed: epoch,
        }
    }

    /// Whether it is a folder.
    pub fn is_dir(&self) -> bool {
        self.kind == FileKind::Dir
    }

    pub(super) fn mark_modified(&mut self) {
        self.modified = SystemTime::now();
        self.changed = self.modified;
    }
}

/// One entry of a listing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DirEntry {
    /// Its name.
    pub name: OsString,
    /// Its kind.
    pub kind: FileKind,
}

impl DirEntry {
    /// An entry of this name and kind.
    pub fn new(name: impl Into<OsString>, kind: FileKind) -> Self {
        Self { name: name.into(), kind }
    }
}

/// Changes to an entry. `None` leaves that part alone.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attributes {
    /// Permission bits.
    pub mode: Option<u32>,
    /// The time of last access.
    #[serde(with = "as_optional_nanos")]
    pub accessed: Option<SystemTime>,
    /// The time of last change.
    #[serde(with = "as_optional_nanos")]
    pub modified: Option<SystemTime>,
}

impl Attributes {
    /// Makes the changes in `metadata`.
    pub fn apply(self, metadata: &mut Metadata) {
        metadata.mode = self.mode.unwrap_or(metadata.mode);
        metadata.accessed = self.accessed.unwrap_or(metadata.accessed);
        metadata.modified = self.modified.unwrap_or(metadata.modified);
        metadata.changed = SystemTime::now();
    }
}

/// Whether renaming `from` to `to` changes anything. Neither may be inside the other.
pub(super) fn is_real_move(from: &Path, to: &Path) -> FsResult<bool> {
    match (to.starts_with(from), from.starts_with(to)) {
        (true, true) => Ok(false),
        (true, false) => Err(Errno::EINVAL),
        (false, true) => Err(Errno::ENOTEMPTY),
        (false, false) => Ok(true),
    }
}
