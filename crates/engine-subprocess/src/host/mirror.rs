//! A guest's `/tmp` is a folder of the kernel's, and the bridge's scratch is a tree in the host's
//! memory. What has changed in one is copied to the other, before and after each call.

use std::collections::BTreeMap;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use runtime_core::Stream;
use runtime_core::engine::Host;
use runtime_core::fs::{Errno, FileKind, FsResult};

use super::trees::{OwnTree, SharedTree, Stamp, Tree};
use crate::plan::Entry;

const CHUNK_BYTES: usize = 256 << 10;
/// How much of the host's memory the paths of one listing may take.
const MAX_LISTED_BYTES: usize = 32 << 20;

/// By path inside `/tmp`, so a folder comes before what it holds.
type Listing = BTreeMap<PathBuf, Stamp>;

pub(super) struct Mirror {
    own: OwnTree,
    /// Places in `/tmp` where something else is mounted.
    hidden: Vec<PathBuf>,
    /// Each side as it was after the last copy.
    own_seen: Listing,
    shared_seen: Listing,
}

/// Which of the guest's changes to copy.
#[derive(Clone, Copy)]
pub(super) enum Export {
    All,
    /// The guest's folder is being removed, which is not the guest's doing.
    WithoutRemovals,
    /// Only the files with these extensions.
    Only(&'static [&'static str]),
}

impl Mirror {
    /// `None` if `/tmp` is itself on a mount, which all guests see anyway.
    pub(super) fn new(folder: OwnedFd, view: &[Entry], host: &Host) -> Option<Self> {
        let resolver = host.files().dispatch().resolver();
        let mounts = resolver.mounts().iter().map(|point| &point.path);
        let places = view.iter().map(|entry| &entry.guest).chain(mounts);
        let hidden = places.filter_map(|path| Some(path.strip_prefix("/tmp").ok()?.into()));
        resolver.resolve("/tmp".as_ref()).is_none().then(|| Self {
            own: OwnTree::new(folder),
            hidden: hidden.collect(),
            own_seen: Listing::new(),
            shared_seen: Listing::new(),
        })
    }

    /// Gives the guest what others have done since its last call.
    pub(super) async fn import(&mut self, host: &Host) {
        if host.files().scope().has_scratch() {
            let from = (&SharedTree(host.files()), &mut self.shared_seen);
            let to = (&self.own, &mut self.own_seen);
            report(copy_changes(from, to, &self.hidden, Export::All).await, host);
        }
        self.own.outwait_clock_tick().await;
    }

    pub(super) async fn export(&mut self, host: &Host, which: Export) {
        let from = (&self.own, &mut self.own_seen);
        let to = (&SharedTree(host.files()), &mut self.shared_seen);
        report(copy_changes(from, to, &self.hidden, which).await, host);
    }
}

/// The first entry that could not be copied, and why.
type Failure = Option<(PathBuf, Errno)>;

fn report(failure: Failure, host: &Host) {
    let Some((path, errno)) = failure else { return };
    let path = Path::new("/tmp").join(path);
    let notice = format!("runpen: {path:?} is not shared with other languages: {errno}\n");
    host.output().push(Stream::Stderr, notice.as_bytes()).ok();
}

async fn copy_changes(
    (from, from_seen): (&impl Tree, &mut Listing),
    (to, to_seen): (&impl Tree, &mut Listing),
    hidden: &[PathBuf],
    which: Export,
) -> Failure {
    let mut now = match list(from, hidden, from_seen).await {
        Ok(now) => now,
        Err(errno) => return Some((PathBuf::new(), errno)),
    };
    let mut failure = None;
    match which {
        Export::All => {
            let is_gone = |(path, old): &(&PathBuf, &Stamp)| {
                now.get(*path).is_none_or(|new| new.kind != old.kind)
            };
            for (path, old) in from_seen.iter().rev().filter(is_gone) {
                tokio::task::consume_budget().await;
                // A folder stays if the other side has put something in it meanwhile.
                if to.remove(path, old.kind).await.is_ok() {
                    to_seen.remove(path);
                }
                // A reader of a read-only copy leaves a read-only index, which would keep it so.
                if let Some(database) = path.to_str().and_then(|it| it.strip_suffix("-wal"))
                    && now.contains_key(Path::new(database))
                {
                    to.remove(format!("{database}-shm").as_ref(), FileKind::File).await.ok();
                }
            }
        }
        Export::WithoutRemovals => {}
        Export::Only(extensions) => now = only(now, extensions),
    }
    let is_changed = |(path, new): &(&PathBuf, &Stamp)| from_seen.get(*path) != Some(new);
    let mut changed: Vec<_> = now.iter().filter(is_changed).collect();
    // Images are shown in the order that they were written. Within a tick, `9` comes before `10`.
    changed
        .sort_by_key(|(path, it)| (it.kind != FileKind::Dir, it.modified, path.as_os_str().len()));
    for (path, stamp) in changed {
        tokio::task::consume_budget().await;
        match copy(from, to, path, stamp).await {
            Ok(copied) => drop(to_seen.insert(path.clone(), copied)),
            Err(errno) => {
                // A part of a file must not pass for all of it.
                to.remove(path, stamp.kind).await.ok();
                to_seen.remove(path);
                failure.get_or_insert((path.clone(), errno));
            }
        }
    }
    *from_seen = now;
    failure.filter(|_| matches!(which, Export::All))
}

/// The files with one of `extensions`, and the folders above them.
fn only(all: Listing, extensions: &[&str]) -> Listing {
    let is_wanted = |path: &&PathBuf| {
        let extension = path.extension().unwrap_or_default();
        extensions.iter().any(|one| extension.eq_ignore_ascii_case(one))
    };
    let paths = all.keys().filter(is_wanted).flat_map(|path| path.ancestors());
    paths.filter_map(|path| Some((path.to_owned(), *all.get(path)?))).collect()
}

/// A folder that cannot be read counts as holding what it held when it was `seen`.
async fn list(tree: &impl Tree, hidden: &[PathBuf], seen: &Listing) -> FsResult<Listing> {
    let mut listing = Listing::new();
    let mut bytes = 0;
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        let Ok(entries) = tree.list(&folder).await else {
            let inside = seen.range(folder.clone()..).take_while(|it| it.0.starts_with(&folder));
            listing.extend(inside.map(|(path, stamp)| (path.clone(), *stamp)));
            continue;
        };
        for (name, stamp) in entries {
            let path = folder.join(name);
            bytes += path.as_os_str().len();
            if bytes > MAX_LISTED_BYTES {
                return Err(Errno::ENAMETOOLONG);
            } else if stamp.kind == FileKind::Other || hidden.contains(&path) {
                continue;
            } else if stamp.kind == FileKind::Dir {
                folders.push(path.clone());
            }
            listing.insert(path, stamp);
        }
    }
    protect_open_databases(&mut listing);
    Ok(listing)
}

/// SQLite's connections to a WAL database agree through shared memory, which a copy lacks. So the
/// copies of one that is open are read-only, and a write to them fails where it would be lost.
fn protect_open_databases(listing: &mut Listing) {
    let base = |path: &PathBuf| Some(path.to_str()?.strip_suffix("-shm")?.to_owned());
    for database in listing.keys().filter_map(base).collect::<Vec<_>>() {
        let [index, log] = ["-shm", "-wal"].map(|end| PathBuf::from(format!("{database}{end}")));
        if listing.contains_key(Path::new(&database)) {
            listing.remove(&index);
            if listing.contains_key(&log) {
                for path in [database.into(), log] {
                    listing.entry(path).and_modify(|stamp| stamp.mode &= !0o222);
                }
            }
        }
    }
}

/// A file is written in place, so that a guest which holds it open sees the change.
async fn copy(from: &impl Tree, to: &impl Tree, path: &Path, stamp: &Stamp) -> FsResult<Stamp> {
    let is_in_the_way = |old: &Stamp| {
        old.kind != stamp.kind || old.kind == FileKind::Symlink || old.mode & 0o200 == 0
    };
    if let Some(old) = to.stat(path).await.ok().filter(is_in_the_way) {
        to.remove(path, old.kind).await?;
    }
    match stamp.kind {
        FileKind::Dir => match to.create_dir(path).await {
            Ok(()) | Err(Errno::EEXIST) => {}
            Err(errno) => return Err(errno),
        },
        FileKind::Symlink => to.symlink(&from.read_link(path).await?, path).await?,
        _ => {
            let mut chunk = vec![0; CHUNK_BYTES.min(stamp.size as usize)];
            let mut offset = 0;
            loop {
                let count = from.read_at(path, &mut chunk, offset).await?;
                to.write_at(path, &chunk[..count], offset).await?;
                offset += count as u64;
                if count == 0 || offset >= stamp.size {
                    break;
                }
                tokio::task::yield_now().await;
            }
            to.set_attributes(path, stamp).await?;
        }
    }
    to.stat(path).await
}
