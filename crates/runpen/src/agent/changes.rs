//! The overlays' pending changes, for `show_changes` and for each reply.

use std::collections::{BTreeMap, HashSet};
use std::path::{Component, Path, PathBuf};

use runtime_core::engine::offload;
use runtime_core::fs::{Change, ChangeKind, Errno};
use serde::Deserialize;

use super::cut::{head_and_tail, shorten, size};
use super::ignored::Rules;
use super::{Reply, Shared};
use crate::front_end::{ChangeEntry, join_patches, overlays};

/// How many changes a list names.
const MAX_LISTED: usize = 200;
const MAX_IGNORED_NAMED: usize = 8;
const MAX_PATH_CHARS: usize = 200;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ShowChanges {
    path: Option<PathBuf>,
}

#[derive(Default)]
pub(super) struct Pending {
    /// For each overlay, its path and the changes that git would not ignore.
    shown: Vec<(PathBuf, Vec<Change>)>,
    /// How many are in each ignored file or folder, by guest path.
    ignored: BTreeMap<PathBuf, usize>,
}

impl Pending {
    pub(super) fn shown_count(&self) -> usize {
        self.shown.iter().map(|(_, changes)| changes.len()).sum()
    }

    pub(super) fn ignored_count(&self) -> usize {
        self.ignored.values().sum()
    }

    /// For the text of a reply.
    pub(super) fn line(&self) -> Option<String> {
        let ignored = match self.ignored_count() {
            0 if self.shown_count() == 0 => return None,
            0 => String::new(),
            count => format!(", and {count} in ignored files"),
        };
        let shown = self.shown_count();
        Some(format!(
            "pending changes: {shown}{ignored} (see show_changes; only the user can apply them)"
        ))
    }

    /// As many as fit in `room` as JSON.
    pub(super) fn first(&self, mut room: usize) -> Vec<ChangeEntry> {
        let fits = |entry: &ChangeEntry| {
            let needed =
                size(&entry.path, room) + 30 + entry.flaw.map_or(0, |flaw| flaw.len() + 10);
            room.checked_sub(needed).map(|left| room = left).is_some()
        };
        let entries = self.changes().map(|(mount, change)| ChangeEntry::under(mount, change));
        entries.take(MAX_LISTED).take_while(fits).collect()
    }

    fn changes(&self) -> impl Iterator<Item = (&Path, &Change)> {
        self.shown.iter().flat_map(|(mount, all)| all.iter().map(move |change| (&**mount, change)))
    }

    fn summary(&self, room: usize) -> String {
        let count = |kind| self.changes().filter(|(_, change)| change.kind == kind).count();
        let [added, modified, deleted] =
            [ChangeKind::Added, ChangeKind::Modified, ChangeKind::Deleted].map(count);
        let mut text =
            format!("Pending changes: {added} added, {modified} modified, {deleted} deleted.\n");
        if !self.ignored.is_empty() {
            let mut largest: Vec<_> = self.ignored.iter().collect();
            largest.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
            let named = largest.iter().take(MAX_IGNORED_NAMED);
            let named: Vec<_> =
                named.map(|(path, count)| format!("{} ({count})", name(path))).collect();
            let others = if largest.len() > named.len() { " and others" } else { "" };
            let count = self.ignored_count();
            text += &format!(
                "Not shown, since git would ignore them: {count} more, in {}{others}.\n",
                named.join(", ")
            );
        }
        let listed = self.first(room);
        for ChangeEntry { path, kind, flaw } in &listed {
            let flaw = flaw.map_or(String::new(), |flaw| format!(" ({flaw})"));
            text += &format!("{kind:<8} {}{flaw}\n", name(path.as_ref()));
        }
        match self.shown_count() - listed.len() {
            0 => text,
            more => format!("{text}and {more} more\n"),
        }
    }
}

fn name(path: &Path) -> String {
    shorten(&path.to_string_lossy().replace(char::is_control, "?"), MAX_PATH_CHARS).into()
}

pub(super) async fn pending(agent: &Shared) -> Result<Pending, String> {
    pending_under(agent, Path::new("/")).await
}

/// An ignored file or folder is shown if `filter` is or is in it, since that asks for it by name.
async fn pending_under(agent: &Shared, filter: &Path) -> Result<Pending, String> {
    let mut pending = Pending::default();
    for (mount, overlay) in overlays(&agent.workspace) {
        let mut rules = Rules::new(&agent.ignore_rules, agent.workspace.files(), mount);
        let mut shown = Vec::new();
        for change in overlay.changes().await.map_err(unreadable(mount))? {
            tokio::task::consume_budget().await;
            if filter.parent().is_some() && !mount.join(&change.path).starts_with(filter) {
                continue;
            }
            match rules.ignored_as(&change.path).await.map(|ignored| mount.join(ignored)) {
                Some(ignored) if !filter.starts_with(&ignored) => {
                    *pending.ignored.entry(ignored).or_default() += 1;
                }
                _ => shown.push(change),
            }
        }
        pending.shown.push((mount.into(), shown));
    }
    Ok(pending)
}

pub(super) async fn show(
    agent: &Shared,
    ShowChanges { path }: ShowChanges,
) -> Result<Reply, String> {
    let path = path.filter(|path| !path.as_os_str().is_empty());
    let filter =
        path.as_ref().map_or("/".into(), |path| normalise(&agent.workspace.cwd().join(path)));
    let pending = pending_under(agent, &filter).await?;
    if pending.line().is_none() {
        let place = path.map_or(String::new(), |_| format!(" under {}", name(&filter)));
        return Ok(Reply::plain(format!("No changes are pending{place}.")));
    }
    let mut patches = Vec::new();
    for ((mount, overlay), (_, shown)) in overlays(&agent.workspace).zip(&pending.shown) {
        let wanted: HashSet<_> = shown.iter().map(|change| change.path.clone()).collect();
        let patch = overlay.diff_of(move |path| wanted.contains(path)).await;
        patches.push((mount, patch.map_err(unreadable(mount))?));
    }
    let patch = join_patches(patches);
    let room = agent.options.reply_chars.saturating_sub(200);
    let summary = pending.summary(room / 5);
    let room = agent.options.output_chars.unwrap_or(room.saturating_sub(size(&summary, room)));
    let remark = "; give `path` to see one file or folder";
    let text = offload(move || format!("{summary}\n{}", head_and_tail(&patch, room, remark))).await;
    Ok(Reply::plain(text))
}

fn unreadable(mount: &Path) -> impl FnOnce(Errno) -> String {
    move |errno| format!("cannot read the changes to {}: {errno}", mount.display())
}

/// `path` with no `.` or `..`.
fn normalise(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut plain, part| {
        match part {
            Component::ParentDir => drop(plain.pop()),
            _ => plain.push(part),
        }
        plain
    })
}
