//! The version of each file of the tree below that guests last read.
//!
//! A model reads a file in one call and writes it whole in a later one. If the host edits it in
//! between, the write is based on what was read, and must be merged or refused.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use crate::fs::changes::Item;

/// The content of the latest files is kept up to these sizes, so that such a write can be merged.
pub(super) const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_TOTAL_BYTES: u64 = 8 << 20;
/// What an item of the queue counts as, so that empty files cannot fill it.
const QUEUED_BYTES: u64 = 256;

#[derive(Default)]
pub(super) struct Seen {
    versions: HashMap<PathBuf, Version>,
    /// The versions that came with content, oldest first. Some have been replaced since.
    queue: VecDeque<Queued>,
    queued_bytes: u64,
    last_serial: u64,
}

struct Version {
    serial: u64,
    item: Item,
}

struct Queued {
    path: PathBuf,
    serial: u64,
    bytes: u64,
}

impl Seen {
    pub(super) fn get(&self, path: &Path) -> Option<&Item> {
        self.versions.get(path).map(|version| &version.item)
    }

    pub(super) fn note(&mut self, path: &Path, mut item: Item) {
        item.content = item.content.filter(|content| content.len() <= MAX_FILE_BYTES);
        let is_known = |known: &Item| match &item.content {
            Some(_) => known.source == item.source && known.content == item.content,
            None => known.source == item.source,
        };
        if self.get(path).is_some_and(is_known) {
            return;
        }
        self.last_serial += 1;
        if let Some(content) = &item.content {
            let bytes = content.len() + QUEUED_BYTES;
            self.queue.push_back(Queued { path: path.into(), serial: self.last_serial, bytes });
            self.queued_bytes += bytes;
        }
        self.versions.insert(path.into(), Version { serial: self.last_serial, item });
        while self.queued_bytes > MAX_TOTAL_BYTES
            && let Some(oldest) = self.queue.pop_front()
        {
            self.queued_bytes -= oldest.bytes;
            let version = self.versions.get_mut(&oldest.path);
            if let Some(version) = version.filter(|version| version.serial == oldest.serial) {
                version.item.content = None;
            }
        }
    }

    pub(super) fn forget(&mut self, path: &Path) {
        self.versions.remove(path);
    }
}
