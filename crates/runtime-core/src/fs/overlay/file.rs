//! An open file of an overlay. It is copied from the tree below at its first write.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::base::Intent;
use super::node::{Flaws, Node, State};
use super::tree::Tree;
use super::view::View;
use super::{Call, seen};
use crate::fs::changes::{Item, sqlite};
use crate::fs::content::Content;
use crate::fs::locks::LockOwner;
use crate::fs::{Attributes, Errno, FsResult, LockKind, Metadata, MountFile, OpenOptions};

/// Where `flock` is kept among the byte ranges, which end before it.
const WHOLE_FILE: Range<u64> = u64::MAX - 1..u64::MAX;

pub(super) struct OverlayFile {
    view: View,
    node: Arc<Node>,
    /// The file below, if the node had no content when this was opened.
    lower: Option<Box<dyn MountFile>>,
    /// The file below otherwise, if there is one. It is opened only for its locks.
    lower_for_locks: OnceCell<Option<Box<dyn MountFile>>>,
    options: OpenOptions,
    locks: LockOwner,
    /// The call that opened this or wrote last.
    call: Mutex<Option<Call>>,
    has_read: AtomicBool,
    /// A stretch that this has written all of. `None` once a write through it has failed.
    written: Mutex<Option<Range<u64>>>,
}

impl OverlayFile {
    pub(super) fn new(
        view: View,
        node: Arc<Node>,
        lower: Option<Box<dyn MountFile>>,
        options: OpenOptions,
    ) -> Self {
        node.writers.fetch_add(options.write.into(), Relaxed);
        view.layer.writers.fetch_add(options.write.into(), Relaxed);
        Self {
            locks: LockOwner::new(node.locks.clone()),
            call: Mutex::new(view.call()),
            view,
            node,
            lower,
            lower_for_locks: OnceCell::new(),
            options,
            has_read: false.into(),
            written: Mutex::new(Some(0..0)),
        }
    }

    pub(super) async fn resize(&self, tree: &mut Tree, size: u64) -> FsResult<()> {
        self.change(tree, size, |_| size, |content| content.set_len(size)).await?;
        self.note_written(0..0);
        Ok(())
    }

    /// Writes at `offset`, or at the end, and returns where the write ended.
    async fn write(&self, data: &[u8], offset: Option<u64>) -> FsResult<u64> {
        let mut tree = self.view.layer.tree.lock().await;
        let new_size = |size| offset.unwrap_or(size).saturating_add(data.len() as u64).max(size);
        let write = |content: &mut Content| content.write_at(data, offset.unwrap_or(content.len()));
        let end = self.change(&mut tree, u64::MAX, new_size, write).await?;
        if let Some(offset) = offset {
            self.note_written(offset..end);
        }
        Ok(end)
    }

    /// A file that this handle has written all of is no longer what an earlier writer left.
    fn note_written(&self, range: Range<u64>) {
        let Some(written) = &mut *self.written.lock() else { return };
        if range.start <= written.end && written.start <= range.end {
            *written = written.start.min(range.start)..written.end.max(range.end);
        } else if !range.is_empty() {
            *written = range;
        }
        let mut state = self.node.state();
        if state.flaws.any() && written.start == 0 && written.end >= state.item.size() {
            state.flaws = state.flaws.passed_on_by(self.view.call().as_ref());
        }
    }

    /// Does `edit`, which keeps the first `kept` bytes and gives the file its `new_size`.
    async fn change<T>(
        &self,
        tree: &mut Tree,
        kept: u64,
        new_size: impl Fn(u64) -> u64,
        edit: impl FnOnce(&mut Content) -> FsResult<T>,
    ) -> FsResult<T> {
        let copy = self.make_room(tree, kept, new_size).await;
        if copy.is_err() {
            *self.written.lock() = None;
        }
        let is_written = self.node.state().item.source.is_none();
        if copy.is_ok() || is_written {
            self.touch(tree);
        }
        let state = &mut *self.node.state();
        let done = copy.and_then(|copy| {
            let content = state.item.content.get_or_insert_with(|| copy.unwrap_or_default());
            let done = edit(content);
            state.charge.set(content.len());
            state.item.source = None;
            state.item.mode &= 0o1777;
            state.mark_modified();
            done
        });
        state.flaws.write_failed |= done.is_err() && state.item.source.is_none();
        done
    }

    /// Fixes the base and checks the quota. Returns the content from below, if the node lacks it.
    async fn make_room(
        &self,
        tree: &mut Tree,
        kept: u64,
        new_size: impl Fn(u64) -> u64,
    ) -> FsResult<Option<Content>> {
        // An append goes to the file as the host has it now, even if that replaced this one.
        let (intent, via) = match self.options.append && kept == u64::MAX {
            true => (Intent::Append, None),
            false => (Intent::Write, self.lower.as_deref()),
        };
        let (path, follows) = {
            let state = self.node.state();
            (state.path.clone(), state.follows_lower())
        };
        if let Some(path) = path.as_ref().filter(|_| follows) {
            tree.prepare(path, intent, via, &self.view.provenance()).await?;
            if tree.node(path).is_none_or(|node| !Arc::ptr_eq(node, &self.node)) {
                // The host has removed it.
                self.node.state().path = None;
            }
        }
        let (size, charged, unread) = {
            let state = self.node.state();
            let unread = state.item.content.is_none().then(|| state.item.clone());
            (state.item.size(), state.charge.bytes(), unread)
        };
        self.view.check_room(new_size(size).saturating_sub(charged))?;
        let Some(item) = unread.filter(|_| kept > 0) else { return Ok(None) };
        let size = size.min(kept);
        let path = self.node.state().path.clone().filter(|_| via.is_none());
        match (path, &self.lower) {
            (Some(path), _) => {
                Content::read_from(&*tree.open_below(&path, &item).await?, size).await
            }
            (None, Some(lower)) => Content::read_from(&**lower, size).await,
            (None, None) => Err(Errno::ESTALE),
        }
        .map(Some)
    }

    /// What a cut-off call left in a buffer is still that call's work when a later one flushes it.
    fn touch(&self, tree: &mut Tree) {
        let mut call = self.call.lock();
        if !call.as_ref().is_some_and(Call::was_cut_off) {
            *call = self.view.call();
        }
        let path = self.node.state().path.clone();
        if let Some(path) = path {
            tree.touch(&path, call.as_ref());
        }
    }

    /// Notes which version of the file below a guest is reading. `whole` is what it read, if that
    /// starts at the beginning.
    async fn note_read(&self, lower: &dyn MountFile, whole: Option<&[u8]>) -> FsResult<()> {
        // A database stays open while the host changes it, and is read afresh before each write.
        if self.has_read.swap(true, Relaxed) && !self.options.write {
            return Ok(());
        }
        let found = lower.stat().await?;
        let state = self.node.state();
        if let Some(path) = state.path.as_ref().filter(|_| state.follows_lower()) {
            let fits = found.size <= seen::MAX_FILE_BYTES;
            let content = whole.filter(|bytes| fits && bytes.len() as u64 == found.size);
            let item = Item { content: content.map(Content::from), ..Item::below(path, &found) };
            self.view.layer.seen.lock().note(path, item, self.view.identity());
        }
        Ok(())
    }

    /// The file that the host's programs lock.
    async fn host_file(&self) -> Option<&dyn MountFile> {
        if self.lower.is_some() {
            return self.lower.as_deref();
        }
        let open = async || {
            let path = self.node.state().path.clone()?;
            self.view.layer.lower.open(&path, OpenOptions::READ).await.ok()
        };
        self.lower_for_locks.get_or_init(open).await.as_deref()
    }
}

impl Drop for OverlayFile {
    fn drop(&mut self) {
        self.node.writers.fetch_sub(self.options.write.into(), Relaxed);
        self.view.layer.writers.fetch_sub(self.options.write.into(), Relaxed);
    }
}

#[async_trait]
impl MountFile for OverlayFile {
    async fn stat(&self) -> FsResult<Metadata> {
        let own = self.node.state().metadata();
        match self.lower.as_ref().filter(|_| self.node.state().item.content.is_none()) {
            Some(lower) => {
                let found = lower.stat().await?;
                Ok(if own.changed > found.changed {
                    Metadata { size: found.size, ..own }
                } else {
                    found
                })
            }
            None => Ok(own),
        }
    }

    async fn read_at(&self, buffer: &mut [u8], offset: u64) -> FsResult<usize> {
        if let State { item: Item { content: Some(content), .. }, flaws, .. } =
            &mut *self.node.state()
        {
            if flaws.any() {
                flaws.note_read(self.view.call());
            }
            return Ok(content.read_at(buffer, offset));
        }
        let lower = self.lower.as_deref().ok_or(Errno::ESTALE)?;
        let count = lower.read_at(buffer, offset).await?.min(buffer.len());
        self.note_read(lower, (offset == 0).then_some(&buffer[..count])).await?;
        Ok(count)
    }

    async fn write_at(&self, data: &[u8], offset: u64) -> FsResult<()> {
        self.write(data, Some(offset)).await.map(drop)
    }

    async fn append(&self, data: &[u8]) -> FsResult<u64> {
        self.write(data, None).await
    }

    async fn set_len(&self, size: u64) -> FsResult<()> {
        self.resize(&mut *self.view.layer.tree.lock().await, size).await
    }

    async fn set_attributes(&self, attributes: Attributes) -> FsResult<()> {
        let mut tree = self.view.layer.tree.lock().await;
        let path = self.node.state().path.clone();
        match path {
            Some(path) => tree.set_attributes(&path, attributes, self.view.call().as_ref()).await,
            None => {
                self.node.state().set_attributes(attributes);
                Ok(())
            }
        }
    }

    async fn try_lock(&self) -> FsResult<bool> {
        self.locks.lock(WHOLE_FILE, LockKind::Exclusive)
    }

    /// Guests exclude each other here. To the host they only ever read, so they share its locks
    /// for reading, and give way to its writers.
    async fn lock_range(&self, range: Range<u64>, kind: LockKind) -> FsResult<bool> {
        let range = range.start..range.end.min(WHOLE_FILE.start);
        if self.locks.conflict(range.clone(), kind) != LockKind::Unlocked {
            return Ok(false);
        }
        if let Some(host) = self.host_file().await.filter(|_| kind == LockKind::Exclusive)
            && host.conflicting_lock(range.clone(), LockKind::Shared).await? != LockKind::Unlocked
        {
            return Ok(false);
        }
        if let Some(host) = self.host_file().await.filter(|_| kind != LockKind::Exclusive)
            && !host.lock_range(range.clone(), kind).await?
        {
            return Ok(false);
        }
        self.locks.lock(range, kind)
    }

    /// It reports the host's readers too, though they are in no guest's way.
    async fn conflicting_lock(&self, range: Range<u64>, kind: LockKind) -> FsResult<LockKind> {
        let range = range.start..range.end.min(WHOLE_FILE.start);
        match (self.locks.conflict(range.clone(), kind), self.host_file().await) {
            (LockKind::Unlocked, Some(host)) if kind != LockKind::Unlocked => {
                host.conflicting_lock(range, kind).await
            }
            (found, _) => Ok(found),
        }
    }

    /// SQLite syncs a database once it is whole, having rolled back what was left half done.
    async fn sync(&self) -> FsResult<()> {
        let is_flawed_database = {
            let state = self.node.state();
            state.flaws.any() && sqlite::is_database(&state.item)
        };
        if is_flawed_database {
            let mut tree = self.view.layer.tree.lock().await;
            *self.call.lock() = None;
            self.touch(&mut tree);
            self.node.state().flaws = Flaws::default();
        }
        Ok(())
    }
}
