//! A file, link or folder of an overlay, which open handles share.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::SystemTime;

use parking_lot::{Mutex, MutexGuard};

use super::Call;
use crate::fs::changes::Item;
use crate::fs::locks::LockTable;
use crate::fs::{Attributes, FileKind, Metadata};

pub(super) struct Node {
    state: Mutex<State>,
    pub(super) locks: Arc<LockTable>,
    /// How many handles can write it.
    pub(super) writers: AtomicUsize,
}

pub(super) struct State {
    pub(super) item: Item,
    /// `None` once it has been removed.
    pub(super) path: Option<PathBuf>,
    pub(super) flaws: Flaws,
    /// For the content, once a guest has written it.
    pub(super) charge: Charge,
    pub(super) inode: u64,
    accessed: SystemTime,
    pub(super) changed: SystemTime,
}

/// Why a file may be a fragment. They last until it is written anew.
#[derive(Default)]
pub(super) struct Flaws {
    pub(super) cut_off: bool,
    pub(super) write_failed: bool,
    /// The last call that read the file while it had a flaw.
    reader: Option<Call>,
}

impl Flaws {
    pub(super) fn any(&self) -> bool {
        self.cut_off || self.write_failed
    }

    pub(super) fn note_read(&mut self, call: Option<Call>) {
        self.reader = call;
    }

    /// The flaws of what `call` puts in this file's place: these if it has read the fragment, as
    /// `sed -i` does, and otherwise none.
    pub(super) fn passed_on_by(&self, call: Option<&Call>) -> Self {
        match self.reader.is_some() && self.reader.as_ref() == call {
            true => Self { reader: self.reader.clone(), ..*self },
            false => Self::default(),
        }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.cut_off |= other.cut_off;
        self.write_failed |= other.write_failed;
    }
}

impl Node {
    /// A node that a guest makes.
    pub(super) fn new(path: &Path, item: Item, held: &Ledger) -> Arc<Self> {
        /// Far from the inodes of the tree below.
        static NEXT_INODE: AtomicU64 = AtomicU64::new(1 << 52);
        let made = Metadata {
            inode: NEXT_INODE.fetch_add(1, Relaxed),
            accessed: item.modified,
            changed: item.modified,
            ..Metadata::new(item.kind, 0)
        };
        let charge = held.charge(item.size());
        Self::with(path, item, &made, charge)
    }

    /// A node for the entry of the tree below that `found` describes.
    pub(super) fn below(path: &Path, found: &Metadata, held: &Ledger) -> Arc<Self> {
        Self::with(path, Item::below(path, found), found, held.charge(0))
    }

    fn with(path: &Path, item: Item, found: &Metadata, charge: Charge) -> Arc<Self> {
        let Metadata { inode, accessed, changed, .. } = *found;
        let path = Some(path.into());
        let state = State { item, path, flaws: Flaws::default(), charge, inode, accessed, changed };
        Arc::new(Self { state: Mutex::new(state), locks: Arc::default(), writers: 0.into() })
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub(super) fn kind(&self) -> FileKind {
        self.state().item.kind
    }
}

impl State {
    /// Whether its content is whatever the tree below has at its path. Its mode and times may be
    /// its own.
    pub(super) fn follows_lower(&self) -> bool {
        let source = self.item.source.as_ref().filter(|_| self.item.content.is_none());
        source.is_some_and(|source| Some(&source.path) == self.path.as_ref())
    }

    pub(super) fn metadata(&self) -> Metadata {
        let Self { ref item, inode, accessed, changed, .. } = *self;
        let mode = item.mode;
        let modified = item.modified;
        Metadata {
            mode,
            inode,
            accessed,
            modified,
            changed,
            ..Metadata::new(item.kind, item.size())
        }
    }

    /// For a node that follows the tree below: `found`, with what a guest changed from `base`.
    pub(super) fn over(&self, found: Metadata, base: Option<&Item>) -> Metadata {
        let mut merged = Metadata { changed: found.changed.max(self.changed), ..found };
        let Some(base) = base else { return merged };
        if base.mode != self.item.mode {
            merged.mode = self.item.mode;
        }
        if self.changed > found.changed {
            (merged.accessed, merged.modified) = (self.accessed, self.item.modified);
        }
        merged
    }

    pub(super) fn set_attributes(&mut self, attributes: Attributes) {
        self.item.mode = attributes.mode.unwrap_or(self.item.mode);
        self.item.default_mode &= attributes.mode.is_none();
        self.item.modified = attributes.modified.unwrap_or(self.item.modified);
        self.accessed = attributes.accessed.unwrap_or(self.accessed);
        self.changed = SystemTime::now();
    }

    pub(super) fn mark_modified(&mut self) {
        self.changed = SystemTime::now();
        self.item.modified = self.changed;
    }
}

/// A count of bytes in use. Clones share it.
#[derive(Clone, Default)]
pub(super) struct Ledger(Arc<AtomicU64>);

/// Bytes that count in a [`Ledger`] until this is dropped.
pub(super) struct Charge {
    ledger: Ledger,
    bytes: u64,
}

impl Ledger {
    pub(super) fn total(&self) -> u64 {
        self.0.load(Relaxed)
    }

    pub(super) fn charge(&self, bytes: u64) -> Charge {
        self.0.fetch_add(bytes, Relaxed);
        Charge { ledger: self.clone(), bytes }
    }
}

impl Charge {
    pub(super) fn bytes(&self) -> u64 {
        self.bytes
    }

    pub(super) fn set(&mut self, bytes: u64) {
        self.ledger.0.fetch_add(bytes.wrapping_sub(self.bytes), Relaxed);
        self.bytes = bytes;
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.set(0);
    }
}
