//! The records of a change set, version 1. They are encoded with postcard, so the order of every
//! field and variant here is part of the stored format: a change needs a new version.
//!
//! Each outer list has an item for each mount. Paths are inside their mount.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::fs::changes::{Edit, Item, Source, Stamp, Step, Versions};
use crate::fs::content::Content;
use crate::fs::{FileKind, nanos_of, time_from_nanos};

pub(super) const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) enum Record {
    /// The first record.
    Mounts(Vec<StoredMount>),
    /// The new state of these paths, after a call.
    Saved(Vec<Vec<(OsString, StoredVersions)>>),
    /// These changes were applied or discarded. In a commit, this is the point of no return.
    Taken(Vec<Vec<Taken>>),
    /// A commit is about to use these temporary names.
    Begin { selection: Selection, temporaries: Vec<Vec<OsString>> },
    /// It is about to take these steps.
    Prepared(Vec<Vec<StoredStep>>),
    /// It has left no temporary name.
    End,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredMount {
    pub(super) guest: OsString,
    pub(super) host: Option<OsString>,
}

/// A path whose finished edit is gone from the set.
#[derive(Serialize, Deserialize)]
pub(in crate::fs) struct Taken {
    pub(in crate::fs) path: OsString,
    /// So is its unfinished edit.
    pub(in crate::fs) unfinished: bool,
}

/// Which edits a commit applies.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::fs) struct Selection {
    /// Those of this mount alone.
    pub(in crate::fs) only: Option<usize>,
    /// The unfinished ones too.
    pub(in crate::fs) unfinished: bool,
    /// None at or inside these host paths. They stay in the set.
    pub(in crate::fs) kept: Vec<OsString>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredVersions {
    finished: Option<StoredEdit>,
    unfinished: Option<StoredEdit>,
}

#[derive(Serialize, Deserialize)]
struct StoredEdit {
    base: Option<StoredItem>,
    new: Option<StoredItem>,
    write_failed: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredItem {
    kind: StoredKind,
    mode: u32,
    default_mode: bool,
    uncertain: bool,
    /// Nanoseconds since the epoch.
    modified: i64,
    /// The ids of its chunks.
    content: Option<Vec<u64>>,
    /// With its status change time.
    source: Option<(OsString, Stamp, i64)>,
}

#[derive(Serialize, Deserialize)]
enum StoredKind {
    File,
    Dir,
    Symlink,
    Other,
}

#[derive(Serialize, Deserialize)]
pub(super) enum StoredStep {
    SetAside { path: OsString, aside: OsString, old: Stamp },
    Place { path: OsString, staged: OsString, new: Stamp },
    Replace { path: OsString, staged: OsString, aside: OsString, old: Stamp, new: Stamp },
    MakeDir { path: OsString, mode: u32 },
    RemoveDir { path: OsString, mode: u32 },
    SetMode { path: OsString, old: u32, new: u32 },
}

/// Gives the content that has these chunks, or `None` to leave it unread.
pub(super) type Loader<'l, E> = &'l mut dyn FnMut(&[u64]) -> Result<Option<Content>, E>;

impl From<&Versions> for StoredVersions {
    fn from(versions: &Versions) -> Self {
        let store = |edit: &Edit| StoredEdit {
            base: edit.base.as_deref().map(Into::into),
            new: edit.new.as_ref().map(Into::into),
            write_failed: edit.write_failed,
        };
        Self {
            finished: versions.finished.as_deref().map(store),
            unfinished: versions.unfinished.as_deref().map(store),
        }
    }
}

impl StoredVersions {
    pub(super) fn load<E>(self, content: Loader<'_, E>) -> Result<Versions, E> {
        let mut load = |edit: StoredEdit| {
            let base = edit.base.map(|base| base.load(content)).transpose()?.map(Arc::new);
            let new = edit.new.map(|new| new.load(content)).transpose()?;
            Ok(Arc::new(Edit { base, new, write_failed: edit.write_failed }))
        };
        let finished = self.finished.map(&mut load).transpose()?;
        Ok(Versions { finished, unfinished: self.unfinished.map(load).transpose()? })
    }
}

impl From<&Item> for StoredItem {
    fn from(item: &Item) -> Self {
        let ids = |content: &Content| content.chunks().iter().map(|chunk| chunk.id).collect();
        Self {
            kind: match item.kind {
                FileKind::File => StoredKind::File,
                FileKind::Dir => StoredKind::Dir,
                FileKind::Symlink => StoredKind::Symlink,
                FileKind::Other => StoredKind::Other,
            },
            mode: item.mode,
            default_mode: item.default_mode,
            uncertain: item.uncertain,
            modified: nanos_of(item.modified),
            content: item.content.as_ref().map(ids),
            source: item
                .source
                .clone()
                .map(|source| (source.path.into(), source.stamp, nanos_of(source.changed))),
        }
    }
}

impl StoredItem {
    fn load<E>(self, content: Loader<'_, E>) -> Result<Item, E> {
        Ok(Item {
            kind: match self.kind {
                StoredKind::File => FileKind::File,
                StoredKind::Dir => FileKind::Dir,
                StoredKind::Symlink => FileKind::Symlink,
                StoredKind::Other => FileKind::Other,
            },
            mode: self.mode,
            default_mode: self.default_mode,
            uncertain: self.uncertain,
            modified: time_from_nanos(self.modified),
            content: self.content.map(|ids| content(&ids)).transpose()?.flatten(),
            source: self.source.map(|(path, stamp, changed)| Source {
                path: PathBuf::from(path),
                stamp,
                changed: time_from_nanos(changed),
            }),
        })
    }
}

/// Converts each way between `Step` and `StoredStep`, which differ in that serde cannot write a
/// `PathBuf` that is not UTF-8.
macro_rules! convert_steps {
    ($($variant:ident { $($path:ident),*; $($other:ident),* })*) => {
        impl From<Step> for StoredStep {
            fn from(step: Step) -> Self {
                match step {
                    $(Step::$variant { $($path,)* $($other),* } => {
                        Self::$variant { $($path: $path.into(),)* $($other),* }
                    })*
                }
            }
        }

        impl From<StoredStep> for Step {
            fn from(step: StoredStep) -> Self {
                match step {
                    $(StoredStep::$variant { $($path,)* $($other),* } => {
                        Self::$variant { $($path: $path.into(),)* $($other),* }
                    })*
                }
            }
        }
    };
}

convert_steps! {
    SetAside { path, aside; old }
    Place { path, staged; new }
    Replace { path, staged, aside; old, new }
    MakeDir { path; mode }
    RemoveDir { path; mode }
    SetMode { path; old, new }
}
