//! The kernel's node numbers, and the paths that they stand for.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use fuser::{FileType, INodeNo};
use runtime_core::fs::{Errno, FsResult, Handle};

pub(super) struct Nodes {
    nodes: HashMap<INodeNo, Node>,
    numbers: BTreeMap<PathBuf, INodeNo>,
    last: u64,
}

struct Node {
    /// `None` once it was removed.
    path: Option<PathBuf>,
    kind: FileType,
    lookups: u64,
    handles: Vec<Handle>,
}

impl Nodes {
    pub(super) fn new() -> Self {
        let mut nodes = Self { nodes: HashMap::new(), numbers: BTreeMap::new(), last: 0 };
        nodes.look_up("/".into(), FileType::Directory);
        nodes
    }

    pub(super) fn path(&self, number: INodeNo) -> FsResult<PathBuf> {
        self.nodes.get(&number).and_then(|node| node.path.clone()).ok_or(Errno::ENOENT)
    }

    /// A handle on a file that has lost its name.
    pub(super) fn orphan(&self, number: INodeNo) -> Option<Handle> {
        self.nodes.get(&number).filter(|node| node.path.is_none())?.handles.first().copied()
    }

    pub(super) fn handles(&mut self, number: INodeNo) -> Option<&mut Vec<Handle>> {
        self.nodes.get_mut(&number).map(|node| &mut node.handles)
    }

    /// The number for `path`, which the kernel now holds once more.
    pub(super) fn look_up(&mut self, path: PathBuf, kind: FileType) -> INodeNo {
        let known = self.numbers.get(&path).copied();
        if let Some((number, node)) = known.and_then(|n| Some((n, self.nodes.get_mut(&n)?)))
            && node.kind == kind
        {
            node.lookups += 1;
            return number;
        }
        self.remove(&path);
        self.last += 1;
        let node = Node { path: Some(path.clone()), kind, lookups: 1, handles: Vec::new() };
        self.nodes.insert(INodeNo(self.last), node);
        self.numbers.insert(path, INodeNo(self.last));
        INodeNo(self.last)
    }

    pub(super) fn forget(&mut self, number: INodeNo, lookups: u64) {
        let Some(node) = self.nodes.get_mut(&number) else { return };
        node.lookups = node.lookups.saturating_sub(lookups);
        if node.lookups == 0 {
            node.path.as_ref().map(|path| self.numbers.remove(path));
            self.nodes.remove(&number);
        }
    }

    pub(super) fn remove(&mut self, path: &Path) {
        if let Some(node) = self.numbers.remove(path).and_then(|n| self.nodes.get_mut(&n)) {
            node.path = None;
        }
    }

    pub(super) fn rename(&mut self, from: &Path, to: &Path) {
        let below = self.numbers.range(from.to_owned()..).map(|(path, _)| path);
        let moved: Vec<_> = below.take_while(|path| path.starts_with(from)).cloned().collect();
        for old in moved {
            let new: PathBuf = to.iter().chain(old.iter().skip(from.iter().count())).collect();
            let Some(number) = self.numbers.remove(&old) else { continue };
            self.remove(&new);
            self.numbers.insert(new.clone(), number);
            self.nodes.entry(number).and_modify(|node| node.path = Some(new));
        }
    }
}
