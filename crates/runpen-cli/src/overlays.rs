//! The changes that a running workspace's overlay mounts hold: listing and committing them.

use runpen::Workspace;
use runpen::front_end::{self, ChangeEntry, overlays};
use runpen::fs::{Errno, Flaw};

use crate::cli::Options;
use crate::failure::{Failure, Result};
use crate::say::say;

#[derive(Default)]
pub(crate) struct Changes {
    /// The first ones, with guest paths.
    pub(crate) listed: Vec<ChangeEntry>,
    pub(crate) count: usize,
    /// How many of them a commit leaves out.
    unfinished: usize,
}

fn unreadable(errno: Errno) -> Failure {
    Failure::internal(format!("cannot read the overlay's changes: {errno}"))
}

/// `None` if there is no overlay.
pub(crate) async fn changes(workspace: &Workspace, max_listed: usize) -> Result<Option<Changes>> {
    let mut found: Option<Changes> = None;
    for (mount, overlay) in overlays(workspace) {
        let changes = overlay.changes().await.map_err(unreadable)?;
        let Changes { listed, count, unfinished } = found.get_or_insert_default();
        let room = max_listed - listed.len();
        listed.extend(changes.iter().take(room).map(|change| ChangeEntry::under(mount, change)));
        *count += changes.len();
        *unfinished += changes.iter().filter(|it| it.flaw == Some(Flaw::Unfinished)).count();
    }
    Ok(found)
}

pub(crate) async fn diff(workspace: &Workspace) -> Result<String> {
    front_end::diff(workspace).await.map_err(unreadable)
}

/// Ends a console or a server, whose changes may be hours of work.
pub(crate) async fn close(
    workspace: &Workspace,
    options: &Options,
    success: bool,
    show: impl Fn(&str) -> Result<()>,
) -> Result<()> {
    workspace.close().await;
    let shown = if options.diff { diff(workspace).await.and_then(|it| show(&it)) } else { Ok(()) };
    settle(workspace, options, success, shown.is_ok()).await.and(shown)
}

/// Commits if that was asked for and there was `success`, and says where the rest is. It is a
/// failure if that was neither saved nor `shown` by `--diff`.
pub(crate) async fn settle(
    workspace: &Workspace,
    options: &Options,
    success: bool,
    shown: bool,
) -> Result<()> {
    let committed = if options.commit && success { workspace.commit().await } else { Ok(()) };
    let Changes { count, unfinished, .. } = changes(workspace, 0).await?.unwrap_or_default();
    let why = match (options.commit, success) {
        (true, false) => ", since the exit code is not 0",
        (true, true) if committed.is_ok() => ", since the call that made them did not finish",
        _ => "",
    };
    let left = format!("the overlay's changes ({count}) were not applied{why}");
    let committed = committed.map_err(|error| Failure::internal(format!("cannot commit: {error}")));
    match workspace.save_changes().await {
        Ok(Some(id)) if count > 0 => {
            let flag = if unfinished == count { " --unfinished" } else { "" };
            say(format!(
                "{left}. They are saved: see them with `runpen changes show {id}`, and apply them with `runpen changes apply {id}{flag}`"
            ));
        }
        Err(error) if count > 0 && options.diff && shown => {
            say(format!("{left}, and only the patch has them: cannot save them: {error}"));
        }
        Err(error) if count > 0 => {
            committed.unwrap_or_else(say);
            return Err(Failure::internal(format!(
                "{left}, and are lost: cannot save them: {error}"
            )));
        }
        _ => {}
    }
    committed
}
