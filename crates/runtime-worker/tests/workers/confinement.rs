//! What native code in a worker cannot do. Each attempt aims at something that the test has made.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use runtime_core::{Outcome, Value};

use crate::probe::{MIB, args, memory, runtime, step, value};

/// Set in the host only.
static CANARY: AtomicBool = AtomicBool::new(false);

/// Runs in the worker. A system call gives its errno, or 0.
pub(crate) fn attempt(name: &str, input: &Value) -> Value {
    let number = input.as_i64().unwrap_or(0);
    let path = CString::new(input.as_str().unwrap_or("")).unwrap();
    let (mut buffer, none) = ([0u64; 32], 0usize);
    let buffer = buffer.as_mut_ptr();
    // SAFETY: each pointer is null, a C string, or a zeroed buffer larger than what the call uses.
    let status = unsafe {
        use libc::*;
        match name {
            "canary" => return CANARY.load(Relaxed).into(),
            "malloc" => return (!std::hint::black_box(malloc(number as usize)).is_null()).into(),
            "random" => {
                assert_eq!(getrandom(buffer.cast(), 8, 0), 8);
                return (*buffer).into();
            }
            "open" => open(path.as_ptr(), O_RDONLY).into(),
            "openat2" => syscall(SYS_openat2, AT_FDCWD, path.as_ptr(), buffer, 24usize),
            "stat" => stat(path.as_ptr(), buffer.cast()).into(),
            "unlink" => unlink(path.as_ptr()).into(),
            "execve" => syscall(SYS_execve, path.as_ptr(), buffer, buffer),
            "execveat" => syscall(SYS_execveat, AT_FDCWD, path.as_ptr(), buffer, buffer, 0),
            "socket" => socket(AF_UNIX, SOCK_STREAM, 0).into(),
            "socketpair" => socketpair(AF_UNIX, SOCK_STREAM, 0, buffer.cast()).into(),
            "memfd" => memfd_create(c"probe".as_ptr(), 0).into(),
            "io_uring" => syscall(SYS_io_uring_setup, 1, buffer),
            "clone3" => syscall(SYS_clone3, none, none),
            "fork" => match fork() {
                0 => _exit(0),
                child => child.into(),
            },
            "setrlimit" => setrlimit(RLIMIT_AS, buffer.cast()).into(),
            "outlive" => prctl(PR_SET_PDEATHSIG, none).into(),
            "advise" => madvise(std::ptr::null_mut(), 0, MADV_MERGEABLE).into(),
            "kill" => kill(number as i32, 0).into(),
            "tgkill" => syscall(SYS_tgkill, number, number, 0),
            "pidfd" => syscall(SYS_pidfd_open, number, 0),
            "peek" => syscall(SYS_process_vm_readv, number, none, none, none, none, none),
            "write" => write(number as i32, buffer.cast(), 0) as i64,
            "map shared" => {
                let flags = MAP_SHARED | MAP_ANONYMOUS;
                mmap(std::ptr::null_mut(), number as usize, PROT_WRITE, flags, -1, 0) as i64
            }
            other => panic!("no program {other}"),
        }
    };
    if status == -1 { std::io::Error::last_os_error().raw_os_error().into() } else { 0.into() }
}

#[tokio::test]
async fn the_filter_refuses_files_sockets_programs_and_signals() {
    let (runtime, file) = (runtime(), tempfile::NamedTempFile::new().unwrap());
    let path = Value::from(file.path().to_str().unwrap());
    let host = Value::from(std::process::id());
    for (input, names) in [
        (&path, "open openat2 stat unlink execve execveat"),
        (&Value::Null, "socket socketpair memfd io_uring fork clone3 setrlimit outlive advise"),
        (&host, "kill tgkill pidfd peek"),
    ] {
        for name in names.split(' ') {
            assert_eq!(value(&runtime, name, input.clone()).await, libc::EPERM.into(), "{name}");
        }
    }
}

#[tokio::test]
async fn a_worker_has_none_of_the_hosts_memory_environment_or_descriptors() {
    CANARY.store(true, Relaxed);
    // Unlike Rust's own descriptors, a duplicate survives an exec.
    let leaky = rustix::io::dup(tempfile::tempfile().unwrap()).unwrap();
    let runtime = runtime();
    assert_eq!(value(&runtime, "canary", 0).await, false.into());
    assert_eq!(value(&runtime, "environment", 0).await, 0.into());
    assert_eq!(value(&runtime, "write", 2).await, 0.into());
    for descriptor in (3..12).chain([leaky.as_raw_fd()]) {
        assert_eq!(value(&runtime, "write", descriptor).await, libc::EBADF.into());
    }
}

#[tokio::test]
async fn each_run_has_a_new_process_and_new_randomness() {
    let runtime = runtime();
    assert_eq!(value(&runtime, "prepared", 0).await, true.into());
    assert_eq!(value(&runtime, "jobs", 0).await, 1.into());
    assert_ne!(value(&runtime, "pids", 0).await, value(&runtime, "pids", 0).await);
    assert_ne!(value(&runtime, "random", 0).await, value(&runtime, "random", 0).await);
}

#[tokio::test]
async fn the_memory_limit_covers_every_way_to_allocate() {
    let runtime = runtime();
    let ask = async |name, mib: usize, limit: usize| {
        step(&runtime, args(name, (mib * MIB) as u64).limits(memory(limit * MIB))).await
    };
    assert_eq!(ask("allocate", 30, 32).await.value, Some((30 * MIB as u64).into()));
    assert_eq!(ask("malloc", 40, 32).await.value, Some(false.into()));
    assert_eq!(ask("map shared", 40, 32).await.value, Some(libc::ENOMEM.into()));
    assert_eq!(ask("malloc", 40, 64).await.value, Some(true.into()));
    assert_eq!(ask("allocate", 40, 64).await.outcome, Outcome::OutOfMemory);
    assert_eq!(ask("fill reserved", 0, 32).await.outcome, Outcome::OutOfMemory);
}
