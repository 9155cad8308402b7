//! File trees, and the guest's view of them.
//!
//! A [`Mount`] is one tree. The [`Resolver`] says which mount owns a path, and [`Files`] is the
//! whole namespace as a guest sees it, with links, modes and quotas applied.

mod changes;
mod content;
mod disk;
mod errno;
mod guard;
mod locks;
mod memory;
mod mount;
mod overlay;
mod resolver;
mod store;
mod time;

pub use changes::{Change, ChangeKind, CommitError, Flaw};
pub use disk::DiskMount;
pub use errno::{Errno, FsResult};
pub use locks::LockKind;
pub use memory::MemoryMount;
pub use mount::{Attributes, DirEntry, FileKind, Metadata, Mount, MountFile, OpenOptions};
pub use overlay::Overlay;
pub(crate) use overlay::{Author, Call, Group, Identity, RunningCall};
pub use resolver::{Mode, MountPoint, Resolver};
pub use store::{ApplyOptions, ChangeSet, ChangeStore, Recovery, SavedMount, StoreError};
pub use time::{nanos_of, time_from_nanos};

pub use crate::bridge::{Files, Handle};
