//! Snapshots of what calls changed, and letting go of changes that have landed below.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tokio::sync::MutexGuard;

use super::Call;
use super::node::Flaws;
use super::tree::{Layer, Tree};
use crate::fs::FileKind;
use crate::fs::changes::{
    Change, Edit, Flaw, Item, Resolution, Source, Stamp, Versions, inside, resolve, summarise,
};

impl Layer {
    /// The tree, with its snapshots up to date and without the changes that the host has applied
    /// by itself. Unless one of the first `sampled` is such a change, the rest are taken not to be.
    pub(super) async fn caught_up(&self, sampled: usize) -> MutexGuard<'_, Tree> {
        let mut tree = self.tree.lock().await;
        tree.checkpoint();
        let mut paths: Vec<_> = tree.edits.keys().take(sampled).cloned().collect();
        if tree.settle_landed(&paths).await && paths.len() == sampled {
            paths = tree.edits.keys().cloned().collect();
            tree.settle_landed(&paths).await;
        }
        tree
    }

    /// The changes, if there are at most `max` and the host has touched none of their paths.
    pub(super) async fn list_if_quick(&self, max: usize) -> Option<Vec<Change>> {
        let tree = self.tree.lock().await;
        if !tree.touched.is_empty() || tree.edits.len() > max {
            return None;
        }
        for path in tree.edits.keys() {
            let below = tree.lower.stat(path).await.ok();
            if below.as_ref().map(Stamp::of) != tree.entries.get(path)?.checked {
                return None;
            }
        }
        Some(summarise(&tree.edits))
    }
}

impl Tree {
    /// Says that `call` is about to change `path`, which has an entry.
    pub(super) fn touch(&mut self, path: &Path, call: Option<&Call>) {
        self.dirty.store(true, Relaxed);
        if let Some(calls) = self.touched.get(path) {
            if calls.last() == call {
                return;
            } else if !calls.iter().any(Call::is_running) {
                self.snapshot_ended(path);
            }
        }
        let calls = self.touched.entry(path.into()).or_default();
        // What a call that was cut off left in a file is remembered by that file.
        calls.retain(|other| !other.was_cut_off() && Some(other) != call);
        if calls.iter().all(Call::has_finished) {
            calls.clear();
        }
        calls.extend(call.cloned());
    }

    /// Takes snapshots of what the calls that have ended changed. Returns the new ones' flaws.
    pub(super) fn checkpoint(&mut self) -> Vec<(PathBuf, Flaw)> {
        let mut ended = Vec::new();
        let mut flaws = Vec::new();
        for (path, calls) in &self.touched {
            let running = calls.iter().filter(|call| call.is_running()).count();
            if calls.is_empty() || running < calls.len() {
                ended.push((path.clone(), running > 0));
            }
        }
        for (path, still_written) in ended {
            self.snapshot_ended(&path);
            if still_written {
                continue;
            }
            self.touched.remove(&path);
            let flaw = self.edits.get(&path).and_then(Versions::flaw);
            flaws.extend(flaw.map(|flaw| (path.clone(), flaw)));
            self.prunable.insert(path);
        }
        self.prune();
        flaws
    }

    /// Takes a snapshot of a touched path, one of whose calls has ended.
    fn snapshot_ended(&mut self, path: &Path) {
        let calls = &self.touched[path];
        let mut finished = calls.iter().all(Call::has_finished);
        if let Some(node) = self.node(path) {
            let mut state = node.state();
            let is_written = state.item.kind == FileKind::File && state.item.source.is_none();
            state.flaws.cut_off |= is_written && calls.iter().any(Call::was_cut_off);
            finished &= !state.flaws.cut_off;
        }
        if finished { self.snapshot_finished(path) } else { self.snapshot_unfinished(path) }
    }

    fn snapshot(&self, path: &Path) -> Option<Edit> {
        let entry = self.entries.get(path)?;
        let state = entry.node.as_ref().map(|node| node.state());
        Some(Edit {
            base: entry.base.clone(),
            new: state.as_ref().map(|state| state.item.clone()),
            write_failed: state.is_some_and(|state| state.flaws.write_failed),
        })
    }

    /// The finished snapshots must make a tree by themselves. So this also takes over unfinished
    /// work that it rests on: the folders above it, and the removal of what was inside it.
    fn snapshot_finished(&mut self, path: &Path) {
        let is_pending = |path: &Path| {
            self.touched.get(path).is_some_and(|calls| !calls.iter().all(Call::has_finished))
                || self.edits.get(path).is_some_and(|versions| versions.unfinished.is_some())
        };
        let mut paths = vec![path.to_owned()];
        paths.extend(path.ancestors().skip(1).filter(|folder| is_pending(folder)).map(Into::into));
        if self.node(path).is_none_or(|node| node.kind() != FileKind::Dir) {
            let contents = inside(&self.entries, path).map(|(inner, _)| inner);
            paths.extend(contents.filter(|inner| is_pending(inner)).cloned());
        }
        for path in paths {
            let finished = self.snapshot(&path).filter(Edit::changes_anything).map(Arc::new);
            self.set_versions(&path, Versions { finished, unfinished: None });
        }
    }

    fn snapshot_unfinished(&mut self, path: &Path) {
        let finished = self.edits.get(path).and_then(|versions| versions.finished.clone());
        let differs = |edit: &Edit| match &finished {
            Some(finished) => !Item::same(finished.new.as_ref(), edit.new.as_ref()),
            None => edit.changes_anything(),
        };
        let unfinished = self.snapshot(path).filter(differs).map(Arc::new);
        if let Some(node) = self.node(path).filter(|_| unfinished.is_none()) {
            node.state().flaws.cut_off = false;
        }
        self.set_versions(path, Versions { finished, unfinished });
    }

    fn set_versions(&mut self, path: &Path, versions: Versions) {
        let before = match versions.is_empty() {
            true if !self.edits.contains_key(path) => return,
            true => self.edits.remove(path),
            false => self.edits.insert(path.into(), versions),
        };
        if let Some(unsaved) = &mut self.unsaved {
            unsaved.entry(path.into()).or_insert(before.unwrap_or_default());
            self.dirty.store(true, Relaxed);
        }
    }

    /// Whether any of `paths` had landed.
    async fn settle_landed(&mut self, paths: &[PathBuf]) -> bool {
        let mut any = false;
        for path in paths {
            any |= self.settle_if_landed(path).await;
        }
        self.prune();
        any
    }

    /// Lets go of the change to `path` if the host has made it too, as `git apply` does.
    pub(super) async fn settle_if_landed(&mut self, path: &Path) -> bool {
        let Some(versions) = self.edits.get(path).cloned() else { return false };
        let Some((edit, entry)) = versions.latest().zip(self.entries.get(path)) else {
            return false;
        };
        let below = self.lower.stat(path).await.ok();
        let stamp = below.as_ref().map(Stamp::of);
        let same_mode = below.map(|found| found.mode) == edit.base.as_ref().map(|base| base.mode);
        if stamp == entry.checked && same_mode {
            return false;
        }
        if let Ok((_, Resolution::Landed)) = resolve(&*self.lower, path, edit, 0).await {
            // Another process's commit may yet be undone. Its log will tell.
            if self.log.has_news() {
                return false;
            }
            self.settle(path, &versions).await;
            self.prune_one(path);
            return true;
        }
        if let Some(entry) = self.entries.get_mut(path) {
            entry.checked = stamp;
        }
        false
    }

    /// The edits of `landed` are in the tree below now, or were discarded. Later changes to `path`
    /// are based on them.
    pub(super) async fn settle(&mut self, path: &Path, landed: &Versions) {
        let Some(last) = landed.latest() else { return };
        self.note_as_seen(path, last.new.as_ref()).await;
        let left = self.edits.get(path).map(|versions| versions.after(path, landed));
        self.set_versions(path, left.unwrap_or_default());
        let Some(entry) = self.entries.get_mut(path) else { return };
        entry.base = last.new.as_ref().map(|new| Arc::new(new.landed_at(path)));
        entry.base_charge.set(0);
        entry.checked = None;
        if let Some((node, base)) = entry.node.as_ref().zip(entry.base.as_ref()) {
            let mut state = node.state();
            if last.new.as_ref().is_some_and(|new| new.same_content(&state.item)) {
                state.item.source.clone_from(&base.source);
                state.flaws = Flaws::default();
            }
        }
        self.prunable.insert(path.into());
    }

    /// Guests know the file as they wrote it, though a merge may have made it something else.
    async fn note_as_seen(&mut self, path: &Path, new: Option<&Item>) {
        self.seen.lock().forget(path);
        let Some(new) = new.filter(|new| new.kind == FileKind::File && new.content.is_some())
        else {
            return;
        };
        let source = match self.lower.stat(path).await {
            Ok(found) if new.is_at(&*self.lower, path, &found).await == Ok(true) => {
                Source::of(path, &found)
            }
            _ => Source::unknown(path),
        };
        self.seen.lock().note(path, Item { source: Some(source), ..new.clone() }, None);
    }

    /// Frees what the entries that change nothing hold, so that guests see the host's edits again.
    pub(super) fn prune(&mut self) {
        for path in std::mem::take(&mut self.prunable).into_iter().rev() {
            self.prune_one(&path);
        }
    }

    fn prune_one(&mut self, path: &Path) {
        if self.touched.contains_key(path) || self.edits.contains_key(path) {
            return;
        }
        let Some(entry) = self.entries.get_mut(path) else { return };
        if let Some((node, base)) = entry.node.clone().zip(entry.base.clone()) {
            let mut state = node.state();
            let has_handles = Arc::strong_count(&node) > 2;
            if node.writers.load(Relaxed) > 0 && !state.follows_lower() {
                self.prunable.insert(path.into());
                return;
            }
            // A folder stays for what is inside it, and a file for times that only it knows.
            let was_touched = base.source.is_some() && base.modified != state.item.modified;
            if base.is_dir() || (was_touched && (!has_handles || state.follows_lower())) {
                let base = Item { content: None, ..Item::clone(&base) }.landed_at(path);
                state.item = Item { modified: state.item.modified, ..base.clone() };
                state.flaws = Flaws::default();
                state.charge.set(0);
                entry.base = Some(Arc::new(base));
                entry.base_charge.set(0);
                return;
            }
            if state.follows_lower() {
                self.open.insert(path.into(), Arc::downgrade(&node));
            } else {
                state.path = None;
            }
        } else if entry.node.is_some() || entry.base.is_some() {
            return;
        }
        // A removed folder's entry hides what is inside it, and listings rely on it to skip that.
        if inside(&self.entries, path).next().is_some() {
            self.prunable.insert(path.into());
        } else {
            self.entries.remove(path);
        }
    }

    /// Forgets every change. Open files that had one are as if removed.
    pub(super) fn clear(&mut self) {
        for path in self.edits.keys().cloned().collect::<Vec<_>>() {
            self.set_versions(&path, Versions::default());
        }
        for node in std::mem::take(&mut self.entries).into_values().filter_map(|entry| entry.node) {
            node.state().path = None;
        }
        self.touched.clear();
        self.prunable.clear();
    }
}
