//! Three-way merging: what an edit comes to, given what the tree below holds now.

use std::path::Path;
use std::time::SystemTime;

use similar::TextMerge;

use super::hunks::worth_comparing;
use super::{Edit, Item, absent_as_none};
use crate::fs::content::Content;
use crate::fs::{FileKind, FsResult, Metadata, Mount, OpenOptions};
use crate::offload::offload;

/// No side of a merge is larger than this.
const MAX_MERGED_BYTES: u64 = 64 << 20;

/// What it takes to apply an edit.
pub(in crate::fs) enum Resolution {
    /// Nothing: the tree has it already.
    Landed,
    /// The host made another change, and neither can be given up.
    Conflict,
    SetMode(u32),
    /// Put this in place of what is there. `None` removes that.
    Put(Option<Item>),
}

/// Returns what is at `path` now, and what to do about it. `umask` narrows default modes.
pub(in crate::fs) async fn resolve(
    lower: &dyn Mount,
    path: &Path,
    edit: &Edit,
    umask: u32,
) -> FsResult<(Option<Metadata>, Resolution)> {
    let found = absent_as_none(lower.stat(path).await)?;
    let base = edit.base.as_deref();
    let resolution = match (&found, &edit.new) {
        (None, None) => Resolution::Landed,
        (Some(found), None) if is_at(base, lower, path, found).await? => Resolution::Put(None),
        (Some(_), None) => Resolution::Conflict,
        (None, Some(new)) => match base {
            // Only its mode changed, and the host has removed it.
            Some(base) if base.same_content(new) => Resolution::Landed,
            Some(base) if !base.is_dir() && !new.is_dir() => Resolution::Conflict,
            _ => Resolution::Put(Some(with_mode(new, None, None, umask))),
        },
        (Some(found), Some(new)) => {
            let new = with_mode(new, base, Some(found), umask);
            resolve_content(lower, path, base, found, new).await?
        }
    };
    Ok((found, resolution))
}

/// `new` with the mode that it should have: the bits that the guest changed, and else the host's.
pub(super) fn with_mode(
    new: &Item,
    base: Option<&Item>,
    found: Option<&Metadata>,
    umask: u32,
) -> Item {
    let wanted = if new.default_mode { new.mode & !umask } else { new.mode };
    let base = base.filter(|base| base.kind == new.kind);
    let mode = match (base, found.filter(|found| found.kind == new.kind)) {
        (Some(base), Some(found)) if base.mode == new.mode => found.mode,
        (Some(base), Some(found)) => {
            let changed = base.mode ^ wanted;
            found.mode & !changed | wanted & changed
        }
        (None, Some(found)) if new.default_mode => found.mode,
        _ => wanted,
    };
    Item { mode, ..new.clone() }
}

async fn resolve_content(
    lower: &dyn Mount,
    path: &Path,
    base: Option<&Item>,
    found: &Metadata,
    new: Item,
) -> FsResult<Resolution> {
    let only_the_mode = match new.mode {
        mode if mode == found.mode || found.kind == FileKind::Symlink => Resolution::Landed,
        mode => Resolution::SetMode(mode),
    };
    let content_kept = found.kind == new.kind
        && base.is_some_and(|base| !base.uncertain && base.same_content(&new));
    if content_kept || new.is_at(lower, path, found).await? {
        return Ok(only_the_mode);
    } else if is_at(base, lower, path, found).await?
        && !base.is_some_and(|it| was_touched(it, found))
    {
        return Ok(Resolution::Put(Some(new)));
    }
    let uncertain = base.is_some_and(|base| base.uncertain);
    let file_content = |item: &Item| item.content.clone().filter(|_| item.kind == FileKind::File);
    let (Some(base), Some(ours)) = (base.and_then(file_content), file_content(&new)) else {
        return Ok(Resolution::Conflict);
    };
    if found.kind != FileKind::File || found.size.max(ours.len()) > MAX_MERGED_BYTES {
        return Ok(Resolution::Conflict);
    }
    let file = lower.open(path, OpenOptions::READ).await?;
    let theirs = Content::read_from(&*file, found.size).await?;
    let sides = [base, ours.clone(), theirs.clone()];
    Ok(match offload(move || merge_text(sides.map(|side| side.to_vec()))).await {
        None => Resolution::Conflict,
        // The guest has left out an edit of the host's that it may have seen.
        Some(merged) if uncertain && merged != ours => Resolution::Conflict,
        Some(merged) if merged == theirs => only_the_mode,
        Some(merged) => {
            let content = Some(merged);
            Resolution::Put(Some(Item {
                content,
                source: None,
                modified: SystemTime::now(),
                ..new
            }))
        }
    })
}

/// Whether a base that was not kept has had any change at all. Only a base that is about to be
/// overwritten is held to this, since a new hard link counts too.
fn was_touched(base: &Item, found: &Metadata) -> bool {
    let known = base.source.as_ref().map(|source| source.changed);
    let known = known.filter(|time| base.content.is_none() && *time != SystemTime::UNIX_EPOCH);
    !base.is_dir() && known.is_some_and(|time| time != found.changed)
}

async fn is_at(
    base: Option<&Item>,
    lower: &dyn Mount,
    path: &Path,
    found: &Metadata,
) -> FsResult<bool> {
    match base {
        Some(base) => base.is_at(lower, path, found).await,
        None => Ok(false),
    }
}

/// As with git, a file that holds a NUL is binary, and edits to neighbouring lines conflict.
fn merge_text(sides: [Vec<u8>; 3]) -> Option<Content> {
    let sides @ [base, ours, theirs] = sides.each_ref().map(Vec::as_slice);
    if sides.iter().any(|side| side.contains(&0)) || !worth_comparing(&sides) {
        return None;
    }
    let merge = TextMerge::from_lines(base, ours, theirs);
    let mut merged = Vec::new();
    (!merge.is_conflicted() && merge.to_writer(&mut merged).is_ok()).then(|| merged[..].into())
}
