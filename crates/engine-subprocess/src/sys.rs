//! The system calls that have no safe wrapper.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::Pid;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// The kernel stamps files with a clock that lags by up to a tick.
pub(crate) const CLOCK_TICK: std::time::Duration = std::time::Duration::from_millis(10);

fn checked(result: libc::c_long) -> io::Result<libc::c_long> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Forks into new `namespaces`, and gives `None` in the child. The caller must be the only thread.
pub(crate) fn fork(namespaces: libc::c_int) -> io::Result<Option<Pid>> {
    let flags = libc::c_long::from(namespaces | libc::SIGCHLD);
    // SAFETY: without CLONE_VM or a stack this is `fork`, and no other thread holds a lock.
    let child = checked(unsafe { libc::syscall(libc::SYS_clone, flags, 0, 0, 0, 0) })?;
    Ok(Pid::from_raw(child as i32))
}

pub(crate) fn unshare(namespaces: libc::c_int) -> io::Result<()> {
    // SAFETY: it takes no pointer, and callers pass only namespaces, never CLONE_FILES.
    checked(unsafe { libc::unshare(namespaces) }.into()).map(drop)
}

pub(crate) fn ignore_signal(signal: libc::c_int, ignored: bool) {
    // SAFETY: neither disposition runs any code.
    unsafe { libc::signal(signal, if ignored { libc::SIG_IGN } else { libc::SIG_DFL }) };
}

/// Blocks SIGCHLD, and returns a descriptor that is readable while it is pending.
pub(crate) fn watch_children() -> io::Result<std::os::fd::OwnedFd> {
    // SAFETY: the set is initialised before it is read, and the new descriptor has no other owner.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        libc::sigaddset(&mut set, libc::SIGCHLD);
        libc::sigprocmask(libc::SIG_BLOCK, &set, std::ptr::null_mut());
        let watch = checked(libc::signalfd(-1, &set, libc::SFD_CLOEXEC).into())?;
        Ok(std::os::fd::FromRawFd::from_raw_fd(watch as RawFd))
    }
}

/// Unblocks every signal.
pub(crate) fn clear_signal_mask() {
    // SAFETY: the set is initialised before it is read.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        libc::sigprocmask(libc::SIG_SETMASK, &set, std::ptr::null_mut());
    }
}

/// Kills or signals every other process of this PID namespace. Does nothing unless this is its init.
pub(crate) fn signal_namespace(signal: libc::c_int) {
    if std::process::id() == 1 {
        // SAFETY: it takes no pointer.
        unsafe { libc::kill(-1, signal) };
    }
}

/// Copies `from` to the number `to`, where it survives `exec`. Nothing may own that number.
pub(crate) fn place(from: BorrowedFd, to: RawFd) -> io::Result<()> {
    // SAFETY: it takes no pointer.
    checked(unsafe { libc::dup2(from.as_raw_fd(), to) }.into()).map(drop)
}

/// Has `prepare` run between the fork and the exec. The caller must be the only thread.
pub(crate) fn before_exec(
    command: &mut Command,
    prepare: impl FnMut() -> io::Result<()> + Send + Sync + 'static,
) {
    // SAFETY: with one thread, the fork leaves no lock held, so any code may run there.
    unsafe { command.pre_exec(prepare) };
}

/// Sets `MOUNT_ATTR_*` flags on a tree of mounts.
pub(crate) fn restrict_mounts(tree: BorrowedFd, flags: u64) -> io::Result<()> {
    let attributes = [flags, 0, 0, 0];
    let how = libc::AT_EMPTY_PATH | libc::AT_RECURSIVE;
    let tree = tree.as_raw_fd();
    let size = size_of_val(&attributes);
    // SAFETY: the path is a C string, and the four words are a `struct mount_attr`.
    checked(unsafe {
        libc::syscall(libc::SYS_mount_setattr, tree, c"".as_ptr(), how, &attributes, size)
    })
    .map(drop)
}

/// The version of Landlock; 0 if the kernel has none.
pub(crate) fn landlock_version() -> i64 {
    // SAFETY: with this flag it reads no pointer.
    unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, 1u32) }.max(0)
}

pub(crate) fn enter_landlock(ruleset: BorrowedFd) -> io::Result<()> {
    // SAFETY: it takes no pointer.
    checked(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0u32) })
        .map(drop)
}

/// Has `malloc` map each block of 16 MiB or more on its own, so that it costs only the pages that
/// are touched. glibc would otherwise raise its thresholds just past the first that is freed.
pub(crate) fn map_large_blocks() {
    #[cfg(target_env = "gnu")]
    // SAFETY: these only set parameters, under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 16 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 32 << 20);
    }
}

/// Registers a descriptor with the current runtime until the result is dropped.
pub(crate) fn watch(file: BorrowedFd, interest: Interest) -> io::Result<AsyncFd<BorrowedFd>> {
    // SAFETY: the borrow keeps the descriptor open, and the same, for as long as the result lives.
    Ok(unsafe { AsyncFd::register_with_interest(file, interest) }?)
}
