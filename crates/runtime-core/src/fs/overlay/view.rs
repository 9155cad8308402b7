//! An overlay as a [`Mount`], for one author.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;

use super::base::Intent;
use super::file::OverlayFile;
use super::node::Node;
use super::seen::Provenance;
use super::tree::{ENTRY_BYTES, Layer, Tree};
use super::{Author, Call, Identity};
use crate::fs::changes::{Item, absent_as_none};
use crate::fs::{
    Attributes, DirEntry, Errno, FileKind, FsResult, Metadata, Mount, MountFile, OpenOptions,
};

#[derive(Clone)]
pub(super) struct View {
    pub(super) layer: Arc<Layer>,
    /// `None` is the host, to which no limit applies.
    author: Option<Arc<dyn Author>>,
}

impl View {
    pub(super) fn new(layer: Arc<Layer>, author: Option<Arc<dyn Author>>) -> Self {
        Self { layer, author }
    }

    pub(super) fn call(&self) -> Option<Call> {
        self.author.as_ref()?.call()
    }

    pub(super) fn identity(&self) -> Option<Identity> {
        Some(self.author.as_ref()?.identity())
    }

    /// Of content that this author writes now.
    pub(super) fn provenance(&self) -> Provenance {
        Provenance { author: self.identity(), written: None }
    }

    pub(super) fn check_room(&self, bytes: u64) -> FsResult<()> {
        self.author.as_ref().map_or(Ok(()), |author| author.check_room(bytes))
    }

    /// Checks that there is room for an entry at `path`, and that its folder exists.
    pub(super) async fn check_place(&self, tree: &Tree, path: &Path) -> FsResult<()> {
        if !tree.find(path.parent().ok_or(Errno::EBUSY)?).await?.metadata.is_dir() {
            return Err(Errno::ENOTDIR);
        }
        self.check_room(ENTRY_BYTES + path.as_os_str().len() as u64)
    }

    async fn create(&self, tree: &mut Tree, path: &Path, item: Item) -> FsResult<Arc<Node>> {
        if absent_as_none(tree.find(path).await)?.is_some() {
            return Err(Errno::EEXIST);
        }
        self.check_place(tree, path).await?;
        tree.prepare(path, Intent::Write, None, &self.provenance()).await?;
        let node = Node::new(path, item, &tree.held);
        tree.touch(path, self.call().as_ref());
        tree.set_node(path, Some(node.clone()));
        Ok(node)
    }

    async fn remove(&self, path: &Path, as_dir: bool) -> FsResult<()> {
        let mut tree = self.layer.tree.lock().await;
        path.parent().ok_or(Errno::EBUSY)?;
        check_removable(&tree, path, &tree.find(path).await?.metadata, as_dir).await?;
        tree.prepare(path, Intent::Remove, None, &self.provenance()).await?;
        tree.touch(path, self.call().as_ref());
        tree.set_node(path, None);
        Ok(())
    }
}

pub(super) async fn check_removable(
    tree: &Tree,
    path: &Path,
    found: &Metadata,
    as_dir: bool,
) -> FsResult<()> {
    match (as_dir, found.is_dir()) {
        (true, false) => Err(Errno::ENOTDIR),
        (false, true) => Err(Errno::EISDIR),
        (true, true) if !tree.list(path).await?.is_empty() => Err(Errno::ENOTEMPTY),
        _ => Ok(()),
    }
}

#[async_trait]
impl Mount for View {
    async fn stat(&self, path: &Path) -> FsResult<Metadata> {
        Ok(self.layer.tree.lock().await.find(path).await?.metadata)
    }

    async fn read_dir(&self, path: &Path) -> FsResult<Vec<DirEntry>> {
        self.layer.tree.lock().await.list(path).await
    }

    async fn open(&self, path: &Path, options: OpenOptions) -> FsResult<Box<dyn MountFile>> {
        let mut tree = self.layer.tree.lock().await;
        if options.write && !tree.touched.contains_key(path) {
            tree.settle_if_landed(path).await;
        }
        let found = match tree.find(path).await {
            Err(Errno::ENOENT) if options.create => {
                let item = Item::new(FileKind::File, options.mode, b"");
                let node = self.create(&mut tree, path, item).await?;
                return Ok(Box::new(OverlayFile::new(self.clone(), node, None, options)));
            }
            Ok(_) if options.create && options.exclusive => return Err(Errno::EEXIST),
            found => found?,
        };
        match found.metadata.kind {
            FileKind::File => {}
            FileKind::Dir => return Err(Errno::EISDIR),
            FileKind::Symlink => return Err(Errno::ELOOP),
            FileKind::Other => return Err(Errno::EACCES),
        }
        let node = found.node.unwrap_or_else(|| tree.node_below(path, &found.metadata));
        let unread = Some(&node.state().item).filter(|item| item.content.is_none()).cloned();
        let mut lower = None;
        if let Some(item) = unread {
            tree.note_open(path, &node);
            if !options.truncate {
                lower = Some(tree.open_below(path, &item).await?);
            }
        }
        let file = OverlayFile::new(self.clone(), node, lower, options);
        if options.truncate {
            file.resize(&mut tree, 0).await?;
        }
        Ok(Box::new(file))
    }

    async fn read_link(&self, path: &Path) -> FsResult<PathBuf> {
        let tree = self.layer.tree.lock().await;
        let found = tree.find(path).await?;
        if found.metadata.kind != FileKind::Symlink {
            return Err(Errno::EINVAL);
        }
        match found.node.and_then(|node| node.state().item.link_target()) {
            Some(target) => Ok(target),
            None => tree.lower.read_link(path).await,
        }
    }

    async fn create_dir(&self, path: &Path, mode: u32) -> FsResult<()> {
        let item = Item::new(FileKind::Dir, mode, b"");
        self.create(&mut *self.layer.tree.lock().await, path, item).await.map(drop)
    }

    async fn remove_dir(&self, path: &Path) -> FsResult<()> {
        self.remove(path, true).await
    }

    async fn remove_file(&self, path: &Path) -> FsResult<()> {
        self.remove(path, false).await
    }

    async fn rename(&self, from: &Path, to: &Path) -> FsResult<()> {
        super::rename::rename(self, from, to).await
    }

    async fn symlink(&self, target: &Path, path: &Path) -> FsResult<()> {
        let item = Item::new(FileKind::Symlink, 0o777, target.as_os_str().as_encoded_bytes());
        self.create(&mut *self.layer.tree.lock().await, path, item).await.map(drop)
    }

    async fn set_attributes(&self, path: &Path, attributes: Attributes) -> FsResult<()> {
        let mut tree = self.layer.tree.lock().await;
        tree.find(path).await?;
        tree.set_attributes(path, attributes, self.call().as_ref()).await
    }

    fn held_bytes(&self) -> Option<u64> {
        Some(self.layer.held.total())
    }
}

impl Tree {
    pub(super) async fn set_attributes(
        &mut self,
        path: &Path,
        attributes: Attributes,
        call: Option<&Call>,
    ) -> FsResult<()> {
        self.pull(path).await?;
        let node = self.node(path).cloned().ok_or(Errno::ENOENT)?;
        self.touch(path, call);
        node.state().set_attributes(attributes);
        Ok(())
    }
}
