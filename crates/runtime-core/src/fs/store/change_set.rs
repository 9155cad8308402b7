//! A saved change set, as any process can review, apply or discard it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::iter::empty;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::format::{Record, Selection, StoredMount, StoredVersions, Taken};
use super::journal::Recovered;
use super::log::{LOCK_TIMEOUT, Log};
use super::{SetFiles, StoreError, io_error};
use crate::fs::changes::{self, Edits, Item, Target, Versions};
use crate::fs::{Change, CommitError, DiskMount, MemoryMount, Mount};
use crate::offload::{run_to_end, run_while_awaited};

/// The overlay changes that one workspace saved, and that are not yet applied or discarded. That
/// workspace may still be running: it takes notice before its next call.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ChangeSet {
    /// Its name in the store.
    pub id: String,
    /// When it was last written.
    pub saved: SystemTime,
    /// The workspace's overlay mounts.
    pub mounts: Vec<SavedMount>,
    files: SetFiles,
}

/// The changes of a [`ChangeSet`] to one mount.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SavedMount {
    /// Where guests saw it.
    pub guest: PathBuf,
    /// The folder that it was. Changes to any other kind of mount can be reviewed but not applied.
    pub host: Option<PathBuf>,
    /// The changes, by path.
    pub changes: Vec<Change>,
}

/// How to [apply](ChangeSet::apply) a change set.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ApplyOptions {
    /// Apply [unfinished](crate::fs::Flaw::Unfinished) changes too. Otherwise they stay saved.
    pub unfinished: bool,
    /// Where a change conflicts, overwrite the host's version. Apply
    /// [incomplete](crate::fs::Flaw::WriteFailed) files too.
    pub force: bool,
    /// Absolute host paths to leave as they are, with all inside them and any file that was moved
    /// there. Their changes stay saved.
    pub keep: Vec<PathBuf>,
}

impl ApplyOptions {
    crate::setters::setters!(unfinished: bool, force: bool);

    /// Adds a path to [`keep`](#structfield.keep).
    #[must_use]
    pub fn keep(mut self, path: impl Into<PathBuf>) -> Self {
        self.keep.push(path.into());
        self
    }
}

impl ChangeSet {
    pub(super) async fn open(files: SetFiles) -> Result<Self, StoreError> {
        run_to_end(async {
            let mut log = Log::open(files, false)?;
            let saved = log.file.metadata().and_then(|found| found.modified());
            let saved = saved.map_err(io_error(&log.files.log))?;
            let summarise = |mount: Loaded| SavedMount {
                changes: changes::summarise(&mount.edits),
                guest: mount.guest,
                host: mount.host,
            };
            let mounts = load(&mut log, false)?.into_iter().map(summarise).collect();
            Ok(Self { id: log.files.id.clone(), saved, mounts, files: log.files })
        })
        .await
    }

    /// For each mount, a patch as [`Overlay::diff`](crate::fs::Overlay::diff) gives.
    ///
    /// # Errors
    ///
    /// If the set, or a file that it is based on, cannot be read.
    pub async fn diff(&self) -> Result<Vec<String>, StoreError> {
        let files = self.files.clone();
        run_while_awaited(async {
            let mut patches = Vec::new();
            for mount in load(&mut Log::open(files, false)?, true)? {
                // Most of a patch needs nothing of the folder, which may be gone.
                let lower = mount.open().unwrap_or_else(|_| Arc::new(MemoryMount::new()));
                let patch = changes::patch(&*lower, &mount.edits, |_| true).await;
                patches.push(patch.map_err(|errno| io_error(mount.label())(errno.into()))?);
            }
            Ok(patches)
        })
        .await
    }

    /// Applies the changes to their folders, all or nothing, and removes them from the store. Edits
    /// to different parts of a text file are merged. Dropping the future does not stop it half way.
    ///
    /// # Errors
    ///
    /// See [`CommitError`], whose paths are the host's here.
    pub async fn apply(&self, options: ApplyOptions) -> Result<(), CommitError> {
        let files = self.files.clone();
        run_to_end(async move {
            let mut set = LockedSet::open(&files, LOCK_TIMEOUT)?;
            set.recover().await?;
            let kept = options.keep.into_iter().map(Into::into).collect();
            let selection = Selection { only: None, unfinished: options.unfinished, kept };
            set.apply(selection, options.force).await
        })
        .await
    }

    /// Removes the changes from the store.
    ///
    /// # Errors
    ///
    /// If the set cannot be written, or a commit of it that was killed cannot be undone.
    pub async fn discard(&self) -> Result<(), CommitError> {
        let files = self.files.clone();
        run_to_end(async move {
            let mut set = LockedSet::open(&files, LOCK_TIMEOUT)?;
            set.recover().await?;
            let all = |mount: &Loaded| {
                mount
                    .edits
                    .keys()
                    .map(|path| Taken { path: path.into(), unfinished: true })
                    .collect()
            };
            set.log.append(empty(), Record::Taken(set.mounts.iter().map(all).collect()))?;
            Ok(set.log.tidy(true)?)
        })
        .await
    }
}

/// See [`Recovery::outcome`](super::Recovery). `None` if no commit of this set was killed.
pub(super) async fn recover(files: SetFiles) -> Result<Option<bool>, CommitError> {
    run_to_end(async move {
        let mut set = match LockedSet::open(&files, Duration::ZERO) {
            // The commit is still under way.
            Err(StoreError::Locked(_)) => return Ok(None),
            Err(StoreError::NotFound(_)) => {
                std::fs::remove_file(&files.marker).ok();
                return Ok(None);
            }
            set => set?,
        };
        let recovered = set.recover().await?;
        if let Some(Recovered::Undone(Some(selection))) = recovered {
            return set.apply(selection, false).await.map(|()| Some(true));
        }
        set.log.tidy(set.mounts.iter().all(|mount| mount.edits.is_empty()))?;
        Ok(recovered.map(|recovered| matches!(recovered, Recovered::Committed)))
    })
    .await
}

/// A change set in memory, which no other process can write.
struct LockedSet {
    log: Log,
    mounts: Vec<Loaded>,
}

impl LockedSet {
    fn open(files: &SetFiles, timeout: Duration) -> Result<Self, StoreError> {
        let mut log = Log::open_locked(files, timeout)?;
        Ok(Self { mounts: load(&mut log, true)?, log })
    }

    async fn recover(&mut self) -> Result<Option<Recovered>, CommitError> {
        let Some(commit) = &self.log.commit else { return Ok(None) };
        let touched = |(index, mount): (usize, &Loaded)| mount.target(commit.touches(index));
        let targets = self.mounts.iter().enumerate().map(touched).collect::<Result<Vec<_>, _>>()?;
        self.log.recover(&targets).await
    }

    async fn apply(&mut self, selection: Selection, force: bool) -> Result<(), CommitError> {
        let mut targets = Vec::new();
        let mut taken = Vec::new();
        let mut nothing_left = true;
        for (index, mount) in self.mounts.iter().enumerate() {
            let mut edits = BTreeMap::new();
            let mut leaving = Vec::new();
            let kept = mount.kept(&selection.kept);
            let unfinished = selection.unfinished;
            for (path, versions) in &mount.edits {
                let edit = if unfinished { versions.latest() } else { versions.finished.as_ref() };
                let is_chosen =
                    selection.only.is_none_or(|only| only == index) && !kept.contains(&**path);
                let edit = edit.filter(|_| is_chosen);
                nothing_left &= edit.is_some() && (unfinished || versions.unfinished.is_none());
                if let Some(edit) = edit {
                    leaving.push(Taken { path: path.into(), unfinished });
                    edits.insert(path.clone(), edit.clone());
                }
            }
            targets.push(Target {
                label: mount.label().into(),
                lower: mount.tree(!edits.is_empty())?,
                edits,
            });
            taken.push(leaving);
        }
        let committed = self.log.commit(&targets, selection, force, taken).await;
        let tidied = self.log.tidy(committed.is_ok() && nothing_left);
        committed.and(tidied.map_err(Into::into))
    }
}

struct Loaded {
    guest: PathBuf,
    host: Option<PathBuf>,
    edits: Edits,
}

impl Loaded {
    fn label(&self) -> &Path {
        self.host.as_ref().unwrap_or(&self.guest)
    }

    /// The edited paths that stay as they are if `host_paths` do: those inside them, the sources of
    /// what was moved there, and the folders above either that would go.
    fn kept(&self, host_paths: &[OsString]) -> HashSet<&Path> {
        let mut kept = HashSet::new();
        for (path, versions) in &self.edits {
            if host_paths.iter().any(|named| self.label().join(path).starts_with(named)) {
                let edits = versions.finished.iter().chain(&versions.unfinished);
                let sources =
                    edits.filter_map(|edit| Some(&*edit.new.as_ref()?.source.as_ref()?.path));
                kept.extend(sources.chain([&**path]));
            }
        }
        let mut must_exist: Vec<PathBuf> = kept.iter().map(PathBuf::from).collect();
        let named =
            host_paths.iter().filter_map(|it| Path::new(it).strip_prefix(self.label()).ok());
        must_exist.extend(named.map(PathBuf::from));
        for folder in must_exist.iter().flat_map(|path| path.ancestors().skip(1)) {
            if let Some((folder, versions)) = self.edits.get_key_value(folder)
                && versions
                    .latest()
                    .is_some_and(|edit| !edit.new.as_ref().is_some_and(Item::is_dir))
            {
                kept.insert(folder);
            }
        }
        kept
    }

    fn open(&self) -> Result<Arc<dyn Mount>, StoreError> {
        let fail = |reason| StoreError::NoFolder { guest: self.guest.clone(), reason };
        let host = self.host.as_ref().ok_or_else(|| fail("it was not a folder on disk".into()))?;
        Ok(Arc::new(DiskMount::open(host).map_err(|error| fail(error.to_string()))?))
    }

    /// A folder that is not `needed` may be gone.
    fn tree(&self, needed: bool) -> Result<Arc<dyn Mount>, StoreError> {
        if needed { self.open() } else { Ok(Arc::new(MemoryMount::new())) }
    }

    fn target(&self, needed: bool) -> Result<Target, StoreError> {
        Ok(Target { label: self.label().into(), lower: self.tree(needed)?, edits: BTreeMap::new() })
    }
}

/// A path's last saved state, and for each time that it was taken since, whether all of it was.
type History = (StoredVersions, Vec<bool>);

/// Replays a log from its start. Only the latest versions' content is read, if any is.
fn load(log: &mut Log, with_content: bool) -> Result<Vec<Loaded>, StoreError> {
    let mut mounts: Vec<(StoredMount, BTreeMap<PathBuf, History>)> = Vec::new();
    log.read_new(|record| match record {
        Record::Mounts(stored) => mounts.extend(stored.into_iter().map(|it| (it, BTreeMap::new()))),
        Record::Saved(saved) => {
            for ((_, paths), saved) in mounts.iter_mut().zip(saved) {
                paths.extend(saved.into_iter().map(|(path, it)| (path.into(), (it, Vec::new()))));
            }
        }
        Record::Taken(taken) => {
            for ((_, paths), taken) in mounts.iter_mut().zip(taken) {
                for Taken { path, unfinished } in taken {
                    if let Some((_, takings)) = paths.get_mut(Path::new(&path)) {
                        takings.push(unfinished);
                    }
                }
            }
        }
        Record::Begin { .. } | Record::Prepared(_) | Record::End => {}
    })?;

    let mut chunks = HashMap::new();
    let mut content = |ids: &[u64]| with_content.then(|| log.content(ids, &mut chunks)).transpose();
    let mut loaded = Vec::new();
    for (StoredMount { guest, host }, paths) in mounts {
        let mut edits = Edits::new();
        for (path, (stored, takings)) in paths {
            let mut versions = stored.load(&mut content)?;
            for with_unfinished in takings {
                let unfinished = versions.unfinished.clone().filter(|_| with_unfinished);
                versions = versions.after(&path, &Versions { unfinished, ..versions.clone() });
            }
            if !versions.is_empty() {
                edits.insert(path, versions);
            }
        }
        loaded.push(Loaded { guest: guest.into(), host: host.map(Into::into), edits });
    }
    Ok(loaded)
}
