//! Pulling a path up into the overlay, and recording what a change to it is based on.
//!
//! Nothing here changes what guests see, so a call can be dropped at any pause.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::seen::Provenance;
use super::tree::Tree;
use crate::fs::changes::{Item, Source, absent_as_none};
use crate::fs::content::Content;
use crate::fs::{Errno, FileKind, FsResult, Metadata, MountFile, OpenOptions};

/// What is about to happen to a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Intent {
    Remove,
    MoveAway,
    /// Its content gets more at the end, whatever it is now.
    Append,
    /// Its content is replaced or edited, perhaps from what a guest read earlier.
    Write,
}

impl Intent {
    /// The content of a base is kept while all of them together stay below this, and if it takes no
    /// more than a quarter. Only an edit can be merged, so removing a large tree leaves room.
    fn max_base_bytes(self) -> u64 {
        match self {
            Self::Remove => 32 << 20,
            Self::MoveAway => 64 << 20,
            Self::Append | Self::Write => 128 << 20,
        }
    }
}

impl Tree {
    /// Gives `path` and each folder above it an entry. Those folders exist.
    pub(super) async fn pull(&mut self, path: &Path) -> FsResult<()> {
        let folders = path.ancestors().skip(1);
        let is_pulled = |folder| self.node(folder).is_some_and(|node| node.kind() == FileKind::Dir);
        let missing: Vec<_> = folders.take_while(|folder| !is_pulled(folder)).collect();
        for folder in missing.into_iter().rev() {
            self.pull_one(folder).await?;
        }
        self.pull_one(path).await
    }

    async fn pull_one(&mut self, path: &Path) -> FsResult<()> {
        if !self.touched.contains_key(path) {
            // Or the next edit would conflict with the last one, if the host has applied that.
            self.settle_if_landed(path).await;
        }
        if let Some(entry) = self.entries.get(path) {
            let follows = entry.node.as_ref().is_some_and(|node| node.state().follows_lower());
            if !follows || self.find_here(path).await.is_ok_and(|found| found.node.is_some()) {
                return Ok(());
            }
        }
        let found = absent_as_none(self.stat_below(path).await)?;
        let node = found.map(|found| self.node_below(path, &found));
        let base = found.map(|found| Item::below(path, &found));
        if let Some((node, base)) = node.as_ref().zip(base.clone()) {
            node.state().item = base;
        }
        self.add_entry(path, base, node);
        self.prunable.insert(path.into());
        self.dirty.store(true, Relaxed);
        Ok(())
    }

    /// Pulls `path` up and fixes its base, unless an earlier change has. `via` is the handle that
    /// makes the change, whose file the host may have replaced since.
    pub(super) async fn prepare(
        &mut self,
        path: &Path,
        intent: Intent,
        via: Option<&dyn MountFile>,
        provenance: &Provenance,
    ) -> FsResult<()> {
        self.pull(path).await?;
        let entry = &self.entries[path];
        let Some(old_base) = entry.base.clone().filter(|base| !base.is_dir()) else {
            return Ok(());
        };
        let Some(node) = entry.node.clone() else {
            return self.keep_removed_content(path, &old_base, intent).await;
        };
        if !node.state().follows_lower() {
            return Ok(());
        }
        let found = match via {
            Some(file) => file.stat().await?,
            None => self.lower.stat(path).await?,
        };
        let content = self.read_base(path, &found, intent, via).await?;
        let now = Item { content, ..Item::below(path, &found) };
        let mut base =
            self.seen_instead(path, &now, intent, provenance).unwrap_or_else(|| now.clone());

        let mut state = node.state();
        let Metadata { mode, modified, .. } = state.over(found, Some(&old_base));
        base.mode = if old_base.mode == state.item.mode { mode } else { old_base.mode };
        state.item = Item { mode, modified, ..now };
        state.inode = found.inode;
        self.set_base(path, base);
        Ok(())
    }

    /// The version that a guest read, if the host has changed the file since and the change may
    /// rest on that reading.
    fn seen_instead(
        &self,
        path: &Path,
        now: &Item,
        intent: Intent,
        provenance: &Provenance,
    ) -> Option<Item> {
        let rests_on_reading = matches!(intent, Intent::Remove | Intent::Write);
        let seen = rests_on_reading.then(|| self.seen.lock().base_of(path, provenance))??;
        (!seen.same_content(now)).then_some(seen)
    }

    /// A removed file is about to get a successor, which can be merged only with its content.
    async fn keep_removed_content(
        &mut self,
        path: &Path,
        base: &Item,
        intent: Intent,
    ) -> FsResult<()> {
        if base.content.is_none()
            && self.has_room_for_base(base.size(), intent)
            && let Ok(Some(file)) = base.open_source(&*self.lower).await
        {
            let content = Some(Content::read_from(&*file, base.size()).await?);
            self.set_base(path, Item { content, ..base.clone() });
        }
        Ok(())
    }

    /// `None` for a file that is too large to keep, or that can be removed but not read.
    async fn read_base(
        &self,
        path: &Path,
        found: &Metadata,
        intent: Intent,
        via: Option<&dyn MountFile>,
    ) -> FsResult<Option<Content>> {
        if found.kind == FileKind::Symlink {
            let target = self.lower.read_link(path).await?;
            return Ok(Some(target.as_os_str().as_encoded_bytes().into()));
        } else if found.kind != FileKind::File || !self.has_room_for_base(found.size, intent) {
            return Ok(None);
        } else if let Some(file) = via {
            return Content::read_from(file, found.size).await.map(Some);
        }
        match self.lower.open(path, OpenOptions::READ).await {
            Ok(file) => Content::read_from(&*file, found.size).await.map(Some),
            Err(Errno::EACCES) => Ok(None),
            Err(errno) => Err(errno),
        }
    }

    fn has_room_for_base(&self, size: u64, intent: Intent) -> bool {
        let max = intent.max_base_bytes();
        size <= max / 4 && self.base_bytes.total() + size <= max
    }

    fn set_base(&mut self, path: &Path, base: Item) {
        let entry = self.entries.get_mut(path).expect("the path was pulled up");
        entry.base_charge.set(base.content.as_ref().map_or(0, Content::len));
        entry.checked = base.stamp();
        entry.base = Some(Arc::new(base));
    }

    /// Opens the content of a node at `path` that has none of its own.
    pub(super) async fn open_below(
        &self,
        path: &Path,
        item: &Item,
    ) -> FsResult<Box<dyn MountFile>> {
        let Some(Source { path: origin, .. }) = item.source.as_ref().filter(|it| it.path != path)
        else {
            return self.lower.open(path, OpenOptions::READ).await;
        };
        if let Some(file) = item.open_source(&*self.lower).await? {
            return Ok(file);
        }
        // It was moved without being read, and the host has since edited its source or moved it too.
        let moved_too = self.lower.stat(path).await.is_ok_and(|found| found.size == item.size());
        let file = self.lower.open(if moved_too { path } else { origin }, OpenOptions::READ).await;
        absent_as_none(file)?.ok_or(Errno::ESTALE)
    }
}
