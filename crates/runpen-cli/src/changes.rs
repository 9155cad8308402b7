//! `runpen changes`: the overlay work that was saved and not applied.

use std::fmt::Write;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use runpen::Stream;
use runpen::front_end::{ChangeEntry, join_patches};
use runpen::fs::{
    ApplyOptions, Change, ChangeSet, ChangeStore, CommitError, Flaw, SavedMount, StoreError,
};
use serde_json::json;

use crate::cli::{Apply, Changes};
use crate::failure::{Failure, Result};
use crate::report::print_json;
use crate::say::say;
use crate::signals::on_signal;
use crate::state;
use crate::terminal::print;

/// Finishes the commits that were killed, and returns the ids of those that it finished.
pub(crate) async fn recover() -> Vec<String> {
    let Ok(store) = state::change_store() else { return Vec::new() };
    let mut finished = Vec::new();
    for recovery in store.recover().await {
        let commit = format!("the commit of change set {} was interrupted", recovery.id);
        match recovery.outcome {
            Ok(true) => {
                say(format!("{commit}, and is now finished"));
                finished.push(recovery.id);
            }
            Ok(false) => say(format!("{commit}, and is now undone. The changes are still saved")),
            Err(error) => say(format!("{commit}, and cannot be finished: {error}")),
        }
    }
    finished
}

/// `just_finished` is what [`recover`] returned.
pub(crate) async fn run(command: Changes, just_finished: &[String]) -> Result<i32> {
    let store = state::change_store().map_err(Failure::internal)?;
    match command {
        Changes::List { json } => list(&store, json).await?,
        Changes::Show(which) => show(&open(&store, which.id).await?).await?,
        // That was the set which the user meant. The next newest is another matter.
        Changes::Apply(Apply { which, unfinished: false, .. })
            if just_finished.iter().any(|id| which.id.as_ref().is_none_or(|named| named == id)) => {
        }
        Changes::Apply(args) => apply(&store, args).await?,
        Changes::Discard(which) if which.id.is_none() && !just_finished.is_empty() => {
            return Err(Failure::usage("nothing was discarded: name the change set to discard"));
        }
        Changes::Discard(which) => {
            let set = open_to_change(&store, which.id).await?;
            set.discard()
                .await
                .map_err(|error| Failure::internal(format!("cannot discard: {error}")))?;
            say(format!("discarded {}: {}", set.id, summary(&set)));
        }
    }
    Ok(0)
}

/// The newest by default.
async fn open(store: &ChangeStore, id: Option<String>) -> Result<ChangeSet> {
    let id = match id {
        Some(id) => id,
        None => {
            let newest = store.ids().map_err(Failure::internal)?.into_iter().next();
            newest.ok_or_else(|| Failure::usage("there are no saved changes"))?
        }
    };
    store.open(&id).await.map_err(|error| match error {
        StoreError::NotFound(_) => Failure::usage(format!("{error} (see `runpen changes list`)")),
        _ => Failure::internal(error),
    })
}

/// Like [`open`], for a step that cannot be taken back. Inside one set's folder, the newest set
/// is not taken for the one that was meant if it is for another folder.
async fn open_to_change(store: &ChangeStore, id: Option<String>) -> Result<ChangeSet> {
    let is_named = id.is_some();
    let set = open(store, id).await?;
    let here = std::env::current_dir().unwrap_or_default();
    let is_for_here = |set: &ChangeSet| set.mounts.iter().any(|it| here.starts_with(folder(it)));
    if is_named || is_for_here(&set) {
        return Ok(set);
    }
    for id in store.ids().map_err(Failure::internal)? {
        if store.open(&id).await.is_ok_and(|other| is_for_here(&other)) {
            return Err(Failure::usage(format!(
                "name the change set: {id} is for this folder, but the newest is {}, with {}",
                set.id,
                summary(&set)
            )));
        }
    }
    Ok(set)
}

async fn list(store: &ChangeStore, as_json: bool) -> Result<()> {
    let mut sets = Vec::new();
    for id in store.ids().map_err(Failure::internal)? {
        match store.open(&id).await {
            Ok(set) => sets.push(set),
            Err(StoreError::NotFound(_)) => {}
            Err(error) => say(error),
        }
    }
    let saved = |set: &ChangeSet| humantime::format_rfc3339_seconds(set.saved).to_string();
    if as_json {
        let mount = |mount: &SavedMount| {
            let changes = mount.changes.iter().map(|it| ChangeEntry::under(&mount.guest, it));
            json!({
                "guest": mount.guest.to_string_lossy(),
                "host": mount.host.as_deref().map(Path::to_string_lossy),
                "changes": changes.collect::<Vec<_>>(),
            })
        };
        let set = |set: &ChangeSet| {
            let mounts: Vec<_> = set.mounts.iter().map(mount).collect();
            json!({"id": set.id, "saved": saved(set), "mounts": mounts})
        };
        return print_json(&sets.iter().map(set).collect::<Vec<_>>());
    } else if sets.is_empty() {
        say("there are no saved changes");
    }
    let line = |set: &ChangeSet| format!("{}  {}  {}\n", set.id, saved(set), summary(set));
    print(Stream::Stdout, sets.iter().map(line).collect::<String>().as_bytes())
        .map_err(Failure::output)
}

/// Every change is named in a comment first, since a patch has no folders and few modes.
async fn show(set: &ChangeSet) -> Result<()> {
    let mut text = format!("# {}: {}\n", set.id, summary(set));
    for (mount, change) in changes(set) {
        let flaw = change.flaw.map_or(String::new(), |flaw| format!(" ({})", flaw.reason()));
        let path = escape(&folder(mount).join(&change.path));
        writeln!(text, "# {:<8} {path}{flaw}", change.kind.name()).ok();
    }
    let patches = set.diff().await.map_err(Failure::internal);
    print(Stream::Stdout, text.as_bytes()).map_err(Failure::output)?;
    let mut patch = join_patches(set.mounts.iter().map(folder).zip(patches?).collect());
    // Escape sequences in a guest's file could hide its other lines from the reviewer.
    if std::io::stdout().is_terminal() {
        let is_hidden = |c: char| c.is_control() && !"\n\t".contains(c);
        let visible =
            |c: char| if is_hidden(c) { c.escape_debug().collect() } else { c.to_string() };
        patch = patch.chars().map(visible).collect();
    }
    print(Stream::Stdout, patch.as_bytes()).map_err(Failure::output)
}

async fn apply(store: &ChangeStore, Apply { which, unfinished, force, keep }: Apply) -> Result<()> {
    let set = open_to_change(store, which.id).await?;
    let mut options = ApplyOptions::default().unfinished(unfinished).force(force);
    for path in &keep {
        options = options.keep(changed_path(&set, path)?);
    }
    // From here on a signal does not end the process, so it cannot stop the commit half way.
    on_signal()?;
    set.apply(options).await.map_err(|error| {
        let advice = match error {
            CommitError::Conflict(_) if force => ". Move them aside, or add --keep PATH",
            CommitError::Store(StoreError::NoFolder { .. }) => {
                ". If it has moved, link its old path to it"
            }
            CommitError::Conflict(_) | CommitError::Incomplete(_) => {
                ". Add --keep PATH to leave one as it is, or --force to overwrite them"
            }
            _ => "",
        };
        Failure::internal(format!("cannot apply {}: {error}{advice}", set.id))
    })?;

    let id = &set.id;
    let Ok(rest) = store.open(id).await else {
        say(format!("applied {id}: {}", summary(&set)));
        return Ok(());
    };
    let all = changes(&set).count();
    let left = changes(&rest).count();
    let is_unfinished = changes(&rest).any(|(_, change)| change.flaw == Some(Flaw::Unfinished));
    let advice = match is_unfinished && !unfinished {
        true => format!(
            "A call did not finish: `runpen changes apply {id} --unfinished` applies its work"
        ),
        false => format!("`runpen changes discard {id}` drops the rest"),
    };
    say(format!(
        "applied {} of the {all} changes of {id}, and {left} stay saved. {advice}",
        all.saturating_sub(left)
    ));
    Ok(())
}

/// The host path that `--keep` names. A slip must not get a file overwritten, so it must have a change.
fn changed_path(set: &ChangeSet, given: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(given).unwrap_or(given.into());
    let resolved = absolute.parent().and_then(|folder| folder.canonicalize().ok());
    let resolved = resolved.zip(absolute.file_name()).map(|(folder, name)| folder.join(name));
    let path = resolved.unwrap_or(absolute);
    let is_related = |(mount, change): (&SavedMount, &Change)| {
        let changed = folder(mount).join(&change.path);
        changed.starts_with(&path) || path.starts_with(changed)
    };
    let unknown =
        || Failure::usage(format!("--keep {}: {} has no change there", escape(&path), set.id));
    if changes(set).any(is_related) { Ok(path) } else { Err(unknown()) }
}

fn changes(set: &ChangeSet) -> impl Iterator<Item = (&SavedMount, &Change)> {
    set.mounts.iter().flat_map(|mount| mount.changes.iter().map(move |change| (mount, change)))
}

fn folder(mount: &SavedMount) -> &Path {
    mount.host.as_ref().unwrap_or(&mount.guest)
}

/// Such as `3 changes in /home/ada/project`.
fn summary(set: &ChangeSet) -> String {
    let of = |mount: &SavedMount| {
        let plural = if mount.changes.len() == 1 { "" } else { "s" };
        format!("{} change{plural} in {}", mount.changes.len(), escape(folder(mount)))
    };
    set.mounts.iter().map(of).collect::<Vec<_>>().join(", ")
}

fn escape(path: &Path) -> String {
    path.to_string_lossy().escape_debug().to_string()
}
