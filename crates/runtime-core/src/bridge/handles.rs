//! Open files: the scope's table of them, and what can be done through one.

use std::io::SeekFrom;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use super::Files;
use super::descriptors::Descriptor;
use super::entries::without_set_id;
use super::walk::Place;
use crate::fs::{
    Attributes, Errno, FileKind, FsResult, LockKind, Metadata, Mode, MountFile, MountPoint,
    OpenOptions,
};

const FIRST: u32 = 3;
/// A longer read or write is done in pieces, between which other tasks run.
const MAX_PIECE_BYTES: usize = 8 << 20;
const OFFSET_MAX: u64 = i64::MAX as u64;

/// An open file. 0, 1 and 2 are the standard streams, which [`Host`](crate::engine::Host) serves.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Handle(pub u32);

impl Handle {
    /// Standard input.
    pub const STDIN: Self = Self(0);
    /// Standard output.
    pub const STDOUT: Self = Self(1);
    /// Standard error.
    pub const STDERR: Self = Self(2);

    /// Whether it is one of the three standard streams.
    pub(crate) fn is_stream(self) -> bool {
        self.0 < FIRST
    }
}

pub(super) enum Opened {
    File {
        file: Box<dyn MountFile>,
        inode: u64,
    },
    Dir(Metadata),
    /// `/dev/null`, or `/dev/urandom`.
    Device {
        random: bool,
    },
}

pub(super) struct Open {
    owner: u64,
    path: PathBuf,
    point: MountPoint,
    device: u64,
    options: OpenOptions,
    position: AtomicU64,
    opened: Opened,
    _descriptor: Option<Descriptor>,
}

impl Open {
    pub(super) fn new(
        owner: u64,
        place: Place<'_>,
        options: OpenOptions,
        opened: Opened,
        descriptor: Option<Descriptor>,
    ) -> Self {
        let device = place.device();
        let point = place.point.clone();
        Self {
            owner,
            path: place.path,
            point,
            device,
            options,
            position: 0.into(),
            opened,
            _descriptor: descriptor,
        }
    }
}

#[derive(Default)]
pub(super) struct Table {
    slots: Vec<Option<Arc<Open>>>,
    free: Vec<usize>,
    owners: u64,
}

impl Table {
    pub(super) fn new_owner(&mut self) -> u64 {
        self.owners += 1;
        self.owners
    }

    pub(super) fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    pub(super) fn insert(&mut self, open: Open) -> Handle {
        let index = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        self.slots[index] = Some(Arc::new(open));
        Handle(index as u32 + FIRST)
    }

    pub(super) fn holds(&self, device: u64, inode: u64) -> bool {
        self.slots.iter().flatten().any(|open| {
            open.device == device
                && matches!(open.opened, Opened::File { inode: held, .. } if held == inode)
        })
    }

    pub(super) fn close_all(&mut self, owner: u64) {
        for (index, slot) in self.slots.iter_mut().enumerate() {
            if slot.take_if(|open| open.owner == owner).is_some() {
                self.free.push(index);
            }
        }
    }

    fn of(&self, owner: u64) -> impl Iterator<Item = (Handle, &Open)> {
        let numbered = (FIRST..).map(Handle).zip(&self.slots);
        let open = numbered.filter_map(|(handle, slot)| Some((handle, slot.as_deref()?)));
        open.filter(move |(_, open)| open.owner == owner)
    }

    fn remove(&mut self, handle: Handle, owner: u64) -> FsResult<Arc<Open>> {
        self.get(handle, owner)?;
        let index = (handle.0 - FIRST) as usize;
        self.free.push(index);
        self.slots[index].take().ok_or(Errno::EBADF)
    }

    fn get(&self, handle: Handle, owner: u64) -> FsResult<&Arc<Open>> {
        let slot = handle.0.checked_sub(FIRST).and_then(|index| self.slots.get(index as usize));
        slot.and_then(Option::as_ref).filter(|open| open.owner == owner).ok_or(Errno::EBADF)
    }
}

#[allow(clippy::missing_errors_doc, reason = "`Files` documents them")]
impl Files {
    /// Closes a handle, and lets its mount [finish](MountFile::close) what was written. The handle
    /// is gone even if that fails.
    pub async fn close_and_check(&self, handle: Handle) -> FsResult<()> {
        let open = self.scope.handles().remove(handle, self.id)?;
        match &open.opened {
            Opened::File { file, .. } => file.close().await,
            Opened::Dir(_) | Opened::Device { .. } => Ok(()),
        }
    }

    /// Drops a handle at once. After writing, use [`Self::close_and_check`].
    pub fn close(&self, handle: Handle) -> FsResult<()> {
        self.scope.handles().remove(handle, self.id).map(drop)
    }

    pub(crate) fn has_open_files(&self) -> bool {
        self.scope.handles().of(self.id).next().is_some()
    }

    /// Closes all that this guest has open. Returns the files that failed, and why.
    pub(crate) async fn close_all(&self) -> Vec<(PathBuf, Errno)> {
        let path_of = |(handle, open): (Handle, &Open)| (handle, open.path.clone());
        let open: Vec<_> = self.scope.handles().of(self.id).map(path_of).collect();
        let mut failed = Vec::new();
        for (handle, path) in open {
            if let Err(errno) = self.close_and_check(handle).await {
                failed.push((path, errno));
            }
        }
        failed
    }

    /// Whether this guest has a file open for writing, and so may have something to flush.
    pub fn has_open_writers(&self) -> bool {
        self.scope.handles().of(self.id).any(|(_, open)| open.options.write)
    }

    /// The path that a handle was opened at, and how.
    pub fn opened_as(&self, handle: Handle) -> FsResult<(PathBuf, OpenOptions)> {
        self.get(handle).map(|open| (open.path.clone(), open.options))
    }

    /// Reads at the handle's position, and advances it. 0 means the end.
    pub async fn read(&self, handle: Handle, buffer: &mut [u8]) -> FsResult<usize> {
        let open = self.get(handle)?;
        let count = read_at(&open, buffer, open.position.load(Relaxed)).await?;
        open.position.fetch_add(count as u64, Relaxed);
        Ok(count)
    }

    /// Reads at an offset.
    pub async fn read_at(&self, handle: Handle, buffer: &mut [u8], offset: u64) -> FsResult<usize> {
        read_at(&*self.get(handle)?, buffer, offset).await
    }

    /// Writes all of `data` or none at the handle's position, and advances it.
    pub async fn write(&self, handle: Handle, data: &[u8]) -> FsResult<()> {
        let open = self.get(handle)?;
        let end = self.write_open(&open, data, open.position.load(Relaxed)).await?;
        open.position.store(end, Relaxed);
        Ok(())
    }

    /// Writes all of `data` or none at an offset, or at the end if the handle appends.
    pub async fn write_at(&self, handle: Handle, data: &[u8], offset: u64) -> FsResult<()> {
        self.write_open(&*self.get(handle)?, data, offset).await.map(drop)
    }

    /// Moves the handle's position, and returns it.
    pub async fn seek(&self, handle: Handle, to: SeekFrom) -> FsResult<u64> {
        if handle.is_stream() {
            return Err(Errno::ESPIPE);
        }
        let open = self.get(handle)?;
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(step) => open.position.load(Relaxed).checked_add_signed(step),
            SeekFrom::End(step) => self.fstat(handle).await?.size.checked_add_signed(step),
        };
        let position = position.filter(|&position| position <= OFFSET_MAX).ok_or(Errno::EINVAL)?;
        open.position.store(position, Relaxed);
        Ok(position)
    }

    /// Describes an open file.
    pub async fn fstat(&self, handle: Handle) -> FsResult<Metadata> {
        let device = Metadata::new(FileKind::Other, 0);
        if handle.is_stream() {
            return Ok(device);
        }
        let open = self.get(handle)?;
        Ok(match &open.opened {
            Opened::File { file, inode } => {
                Metadata { device: open.device, inode: *inode, ..file.stat().await? }
            }
            Opened::Dir(found) => *found,
            Opened::Device { .. } => device,
        })
    }

    /// Cuts or extends an open file.
    pub async fn set_len(&self, handle: Handle, size: u64) -> FsResult<()> {
        let open = self.get(handle)?;
        let file = match &open.opened {
            Opened::File { file, .. } if open.options.write && size <= OFFSET_MAX => file,
            _ => return Err(Errno::EINVAL),
        };
        let old = file.stat().await?.size;
        self.grow(&open.point, size.saturating_sub(old), file.set_len(size)).await?;
        self.shrink(&open.point, old.saturating_sub(size));
        Ok(())
    }

    /// Waits until what was written is durable.
    pub async fn sync(&self, handle: Handle) -> FsResult<()> {
        if handle.is_stream() {
            return Err(Errno::EINVAL);
        }
        match &self.get(handle)?.opened {
            Opened::File { file, .. } => file.sync().await,
            Opened::Dir(_) | Opened::Device { .. } => Ok(()),
        }
    }

    /// Takes the file's advisory lock until the handle is closed, or says that another holds it.
    pub async fn try_lock(&self, handle: Handle) -> FsResult<bool> {
        match &self.get(handle)?.opened {
            Opened::File { file, .. } => file.try_lock().await,
            Opened::Dir(_) | Opened::Device { .. } => Err(Errno::EINVAL),
        }
    }

    /// Sets the handle's lock on a range of bytes, or returns `false` if another's is in the way.
    /// As with `F_OFD_SETLK`, a shared lock needs a handle that reads, and an exclusive lock one
    /// that writes. Closing the handle releases its locks.
    pub async fn lock_range(
        &self,
        handle: Handle,
        range: Range<u64>,
        kind: LockKind,
    ) -> FsResult<bool> {
        let open = self.get(handle)?;
        match (&open.opened, kind) {
            (_, LockKind::Shared) if !open.options.read => Err(Errno::EBADF),
            (_, LockKind::Exclusive) if !open.options.write => Err(Errno::EBADF),
            (Opened::File { file, .. }, _) if !range.is_empty() => {
                file.lock_range(range, kind).await
            }
            _ => Err(Errno::EINVAL),
        }
    }

    /// The kind of another handle's or program's lock that is in the way of this one, or `Unlocked`.
    pub async fn conflicting_lock(
        &self,
        handle: Handle,
        range: Range<u64>,
        kind: LockKind,
    ) -> FsResult<LockKind> {
        match &self.get(handle)?.opened {
            Opened::File { file, .. } if !range.is_empty() && kind != LockKind::Unlocked => {
                file.conflicting_lock(range, kind).await
            }
            _ => Err(Errno::EINVAL),
        }
    }

    /// Changes the mode or times of an open file. Setuid and setgid bits are dropped.
    pub async fn set_file_attributes(
        &self,
        handle: Handle,
        attributes: Attributes,
    ) -> FsResult<()> {
        let open = self.get(handle)?;
        match &open.opened {
            Opened::File { .. } if open.point.mode == Mode::ReadOnly => Err(Errno::EROFS),
            Opened::File { file, .. } => {
                self.permit("setattr", &open.path, true).await?;
                file.set_attributes(without_set_id(attributes)).await
            }
            Opened::Dir(_) => self.set_attributes(&open.path, attributes, true).await,
            Opened::Device { .. } => Err(Errno::EPERM),
        }
    }

    fn get(&self, handle: Handle) -> FsResult<Arc<Open>> {
        self.scope.handles().get(handle, self.id).cloned()
    }

    /// Returns where the write ended.
    async fn write_open(&self, open: &Open, data: &[u8], offset: u64) -> FsResult<u64> {
        let file = match &open.opened {
            _ if !open.options.write => return Err(Errno::EBADF),
            Opened::File { file, .. } if !data.is_empty() => file,
            _ => return Ok(offset),
        };
        let length = data.len() as u64;
        let (offset, growth) = if open.options.append {
            (None, length)
        } else {
            let end = offset.checked_add(length).filter(|&end| end <= OFFSET_MAX);
            (Some(offset), end.ok_or(Errno::EFBIG)?.saturating_sub(file.stat().await?.size))
        };
        // An overlay checks each piece by itself, so a write that cannot fit goes to it whole.
        if data.len() <= MAX_PIECE_BYTES || !self.may_fit(&open.point, growth) {
            return self.grow(&open.point, growth, write_piece(&**file, data, offset)).await;
        }
        let write_pieces = Box::pin(async {
            let mut end = offset;
            for piece in data.chunks(MAX_PIECE_BYTES) {
                end = Some(write_piece(&**file, piece, offset.and(end)).await?);
                tokio::task::yield_now().await;
            }
            Ok(end.unwrap_or_default())
        });
        self.grow(&open.point, growth, write_pieces).await
    }
}

/// Writes at `offset`, or at the end, and returns where the write ended.
async fn write_piece(file: &dyn MountFile, data: &[u8], offset: Option<u64>) -> FsResult<u64> {
    match offset {
        Some(offset) => file.write_at(data, offset).await.map(|()| offset + data.len() as u64),
        None => file.append(data).await,
    }
}

async fn read_pieces(file: &dyn MountFile, buffer: &mut [u8], offset: u64) -> FsResult<usize> {
    let mut filled = 0;
    for piece in buffer.chunks_mut(MAX_PIECE_BYTES) {
        if filled > 0 {
            tokio::task::yield_now().await;
        }
        let count = file.read_at(piece, offset + filled as u64).await?.min(piece.len());
        filled += count;
        if count < piece.len() {
            break;
        }
    }
    Ok(filled)
}

async fn read_at(open: &Open, buffer: &mut [u8], offset: u64) -> FsResult<usize> {
    match &open.opened {
        _ if !open.options.read => Err(Errno::EBADF),
        Opened::File { file, .. } => read_pieces(&**file, buffer, offset).await,
        Opened::Dir(_) => Err(Errno::EISDIR),
        Opened::Device { random: false } => Ok(0),
        Opened::Device { random: true } => {
            let count = buffer.len().min(1 << 20);
            getrandom::fill(&mut buffer[..count]).map(|()| count).map_err(|_| Errno::EIO)
        }
    }
}
