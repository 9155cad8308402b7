//! Forking, and what a new process must shed.

use std::io;
use std::sync::atomic::AtomicI32;

/// Forks a sibling: a child of this process's parent, which alone can reap it. The kernel stores its
/// id in `pid` before it runs, so no death at any moment loses track of it. True in the new process.
///
/// The caller must be the only thread that is not parked, since no lock is reset.
pub(crate) fn fork_sibling(pid: &AtomicI32) -> io::Result<bool> {
    let flags = libc::c_long::from(libc::CLONE_PARENT | libc::CLONE_PARENT_SETTID | libc::SIGCHLD);
    // SAFETY: without CLONE_VM or a stack this is `fork`, and `pid` is a valid place for an id.
    match unsafe { libc::syscall(libc::SYS_clone, flags, 0usize, pid.as_ptr(), 0usize, 0usize) } {
        -1 => Err(io::Error::last_os_error()),
        child => Ok(child == 0),
    }
}

/// Closes all but the three standard descriptors. Whatever owned one must never use it again.
///
/// # Errors
///
/// If the kernel has no `close_range`, and `/proc` cannot be read.
pub fn close_other_descriptors() -> io::Result<()> {
    // SAFETY: it takes no pointer. No descriptor is opened in a worker, so a stale one stays invalid.
    if unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) } == 0 {
        return Ok(());
    }
    // Linux before 5.9.
    let names = std::fs::read_dir("/proc/self/fd")?.map(|entry| Ok(entry?.file_name()));
    for name in names.collect::<io::Result<Vec<_>>>()? {
        if let Some(descriptor @ 3..) = name.to_str().and_then(|name| name.parse().ok()) {
            // SAFETY: as above.
            unsafe { libc::close(descriptor) };
        }
    }
    Ok(())
}

/// Ends the process without running the exit handlers of the executable, whose `main` never ran.
pub fn exit(code: i32) -> ! {
    // SAFETY: it has no precondition.
    unsafe { libc::_exit(code) }
}

/// Has `handler` called when the process exits normally.
pub(crate) fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is a plain function, which stays valid for as long as it can be called.
    unsafe { libc::atexit(handler) };
}

/// Has `handler` called in the parent after each `fork`. Starting a program does not call it.
pub(crate) fn after_fork(handler: unsafe extern "C" fn()) {
    // SAFETY: as for `at_exit`.
    unsafe { libc::pthread_atfork(None, Some(handler), None) };
}

/// Whether the loader runs this executable in secure mode, as it does a set-user-ID one.
pub(crate) fn is_privileged() -> bool {
    // SAFETY: it has no precondition.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

/// Removes the variables that were meant for the loader. The caller must be the only thread.
pub(crate) fn clear_environment() {
    // SAFETY: no other thread can be reading the environment.
    unsafe { libc::clearenv() };
}

/// Makes `malloc` take address space as it needs it, so that the memory limit means what it says:
/// a second thread would otherwise get an arena that grows by 64 MiB at a time.
pub(crate) fn tune_malloc() {
    #[cfg(target_env = "gnu")]
    // SAFETY: these only set parameters, and no other thread exists yet.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// Uses up the gaps that booting left in the heap. A worker's allocations then lie together on new
/// pages, instead of each copying one of the template's.
pub(crate) fn fill_heap_gaps() {
    #[cfg(target_env = "gnu")]
    // SAFETY: these take no pointer, and what is allocated is never used.
    unsafe {
        libc::malloc_trim(0);
        let top = libc::sbrk(0).addr().saturating_sub(libc::mallinfo().keepcost as usize);
        // Each of the small sizes has free lists of its own.
        for size in [32 << 10, 4 << 10].into_iter().chain((24..=1032).rev().step_by(16)) {
            let most = libc::mallinfo().fordblks as usize / size + 8;
            let from_gap =
                |_: &usize| (1..top).contains(&std::hint::black_box(libc::malloc(size)).addr());
            (0..most).take_while(from_gap).for_each(drop);
        }
    }
}

/// Takes the page faults of a small job's allocations now.
pub(crate) fn touch_heap() {
    std::hint::black_box(vec![1u8; 40 << 10]);
}

/// Keeps the host's time zone from guests. The caller must be the only thread.
pub(crate) fn use_utc() {
    // SAFETY: no other thread can be reading the environment.
    unsafe { std::env::set_var("TZ", "UTC0") };
}

/// Whether `function` is part of the executable, as against a library that it has loaded.
pub(crate) fn is_in_executable(function: extern "C" fn()) -> bool {
    let object_at = |address: usize| {
        let mut found = std::mem::MaybeUninit::<libc::Dl_info>::zeroed();
        // SAFETY: `dladdr` only compares the address, and zeroes are a valid `Dl_info`.
        unsafe {
            libc::dladdr(address as *const _, found.as_mut_ptr());
            found.assume_init().dli_fbase
        }
    };
    // SAFETY: it has no precondition.
    let program_headers = unsafe { libc::getauxval(libc::AT_PHDR) };
    object_at(function as usize) == object_at(program_headers as usize)
}

/// The core that this thread is on.
pub(crate) fn current_core() -> u32 {
    // SAFETY: it has no precondition.
    unsafe { libc::sched_getcpu() as u32 }
}
