//! The overlays of one workspace, which are saved and committed together.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tokio::sync::Mutex;

use super::tree::{Layer, Tree};
use crate::fs::MountPoint;
use crate::fs::changes::{self, CommitError, Edits, Flaw, Target, Versions, name_some};
use crate::fs::store::{ChangeStore, LockedSaver, LogWatch, MountName, Saver, StoreError, Taken};
use crate::offload::run_to_end;

pub(crate) struct Group {
    members: Vec<Member>,
    /// Locked before any tree, for the length of a save or a commit. `None` with no store.
    saver: Mutex<Option<Saver>>,
    log: LogWatch,
}

struct Member {
    guest: PathBuf,
    layer: Arc<Layer>,
}

/// The outcome of a save.
pub(crate) struct Saved {
    /// About new changes that may not be what the guest meant.
    pub(crate) notices: Vec<String>,
    /// The id of the change set, if there is a store and a change.
    pub(crate) id: Result<Option<String>, StoreError>,
}

impl Group {
    /// Joins the overlays among `mounts`, which are new. `None` if there is none.
    pub(crate) fn join(mounts: &[MountPoint], store: Option<&ChangeStore>) -> Option<Arc<Self>> {
        let overlays = || mounts.iter().filter_map(|point| Some((&point.path, point.overlay()?)));
        overlays().next()?;
        let log = LogWatch::default();
        let mut members = Vec::new();
        let mut names = Vec::new();
        for (guest, overlay) in overlays() {
            let mut tree = overlay.layer.tree.try_lock().expect("nobody else has it yet");
            tree.unsaved = store.map(|_| Edits::new());
            tree.log = log.clone();
            names.push(MountName {
                guest: guest.clone(),
                host: tree.lower.host_path().map(Into::into),
            });
            members.push(Member { guest: guest.clone(), layer: overlay.layer.clone() });
        }
        let saver = Mutex::new(store.map(|store| Saver::new(store, names, log.clone())));
        let group = Arc::new(Self { members, saver, log });
        for (index, (_, overlay)) in overlays().enumerate() {
            overlay.group.get_or_init(|| (group.clone(), index));
        }
        Some(group)
    }

    pub(super) fn alone(layer: Arc<Layer>) -> Arc<Self> {
        let members = vec![Member { guest: PathBuf::new(), layer }];
        Arc::new(Self { members, saver: Mutex::default(), log: LogWatch::default() })
    }

    /// Lets go of what another process has applied or discarded.
    pub(crate) async fn catch_up(self: &Arc<Self>) {
        if self.log.has_news() {
            // A failure comes again at the next save, which reports it.
            self.save().await;
        }
    }

    /// Takes snapshots of what the calls that have ended changed, and writes them to the store.
    pub(crate) async fn save(self: &Arc<Self>) -> Saved {
        // This waits for another save, which may be writing the caller's changes.
        let id = self.saver.lock().await.as_ref().and_then(Saver::id);
        let dirty = self.members.iter().any(|member| member.layer.dirty.load(Relaxed));
        if !dirty && !self.log.has_news() && self.saver.try_lock().is_ok() {
            return Saved { notices: Vec::new(), id: Ok(id) };
        }
        let group = self.clone();
        run_to_end(async move {
            let mut saver = group.saver.lock().await;
            let notices = group.checkpoint().await;
            let Some(saver) = &mut *saver else { return Saved { notices, id: Ok(None) } };
            let written = async { group.write(&mut saver.lock()?).await }.await;
            Saved { notices, id: written.map(|()| saver.id()) }
        })
        .await
    }

    pub(super) async fn discard(self: &Arc<Self>, index: usize) {
        let group = self.clone();
        run_to_end(async move { group.members[index].layer.tree.lock().await.clear() }).await;
        // If the store cannot be written, the next call says so.
        self.save().await;
    }

    /// Commits one overlay, or all. Dropping the future does not stop it half way.
    pub(crate) async fn commit(self: &Arc<Self>, only: Option<usize>) -> Result<(), CommitError> {
        let group = self.clone();
        run_to_end(async move {
            let mut saver = group.saver.lock().await;
            group.checkpoint().await;
            let Some(saver) = &mut *saver else { return group.apply(only, None).await };
            let mut saver = saver.lock()?;
            // If they cannot be saved, a commit with no journal is the only way to keep them.
            let saved = group.write(&mut saver).await.is_ok();
            let committed = group.apply(only, saved.then_some(&mut saver)).await;
            group.write(&mut saver).await.ok();
            saver.tidy();
            committed
        })
        .await
    }

    async fn apply(
        &self,
        only: Option<usize>,
        saver: Option<&mut LockedSaver<'_>>,
    ) -> Result<(), CommitError> {
        let mut trees = Vec::new();
        let mut targets = Vec::new();
        for (index, member) in self.members.iter().enumerate() {
            let tree = member.layer.tree.lock().await;
            let mut target = member.target();
            if only.is_none_or(|only| only == index) {
                if member.layer.writers.load(Relaxed) > 0 {
                    return Err(CommitError::Busy);
                }
                let edits = tree.edits.iter();
                target.edits.extend(
                    edits.filter_map(|(path, it)| Some((path.clone(), it.finished.clone()?))),
                );
            }
            if only.is_some() {
                target.label.clear();
            }
            trees.push(tree);
            targets.push(target);
        }
        match saver.filter(|saver| saver.has_log()) {
            Some(saver) => saver.commit(&targets, only).await?,
            None => changes::commit(&targets, false, None).await?,
        }
        for (target, tree) in targets.into_iter().zip(&mut trees) {
            for (path, edit) in target.edits {
                tree.settle(&path, &Versions { finished: Some(edit), unfinished: None }).await;
            }
            tree.prune();
        }
        Ok(())
    }

    /// Returns what the caller must be told about the new snapshots.
    async fn checkpoint(&self) -> Vec<String> {
        let mut unfinished = Vec::new();
        let mut failed = Vec::new();
        for member in &self.members {
            let mut tree = member.layer.tree.lock().await;
            for (path, flaw) in tree.checkpoint() {
                let paths = if flaw == Flaw::Unfinished { &mut unfinished } else { &mut failed };
                paths.push(member.guest.join(path));
            }
            tree.mark_if_clean();
        }
        let notices = [
            (unfinished, "a call that was cut off changed these, so a commit leaves that out"),
            (failed, "a write to these failed and they may be incomplete, so a commit is refused"),
        ];
        let tell = |(paths, why): (Vec<_>, _)| {
            format!(
                "{why} until they are written anew, without being read first: {}",
                name_some(&paths)
            )
        };
        notices.into_iter().filter(|(paths, _)| !paths.is_empty()).map(tell).collect()
    }

    /// Learns what other processes did to the change set, then brings it up to date.
    async fn write(&self, saver: &mut LockedSaver<'_>) -> Result<(), StoreError> {
        for batch in saver.read_taken() {
            for (member, taken) in self.members.iter().zip(batch) {
                member.layer.tree.lock().await.settle_taken(taken).await;
            }
        }
        // If that cannot be undone now, its journal stays for the next try.
        saver.recover(&self.members.iter().map(Member::target).collect::<Vec<_>>()).await.ok();

        let mut changed = Vec::new();
        let mut replaced = Vec::new();
        let mut nothing_left = true;
        for member in &self.members {
            let mut tree = member.layer.tree.lock().await;
            let unsaved = tree.unsaved.replace(Edits::new()).unwrap_or_default();
            let now =
                |path: &PathBuf| (path.clone(), tree.edits.get(path).cloned().unwrap_or_default());
            changed.push(match saver.needs_all() {
                true => tree.edits.clone(),
                false => unsaved.keys().map(now).collect(),
            });
            nothing_left &= tree.edits.is_empty();
            replaced.push(unsaved);
            tree.mark_if_clean();
        }
        let written = match nothing_left && saver.remove() {
            true => Ok(()),
            false => saver.write(&changed),
        };
        for (member, replaced) in self.members.iter().zip(replaced).filter(|_| written.is_err()) {
            member.layer.tree.lock().await.unsaved.get_or_insert_default().extend(replaced);
            member.layer.dirty.store(true, Relaxed);
        }
        written
    }
}

impl Member {
    fn target(&self) -> Target {
        Target {
            label: self.guest.clone(),
            lower: self.layer.lower.clone(),
            edits: BTreeMap::new(),
        }
    }
}

impl Tree {
    /// What was taken is what the store had, which may be older than the snapshots.
    async fn settle_taken(&mut self, taken: Vec<Taken>) {
        for Taken { path, unfinished } in taken {
            let path = PathBuf::from(path);
            let stored = self.unsaved.as_ref().and_then(|unsaved| unsaved.get(&path));
            let stored = stored.or(self.edits.get(&path)).cloned().unwrap_or_default();
            let unfinished = stored.unfinished.clone().filter(|_| unfinished);
            let landed = Versions { unfinished, ..stored.clone() };
            self.settle(&path, &landed).await;
            let left = stored.after(&path, &landed);
            self.unsaved.get_or_insert_default().insert(path, left);
        }
        self.prune();
    }

    fn mark_if_clean(&self) {
        let saved = self.unsaved.as_ref().is_none_or(Edits::is_empty);
        self.dirty.store(!(saved && self.touched.is_empty()), Relaxed);
    }
}
