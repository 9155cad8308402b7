//! The two trees of an overlay, and the view that merges them.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};

use async_trait::async_trait;

use crate::fs::{
    Attributes, DirEntry, Errno, FileKind, FsResult, MemoryMount, Metadata, Mount, MountFile,
    OpenOptions,
};

const COPY_BYTES: usize = 256 << 10;

/// Where a lower file's readers find its copy, once there is one.
type Forward = OnceLock<Box<dyn MountFile>>;

pub(super) struct Layers {
    pub(super) lower: Arc<dyn Mount>,
    pub(super) upper: MemoryMount,
    /// By inode of the upper tree: the lower entry that it stands for.
    origins: HashMap<u64, Origin>,
    /// The lower entries that were pulled up, as the guest last saw them.
    pub(super) pulled: BTreeMap<PathBuf, Metadata>,
    /// The lower files that were read, as they were then, and their open readers.
    read: HashMap<PathBuf, (Metadata, Weak<Forward>)>,
}

struct Origin {
    path: PathBuf,
    inode: u64,
    /// The content is in the upper tree too.
    copied: bool,
}

/// Where an entry's content is: a file's bytes, a link's target, or the rest of a folder.
#[derive(PartialEq, Eq)]
pub(super) enum Source {
    Upper,
    Lower(PathBuf),
}

impl Layers {
    pub(super) fn new(lower: Arc<dyn Mount>) -> Self {
        Self {
            lower,
            upper: MemoryMount::upper_layer(),
            origins: HashMap::new(),
            pulled: BTreeMap::new(),
            read: HashMap::new(),
        }
    }

    /// The entry that guests see at `path`.
    pub(super) async fn find(&self, path: &Path) -> FsResult<(Metadata, Source)> {
        let (upper, depth) = self.upper.deepest(path);
        let mut rest = path.iter().skip(depth).peekable();
        let (origin, next) = (self.origins.get(&upper.inode), rest.peek().copied());
        let mut below = match (origin, next) {
            (_, Some(_)) if !upper.is_dir() => return Err(Errno::ENOTDIR),
            (None, _) if depth == 0 => PathBuf::new(),
            (None, Some(_)) => return Err(Errno::ENOENT),
            (None, None) => return Ok((upper, Source::Upper)),
            (Some(origin), Some(_)) => origin.path.clone(),
            (Some(origin), None) => {
                let found = Metadata { inode: origin.inode, ..upper };
                if origin.copied {
                    return Ok((found, Source::Upper));
                }
                let size = self.lower.stat(&origin.path).await.map_or(0, |lower| lower.size);
                return Ok((Metadata { size, ..found }, Source::Lower(origin.path.clone())));
            }
        };
        if next.is_some_and(|name| self.pulled.contains_key(&below.join(name))) {
            return Err(Errno::ENOENT);
        }
        below.extend(rest);
        Ok((self.lower.stat(&below).await?, Source::Lower(below)))
    }

    pub(super) async fn list(&self, path: &Path) -> FsResult<Vec<DirEntry>> {
        let (found, source) = self.find(path).await?;
        if !found.is_dir() {
            return Err(Errno::ENOTDIR);
        }
        let upper = self.upper.read_dir(path).await.unwrap_or_default();
        let lower = match &source {
            Source::Upper => Vec::new(),
            Source::Lower(folder) => {
                let mut entries =
                    absent_as_none(self.lower.read_dir(folder).await)?.unwrap_or_default();
                entries.retain(|entry| !self.pulled.contains_key(&folder.join(&entry.name)));
                entries
            }
        };
        let merged: BTreeMap<_, _> =
            lower.into_iter().chain(upper).map(|entry| (entry.name, entry.kind)).collect();
        Ok(merged.into_iter().map(|(name, kind)| DirEntry { name, kind }).collect())
    }

    pub(super) async fn read_link(&self, path: &Path) -> FsResult<PathBuf> {
        match self.find(path).await?.1 {
            Source::Upper => self.upper.read_link(path).await,
            Source::Lower(origin) => self.lower.read_link(&origin).await,
        }
    }

    /// Opens a file to read it, and leaves no trace.
    pub(super) async fn content(&self, path: &Path) -> FsResult<Box<dyn MountFile>> {
        match self.find(path).await?.1 {
            Source::Upper => self.upper.open(path, OpenOptions::READ).await,
            Source::Lower(origin) => self.lower.open(&origin, OpenOptions::READ).await,
        }
    }

    pub(super) async fn open(
        &mut self,
        path: &Path,
        options: OpenOptions,
    ) -> FsResult<Box<dyn MountFile>> {
        let (found, origin) = match absent_as_none(self.find(path).await)? {
            Some(_) if options.create && options.exclusive => return Err(Errno::EEXIST),
            Some((found, Source::Lower(origin))) if found.kind == FileKind::File => (found, origin),
            _ => return self.pull(path).await?.open(path, options).await,
        };
        if !options.write {
            let lower = self.lower.open(&origin, OpenOptions::READ).await?;
            let forward = self
                .read
                .get(&origin)
                .and_then(|(_, forward)| forward.upgrade())
                .unwrap_or_default();
            self.read.insert(origin, (lower.stat().await?, Arc::downgrade(&forward)));
            return Ok(Box::new(Reader { lower, forward }));
        }
        let copy = self.pull(path).await?.open(path, OpenOptions::WRITE.update()).await?;
        if !options.truncate {
            copy_content(&*self.lower.open(&origin, OpenOptions::READ).await?, &*copy).await?;
            copy.set_attributes(Attributes {
                modified: Some(found.modified),
                ..Attributes::default()
            })
            .await?;
        }
        self.origins.entry(copy.stat().await?.inode).and_modify(|origin| origin.copied = true);
        if let Some(forward) = self.read.remove(&origin).and_then(|(_, forward)| forward.upgrade())
        {
            forward.set(self.upper.open(path, OpenOptions::READ).await?).ok();
        }
        Ok(copy)
    }

    /// Gives the upper tree an entry for `path` and each folder above it, as far as they exist.
    pub(super) async fn pull(&mut self, path: &Path) -> FsResult<&MemoryMount> {
        let depth = self.upper.deepest(path).1;
        let mut prefix: PathBuf = path.iter().take(depth).collect();
        for name in path.iter().skip(depth) {
            prefix.push(name);
            let Some((found, Source::Lower(origin))) = absent_as_none(self.find(&prefix).await)?
            else {
                break;
            };
            match found.kind {
                FileKind::Dir => self.upper.create_dir(&prefix, found.mode).await?,
                FileKind::File => drop(self.upper.open(&prefix, OpenOptions::CREATE_NEW).await?),
                FileKind::Symlink => self.upper.symlink(Path::new(""), &prefix).await?,
                FileKind::Other => return Err(Errno::EACCES),
            }
            let same = Attributes {
                mode: Some(found.mode),
                accessed: Some(found.accessed),
                modified: Some(found.modified),
            };
            self.upper.set_attributes(&prefix, same).await?;
            // An edit is made to what the guest read, which the host may have changed since.
            self.pulled
                .insert(origin.clone(), self.read.get(&origin).map_or(found, |(then, _)| *then));
            let inode = self.upper.deepest(&prefix).0.inode;
            self.origins.insert(inode, Origin { path: origin, inode: found.inode, copied: false });
        }
        Ok(&self.upper)
    }
}

pub(super) fn absent_as_none<T>(result: FsResult<T>) -> FsResult<Option<T>> {
    match result {
        Err(Errno::ENOENT | Errno::ENOTDIR) => Ok(None),
        other => other.map(Some),
    }
}

pub(super) async fn copy_content(from: &dyn MountFile, to: &dyn MountFile) -> FsResult<()> {
    let (size, mut offset) = (from.stat().await?.size, 0);
    let mut buffer = vec![0; COPY_BYTES.min(size as usize)];
    while offset < size {
        match from.read_at(&mut buffer, offset).await? {
            0 => break,
            count => {
                offset =
                    to.write_at(&buffer[..count], offset).await.map(|()| offset + count as u64)?
            }
        }
    }
    Ok(())
}

/// A lower file, open for reading. It sees writes through other handles, as on Linux.
struct Reader {
    lower: Box<dyn MountFile>,
    forward: Arc<Forward>,
}

impl Reader {
    fn current(&self) -> &dyn MountFile {
        &**self.forward.get().unwrap_or(&self.lower)
    }
}

#[async_trait]
impl MountFile for Reader {
    async fn stat(&self) -> FsResult<Metadata> {
        self.current().stat().await
    }

    async fn read_at(&self, buffer: &mut [u8], offset: u64) -> FsResult<usize> {
        self.current().read_at(buffer, offset).await
    }

    async fn set_attributes(&self, attributes: Attributes) -> FsResult<()> {
        self.forward.get().ok_or(Errno::ENOTSUP)?.set_attributes(attributes).await
    }
}
