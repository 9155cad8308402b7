//! Operations that make, move, change or remove an entry of a folder.

use std::path::{Path, PathBuf};

use super::Files;
use super::walk::{Last, Owner, PATH_MAX, Place, last_dots};
use crate::fs::{Attributes, Errno, FileKind, FsResult};
use crate::policy::Hook;

#[allow(clippy::missing_errors_doc, reason = "`Files` documents them")]
impl Files {
    /// Makes a folder.
    pub async fn create_dir(&self, path: impl AsRef<Path>, mode: u32) -> FsResult<()> {
        let place = self.vacancy("mkdir", path.as_ref()).await?;
        let tree = self.tree(place.point);
        self.create(place.point, tree.create_dir(place.inner(), self.masked(mode))).await
    }

    /// Removes an empty folder.
    pub async fn remove_dir(&self, path: impl AsRef<Path>) -> FsResult<()> {
        let place = self.reach("rmdir", path.as_ref(), Last::Entry, true).await?;
        if let Some(dots) = last_dots(path.as_ref()) {
            place.existing()?;
            return Err(if dots == b"." { Errno::EINVAL } else { Errno::ENOTEMPTY });
        }
        self.check_movable(&place)?;
        self.tree(place.point).remove_dir(place.inner()).await
    }

    /// Removes a file or a link.
    pub async fn remove_file(&self, path: impl AsRef<Path>) -> FsResult<()> {
        let place = self.reach("unlink", path.as_ref(), Last::Entry, true).await?;
        place.check_writable()?;
        if place.existing()?.is_dir() {
            return Err(Errno::EISDIR);
        }
        self.tree(place.point).remove_file(place.inner()).await?;
        self.credit_removed(&place);
        Ok(())
    }

    /// Moves an entry within one mount, replacing a file or an empty folder.
    pub async fn rename(&self, from: impl AsRef<Path>, to: impl AsRef<Path>) -> FsResult<()> {
        let dots = last_dots(from.as_ref()).or(last_dots(to.as_ref())).is_some();
        let _links_stay_put = self.dispatch.lock().await;
        let from = self.reach("rename", from.as_ref(), Last::Entry, true).await?;
        let to = self.reach("rename", to.as_ref(), Last::Entry, true).await?;
        if !std::ptr::eq(from.point, to.point) {
            return Err(Errno::EXDEV);
        } else if dots {
            return Err(Errno::EBUSY);
        }
        self.check_movable(&from)?;
        self.check_movable(&to)?;
        let moved = from.existing()?;
        if to.slash && !moved.is_dir() {
            return Err(Errno::ENOTDIR);
        } else if from.path == to.path {
            return Ok(());
        } else if to.path.starts_with(&from.path) {
            return Err(Errno::EINVAL);
        }
        match moved.kind {
            FileKind::Symlink => self.check_moved_link(&from, from.inner(), to.inner()).await?,
            FileKind::Dir => Box::pin(self.check_moved_contents(&from, &to)).await?,
            _ => {}
        }
        self.tree(from.point).rename(from.inner(), to.inner()).await?;
        self.credit_removed(&to);
        self.scope.usage().note_written(&to.path);
        Ok(())
    }

    /// Changes the mode or times of what `path` leads to. Setuid and setgid bits are dropped.
    pub async fn set_attributes(
        &self,
        path: impl AsRef<Path>,
        attributes: Attributes,
        follow: bool,
    ) -> FsResult<()> {
        let last = if follow { Last::Follow } else { Last::Keep };
        let place = self.reach("setattr", path.as_ref(), last, true).await?;
        let kind = place.existing()?.kind;
        place.check_writable()?;
        match kind {
            FileKind::Other => Err(Errno::EACCES),
            FileKind::Symlink if attributes.mode.is_some() => Err(Errno::ENOTSUP),
            _ => {
                self.tree(place.point)
                    .set_attributes(place.inner(), without_set_id(attributes))
                    .await
            }
        }
    }

    /// A place where a new entry may go.
    pub(super) async fn vacancy(&self, op: &'static str, path: &Path) -> FsResult<Place<'_>> {
        let place = self.reach(op, path, Last::Entry, true).await?;
        match (place.found, last_dots(path)) {
            (Some(_), None) => Err(Errno::EEXIST),
            (_, Some(_)) => place.existing().and(Err(Errno::EEXIST)),
            (None, None) => place.check_writable().map(|()| place),
        }
    }

    fn check_movable(&self, place: &Place<'_>) -> FsResult<()> {
        let is_tmp = place.owner == Owner::Scratch && place.path == Path::new("/tmp");
        if is_tmp || place.path == place.point.path || self.leads_to_mount(&place.path) {
            return Err(Errno::EBUSY);
        }
        place.check_writable()
    }

    /// Moving a folder moves all in it: past policy's rules, and links to another depth.
    async fn check_moved_contents(&self, from: &Place<'_>, to: &Place<'_>) -> FsResult<()> {
        let governed = self.dispatch.governs(Hook::PreOp).await;
        let same_depth = from.path.iter().count() == to.path.iter().count();
        if !governed && (same_depth || from.owner == Owner::Scratch) {
            return Ok(());
        }
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            for entry in from.point.mount.read_dir(&from.inner().join(&folder)).await? {
                tokio::task::consume_budget().await;
                let below = folder.join(&entry.name);
                if below.as_os_str().len() >= PATH_MAX {
                    return Err(Errno::ENAMETOOLONG);
                }
                if governed {
                    self.permit("rename", &from.path.join(&below), true).await?;
                    self.permit("rename", &to.path.join(&below), true).await?;
                }
                match entry.kind {
                    FileKind::Dir => folders.push(below),
                    FileKind::Symlink if !same_depth => {
                        let old = from.inner().join(&below);
                        let new = to.inner().join(&below);
                        self.check_moved_link(from, &old, &new).await?;
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// A file that is still open keeps its space, so that earns nothing back.
    fn credit_removed(&self, place: &Place<'_>) {
        if let Some(gone) = place.found.filter(|found| found.kind == FileKind::File)
            && !self.scope.handles().holds(gone.device, gone.inode)
        {
            self.shrink(place.point, gone.size);
        }
    }
}

pub(super) fn without_set_id(attributes: Attributes) -> Attributes {
    Attributes { mode: attributes.mode.map(|mode| mode & 0o1777), ..attributes }
}
