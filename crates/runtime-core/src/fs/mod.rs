//! File trees, and the guest's view of them.
//!
//! A [`Mount`] is one tree. The [`Resolver`] says which mount owns a path, and [`Files`] is the
//! whole namespace as a guest sees it, with links, modes and quotas applied.

mod disk;
mod errno;
mod locks;
mod memory;
mod mount;
mod overlay;
mod resolver;
mod time;

pub use disk::DiskMount;
pub use errno::{Errno, FsResult};
pub use locks::LockKind;
pub use memory::MemoryMount;
pub use mount::{Attributes, DirEntry, FileKind, Metadata, Mount, MountFile, OpenOptions};
pub use overlay::{Change, ChangeKind, CommitError, Overlay};
pub use resolver::{Mode, MountPoint, Resolver};
pub use time::{nanos_of, time_from_nanos};

pub use crate::bridge::{Files, Handle};
