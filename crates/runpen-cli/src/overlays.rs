//! The changes that a workspace's overlay mounts hold: listing, applying and saving them.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use runpen::Workspace;
use runpen::fs::{Errno, Overlay};
use serde::Serialize;

use crate::cli::Options;
use crate::failure::{Failure, Result};
use crate::state;
use crate::terminal::say;

#[derive(Serialize)]
pub(crate) struct Change {
    /// A guest path.
    pub(crate) path: String,
    pub(crate) kind: &'static str,
}

pub(crate) fn all(workspace: &Workspace) -> impl Iterator<Item = (&Path, &Overlay)> {
    workspace.mounts().iter().filter_map(|point| Some((&*point.path, point.overlay()?)))
}

fn unreadable(mount: &Path) -> impl FnOnce(Errno) -> Failure {
    move |errno| {
        Failure::internal(format!("cannot read the changes to {}: {errno}", mount.display()))
    }
}

/// `None` if there is no overlay.
pub(crate) async fn changes(workspace: &Workspace) -> Result<Option<Vec<Change>>> {
    let mut listed: Option<Vec<_>> = None;
    for (mount, overlay) in all(workspace) {
        let changes = overlay.changes().await.map_err(unreadable(mount))?.into_iter();
        let as_guest = |change: runpen::fs::Change| Change {
            path: mount.join(change.path).to_string_lossy().into(),
            kind: change.kind.name(),
        };
        listed.get_or_insert_default().extend(changes.map(as_guest));
    }
    Ok(listed)
}

/// With several overlays, a comment names the mount that each patch's paths are in.
pub(crate) async fn diff(workspace: &Workspace) -> Result<String> {
    let mut text = String::new();
    for (mount, overlay) in all(workspace) {
        let patch = overlay.diff().await.map_err(unreadable(mount))?;
        if all(workspace).count() > 1 && !patch.is_empty() {
            text += &format!("# in {mount:?}\n");
        }
        text += &patch;
    }
    Ok(text)
}

/// What cannot be applied is saved.
pub(crate) async fn commit(workspace: &Workspace) -> Result<()> {
    for (mount, overlay) in all(workspace) {
        if let Err(error) = overlay.commit().await {
            save_and_tell(workspace).await.unwrap_or_else(say);
            return Err(Failure::internal(format!("cannot commit {}: {error}", mount.display())));
        }
    }
    Ok(())
}

/// Ends a console or a server, whose changes may be hours of work.
pub(crate) async fn settle(
    workspace: &Workspace,
    options: &Options,
    success: bool,
    show: impl Fn(&str) -> Result<()>,
) -> Result<()> {
    workspace.close().await;
    if options.diff {
        show(&diff(workspace).await?)?;
    }
    if options.commit && success {
        commit(workspace).await?;
    }
    save_and_tell(workspace).await
}

async fn save_and_tell(workspace: &Workspace) -> Result<()> {
    for (mount, file) in save(workspace).await? {
        let (mount, file) = (mount.display(), file.display());
        say(format!(
            "the changes to {mount} were not applied. They are saved: run `git apply {file}` in that folder"
        ));
    }
    Ok(())
}

/// Brings this process's patch file for each overlay up to date, and returns those that exist.
pub(crate) async fn save(workspace: &Workspace) -> Result<Vec<(&Path, PathBuf)>> {
    static NAME: LazyLock<String> = LazyLock::new(|| {
        format!(
            "{}-{}",
            humantime::format_rfc3339_seconds(SystemTime::now()).to_string().replace(':', ""),
            std::process::id()
        )
    });
    let mut saved = Vec::new();
    for (index, (mount, overlay)) in all(workspace).enumerate() {
        let patch = overlay.diff().await.map_err(unreadable(mount))?;
        let file = state::folder().map(|folder| folder.join(format!("{}-{index}.patch", *NAME)));
        if patch.is_empty() {
            file.and_then(std::fs::remove_file).ok();
            continue;
        }
        let written = file.and_then(|file| {
            let draft = file.with_extension("part");
            std::fs::write(&draft, &patch)
                .and_then(|()| std::fs::rename(draft, &file))
                .map(|()| file)
        });
        let lost = |error| {
            Failure::internal(format!("cannot save the changes to {}: {error}", mount.display()))
        };
        saved.push((mount, written.map_err(lost)?));
    }
    Ok(saved)
}
