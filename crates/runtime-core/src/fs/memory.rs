//! A file tree in host memory: memory mounts and scratch.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

use async_trait::async_trait;
use parking_lot::Mutex;

use super::content::Content;
use super::locks::{LockOwner, LockTable};
use super::mount::is_real_move;
use super::{
    Attributes, DirEntry, Errno, FileKind, FsResult, LockKind, Metadata, Mount, MountFile,
    OpenOptions,
};

/// What an entry holds beside its content: its node and a name of the greatest length.
const ENTRY_BYTES: u64 = 512;

/// A file tree in host memory. Clones share the tree.
///
/// ```
/// let mount = runtime_core::fs::MemoryMount::new();
/// mount.insert("data/a.txt", "hello")?;
/// assert_eq!(mount.read("data/a.txt")?, b"hello");
/// # Ok::<(), runtime_core::fs::Errno>(())
/// ```
#[derive(Clone)]
pub struct MemoryMount {
    /// Locked for any change of structure, before the lock of a node.
    root: Arc<Mutex<Arc<Node>>>,
    ledger: Arc<Ledger>,
}

crate::opaque_debug!(MemoryMount);

#[derive(Default)]
struct Ledger {
    held: AtomicU64,
    inodes: AtomicU64,
}

struct Node {
    state: Mutex<State>,
    /// The advisory lock of a file.
    lock: Arc<tokio::sync::Mutex<()>>,
    ranges: Arc<LockTable>,
    ledger: Arc<Ledger>,
}

struct State {
    metadata: Metadata,
    /// A file's content or a link's target.
    data: Content,
    children: BTreeMap<OsString, Arc<Node>>,
}

impl Default for MemoryMount {
    fn default() -> Self {
        let ledger = Arc::default();
        Self { root: Arc::new(Mutex::new(Node::new(&ledger, FileKind::Dir, 0o755))), ledger }
    }
}

impl MemoryMount {
    /// An empty tree.
    pub fn new() -> Self {
        Self::default()
    }

    /// Writes a file from the host, making the folders above it. No limit applies.
    ///
    /// # Errors
    ///
    /// If `path` is a folder, or a file is in the place of a folder above it.
    pub fn insert(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> FsResult<()> {
        let path = host_given(path.as_ref())?;
        self.create_dir_all(path.parent().ok_or(Errno::EISDIR)?)?;
        self.open_node(path, OpenOptions::WRITE)?.write(content.as_ref(), Some(0)).map(drop)
    }

    /// Reads a file from the host.
    ///
    /// # Errors
    ///
    /// If there is no file at `path`.
    pub fn read(&self, path: impl AsRef<Path>) -> FsResult<Vec<u8>> {
        let node = self.open_node(host_given(path.as_ref())?, OpenOptions::READ)?;
        Ok(node.state.lock().data.to_vec())
    }

    pub(crate) fn create_dir_all(&self, path: &Path) -> FsResult<()> {
        let mut prefix = PathBuf::new();
        for name in path {
            prefix.push(name);
            match self.add(&self.root.lock(), &prefix, FileKind::Dir, 0o755) {
                Ok(_) | Err(Errno::EEXIST) => {}
                Err(errno) => return Err(errno),
            }
        }
        Ok(())
    }

    fn find(&self, path: &Path) -> FsResult<Arc<Node>> {
        self.root.lock().descend(path)
    }

    fn add(&self, root: &Arc<Node>, path: &Path, kind: FileKind, mode: u32) -> FsResult<Arc<Node>> {
        let (parent, name) = root.parent_of(path, Errno::EEXIST)?;
        if parent.child(name).is_ok() {
            return Err(Errno::EEXIST);
        }
        let node = Node::new(&self.ledger, kind, mode);
        parent.set_child(name, Some(node.clone()));
        Ok(node)
    }

    fn remove(&self, path: &Path, dir: bool) -> FsResult<()> {
        let root = self.root.lock();
        let (parent, name) = root.parent_of(path, Errno::EBUSY)?;
        parent.child(name)?.check_removable(dir)?;
        parent.set_child(name, None);
        Ok(())
    }

    fn open_node(&self, path: &Path, options: OpenOptions) -> FsResult<Arc<Node>> {
        let root = self.root.lock();
        let node = match root.descend(path) {
            Err(Errno::ENOENT) if options.create => {
                return self.add(&root, path, FileKind::File, options.mode);
            }
            Ok(_) if options.create && options.exclusive => return Err(Errno::EEXIST),
            found => found?,
        };
        match node.kind() {
            FileKind::Dir => Err(Errno::EISDIR),
            FileKind::Symlink => Err(Errno::ELOOP),
            _ if options.truncate => node.edit(|data| data.set_len(0)).map(|()| node.clone()),
            _ => Ok(node),
        }
    }
}

/// The host may spell a path with a leading slash, but not with `.` or `..`.
fn host_given(path: &Path) -> FsResult<&Path> {
    let path = path.strip_prefix("/").unwrap_or(path);
    if path.iter().any(|name| name == ".." || name == ".") { Err(Errno::EINVAL) } else { Ok(path) }
}

#[async_trait]
impl Mount for MemoryMount {
    async fn stat(&self, path: &Path) -> FsResult<Metadata> {
        Ok(self.find(path)?.state.lock().metadata)
    }

    async fn read_dir(&self, path: &Path) -> FsResult<Vec<DirEntry>> {
        let root = self.root.lock();
        let node = root.descend(path)?;
        let state = node.state.lock();
        if !state.metadata.is_dir() {
            return Err(Errno::ENOTDIR);
        }
        let children = state.children.iter();
        Ok(children
            .map(|(name, child)| DirEntry { name: name.clone(), kind: child.kind() })
            .collect())
    }

    async fn open(&self, path: &Path, options: OpenOptions) -> FsResult<Box<dyn MountFile>> {
        let node = self.open_node(path, options)?;
        Ok(Box::new(MemoryFile {
            ranges: LockOwner::new(node.ranges.clone()),
            node,
            lock: Mutex::default(),
        }))
    }

    async fn read_link(&self, path: &Path) -> FsResult<PathBuf> {
        let node = self.find(path)?;
        if node.kind() != FileKind::Symlink {
            return Err(Errno::EINVAL);
        }
        let target = node.state.lock().data.to_vec();
        Ok(<OsString as std::os::unix::ffi::OsStringExt>::from_vec(target).into())
    }

    async fn create_dir(&self, path: &Path, mode: u32) -> FsResult<()> {
        self.add(&self.root.lock(), path, FileKind::Dir, mode).map(drop)
    }

    async fn remove_dir(&self, path: &Path) -> FsResult<()> {
        self.remove(path, true)
    }

    async fn remove_file(&self, path: &Path) -> FsResult<()> {
        self.remove(path, false)
    }

    async fn rename(&self, from: &Path, to: &Path) -> FsResult<()> {
        let root = self.root.lock();
        let (from_parent, from_name) = root.parent_of(from, Errno::EBUSY)?;
        let (to_parent, to_name) = root.parent_of(to, Errno::EBUSY)?;
        let node = from_parent.child(from_name)?;
        if !is_real_move(from, to)? {
            return Ok(());
        }
        if let Ok(replaced) = to_parent.child(to_name) {
            replaced.check_removable(node.kind() == FileKind::Dir)?;
        }
        from_parent.set_child(from_name, None);
        node.state.lock().metadata.changed = SystemTime::now();
        to_parent.set_child(to_name, Some(node));
        Ok(())
    }

    async fn symlink(&self, target: &Path, path: &Path) -> FsResult<()> {
        let root = self.root.lock();
        let link = self.add(&root, path, FileKind::Symlink, 0o777)?;
        link.write(target.as_os_str().as_encoded_bytes(), Some(0)).map(drop)
    }

    async fn set_attributes(&self, path: &Path, attributes: Attributes) -> FsResult<()> {
        self.find(path).map(|node| node.set_attributes(attributes))
    }

    fn held_bytes(&self) -> Option<u64> {
        Some(self.ledger.held.load(Relaxed))
    }
}

impl Node {
    fn new(ledger: &Arc<Ledger>, kind: FileKind, mode: u32) -> Arc<Self> {
        ledger.held.fetch_add(ENTRY_BYTES, Relaxed);
        let inode = ledger.inodes.fetch_add(1, Relaxed) + 1;
        let now = SystemTime::now();
        let metadata = Metadata {
            mode,
            inode,
            accessed: now,
            modified: now,
            changed: now,
            ..Metadata::new(kind, 0)
        };
        let state = State { metadata, data: Content::default(), children: BTreeMap::new() };
        Arc::new(Self {
            state: Mutex::new(state),
            lock: Arc::default(),
            ranges: Arc::default(),
            ledger: ledger.clone(),
        })
    }

    fn kind(&self) -> FileKind {
        self.state.lock().metadata.kind
    }

    fn child(&self, name: &OsStr) -> FsResult<Arc<Self>> {
        let state = self.state.lock();
        let missing = if state.metadata.is_dir() { Errno::ENOENT } else { Errno::ENOTDIR };
        state.children.get(name).cloned().ok_or(missing)
    }

    fn set_child(&self, name: &OsStr, child: Option<Arc<Self>>) {
        let mut state = self.state.lock();
        state.metadata.mark_modified();
        match child {
            Some(child) => state.children.insert(name.into(), child),
            None => state.children.remove(name),
        };
    }

    fn descend(self: &Arc<Self>, path: &Path) -> FsResult<Arc<Self>> {
        path.iter().try_fold(self.clone(), |node, name| node.child(name))
    }

    fn parent_of<'p>(
        self: &Arc<Self>,
        path: &'p Path,
        at_root: Errno,
    ) -> FsResult<(Arc<Self>, &'p OsStr)> {
        let (parent, name) = path.parent().zip(path.file_name()).ok_or(at_root)?;
        let parent = self.descend(parent)?;
        if parent.kind() == FileKind::Dir { Ok((parent, name)) } else { Err(Errno::ENOTDIR) }
    }

    fn check_removable(&self, as_dir: bool) -> FsResult<()> {
        let state = self.state.lock();
        match (as_dir, state.metadata.is_dir()) {
            (true, false) => Err(Errno::ENOTDIR),
            (false, true) => Err(Errno::EISDIR),
            _ if !state.children.is_empty() => Err(Errno::ENOTEMPTY),
            _ => Ok(()),
        }
    }

    fn set_attributes(&self, attributes: Attributes) {
        attributes.apply(&mut self.state.lock().metadata);
    }

    fn edit<T>(&self, edit: impl FnOnce(&mut Content) -> FsResult<T>) -> FsResult<T> {
        let State { metadata, data, .. } = &mut *self.state.lock();
        let done = edit(data)?;
        self.ledger.held.fetch_add(data.len().wrapping_sub(metadata.size), Relaxed);
        metadata.size = data.len();
        metadata.mark_modified();
        Ok(done)
    }

    /// Writes at `offset`, or at the end, and returns where the write ended.
    fn write(&self, bytes: &[u8], offset: Option<u64>) -> FsResult<u64> {
        self.edit(|data| data.write_at(bytes, offset.unwrap_or(data.len())))
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        let state = self.state.get_mut();
        self.ledger.held.fetch_sub(ENTRY_BYTES + state.metadata.size, Relaxed);
        // Renames can nest folders deeper than the host's stack could recurse.
        let mut doomed: Vec<_> = std::mem::take(&mut state.children).into_values().collect();
        while let Some(node) = doomed.pop() {
            doomed.extend(std::mem::take(&mut node.state.lock().children).into_values());
        }
    }
}

struct MemoryFile {
    node: Arc<Node>,
    lock: Mutex<Option<tokio::sync::OwnedMutexGuard<()>>>,
    ranges: LockOwner,
}

#[async_trait]
impl MountFile for MemoryFile {
    async fn stat(&self) -> FsResult<Metadata> {
        Ok(self.node.state.lock().metadata)
    }

    async fn read_at(&self, buffer: &mut [u8], offset: u64) -> FsResult<usize> {
        Ok(self.node.state.lock().data.read_at(buffer, offset))
    }

    async fn write_at(&self, data: &[u8], offset: u64) -> FsResult<()> {
        self.node.write(data, Some(offset)).map(drop)
    }

    async fn append(&self, data: &[u8]) -> FsResult<u64> {
        self.node.write(data, None)
    }

    async fn set_len(&self, size: u64) -> FsResult<()> {
        self.node.edit(|data| data.set_len(size))
    }

    async fn set_attributes(&self, attributes: Attributes) -> FsResult<()> {
        self.node.set_attributes(attributes);
        Ok(())
    }

    async fn try_lock(&self) -> FsResult<bool> {
        let mut held = self.lock.lock();
        *held = held.take().or_else(|| self.node.lock.clone().try_lock_owned().ok());
        Ok(held.is_some())
    }

    async fn lock_range(&self, range: Range<u64>, kind: LockKind) -> FsResult<bool> {
        self.ranges.lock(range, kind)
    }

    async fn conflicting_lock(&self, range: Range<u64>, kind: LockKind) -> FsResult<LockKind> {
        Ok(self.ranges.conflict(range, kind))
    }
}
