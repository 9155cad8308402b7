//! A guest's tree of files, in a mount namespace of its own.

use std::ffi::CString;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use libc::{MOUNT_ATTR_NODEV, MOUNT_ATTR_NOSUID, MOUNT_ATTR_RDONLY};
use rustix::fs::CWD;
use rustix::mount::{self, MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags};
use rustix::process::{getegid, geteuid};

use crate::plan::{self, Entry, Kind, Plan, Report};
use crate::sys;

pub(super) const DEVICES: [&str; 4] = ["/dev/null", "/dev/zero", "/dev/urandom", "/dev/random"];
const LINKS: [(&str, &str); 4] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "fd/0"),
    ("/dev/stdout", "fd/1"),
    ("/dev/stderr", "fd/2"),
];
/// Where the new root is put together. Any folder that every system has will do.
const STAGE: &str = "/dev";
/// Room in scratch for the guest files.
const KIT_BYTES: u64 = 256 << 10;
const KIT_FILES: u64 = 256;
const PLAIN: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV);

/// Replaces this process's root. `control` is a supervisor's socket; the template has none.
pub(super) fn build(plan: &Plan, control: Option<BorrowedFd>) -> io::Result<()> {
    make_private()?;
    rustix::system::sethostname(b"runpen")?;
    let trees: Vec<_> = plan.view.iter().map(copy_tree).collect::<io::Result<_>>()?;
    let devices = DEVICES.map(|path| copy(path.as_ref(), MOUNT_ATTR_RDONLY));

    let bytes = plan.scratch_bytes.saturating_add(KIT_BYTES).min(1 << 60);
    let bytes = bytes + plan.script.as_ref().map_or(0, |script| script.len() as u64);
    let files = plan.files_created.min(1 << 31) + KIT_FILES;
    let scratch = CString::new(format!("size={bytes},nr_inodes={files},mode=755"))?;
    match control.filter(|_| plan.bridged) {
        Some(control) => {
            mount_bridge(control)?;
            mount::mount("tmpfs", staged("/dev"), "tmpfs", PLAIN, &*scratch)?;
        }
        None => {
            mount::mount("tmpfs", STAGE, "tmpfs", PLAIN, &*scratch)?;
            for folder in ["/tmp", "/dev", "/proc"] {
                fs::create_dir(staged(folder))?;
            }
        }
    }
    fs::create_dir(staged("/dev/shm"))?;
    for (path, target) in LINKS {
        symlink(target, staged(path))?;
    }
    for (path, tree) in DEVICES.iter().zip(devices) {
        File::create_new(staged(path))?;
        attach(tree?, &staged(path))?;
    }
    for (entry, tree) in plan.view.iter().zip(trees) {
        place(entry, tree, plan.bridged).map_err(|error| about(entry, error))?;
    }
    if control.is_some() {
        mount_proc(&staged("/proc"))?;
    }
    pivot()
}

/// The steps of [`build`] that a container's own confinement may refuse.
pub(super) fn probe() -> io::Result<()> {
    make_private()?;
    let null = copy("/dev/null".as_ref(), MOUNT_ATTR_RDONLY)?;
    mount::mount("tmpfs", STAGE, "tmpfs", PLAIN, None)?;
    File::create_new(staged("/null"))?;
    attach(null, &staged("/null"))?;
    fs::create_dir(staged("/proc"))?;
    mount_proc(&staged("/proc"))?;
    pivot()
}

fn staged(path: impl AsRef<Path>) -> PathBuf {
    Path::new(STAGE).join(path.as_ref().strip_prefix("/").unwrap_or(path.as_ref()))
}

fn about(entry: &Entry, error: io::Error) -> io::Error {
    io::Error::other(format!("cannot mount {}: {error}", entry.guest.display()))
}

fn make_private() -> io::Result<()> {
    Ok(mount::mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?)
}

fn copy_tree(entry: &Entry) -> io::Result<Option<OwnedFd>> {
    let flags = match entry.kind {
        Kind::Link => return Ok(None),
        Kind::File | Kind::Folder => MOUNT_ATTR_NODEV | MOUNT_ATTR_RDONLY,
        Kind::WritableFolder | Kind::OwnFolder => MOUNT_ATTR_NODEV,
    };
    let tree = copy(&entry.source, flags).and_then(|tree| same_folder(entry, tree));
    tree.map(Some).map_err(|error| about(entry, error))
}

/// `folder`, if it is the one that the host meant.
pub(super) fn same_folder(entry: &Entry, folder: OwnedFd) -> io::Result<OwnedFd> {
    if let Some(identity) = entry.identity {
        let found = rustix::fs::fstat(&folder)?;
        if (found.st_dev, found.st_ino) != identity {
            return Err(io::Error::other("another folder has taken its place"));
        }
    }
    Ok(folder)
}

fn copy(source: &Path, flags: u64) -> io::Result<OwnedFd> {
    let how = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC;
    let tree = mount::open_tree(CWD, source, how | OpenTreeFlags::AT_RECURSIVE)?;
    sys::restrict_mounts(tree.as_fd(), flags | MOUNT_ATTR_NOSUID)?;
    Ok(tree)
}

fn attach(tree: OwnedFd, at: &Path) -> io::Result<()> {
    Ok(mount::move_mount(tree, "", CWD, at, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)?)
}

/// The bridge supplies each entry's place itself.
fn place(entry: &Entry, tree: Option<OwnedFd>, bridged: bool) -> io::Result<()> {
    let at = staged(&entry.guest);
    if !bridged && at.symlink_metadata().is_err() {
        fs::create_dir_all(at.parent().unwrap_or(&at))?;
        match entry.kind {
            Kind::Link => symlink(&entry.source, &at)?,
            Kind::File => drop(File::create_new(&at)?),
            _ => fs::create_dir(&at)?,
        }
    }
    tree.map_or(Ok(()), |tree| attach(tree, &at))
}

fn mount_bridge(control: BorrowedFd) -> io::Result<()> {
    let mount = || {
        let device = File::options().read(true).write(true).open("/dev/fuse")?;
        let number = device.as_raw_fd();
        let user = geteuid().as_raw();
        let group = getegid().as_raw();
        let options = format!("fd={number},rootmode=40000,user_id={user},group_id={group}");
        mount::mount("runpen", STAGE, "fuse", PLAIN, &*CString::new(options)?)?;
        plan::send(control, &Report::Fuse, &[device.as_fd()])
    };
    mount().map_err(|error: io::Error| {
        io::Error::other(format!("this run's files need FUSE, and /dev/fuse is unusable: {error}"))
    })
}

fn mount_proc(at: &Path) -> io::Result<()> {
    let flags = PLAIN | MountFlags::NOEXEC | MountFlags::RDONLY;
    Ok(mount::mount("proc", at, "proc", flags, c"subset=pid")?)
}

fn pivot() -> io::Result<()> {
    std::env::set_current_dir(STAGE)?;
    rustix::process::pivot_root(".", ".")?;
    mount::unmount(".", mount::UnmountFlags::DETACH)?;
    std::env::set_current_dir("/")
}
