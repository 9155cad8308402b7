//! The tree in memory that holds all that is on no mount.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use crate::fs::{MemoryMount, Mode, MountPoint, Resolver};

/// Clones are the same tree. The scopes of one session share it.
#[derive(Clone, Default)]
pub(crate) struct Scratch(Arc<OnceLock<MountPoint>>);

impl Scratch {
    /// Made on first use, since most runs never touch it.
    pub(super) fn get_or_make(&self, resolver: &Resolver) -> &MountPoint {
        self.0.get_or_init(|| {
            let tree = MemoryMount::new();
            let above_mounts = resolver.mounts().iter().filter_map(|point| point.path.parent());
            for folder in above_mounts.chain([Path::new("/tmp")]) {
                let relative = folder.strip_prefix("/").unwrap_or(folder);
                tree.create_dir_all(relative).expect("a new tree holds only folders");
            }
            MountPoint::new("/", Arc::new(tree), Mode::ReadWrite)
        })
    }

    pub(crate) fn get(&self) -> Option<&MountPoint> {
        self.0.get()
    }

    /// Whether it has a clone.
    pub(crate) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}
