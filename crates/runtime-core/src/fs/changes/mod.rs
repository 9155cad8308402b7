//! Changes to a tree, each with what it was based on: listing them, and applying them.
//!
//! A live overlay and a saved change set both hand their changes to this module as [`Edits`].

mod commit;
mod hunks;
mod item;
mod merge;
mod patch;
mod plan;
pub(super) mod sqlite;
mod steps;

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use commit::CommitError;
pub(super) use commit::{Journal, Target, commit, remove_temporaries, undo};
pub(super) use item::{Item, Source, Stamp, absent_as_none};
pub(super) use merge::{Resolution, resolve};
pub(super) use patch::patch;
pub(super) use steps::Step;

/// One entry that an overlay adds, changes or removes.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// Its path inside the mount.
    pub path: PathBuf,
    /// What happened to it.
    pub kind: ChangeKind,
    /// Why it may not be what the guest meant.
    pub flaw: Option<Flaw>,
}

/// The kind of a [`Change`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChangeKind {
    /// It is new.
    Added,
    /// Its content, target, mode or kind changed.
    Modified,
    /// It is gone.
    Deleted,
}

impl ChangeKind {
    /// `added`, `modified` or `deleted`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Modified => "modified",
            Self::Deleted => "deleted",
        }
    }
}

/// Why a [`Change`] may not be what the guest meant. Writing the file anew clears it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flaw {
    /// The call that made it was cut off, or is still running. A commit leaves it out.
    Unfinished,
    /// A write to the file failed, as when memory ran out. A commit refuses it.
    WriteFailed,
}

impl Flaw {
    /// `unfinished` or `write_failed`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unfinished => "unfinished",
            Self::WriteFailed => "write_failed",
        }
    }

    /// The reason, as a clause.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Unfinished => "the call that changed it did not finish",
            Self::WriteFailed => "a write to it failed, so it may be incomplete",
        }
    }
}

/// A change to one path. `None` means that nothing is there.
pub(super) struct Edit {
    pub(super) base: Option<Arc<Item>>,
    pub(super) new: Option<Item>,
    pub(super) write_failed: bool,
}

impl Edit {
    pub(super) fn changes_anything(&self) -> bool {
        self.base.as_ref().is_some_and(|base| base.uncertain)
            || !Item::same(self.base.as_deref(), self.new.as_ref())
    }
}

/// The edits of one path. At least one is set while it is in [`Edits`].
#[derive(Clone, Default)]
pub(super) struct Versions {
    /// As the last call that finished left it.
    pub(super) finished: Option<Arc<Edit>>,
    /// As a later call that did not finish left it, from the same base.
    pub(super) unfinished: Option<Arc<Edit>>,
}

impl Versions {
    pub(super) fn is_empty(&self) -> bool {
        self.finished.is_none() && self.unfinished.is_none()
    }

    /// What guests see.
    pub(super) fn latest(&self) -> Option<&Arc<Edit>> {
        self.unfinished.as_ref().or(self.finished.as_ref())
    }

    pub(super) fn flaw(&self) -> Option<Flaw> {
        match self.latest() {
            Some(edit) if edit.write_failed => Some(Flaw::WriteFailed),
            _ => self.unfinished.is_some().then_some(Flaw::Unfinished),
        }
    }

    /// What is left once the edits of `landed` are in the tree below, or were discarded.
    pub(super) fn after(&self, path: &Path, landed: &Self) -> Self {
        let Some(last) = landed.latest() else { return self.clone() };
        let base = last.new.as_ref().map(|new| Arc::new(new.landed_at(path)));
        let rebase = |edit: &Option<Arc<Edit>>| {
            let edit = edit.as_ref()?;
            let mut gone = landed.finished.iter().chain(&landed.unfinished);
            let new = edit.new.clone();
            let write_failed = edit.write_failed;
            let rebased = Edit { base: base.clone(), new, write_failed };
            (!gone.any(|gone| Arc::ptr_eq(gone, edit))).then(|| Arc::new(rebased))
        };
        let finished = rebase(&self.finished).filter(|edit| edit.changes_anything());
        let unfinished = rebase(&self.unfinished);
        let unfinished = unfinished.filter(|edit| finished.is_some() || edit.changes_anything());
        Self { finished, unfinished }
    }
}

/// The changes to one mount, by path. A folder sorts just before what is in it.
pub(super) type Edits = BTreeMap<PathBuf, Versions>;

/// The entries of `map` that are inside `folder`, at any depth.
pub(super) fn inside<'m, T>(
    map: &'m BTreeMap<PathBuf, T>,
    folder: &'m Path,
) -> impl Iterator<Item = (&'m PathBuf, &'m T)> {
    let after = map.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
    after.take_while(move |(path, _)| path.starts_with(folder))
}

/// A folder is listed only if it is empty or its mode changed.
pub(super) fn summarise(edits: &Edits) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut paths = edits.iter().peekable();
    while let Some((path, versions)) = paths.next() {
        // Where an unfinished call undid an edit, a commit would still apply that edit.
        let edit = versions.latest().filter(|edit| edit.base.is_some() || edit.new.is_some());
        let Some(edit) = edit.or(versions.finished.as_ref()) else { continue };
        let kind = match (&edit.base, &edit.new) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Deleted,
            _ => ChangeKind::Modified,
        };
        let has_contents = paths.peek().is_some_and(|(next, _)| next.starts_with(path));
        if kind == ChangeKind::Modified || !has_contents {
            changes.push(Change { path: path.clone(), kind, flaw: versions.flaw() });
        }
    }
    changes
}

/// Names the first few of `paths`, with control characters escaped.
pub(super) fn name_some(paths: &[PathBuf]) -> String {
    const MAX_NAMED: usize = 20;
    let name = |path: &PathBuf| path.to_string_lossy().escape_debug().to_string();
    let named = paths.iter().take(MAX_NAMED).map(name).collect::<Vec<_>>().join(", ");
    match paths.len().saturating_sub(MAX_NAMED) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
