//! Making links, and keeping every link that a guest makes or moves inside its mount.

use std::path::{Component, Path, PathBuf};

use super::Files;
use super::walk::{Last, Owner, PATH_MAX, Place};
use crate::fs::{Errno, FsResult};

#[allow(clippy::missing_errors_doc, reason = "`Files` documents them")]
impl Files {
    /// Makes a link at `path`. On a mount, a target outside it is `EPERM`, and an absolute target
    /// inside it is stored as a relative one, so that it means the same to the host.
    pub async fn symlink(&self, target: impl AsRef<Path>, path: impl AsRef<Path>) -> FsResult<()> {
        let target = target.as_ref();
        match target.as_os_str().as_encoded_bytes() {
            [] => return Err(Errno::ENOENT),
            bytes if bytes.len() >= PATH_MAX => return Err(Errno::ENAMETOOLONG),
            bytes if bytes.contains(&0) => return Err(Errno::EINVAL),
            _ => {}
        }
        let _links_stay_put = self.dispatch.lock().await;
        let place = self.vacancy("symlink", path.as_ref()).await?;
        if place.slash {
            return Err(Errno::ENOENT);
        }
        let target = match place.owner {
            Owner::Scratch => target.into(),
            _ => Box::pin(self.confine(target, &place)).await?,
        };
        self.create(place.point, self.tree(place.point).symlink(&target, place.inner())).await
    }

    async fn confine(&self, target: &Path, link: &Place<'_>) -> FsResult<PathBuf> {
        let target = if target.is_absolute() {
            relative(target.strip_prefix(&link.point.path).map_err(|_| Errno::EPERM)?, link.inner())
        } else {
            target.into()
        };
        // The target may also pass through a link of the host's own that leads out.
        let through = link.path.with_file_name(&target);
        let refused = matches!(self.resolve(&through, Last::Follow).await, Err(Errno::EACCES));
        if refused || !stays_inside(&target, link.inner()) { Err(Errno::EPERM) } else { Ok(target) }
    }

    /// Refuses to move a link on the mount of `place` to where it would point out.
    pub(super) async fn check_moved_link(
        &self,
        place: &Place<'_>,
        from: &Path,
        to: &Path,
    ) -> FsResult<()> {
        if place.owner == Owner::Scratch {
            return Ok(());
        }
        match place.point.mount.read_link(from).await {
            Ok(target) if target.is_relative() && !stays_inside(&target, to) => Err(Errno::EPERM),
            // An absolute target means the same wherever the link is.
            Ok(_) | Err(Errno::EACCES) => Ok(()),
            Err(errno) => Err(errno),
        }
    }
}

/// Whether a link at `link`, a path inside a mount, can only lead to that mount.
///
/// `..` after a name is refused, because that name could later become a link to the root.
fn stays_inside(target: &Path, link: &Path) -> bool {
    let mut parts = target.components().filter(|part| *part != Component::CurDir).peekable();
    let ups = std::iter::from_fn(|| parts.next_if_eq(&Component::ParentDir)).count();
    ups < link.iter().count() && parts.all(|part| matches!(part, Component::Normal(_)))
}

/// The way to `target` from the folder of `link`. Both are paths inside one mount.
fn relative(target: &Path, link: &Path) -> PathBuf {
    let folder = link.parent().unwrap_or(link);
    let shared = folder.iter().zip(target).take_while(|(a, b)| a == b).count();
    let ups = folder.iter().skip(shared).map(|_| "..".as_ref());
    let way: PathBuf = ups.chain(target.iter().skip(shared)).collect();
    if way.as_os_str().is_empty() { ".".into() } else { way }
}
