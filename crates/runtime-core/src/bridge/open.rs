//! Opening files, and reading or writing them whole.

use std::path::Path;

use super::handles::{Open, Opened};
use super::walk::{Last, Place};
use super::{Files, Handle};
use crate::Limit;
use crate::fs::{Errno, FileKind, FsResult, Metadata, OpenOptions};

/// The entries of `/dev` that programs take for granted.
pub(super) enum Device {
    Null,
    Random,
    Stream(Handle),
}

impl Device {
    pub(super) fn at(place: &Place<'_>) -> Option<Self> {
        match place.path.as_os_str().as_encoded_bytes() {
            _ if place.found.is_some() => None,
            b"/dev/null" => Some(Self::Null),
            b"/dev/random" | b"/dev/urandom" => Some(Self::Random),
            b"/dev/stdin" => Some(Self::Stream(Handle::STDIN)),
            b"/dev/stdout" => Some(Self::Stream(Handle::STDOUT)),
            b"/dev/stderr" => Some(Self::Stream(Handle::STDERR)),
            _ => None,
        }
    }
}

#[allow(clippy::missing_errors_doc, reason = "`Files` documents them")]
impl Files {
    /// Opens a regular file, or a folder for reading.
    pub async fn open(&self, path: impl AsRef<Path>, options: OpenOptions) -> FsResult<Handle> {
        if (options.truncate && !options.write) || (options.create && options.directory) {
            return Err(Errno::EINVAL);
        }
        if options.create && path.as_ref().as_os_str().as_encoded_bytes().ends_with(b"/") {
            self.stat(path.as_ref().with_file_name(".")).await?;
            return Err(Errno::EISDIR);
        }
        let exclusive = options.create && options.exclusive;
        let last = if options.no_follow || exclusive { Last::Keep } else { Last::Follow };
        let place =
            self.reach("open", path.as_ref(), last, options.write || options.create).await?;

        // Checked first, so that a refused open has truncated nothing.
        let limit = self.scope.limits().open_files;
        if self.scope.handles().len() as u64 >= limit {
            return self.scope.usage().refuse(Limit::OpenFiles(limit), Errno::EMFILE);
        }
        let descriptor = place.point.takes_descriptors().then(|| self.scope.descriptors().take());
        let descriptor = match descriptor.transpose() {
            Ok(descriptor) => descriptor,
            Err(limit) => {
                return self.scope.usage().refuse(Limit::Descriptors(limit), Errno::EMFILE);
            }
        };
        let opened = match Device::at(&place) {
            Some(Device::Stream(handle)) => return Ok(handle),
            Some(Device::Null) => Opened::Device { random: false },
            Some(Device::Random) => Opened::Device { random: true },
            None => self.open_place(&place, options).await?,
        };
        if options.write {
            self.scope.usage().note_written(&place.path);
        }
        Ok(self.scope.handles().insert(Open::new(self.id, place, options, opened, descriptor)))
    }

    async fn open_place(&self, place: &Place<'_>, options: OpenOptions) -> FsResult<Opened> {
        let options = OpenOptions { mode: self.masked(options.mode), ..options };
        let tree = self.tree(place.point);
        let open = tree.open(place.inner(), options);
        if options.create && place.found.is_none() && !place.slash {
            place.check_writable()?;
            let file = self.create(place.point, open).await?;
            return Ok(Opened::File { inode: file.stat().await?.inode, file });
        }
        let found = place.existing()?;
        match found.kind {
            _ if options.create && options.exclusive => Err(Errno::EEXIST),
            FileKind::Dir if options.write || options.create => Err(Errno::EISDIR),
            FileKind::Dir => Ok(Opened::Dir(found)),
            _ if options.directory => Err(Errno::ENOTDIR),
            FileKind::Symlink => Err(Errno::ELOOP),
            FileKind::Other => Err(Errno::EACCES),
            FileKind::File => {
                if options.write {
                    place.check_writable()?;
                }
                let file = open.await?;
                if options.truncate {
                    self.shrink(place.point, found.size);
                }
                Ok(Opened::File { file, inode: found.inode })
            }
        }
    }

    /// Reads a whole file.
    pub async fn read_file(&self, path: impl AsRef<Path>) -> FsResult<Vec<u8>> {
        self.read_file_within(path, u64::MAX).await
    }

    /// Reads a whole file. One longer than `max_bytes` is `EFBIG`, before it is read.
    pub async fn read_file_within(
        &self,
        path: impl AsRef<Path>,
        max_bytes: u64,
    ) -> FsResult<Vec<u8>> {
        let file = Closing { files: self, handle: self.open(path, OpenOptions::READ).await? };
        let Metadata { size, kind, .. } = self.fstat(file.handle).await?;
        // A device is empty or endless.
        let max_bytes = if kind == FileKind::Other { 0 } else { max_bytes };
        let mut content = Vec::new();
        let mut filled = 0;
        while size.max(filled as u64) <= max_bytes {
            if filled == content.len() {
                content.resize((size as usize + 1).max(filled * 2), 0);
            }
            match self.read(file.handle, &mut content[filled..]).await? {
                0 => {
                    content.truncate(filled);
                    return file.close().await.map(|()| content);
                }
                count => filled += count,
            }
        }
        Err(Errno::EFBIG)
    }

    /// Makes or replaces a file. If a quota refuses the new content, the old is left whole.
    pub async fn write_file(&self, path: impl AsRef<Path>, content: &[u8]) -> FsResult<()> {
        let options = OpenOptions { truncate: false, ..OpenOptions::WRITE };
        let file = Closing { files: self, handle: self.open(path, options).await? };
        self.write(file.handle, content).await?;
        if self.fstat(file.handle).await?.size > content.len() as u64 {
            self.set_len(file.handle, content.len() as u64).await?;
        }
        file.close().await
    }
}

/// Closes a handle however the function that opened it ends.
struct Closing<'f> {
    files: &'f Files,
    handle: Handle,
}

impl Closing<'_> {
    async fn close(self) -> FsResult<()> {
        // Once it is closed, another file may get its number.
        let Self { files, handle } = *std::mem::ManuallyDrop::new(self);
        if handle.is_stream() { Ok(()) } else { files.close_and_check(handle).await }
    }
}

impl Drop for Closing<'_> {
    fn drop(&mut self) {
        // A standard stream is not in the table, and needs no closing.
        self.files.close(self.handle).ok();
    }
}
