//! Moving an entry of an overlay. A folder moves as each of the entries in it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Call;
use super::base::Intent;
use super::seen::Provenance;
use super::tree::{ENTRY_BYTES, Tree};
use super::view::{View, check_removable};
use crate::fs::changes::absent_as_none;
use crate::fs::mount::is_real_move;
use crate::fs::{Errno, FileKind, FsResult};
use crate::offload::run_to_end;

/// More entries than this are moved on another thread.
const MAX_MOVED_INLINE: usize = 256;
const MAX_PATH_BYTES: usize = 4096;

pub(super) async fn rename(view: &View, from: &Path, to: &Path) -> FsResult<()> {
    let mut tree = view.layer.tree.clone().lock_owned().await;
    from.parent().ok_or(Errno::EBUSY)?;
    let moved = tree.find(from).await?.metadata;
    if !is_real_move(from, to)? {
        return Ok(());
    }
    match absent_as_none(tree.find(to).await)? {
        Some(replaced) => check_removable(&tree, to, &replaced.metadata, moved.is_dir()).await?,
        None => view.check_place(&tree, to).await?,
    }

    let mut moves = Vec::new();
    let mut pending = vec![(from.to_owned(), to.to_owned(), moved.kind)];
    while let Some((from, to, kind)) = pending.pop() {
        tokio::task::consume_budget().await;
        if to.as_os_str().len() >= MAX_PATH_BYTES {
            return Err(Errno::ENAMETOOLONG);
        } else if !moves.is_empty() {
            view.check_room(2 * (ENTRY_BYTES + to.as_os_str().len() as u64))?;
        }
        if kind == FileKind::Dir {
            for entry in tree.list(&from).await? {
                pending.push((from.join(&entry.name), to.join(&entry.name), entry.kind));
            }
        }
        tree.prepare(&from, Intent::MoveAway, None, &view.provenance()).await?;
        let written = tree.node(&from).and_then(|node| {
            let state = node.state();
            state.item.source.is_none().then_some(state.changed)
        });
        tree.prepare(&to, Intent::Write, None, &Provenance { written, ..view.provenance() })
            .await?;
        moves.push((from, to));
    }

    // From here on nothing pauses, so a call that is dropped moves all or nothing.
    let call = view.call();
    if moves.len() <= MAX_MOVED_INLINE {
        move_all(&mut tree, &moves, call.as_ref());
    } else {
        run_to_end(async move { move_all(&mut tree, &moves, call.as_ref()) }).await;
    }
    Ok(())
}

fn move_all(tree: &mut Tree, moves: &[(PathBuf, PathBuf)], call: Option<&Call>) {
    for (from, to) in moves {
        tree.touch(from, call);
        tree.touch(to, call);
    }
    // From the inside out, so that no folder that moves is dated by losing or gaining its contents.
    for (from, to) in moves.iter().rev() {
        let Some(node) = tree.node(from).cloned() else { continue };
        let replaced = tree.node(to).map(|old| old.state().flaws.passed_on_by(call));
        let mut state = node.state();
        state.flaws.add(replaced.unwrap_or_default());
        state.changed = SystemTime::now();
        if state.item.is_dir() {
            state.item.source = None;
        }
        drop(state);
        tree.set_node(to, Some(node));
    }
    for (from, _) in moves {
        if let Some(entry) = tree.entries.get_mut(from) {
            entry.node = None;
        }
    }
    let left = moves.first().and_then(|(from, _)| tree.node(from.parent()?));
    if let Some(folder) = left {
        folder.state().mark_modified();
    }
}
