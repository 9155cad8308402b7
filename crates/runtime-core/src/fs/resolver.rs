//! Names: which mount owns a path.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::guard::GuardedMount;
use super::{Mount, Overlay};
use crate::{Error, Result};

/// What guests may do to a mount.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Writes give `EROFS`.
    #[default]
    ReadOnly,
    /// Writes reach the mount.
    ReadWrite,
    /// Writes are held in memory, for the host to review and then commit or discard. See
    /// [`MountPoint::overlay`].
    Overlay,
}

/// A mount at its place in the guest's namespace.
#[derive(Clone)]
#[non_exhaustive]
pub struct MountPoint {
    /// The absolute guest path.
    pub path: PathBuf,
    /// The tree as guests see it.
    pub mount: Arc<dyn Mount>,
    /// What guests may do to it.
    pub mode: Mode,
    overlay: Option<Arc<Overlay>>,
}

impl MountPoint {
    /// Places `mount` at the guest path `path`. If it panics, that operation fails with `EIO`.
    pub fn new(path: impl Into<PathBuf>, mount: Arc<dyn Mount>, mode: Mode) -> Self {
        let mount: Arc<dyn Mount> = Arc::new(GuardedMount(mount));
        let overlay = (mode == Mode::Overlay).then(|| Arc::new(Overlay::new(mount.clone())));
        let mount = overlay.as_ref().map_or(mount, |overlay| overlay.view(None));
        Self { path: path.into(), mount, mode, overlay }
    }

    /// Whether each file that is open on it takes one of the host's descriptors.
    pub(crate) fn takes_descriptors(&self) -> bool {
        self.mount.host_path().is_some() || self.overlay().is_some_and(Overlay::is_over_host_folder)
    }

    /// The changes that it holds, if its mode is [`Mode::Overlay`].
    pub fn overlay(&self) -> Option<&Overlay> {
        self.overlay.as_deref()
    }
}

impl fmt::Debug for MountPoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({:?})", self.path.display(), self.mode)
    }
}

/// A workspace's table of mounts. Cheap to clone.
#[derive(Debug, Clone, Default)]
pub struct Resolver {
    mounts: Arc<[MountPoint]>,
}

impl Resolver {
    /// Checks that each path is absolute, plain and used once.
    ///
    /// # Errors
    ///
    /// Names the first path that is not.
    pub fn new(mut mounts: Vec<MountPoint>) -> Result<Self> {
        for index in 0..mounts.len() {
            let path = &mounts[index].path;
            let reason = if !path.is_absolute() {
                "a guest path must start with /"
            } else if path.components().any(|part| part == Component::ParentDir) {
                "a guest path cannot hold .."
            } else if path.as_os_str().as_encoded_bytes().contains(&0) {
                "a guest path cannot hold a NUL byte"
            } else if mounts[..index].iter().any(|earlier| earlier.path == *path) {
                "that guest path is already mounted"
            } else {
                mounts[index].path = path.components().collect();
                continue;
            };
            return Err(Error::Mount { path: path.clone(), reason: reason.into() });
        }
        Ok(Self { mounts: mounts.into() })
    }

    /// The mounts, in the order that they were given.
    pub fn mounts(&self) -> &[MountPoint] {
        &self.mounts
    }

    /// The mount with the longest prefix of `path`, on segment boundaries, and the rest of the
    /// path. `path` is absolute and holds no `..`. `None` means scratch.
    pub fn resolve<'p>(&self, path: &'p Path) -> Option<(&MountPoint, &'p Path)> {
        let owners = self.mounts.iter().filter_map(|m| Some((m, path.strip_prefix(&m.path).ok()?)));
        owners.max_by_key(|(point, _)| point.path.as_os_str().len())
    }

    /// The entries of the folder `path` that are mounts or lead to one. Names may repeat.
    pub fn names_below<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a OsStr> {
        self.mounts
            .iter()
            .filter_map(move |point| point.path.strip_prefix(path).ok()?.iter().next())
    }
}
