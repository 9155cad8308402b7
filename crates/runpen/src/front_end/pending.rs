//! The changes that all of a workspace's overlays hold.

use runtime_core::Workspace;
use runtime_core::fs::FsResult;

use super::{ChangeEntry, join_patches, overlays};

/// The changes, with guest paths.
///
/// # Errors
///
/// If a tree below cannot be read.
pub async fn changes(workspace: &Workspace) -> FsResult<Vec<ChangeEntry>> {
    let mut all = Vec::new();
    for (mount, overlay) in overlays(workspace).collect::<Vec<_>>() {
        all.extend(overlay.changes().await?.iter().map(|change| ChangeEntry::under(mount, change)));
    }
    Ok(all)
}

/// The changes as a patch.
///
/// # Errors
///
/// If a tree below cannot be read.
pub async fn diff(workspace: &Workspace) -> FsResult<String> {
    let mut patches = Vec::new();
    for (mount, overlay) in overlays(workspace).collect::<Vec<_>>() {
        patches.push((mount, overlay.diff().await?));
    }
    Ok(join_patches(patches))
}

/// Forgets the changes.
pub async fn discard(workspace: &Workspace) {
    for (_, overlay) in overlays(workspace).collect::<Vec<_>>() {
        overlay.discard().await;
    }
}
