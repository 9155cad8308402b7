//! The versions of each file of the tree below that guests have read.
//!
//! A model reads a file in one call and writes it whole in a later one. If the host edits it in
//! between, the write is based on what was read, and must be merged or refused.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::author::Identity;
use crate::fs::changes::Item;

/// The content of the latest files is kept up to these sizes, so that such a write can be merged.
pub(super) const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_TOTAL_BYTES: u64 = 8 << 20;
/// What an item of the queue counts as, so that empty files cannot fill it.
const QUEUED_BYTES: u64 = 256;
const MAX_VERSIONS: usize = 4;

#[derive(Default)]
pub(super) struct Seen {
    /// Oldest first.
    versions: HashMap<PathBuf, Vec<Version>>,
    /// The versions that came with content, oldest first. Some have been dropped since.
    queue: VecDeque<Queued>,
    queued_bytes: u64,
    last_serial: u64,
}

struct Version {
    serial: u64,
    item: Item,
    first_read: SystemTime,
    readers: Vec<Identity>,
}

struct Queued {
    path: PathBuf,
    serial: u64,
    bytes: u64,
}

/// Where the content that a change puts in a file comes from.
#[derive(Default)]
pub(super) struct Provenance {
    pub(super) author: Option<Identity>,
    /// When it was written, if that was to another file which is now moved over this one.
    pub(super) written: Option<SystemTime>,
}

impl Seen {
    /// The version that the content was most likely made from: the last that its author read before
    /// writing it, and else the last that anyone read. It is marked as uncertain if a guest has read
    /// a later one, since a model may have seen that too.
    pub(super) fn base_of(&self, path: &Path, provenance: &Provenance) -> Option<Item> {
        let versions = self.versions.get(path)?;
        let read_in_time =
            |version: &Version| provenance.written.is_none_or(|at| version.first_read <= at);
        let is_authors = |version: &Version| {
            provenance.author.as_ref().is_some_and(|author| version.readers.contains(author))
        };
        let last = versions.len() - 1;
        let index =
            versions.iter().rposition(|version| read_in_time(version) && is_authors(version));
        let index = index.or_else(|| versions.iter().rposition(read_in_time)).unwrap_or(last);
        Some(Item { uncertain: index < last, ..versions[index].item.clone() })
    }

    pub(super) fn note(&mut self, path: &Path, mut item: Item, reader: Option<Identity>) {
        item.content = item.content.filter(|content| content.len() <= MAX_FILE_BYTES);
        let versions = self.versions.entry(path.into()).or_default();
        let is_same = |known: &mut Version| {
            let differ =
                known.item.content.as_ref().zip(item.content.as_ref()).map(|(a, b)| a != b);
            known.item.source == item.source && differ != Some(true)
        };
        let mut version = versions.pop_if(is_same).unwrap_or_else(|| Version {
            serial: 0,
            item: Item { content: None, ..item.clone() },
            first_read: SystemTime::now(),
            readers: Vec::new(),
        });
        version.readers.retain(|known| known.is_alive() && Some(known) != reader.as_ref());
        version.readers.extend(reader);
        if let Some(content) = item.content.filter(|_| version.item.content.is_none()) {
            self.last_serial += 1;
            let bytes = content.len() + QUEUED_BYTES;
            self.queue.push_back(Queued { path: path.into(), serial: self.last_serial, bytes });
            self.queued_bytes += bytes;
            version.serial = self.last_serial;
            version.item.content = Some(content);
        }
        if versions.len() == MAX_VERSIONS {
            // The oldest stays, so that a write which may rest on any dropped one is still doubted.
            let dropped = versions.remove(1);
            versions[0].readers.extend(dropped.readers.into_iter().filter(Identity::is_alive));
        }
        versions.reserve_exact(1);
        versions.push(version);
        self.evict();
    }

    pub(super) fn forget(&mut self, path: &Path) {
        self.versions.remove(path);
    }

    fn evict(&mut self) {
        while self.queued_bytes > MAX_TOTAL_BYTES
            && let Some(oldest) = self.queue.pop_front()
        {
            self.queued_bytes -= oldest.bytes;
            let mut versions = self.versions.get_mut(&oldest.path).into_iter().flatten();
            if let Some(version) = versions.find(|version| version.serial == oldest.serial) {
                version.item.content = None;
            }
        }
    }
}
