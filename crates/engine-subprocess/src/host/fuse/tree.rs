//! The workspace as the bridge shows it, with places for the system's mounts added.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use runtime_core::CancellationToken;
use runtime_core::fs::{Errno, FileKind, Files, FsResult, Metadata};
use tokio::runtime::Handle;

use crate::plan::{Entry, Kind};

pub(super) struct Tree {
    pub(super) files: Arc<Files>,
    system: Vec<Entry>,
    pub(super) runtime: Handle,
    pub(super) dropped: CancellationToken,
}

impl Tree {
    pub(super) fn new(
        files: Arc<Files>,
        mut system: Vec<Entry>,
        dropped: CancellationToken,
    ) -> Self {
        system.extend(["/dev", "/proc"].map(|path| Entry {
            guest: path.into(),
            source: path.into(),
            kind: Kind::Folder,
            identity: None,
        }));
        Self { files, system, runtime: Handle::current(), dropped }
    }

    /// Does an operation of the bridge, unless the guest is dropped first.
    pub(super) fn wait<T>(&self, operation: impl Future<Output = FsResult<T>>) -> FsResult<T> {
        let unless_dropped = self.dropped.run_until_cancelled(operation);
        self.runtime.block_on(unless_dropped).unwrap_or(Err(Errno::EIO))
    }

    /// Whether `path` is one of the system's mounts or leads to one, and so never changes.
    pub(super) fn is_fixed(&self, path: &Path) -> bool {
        self.system.iter().any(|entry| entry.guest.starts_with(path))
    }

    fn entry(&self, path: &Path) -> Option<&Entry> {
        self.system.iter().find(|entry| entry.guest == path)
    }

    fn fixed_kind(&self, path: &Path) -> FileKind {
        match self.entry(path).map(|entry| entry.kind) {
            Some(Kind::Link) => FileKind::Symlink,
            Some(Kind::File) => FileKind::File,
            _ => FileKind::Dir,
        }
    }

    pub(super) fn stat(&self, path: &Path) -> FsResult<Metadata> {
        if self.is_fixed(path) {
            return Ok(Metadata::new(self.fixed_kind(path), 0));
        }
        match self.wait(self.files.lstat(path)) {
            // The kernel asks about each folder on the way, and policy only about the last name.
            Err(Errno::EACCES) if self.is_folder(path) => Ok(Metadata::new(FileKind::Dir, 0)),
            found => found,
        }
    }

    fn is_folder(&self, path: &Path) -> bool {
        match self.files.dispatch().resolver().resolve(path) {
            Some((point, inner)) => {
                self.wait(point.mount.stat(inner)).is_ok_and(|one| one.is_dir())
            }
            None => {
                path == Path::new("/tmp")
                    || self.files.dispatch().resolver().names_below(path).next().is_some()
            }
        }
    }

    pub(super) fn read_link(&self, path: &Path) -> FsResult<PathBuf> {
        match self.entry(path) {
            Some(entry) => Ok(entry.source.clone()),
            None => self.wait(self.files.read_link(path)),
        }
    }

    pub(super) fn list(&self, path: &Path) -> FsResult<Vec<(OsString, FileKind)>> {
        let below =
            self.system.iter().filter_map(|one| one.guest.strip_prefix(path).ok()?.iter().next());
        let mut names: Vec<_> =
            below.map(|name| (name.to_owned(), self.fixed_kind(&path.join(name)))).collect();
        match self.wait(self.files.read_dir(path)) {
            Ok(own) => names.extend(own.into_iter().map(|entry| (entry.name, entry.kind))),
            Err(Errno::ENOENT | Errno::ENOTDIR) if !names.is_empty() => {}
            Err(errno) => return Err(errno),
        }
        names.sort_by(|a, b| a.0.cmp(&b.0));
        names.dedup_by(|later, earlier| later.0 == earlier.0);
        Ok(names)
    }
}
