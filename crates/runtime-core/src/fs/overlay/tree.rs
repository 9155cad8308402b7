//! An overlay's entries, and the view that merges them with the tree below.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Weak};
use std::time::SystemTime;

use tokio::sync::Mutex;

use super::Call;
use super::node::{Charge, Ledger, Node};
use super::seen::Seen;
use crate::fs::changes::{Edits, Item, Stamp, absent_as_none, inside, sqlite};
use crate::fs::store::LogWatch;
use crate::fs::{DirEntry, Errno, FileKind, FsResult, Metadata, Mount};

/// What an entry counts as, beside its path and its content.
pub(super) const ENTRY_BYTES: u64 = 512;

/// One overlay. What is outside `tree` can be read without waiting for it.
pub(super) struct Layer {
    pub(super) lower: Arc<dyn Mount>,
    pub(super) tree: Arc<Mutex<Tree>>,
    pub(super) seen: Arc<parking_lot::Mutex<Seen>>,
    pub(super) held: Ledger,
    /// Something may have changed since it was last saved.
    pub(super) dirty: Arc<AtomicBool>,
    /// How many handles can write.
    pub(super) writers: AtomicUsize,
}

pub(super) struct Tree {
    pub(super) lower: Arc<dyn Mount>,
    /// The paths that guests changed, and the folders above them.
    pub(super) entries: BTreeMap<PathBuf, Entry>,
    /// The nodes of open files that have no entry, so that their handles see later writes.
    pub(super) open: HashMap<PathBuf, Weak<Node>>,
    /// The paths that changed since their last snapshot, and the calls that changed them.
    pub(super) touched: BTreeMap<PathBuf, Vec<Call>>,
    /// The entries that may not be needed any more.
    pub(super) prunable: BTreeSet<PathBuf>,
    /// The snapshots: all that is listed, saved and committed.
    pub(super) edits: Edits,
    /// For each path whose snapshots the store lacks, those that it has. `None` with no store.
    pub(super) unsaved: Option<Edits>,
    pub(super) seen: Arc<parking_lot::Mutex<Seen>>,
    pub(super) held: Ledger,
    /// The content of bases, which has a limit of its own.
    pub(super) base_bytes: Ledger,
    pub(super) dirty: Arc<AtomicBool>,
    pub(super) log: LogWatch,
}

pub(super) struct Entry {
    /// What was below when a guest first changed this path.
    pub(super) base: Option<Arc<Item>>,
    /// `None` hides what is below.
    pub(super) node: Option<Arc<Node>>,
    /// What was below when it was last seen that the host had not applied this change.
    pub(super) checked: Option<Stamp>,
    pub(super) base_charge: Charge,
    /// When it was pulled up.
    since: SystemTime,
    _charge: Charge,
}

/// What guests see at a path.
pub(super) struct Found {
    pub(super) metadata: Metadata,
    /// `None` if it is the lower tree's.
    pub(super) node: Option<Arc<Node>>,
}

impl Layer {
    pub(super) fn new(lower: Arc<dyn Mount>) -> Arc<Self> {
        let tree = Tree {
            lower: lower.clone(),
            entries: BTreeMap::new(),
            open: HashMap::new(),
            touched: BTreeMap::new(),
            prunable: BTreeSet::new(),
            edits: Edits::new(),
            unsaved: None,
            seen: Arc::default(),
            held: Ledger::default(),
            base_bytes: Ledger::default(),
            dirty: Arc::default(),
            log: LogWatch::default(),
        };
        let seen = tree.seen.clone();
        let held = tree.held.clone();
        let dirty = tree.dirty.clone();
        let tree = Arc::new(Mutex::new(tree));
        Arc::new(Self { lower, tree, seen, held, dirty, writers: 0.into() })
    }
}

impl Tree {
    pub(super) fn add_entry(&mut self, path: &Path, base: Option<Item>, node: Option<Arc<Node>>) {
        let entry = Entry {
            checked: base.as_ref().and_then(Item::stamp),
            base: base.map(Arc::new),
            node,
            base_charge: self.base_bytes.charge(0),
            since: SystemTime::now(),
            _charge: self.held.charge(ENTRY_BYTES + path.as_os_str().len() as u64),
        };
        self.entries.insert(path.into(), entry);
    }

    pub(super) fn node(&self, path: &Path) -> Option<&Arc<Node>> {
        self.entries.get(path)?.node.as_ref()
    }

    /// Puts `node` at a path that has an entry, in place of what is there.
    pub(super) fn set_node(&mut self, path: &Path, node: Option<Arc<Node>>) {
        if let Some(node) = &node {
            node.state().path = Some(path.into());
        }
        let entry = self.entries.get_mut(path).expect("the path was pulled up");
        if let Some(old) = std::mem::replace(&mut entry.node, node) {
            old.state().path = None;
        }
        if let Some(folder) = path.parent().and_then(|folder| self.node(folder)) {
            folder.state().mark_modified();
        }
    }

    pub(super) async fn find(&self, path: &Path) -> FsResult<Found> {
        let mut nearest = None;
        for folder in path.ancestors().skip(1) {
            let Some(entry) = self.entries.get(folder) else { continue };
            let state = entry.node.as_ref().ok_or(Errno::ENOENT);
            let state = state.map(|node| node.state());
            match state {
                // A file or link may have replaced a folder further up.
                Err(errno) => nearest = Some(Err(errno)),
                Ok(state) if !state.item.is_dir() && !state.follows_lower() => {
                    return Err(Errno::ENOTDIR);
                }
                Ok(_) => nearest = nearest.or(Some(Ok(folder))),
            }
        }
        let nearest = nearest.transpose()?;
        match self.find_here(path).await {
            // A folder of the guest's may stand where the tree below has a file.
            Err(Errno::ENOTDIR) if self.covers_a_file(nearest).await => Err(Errno::ENOENT),
            found => found,
        }
    }

    async fn covers_a_file(&self, folder: Option<&Path>) -> bool {
        let Some(folder) = folder else { return false };
        self.find_here(folder).await.is_ok_and(|found| found.metadata.is_dir())
            && !self.lower.stat(folder).await.is_ok_and(|found| found.is_dir())
    }

    /// Like [`Self::find`], for a path whose folder is known to exist.
    pub(super) async fn find_here(&self, path: &Path) -> FsResult<Found> {
        let below = |metadata| Found { metadata, node: None };
        let Some(entry) = self.entries.get(path) else {
            return self.stat_below(path).await.map(below);
        };
        let node = entry.node.as_ref().ok_or(Errno::ENOENT)?;
        let own = |metadata| Found { metadata, node: Some(node.clone()) };
        if !node.state().follows_lower() {
            return Ok(own(node.state().metadata()));
        }
        match self.lower.stat(path).await {
            Ok(found) if found.kind == node.kind() => {
                Ok(own(node.state().over(found, entry.base.as_deref())))
            }
            // The host has removed a folder that holds a guest's work.
            _ if self.holds_work(path) => Ok(own(node.state().metadata())),
            found => found.map(below),
        }
    }

    /// Once a guest has its own copy of a database, the journal or log that the host writes later
    /// is hidden. SQLite would replay it on that copy.
    pub(super) async fn stat_below(&self, path: &Path) -> FsResult<Metadata> {
        let found = self.lower.stat(path).await?;
        let database = sqlite::database_of(path).and_then(|database| self.entries.get(database));
        let is_hidden = database.is_some_and(|Entry { node, since, .. }| {
            let is_copy = |item: &Item| item.source.is_none() && sqlite::is_database(item);
            found.changed > *since && node.as_ref().is_some_and(|node| is_copy(&node.state().item))
        });
        if is_hidden { Err(Errno::ENOENT) } else { Ok(found) }
    }

    fn holds_work(&self, folder: &Path) -> bool {
        let mut nodes = inside(&self.entries, folder).filter_map(|(_, entry)| entry.node.as_ref());
        nodes.any(|node| !node.state().follows_lower())
    }

    pub(super) async fn list(&self, folder: &Path) -> FsResult<Vec<DirEntry>> {
        if !self.find(folder).await?.metadata.is_dir() {
            return Err(Errno::ENOTDIR);
        }
        let lower = match self.lower.read_dir(folder).await {
            // A folder of the guest's may stand where the tree below has a link.
            Err(Errno::ELOOP) => None,
            listed => absent_as_none(listed)?,
        };
        let mut merged = BTreeMap::new();
        for DirEntry { name, kind } in lower.into_iter().flatten() {
            let may_be_hidden = sqlite::database_of(name.as_ref()).is_some();
            if !may_be_hidden || self.stat_below(&folder.join(&name)).await.is_ok() {
                merged.insert(name, kind);
            }
        }
        let mut after = folder.to_owned();
        while let Some((path, entry)) = self.next_child(folder, &after) {
            tokio::task::consume_budget().await;
            let name = path.file_name().unwrap_or_default();
            match &entry.node {
                None => drop(merged.remove(name)),
                Some(node) if node.state().follows_lower() && !self.holds_work(path) => {}
                Some(node) => drop(merged.insert(name.into(), node.kind())),
            }
            // No name holds a NUL, so this sorts after all that is inside the child.
            after = path.clone();
            after.as_mut_os_string().push("\0");
        }
        Ok(merged.into_iter().map(|(name, kind)| DirEntry { name, kind }).collect())
    }

    fn next_child(&self, folder: &Path, after: &Path) -> Option<(&PathBuf, &Entry)> {
        let mut later = self.entries.range::<Path, _>((Bound::Excluded(after), Bound::Unbounded));
        later.next().filter(|(path, _)| path.parent() == Some(folder))
    }

    /// The node of the lower tree's entry at `path`, which has no entry here.
    pub(super) fn node_below(&mut self, path: &Path, found: &Metadata) -> Arc<Node> {
        let open = self.open.get(path).and_then(Weak::upgrade).filter(|node| {
            let state = node.state();
            state.follows_lower() && state.path.as_deref() == Some(path)
        });
        match open.filter(|_| found.kind == FileKind::File) {
            Some(node) => node,
            None => Node::below(path, found, &self.held),
        }
    }

    pub(super) fn note_open(&mut self, path: &Path, node: &Arc<Node>) {
        if self.open.len() == self.open.capacity() {
            self.open.retain(|_, node| node.strong_count() > 0);
        }
        self.open.insert(path.into(), Arc::downgrade(node));
    }
}
