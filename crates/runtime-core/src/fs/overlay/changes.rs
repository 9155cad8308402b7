//! What differs between an overlay and the tree below it. Only what was touched is looked at.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::layers::{Layers, Source, absent_as_none};
use crate::fs::{FileKind, FsResult, Metadata, Mount, MountFile, OpenOptions};

/// One entry that an overlay adds, changes or removes.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// Its path inside the mount.
    pub path: PathBuf,
    /// What happened to it.
    pub kind: ChangeKind,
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

pub(super) struct Difference {
    pub(super) path: PathBuf,
    pub(super) old: Option<Metadata>,
    pub(super) new: Option<Metadata>,
    /// Only the mode differs.
    pub(super) same_content: bool,
    /// The lower entry is not the one that the guest changed.
    pub(super) conflict: bool,
}

impl Layers {
    /// Sorted by path, so a folder comes before what is in it.
    pub(super) async fn differences(&self) -> FsResult<Vec<Difference>> {
        let (mut found, mut moved_folders) = (Vec::new(), BTreeSet::new());
        let mut pending: Vec<_> =
            self.touched(Path::new("")).await?.into_iter().map(PathBuf::from).collect();
        while let Some(path) = pending.pop() {
            let old = absent_as_none(self.lower.stat(&path).await)?;
            let (new, source) = absent_as_none(self.find(&path).await)?.unzip();
            let in_place = source == Some(Source::Lower(path.clone()));
            let [was_dir, is_dir] = [old, new].map(|side| side.is_some_and(|entry| entry.is_dir()));

            let mut names = BTreeSet::new();
            if is_dir && in_place {
                names = self.touched(&path).await?;
            } else {
                let before = if was_dir { self.lower.read_dir(&path).await? } else { Vec::new() };
                let after = if is_dir { self.list(&path).await? } else { Vec::new() };
                names.extend(before.into_iter().chain(after).map(|entry| entry.name));
            }
            pending.extend(names.into_iter().map(|name| path.join(name)));
            if let (true, Some(Source::Lower(origin))) = (is_dir && !in_place, source) {
                moved_folders.insert(origin);
            }

            let same_content = match old.zip(new).filter(|(old, new)| old.kind == new.kind) {
                Some((old, new)) => in_place || self.same_content(&path, old, new).await?,
                None => old.is_none() && new.is_none(),
            };
            let known = self.pulled.get(&path).copied().filter(|_| in_place).or(old);
            if !same_content || known.map(|entry| entry.mode) != new.map(|entry| entry.mode) {
                found.push(Difference { path, old, new, same_content, conflict: false });
            }
        }
        for difference in &mut found {
            difference.conflict = self.conflicts(difference, &moved_folders);
        }
        found.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(found)
    }

    /// The names in a folder that has not moved which a guest has made, changed or removed.
    async fn touched(&self, folder: &Path) -> FsResult<BTreeSet<OsString>> {
        let below = self
            .pulled
            .range(folder.to_owned()..)
            .map_while(|(path, _)| path.strip_prefix(folder).ok());
        let pulled = below.filter_map(|rest| rest.iter().next()).map(OsString::from);
        let upper = absent_as_none(self.upper.read_dir(folder).await)?.unwrap_or_default();
        Ok(upper.into_iter().map(|entry| entry.name).chain(pulled).collect())
    }

    fn conflicts(&self, difference: &Difference, moved_folders: &BTreeSet<PathBuf>) -> bool {
        let stamp = |entry: &Metadata| match entry.kind {
            FileKind::Dir => None,
            _ => Some((
                entry.kind,
                entry.inode,
                entry.size,
                entry.mode,
                entry.modified,
                entry.changed,
            )),
        };
        match (self.pulled.get(&difference.path), &difference.old) {
            (Some(then), now) => now.is_none_or(|now| stamp(then) != stamp(&now)),
            (None, None) => false,
            // No guest touched it, so it may go only by moving with its folder.
            (None, Some(_)) => {
                difference.path.parent().is_none_or(|folder| !moved_folders.contains(folder))
            }
        }
    }

    async fn same_content(&self, path: &Path, old: Metadata, new: Metadata) -> FsResult<bool> {
        Ok(match old.kind {
            FileKind::Dir => true,
            FileKind::Symlink => {
                self.lower.read_link(path).await.ok() == Some(self.read_link(path).await?)
            }
            FileKind::File if old.size == new.size => {
                let (old, new) =
                    (self.lower.open(path, OpenOptions::READ).await?, self.content(path).await?);
                let mut offset = 0;
                loop {
                    let piece = read_piece(&*old, offset, 1 << 20).await?;
                    if piece != read_piece(&*new, offset, 1 << 20).await? {
                        break false;
                    } else if piece.is_empty() {
                        break true;
                    }
                    offset += piece.len() as u64;
                }
            }
            _ => false,
        })
    }
}

/// Up to `most` bytes from `offset`; fewer only at the end.
pub(super) async fn read_piece(file: &dyn MountFile, offset: u64, most: u64) -> FsResult<Vec<u8>> {
    let mut piece = vec![0; file.stat().await?.size.saturating_sub(offset).min(most) as usize];
    let mut filled = 0;
    while filled < piece.len() {
        match file.read_at(&mut piece[filled..], offset + filled as u64).await? {
            0 => piece.truncate(filled),
            count => filled += count,
        }
    }
    Ok(piece)
}

pub(super) fn summarise(differences: &[Difference]) -> Vec<Change> {
    let mut changes = Vec::new();
    for (index, Difference { path, old, new, .. }) in differences.iter().enumerate() {
        let kind = match (old, new) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Deleted,
            _ => ChangeKind::Modified,
        };
        let has_contents =
            differences.get(index + 1).is_some_and(|next| next.path.starts_with(path));
        if kind == ChangeKind::Modified || !has_contents {
            changes.push(Change { path: path.clone(), kind });
        }
    }
    changes
}
