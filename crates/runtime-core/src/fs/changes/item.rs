//! One version of a file, link or folder.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::fs::content::{Content, Pieces};
use crate::fs::{Errno, FileKind, FsResult, Metadata, Mount, MountFile, OpenOptions, nanos_of};

/// One version of a file, link or folder. A file has `content`, `source` or both.
#[derive(Clone)]
pub(in crate::fs) struct Item {
    pub(in crate::fs) kind: FileKind,
    pub(in crate::fs) mode: u32,
    /// The mode is a new entry's default, which the umask of whoever commits narrows.
    pub(in crate::fs) default_mode: bool,
    /// For a base: the change may instead rest on a later version, and leave part of it out on purpose.
    pub(in crate::fs) uncertain: bool,
    pub(in crate::fs) modified: SystemTime,
    /// A file's bytes or a link's target, if they are held.
    pub(in crate::fs) content: Option<Content>,
    /// The entry of the tree below that this is, until it is written.
    pub(in crate::fs) source: Option<Source>,
}

#[derive(Clone)]
pub(in crate::fs) struct Source {
    pub(in crate::fs) path: PathBuf,
    pub(in crate::fs) stamp: Stamp,
    /// Its status change time, which tells of an edit that hid its modification time.
    pub(in crate::fs) changed: SystemTime,
}

impl Source {
    pub(in crate::fs) fn of(path: &Path, found: &Metadata) -> Self {
        Self { path: path.into(), stamp: Stamp::of(found), changed: found.changed }
    }

    /// A source that no file matches.
    pub(in crate::fs) fn unknown(path: &Path) -> Self {
        Self { path: path.into(), stamp: Stamp::default(), changed: SystemTime::UNIX_EPOCH }
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path && self.stamp == other.stamp
    }
}

/// Tells whether a file is still the same without reading it. The status change time is no part
/// of it, since a rename or a new hard link sets that.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::fs) struct Stamp {
    pub(in crate::fs) inode: u64,
    size: u64,
    modified: i64,
}

impl Stamp {
    pub(in crate::fs) fn of(found: &Metadata) -> Self {
        Self { inode: found.inode, size: found.size, modified: nanos_of(found.modified) }
    }
}

impl Item {
    /// An entry that a guest has just made.
    pub(in crate::fs) fn new(kind: FileKind, mode: u32, content: &[u8]) -> Self {
        let content = (kind != FileKind::Dir).then(|| content.into());
        Self {
            kind,
            mode,
            default_mode: true,
            uncertain: false,
            modified: SystemTime::now(),
            content,
            source: None,
        }
    }

    /// The entry of the tree below that `found` describes, without its content.
    pub(in crate::fs) fn below(path: &Path, found: &Metadata) -> Self {
        Self {
            kind: found.kind,
            mode: found.mode,
            default_mode: false,
            uncertain: false,
            modified: found.modified,
            content: None,
            source: Some(Source::of(path, found)),
        }
    }

    pub(in crate::fs) fn is_dir(&self) -> bool {
        self.kind == FileKind::Dir
    }

    pub(in crate::fs) fn stamp(&self) -> Option<Stamp> {
        self.source.as_ref().map(|source| source.stamp)
    }

    pub(in crate::fs) fn size(&self) -> u64 {
        match &self.content {
            Some(content) => content.len(),
            None => self.stamp().map_or(0, |stamp| stamp.size),
        }
    }

    pub(in crate::fs) fn link_target(&self) -> Option<PathBuf> {
        let content = self.content.as_ref().filter(|_| self.kind == FileKind::Symlink)?;
        Some(OsString::from_vec(content.to_vec()).into())
    }

    /// This version, once it is at `path` in the tree below.
    pub(in crate::fs) fn landed_at(&self, path: &Path) -> Self {
        let source = Source { stamp: self.stamp().unwrap_or_default(), ..Source::unknown(path) };
        Self { source: self.content.is_none().then_some(source), ..self.clone() }
    }

    pub(in crate::fs) fn same_content(&self, other: &Self) -> bool {
        self.kind == other.kind
            && match (&self.content, &other.content) {
                _ if self.is_dir() => true,
                (Some(ours), Some(theirs)) => ours == theirs,
                _ => self.source.is_some() && self.source == other.source,
            }
    }

    pub(in crate::fs) fn same(a: Option<&Self>, b: Option<&Self>) -> bool {
        match (a, b) {
            (Some(a), Some(b)) => a.mode == b.mode && a.same_content(b),
            _ => a.is_none() && b.is_none(),
        }
    }

    /// Opens the file that this stands for in `lower`, unless that has changed or gone.
    pub(in crate::fs) async fn open_source(
        &self,
        lower: &dyn Mount,
    ) -> FsResult<Option<Box<dyn MountFile>>> {
        let Some(Source { path, stamp, .. }) = &self.source else { return Ok(None) };
        let found = absent_as_none(lower.stat(path).await)?;
        if !found.is_some_and(|found| found.kind == FileKind::File && Stamp::of(&found) == *stamp) {
            return Ok(None);
        }
        lower.open(path, OpenOptions::READ).await.map(Some)
    }

    /// Whether the entry of `lower` at `path`, which `found` describes, has this content.
    pub(in crate::fs) async fn is_at(
        &self,
        lower: &dyn Mount,
        path: &Path,
        found: &Metadata,
    ) -> FsResult<bool> {
        if found.kind != self.kind || self.is_dir() {
            return Ok(found.kind == self.kind);
        } else if let Some(target) = self.link_target() {
            return Ok(lower.read_link(path).await?.as_os_str() == target.as_os_str());
        } else if found.size != self.size() {
            return Ok(false);
        } else if let Some(content) = &self.content {
            return content.is_start_of(&*lower.open(path, OpenOptions::READ).await?).await;
        }
        let Some(source) = &self.source else { return Ok(false) };
        if source.path == path {
            return Ok(source.stamp == Stamp::of(found));
        }
        // It was moved here without being read. If its source is gone, the host has moved it too.
        let Some(original) = self.open_source(lower).await? else {
            return Ok(absent_as_none(lower.stat(&source.path).await)?.is_none());
        };
        let file = lower.open(path, OpenOptions::READ).await?;
        let mut ours = Pieces::new(&*original, found.size);
        let mut theirs = Pieces::new(&*file, found.size);
        while let Some(piece) = ours.next().await? {
            if theirs.next().await? != Some(piece) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

pub(in crate::fs) fn absent_as_none<T>(result: FsResult<T>) -> FsResult<Option<T>> {
    match result {
        Err(Errno::ENOENT | Errno::ENOTDIR) => Ok(None),
        other => other.map(Some),
    }
}
