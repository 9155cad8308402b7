//! From a path as the guest spelled it to an entry of one mount, through `..` and links.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Component, Path, PathBuf};

use super::Files;
use crate::fs::{Errno, FileKind, FsResult, Metadata, Mode, MountPoint};

pub(super) const PATH_MAX: usize = 4096;
const NAME_MAX: usize = 255;
const LINKS_MAX: usize = 40;

/// Who a path belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    Mount,
    Scratch,
    /// The engine's own files, which policy is not asked about.
    Library,
}

/// A resolved path.
pub(super) struct Place<'f> {
    /// Absolute, with no `.`, `..` or link on the way.
    pub(super) path: PathBuf,
    pub(super) point: &'f MountPoint,
    pub(super) owner: Owner,
    /// `None` if nothing is there.
    pub(super) found: Option<Metadata>,
    /// It was spelled with a trailing slash, so it can only be a folder.
    pub(super) slash: bool,
}

impl Place<'_> {
    /// The path inside its mount.
    pub(super) fn inner(&self) -> &Path {
        self.path.strip_prefix(&self.point.path).expect("the owner is a prefix")
    }

    pub(super) fn existing(&self) -> FsResult<Metadata> {
        match self.found {
            None => Err(Errno::ENOENT),
            Some(found) if self.slash && !found.is_dir() => Err(Errno::ENOTDIR),
            Some(found) => Ok(found),
        }
    }

    pub(super) fn check_writable(&self) -> FsResult<()> {
        if self.point.mode == Mode::ReadOnly { Err(Errno::EROFS) } else { Ok(()) }
    }

    pub(super) fn device(&self) -> u64 {
        hash((&self.point.path, self.owner == Owner::Scratch)) >> 33
    }
}

/// What to do with a link in the last place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Last {
    Follow,
    /// Follow it only before a trailing slash, as `lstat` does.
    Keep,
    /// The operation is on the folder's entry, as with `unlink`.
    Entry,
}

/// A component still to be walked.
enum Step {
    Name(OsString),
    /// `..`, which may not go above `floor`: the root of the mount whose link it came from.
    Up {
        floor: Option<PathBuf>,
    },
}

impl Files {
    pub(super) async fn resolve(&self, given: &Path, last: Last) -> FsResult<Place<'_>> {
        let spelled = given.as_os_str().as_encoded_bytes();
        if spelled.is_empty() {
            return Err(Errno::ENOENT);
        } else if spelled.len() >= PATH_MAX {
            return Err(Errno::ENAMETOOLONG);
        } else if spelled.contains(&0) {
            return Err(Errno::EINVAL);
        }
        let slash = ends_as_folder(given);
        let follow =
            last == Last::Follow || (last == Last::Keep && slash) || last_dots(given).is_some();
        let whole = if given.is_absolute() { given.into() } else { self.cwd().join(given) };

        // Most paths hold no link, and then one look at the whole path settles it.
        if !whole.components().any(|part| part == Component::ParentDir) {
            match self.look(whole.components().collect()).await {
                Ok(place) if !(follow && is_link(&place)) => return Ok(Place { slash, ..place }),
                Ok(_) | Err(Errno::ENOTDIR) => {}
                Err(errno) => return Err(errno),
            }
        }
        Box::pin(self.walk(&whole, follow, slash)).await
    }

    async fn walk(&self, whole: &Path, follow: bool, mut slash: bool) -> FsResult<Place<'_>> {
        let mut pending: Vec<Step> = steps(whole, None).collect();
        let mut path = PathBuf::from("/");
        let mut links = 0;
        while let Some(step) = pending.pop() {
            // A long walk must not keep the deadline from being seen.
            tokio::task::consume_budget().await;
            match step {
                Step::Up { floor } if floor.as_ref() == Some(&path) => return Err(Errno::EACCES),
                Step::Up { .. } => drop(path.pop()),
                Step::Name(name) => {
                    let place = self.look(path.join(name)).await?;
                    if is_link(&place) && (follow || !pending.is_empty()) {
                        links += 1;
                        if links > LINKS_MAX {
                            return Err(Errno::ELOOP);
                        }
                        let target = place.point.mount.read_link(place.inner()).await?;
                        let floor = (place.owner != Owner::Scratch).then_some(&place.point.path);
                        match (target.is_absolute(), floor) {
                            (true, Some(_)) => return Err(Errno::EACCES),
                            (true, None) => path = "/".into(),
                            (false, _) => {}
                        }
                        slash |= pending.is_empty() && ends_as_folder(&target);
                        pending.extend(steps(&target, floor));
                    } else if pending.is_empty() {
                        return Ok(Place { slash, ..place });
                    } else if place.existing()?.is_dir() {
                        path = place.path;
                    } else {
                        return Err(Errno::ENOTDIR);
                    }
                }
            }
        }
        Ok(Place { slash, ..self.look(path).await? })
    }

    /// Looks at a plain absolute path, following no link.
    pub(super) async fn look(&self, path: PathBuf) -> FsResult<Place<'_>> {
        if path.as_os_str().len() >= PATH_MAX || path.iter().any(|name| name.len() > NAME_MAX) {
            return Err(Errno::ENAMETOOLONG);
        }
        let (point, owner) = self.owner_of(&path).await;
        let mut place = Place { path, point, owner, found: None, slash: false };
        let found = match point.mount.stat(place.inner()).await {
            Ok(found) if found.is_dir() => found,
            _ if self.leads_to_mount(&place.path) => Metadata::new(FileKind::Dir, 0),
            Err(Errno::ENOENT) => return Ok(place),
            found => found?,
        };
        let inode = if found.inode == 0 { hash(&place.path) >> 12 } else { found.inode };
        place.found = Some(Metadata { device: place.device(), inode, ..found });
        Ok(place)
    }

    pub(super) fn leads_to_mount(&self, path: &Path) -> bool {
        self.dispatch.resolver().names_below(path).next().is_some()
    }

    async fn owner_of(&self, path: &Path) -> (&MountPoint, Owner) {
        let resolver = self.dispatch.resolver();
        let mount = resolver.resolve(path).map(|(point, _)| point);
        let library = self.library.as_ref().filter(|library| path.starts_with(&library.path));
        match (mount, library) {
            (Some(mount), Some(library)) if mount.path.starts_with(&library.path) => {
                (mount, Owner::Mount)
            }
            (_, Some(library)) => (library, Owner::Library),
            (Some(mount), None) => {
                let root_tmp = mount.path.parent().is_none() && path.starts_with("/tmp");
                if root_tmp && Box::pin(self.scope.lacks_tmp(mount)).await {
                    (self.scope.scratch(resolver), Owner::Scratch)
                } else {
                    (mount, Owner::Mount)
                }
            }
            (None, None) => (self.scope.scratch(resolver), Owner::Scratch),
        }
    }
}

/// The steps of `path`, last first.
fn steps<'a>(path: &'a Path, floor: Option<&'a PathBuf>) -> impl Iterator<Item = Step> + 'a {
    path.components().rev().filter_map(move |part| match part {
        Component::Normal(name) => Some(Step::Name(name.into())),
        Component::ParentDir => Some(Step::Up { floor: floor.cloned() }),
        _ => None,
    })
}

fn is_link(place: &Place<'_>) -> bool {
    place.found.is_some_and(|found| found.kind == FileKind::Symlink)
}

fn ends_as_folder(path: &Path) -> bool {
    let spelled = path.as_os_str().as_encoded_bytes();
    spelled.ends_with(b"/") || spelled.ends_with(b"/.")
}

/// The last component as it was spelled, if that is `.` or `..`.
pub(super) fn last_dots(path: &Path) -> Option<&[u8]> {
    let mut names = path.as_os_str().as_encoded_bytes().rsplit(|&byte| byte == b'/');
    names.find(|name| !name.is_empty()).filter(|name| matches!(*name, b"." | b".."))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
