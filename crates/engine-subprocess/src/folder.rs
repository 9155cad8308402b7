//! Temporary folders that go away whatever a guest did to them.

use std::fs::Permissions;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, Mode, OFlags};

/// A private folder with a random name, removed when this is dropped.
pub(crate) struct TempFolder(PathBuf);

impl TempFolder {
    pub(crate) fn new(parent: &Path) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("runpen-").rand_bytes(16).permissions(Permissions::from_mode(0o700));
        Ok(Self(builder.tempdir_in(parent.canonicalize()?)?.keep()))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for TempFolder {
    fn drop(&mut self) {
        if let Ok(root) = unlock(rustix::fs::CWD, &self.0) {
            empty(&root).ok();
        }
        std::fs::remove_dir(&self.0).ok();
    }
}

/// Opens a folder whatever its mode, following no link.
fn unlock(parent: impl std::os::fd::AsFd, name: impl rustix::path::Arg) -> io::Result<OwnedFd> {
    let folder = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let place = rustix::fs::openat(parent, name, folder | OFlags::PATH, Mode::empty())?;
    rustix::fs::chmod(format!("/proc/self/fd/{}", place.as_raw_fd()), Mode::RWXU).ok();
    Ok(rustix::fs::openat(&place, ".", folder, Mode::empty())?)
}

/// Moves each folder's own folders up to `root`, so no depth costs stack or descriptors.
fn empty(root: &OwnedFd) -> io::Result<()> {
    let names = |folder: &OwnedFd| -> io::Result<Vec<_>> {
        let all = rustix::fs::Dir::read_from(folder)?.flatten();
        let all = all.map(|entry| entry.file_name().to_owned());
        Ok(all.filter(|name| ![c".", c".."].contains(&&**name)).collect())
    };
    let mut pending = names(root)?;
    while let Some(name) = pending.pop() {
        if rustix::fs::unlinkat(root, &name, AtFlags::empty()).is_ok() {
            continue;
        }
        let folder = unlock(root, &name)?;
        for inner in names(&folder)? {
            if rustix::fs::unlinkat(&folder, &inner, AtFlags::empty()).is_err() {
                // Moving a folder needs the right to write to it.
                unlock(&folder, &inner)?;
                let lifted = std::ffi::CString::new(getrandom::u64()?.to_string())?;
                rustix::fs::renameat(&folder, &inner, root, &lifted)?;
                pending.push(lifted);
            }
        }
        rustix::fs::unlinkat(root, &name, AtFlags::REMOVEDIR)?;
    }
    Ok(())
}
