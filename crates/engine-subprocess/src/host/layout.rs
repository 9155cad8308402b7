//! How a guest is shown the workspace: by bind mounts where they will do, and otherwise over FUSE.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use runtime_core::engine::Host;
use runtime_core::fs::{Mode, MountPoint};
use runtime_core::policy::Hook;
use runtime_core::{Error, Result};

use crate::plan::{Entry, Kind, Plan};
use crate::settings::Confinement;

/// Adds the workspace's mounts to a plan that has only the interpreter's.
pub(super) async fn arrange(
    plan: &mut Plan,
    confinement: Confinement,
    host: &Host,
    own: Option<&Path>,
) -> Result<()> {
    let dispatch = host.files().dispatch();
    let mounts = dispatch.resolver().mounts();
    let refuse =
        |path: &Path, reason: &str| Error::Mount { path: path.into(), reason: reason.into() };
    let mut bound = Vec::new();
    for point in mounts {
        if confinement.has_namespaces() {
            make_room(&mut plan.view, &point.path).map_err(|reason| refuse(&point.path, reason))?;
        }
        bound.push(bind(point, confinement, own));
    }
    let governed = dispatch.governs(Hook::PreOp).await;
    if confinement.has_namespaces() {
        let whole = bound.into_iter().collect::<Option<Vec<_>>>().map(|bound| merged(plan, bound));
        match whole.filter(|view| !governed && !host.shares_scope() && has_places(view)) {
            Some(view) => plan.view = view,
            None => plan.bridged = true,
        }
        return Ok(());
    }

    let lacks = format!("a host interpreter needs namespaces for that, and has {confinement}");
    if governed {
        return Err(Error::Invalid(format!("cannot apply the policy's pre_op hook: {lacks}")));
    } else if host.shares_scope() {
        return Err(Error::Invalid(format!("cannot share scratch with a shell line: {lacks}")));
    }
    for (point, entry) in mounts.iter().zip(&bound) {
        // Landlock's rights reach all that is below a folder.
        let covers = |outer: &MountPoint| {
            outer.mode != Mode::ReadOnly && point.path.starts_with(&outer.path)
        };
        let is_unprotected = point.mode == Mode::ReadOnly
            && (confinement == Confinement::Unconfined || mounts.iter().any(covers));
        if is_unprotected {
            return Err(refuse(&point.path, &format!("it is read-only: {lacks}")));
        } else if entry.as_ref().is_none_or(|entry| entry.guest != entry.source) {
            return Err(refuse(
                &point.path,
                &format!("it is not the host's folder of that path: {lacks}"),
            ));
        }
    }
    plan.view = merged(plan, bound.into_iter().flatten().collect());
    Ok(())
}

fn merged(plan: &Plan, mut bound: Vec<Entry>) -> Vec<Entry> {
    bound.extend(plan.view.iter().cloned());
    bound.sort_by(|a, b| a.guest.cmp(&b.guest));
    bound
}

/// The entry for a mount that is a plain folder.
fn bind(point: &MountPoint, confinement: Confinement, own: Option<&Path>) -> Option<Entry> {
    let source = point.mount.host_path()?;
    let found = source.metadata().ok()?;
    // Root's guests have no capability, so only the bridge can open another user's files.
    if confinement == Confinement::Root && found.uid() != 0 {
        return None;
    }
    let kind = match point.mode {
        Mode::ReadOnly => Kind::Folder,
        Mode::ReadWrite if own == Some(&point.path) => Kind::OwnFolder,
        Mode::ReadWrite => Kind::WritableFolder,
        _ => return None,
    };
    let identity = Some((found.dev(), found.ino()));
    // A plan is text.
    source.to_str().and(point.path.to_str())?;
    Some(Entry { guest: point.path.clone(), source: source.into(), kind, identity })
}

/// Whether each entry can be attached without making anything in a folder of the host.
fn has_places(view: &[Entry]) -> bool {
    view.iter().enumerate().all(|(index, entry)| {
        let above =
            |outer: &Entry| Some(outer.source.join(entry.guest.strip_prefix(&outer.guest).ok()?));
        let is_there = |place: std::path::PathBuf| match entry.kind {
            Kind::Link => place.canonicalize().is_ok_and(|real| real == entry.source),
            kind => {
                place.canonicalize().is_ok_and(|real| real == place)
                    && place.is_dir() == (kind != Kind::File)
            }
        };
        entry.guest.parent().is_some()
            && view[..index].iter().rev().find_map(above).is_none_or(is_there)
    })
}

/// Splits the system's folders that hold `path` into their other entries, so that `/usr/src/app`
/// can be a mount.
fn make_room(view: &mut Vec<Entry>, path: &Path) -> Result<(), &'static str> {
    const TAKEN: &str = "the host's interpreter needs that path";
    if ["/dev", "/proc"].iter().any(|special| path.starts_with(special)) {
        return Err(TAKEN);
    }
    while let Some(index) = view.iter().position(|entry| path.starts_with(&entry.guest)) {
        let outer = view.remove(index);
        if outer.guest == path && path.components().count() > 2 && outer.kind == Kind::Folder {
            break;
        } else if outer.guest == path || outer.kind != Kind::Folder {
            return Err(TAKEN);
        }
        let inner = outer.source.read_dir().map_err(|_| TAKEN)?.flatten().filter_map(|entry| {
            let found = entry.file_type().ok()?;
            let guest = outer.guest.join(entry.file_name());
            let (kind, source) = match () {
                () if found.is_symlink() => (Kind::Link, entry.path().read_link().ok()?),
                () if found.is_dir() => (Kind::Folder, entry.path()),
                () => (Kind::File, entry.path()),
            };
            Some(Entry { guest, source, kind, identity: None })
        });
        view.splice(index..index, inner);
    }
    Ok(())
}
