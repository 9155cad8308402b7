//! The system calls that a guest may make. Any other fails with `ENOSYS`, as on an older kernel.

use libc::*;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

use super::rules::GOVERNS_SOCKETS;
use crate::settings::Confinement;
use crate::sys;

const SYS_FCHMODAT2: c_long = 452;

#[rustfmt::skip]
const ALLOWED: &[c_long] = &[
    // Descriptors.
    SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_preadv, SYS_pwritev,
    SYS_preadv2, SYS_pwritev2, SYS_lseek, SYS_close, SYS_close_range, SYS_dup, SYS_dup3, SYS_fcntl,
    SYS_ioctl, SYS_flock, SYS_fsync, SYS_fdatasync, SYS_pipe2, SYS_splice, SYS_tee,
    SYS_copy_file_range,
    // Files. Landlock and the mounts say which.
    SYS_openat, SYS_fstat, SYS_newfstatat, SYS_statx, SYS_statfs, SYS_fstatfs, SYS_faccessat,
    SYS_faccessat2, SYS_getdents64, SYS_getcwd, SYS_chdir, SYS_fchdir, SYS_mkdirat, SYS_mknodat,
    SYS_unlinkat, SYS_renameat, SYS_renameat2, SYS_linkat, SYS_symlinkat, SYS_readlinkat,
    SYS_truncate, SYS_ftruncate, SYS_fallocate, SYS_umask, SYS_fchmod, SYS_fchmodat, SYS_FCHMODAT2,
    SYS_fchown, SYS_fchownat, SYS_utimensat, SYS_getxattr, SYS_lgetxattr, SYS_fgetxattr,
    SYS_listxattr, SYS_llistxattr, SYS_flistxattr, SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr,
    SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr, SYS_inotify_init1, SYS_inotify_add_watch,
    SYS_inotify_rm_watch,
    // Memory. `memfd_create` and System V segments are left out: no limit would count them.
    SYS_brk, SYS_mmap, SYS_mprotect, SYS_mremap, SYS_munmap, SYS_madvise, SYS_msync, SYS_membarrier,
    SYS_pkey_alloc, SYS_pkey_free, SYS_pkey_mprotect,
    // Processes and threads. `clone3` is left out, since a filter cannot read its flags.
    SYS_clone, SYS_execve, SYS_execveat, SYS_exit, SYS_exit_group, SYS_wait4, SYS_waitid,
    SYS_pidfd_open, SYS_futex, SYS_set_robust_list, SYS_set_tid_address, SYS_rseq, SYS_prctl,
    SYS_getpid, SYS_getppid, SYS_gettid, SYS_getpgid, SYS_setpgid, SYS_getsid, SYS_setsid,
    SYS_prlimit64, SYS_getrusage, SYS_times, SYS_getpriority, SYS_setpriority, SYS_getcpu,
    SYS_sched_yield, SYS_sched_getaffinity, SYS_sched_setaffinity, SYS_sched_getparam,
    SYS_sched_getscheduler, SYS_sched_get_priority_max, SYS_sched_get_priority_min,
    // Identity. With no capability, these change nothing.
    SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid, SYS_getresuid, SYS_getresgid, SYS_getgroups,
    SYS_setuid, SYS_setgid, SYS_setresuid, SYS_setresgid, SYS_capget, SYS_uname, SYS_sysinfo,
    // Signals. Landlock or the PID namespace says to whom.
    SYS_kill, SYS_tgkill, SYS_tkill, SYS_pidfd_send_signal, SYS_rt_sigaction, SYS_rt_sigprocmask,
    SYS_rt_sigreturn, SYS_rt_sigpending, SYS_rt_sigsuspend, SYS_rt_sigtimedwait, SYS_sigaltstack,
    SYS_signalfd4, SYS_restart_syscall,
    // Time, waiting and random numbers.
    SYS_clock_gettime, SYS_clock_getres, SYS_clock_nanosleep, SYS_gettimeofday, SYS_nanosleep,
    SYS_getitimer, SYS_setitimer, SYS_timer_create, SYS_timer_settime, SYS_timer_gettime,
    SYS_timer_delete, SYS_timerfd_create, SYS_timerfd_settime, SYS_timerfd_gettime, SYS_ppoll,
    SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_epoll_pwait2, SYS_eventfd2,
    SYS_getrandom,
    // Sockets between a guest's own processes: asyncio, multiprocessing, Node's children.
    SYS_socket, SYS_socketpair, SYS_bind, SYS_listen, SYS_accept, SYS_accept4, SYS_connect,
    SYS_shutdown, SYS_sendto, SYS_recvfrom, SYS_sendmsg, SYS_recvmsg, SYS_getsockname,
    SYS_getpeername, SYS_getsockopt, SYS_setsockopt,
    // A fork of the template joins its namespaces, then gives up the capability that this needs.
    SYS_setns, SYS_capset, SYS_landlock_restrict_self,
];

/// The older spellings, which newer architectures lack.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const OLDER: &[c_long] = &[
    SYS_open, SYS_creat, SYS_stat, SYS_lstat, SYS_access, SYS_pipe, SYS_dup2, SYS_getdents,
    SYS_mkdir, SYS_rmdir, SYS_unlink, SYS_rename, SYS_link, SYS_symlink, SYS_readlink, SYS_chmod,
    SYS_chown, SYS_lchown, SYS_fork, SYS_vfork, SYS_arch_prctl, SYS_getpgrp, SYS_getrlimit,
    SYS_setrlimit, SYS_alarm, SYS_pause, SYS_time, SYS_poll, SYS_select, SYS_epoll_create,
    SYS_epoll_wait, SYS_eventfd, SYS_sendfile, SYS_fadvise64,
];
#[cfg(not(target_arch = "x86_64"))]
const OLDER: &[c_long] = &[];

/// Calls that take a mode, with its index, and the index of the flags that say whether it counts.
const WITH_MODE: &[(c_long, u8, Option<u8>)] = &[
    (SYS_openat, 3, Some(2)),
    (SYS_mknodat, 2, None),
    (SYS_fchmod, 1, None),
    (SYS_fchmodat, 2, None),
    (SYS_FCHMODAT2, 2, None),
    #[cfg(target_arch = "x86_64")]
    (SYS_open, 2, Some(1)),
    #[cfg(target_arch = "x86_64")]
    (SYS_creat, 1, None),
    #[cfg(target_arch = "x86_64")]
    (SYS_chmod, 1, None),
];

/// Landlock does not govern these, so in the host's own tree they would reach the host's files.
#[rustfmt::skip]
const NEED_OWN_ROOT: &[c_long] = &[
    SYS_fchmod, SYS_fchmodat, SYS_FCHMODAT2, SYS_fchown, SYS_fchownat, SYS_inotify_add_watch,
    #[cfg(target_arch = "x86_64")] SYS_chmod,
    #[cfg(target_arch = "x86_64")] SYS_chown,
    #[cfg(target_arch = "x86_64")] SYS_lchown,
];

/// These fail as on a file system that lacks them, so programs fall back. One claims disk at once,
/// and the others set access lists.
#[rustfmt::skip]
const UNSUPPORTED: &[c_long] = &[
    SYS_fallocate, SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_removexattr, SYS_lremovexattr,
    SYS_fremovexattr,
];
const IOCTLS: &[Ioctl] =
    &[TCGETS, TCGETS2, TIOCGWINSZ, TIOCGPGRP, FIONREAD, FIONBIO, FIOCLEX, FIONCLEX];

/// A call, and tests on its arguments that must all hold.
type Match = (c_long, Vec<(u8, SeccompCmpOp, u64)>);

/// The filters in the order to install them: the allow-list, which forbids more, comes last.
pub(super) fn compile(confinement: Confinement) -> Result<Vec<BpfProgram>, BackendError> {
    if confinement == Confinement::Unconfined {
        return Ok(Vec::new());
    }
    let fail = |errno: c_int| SeccompAction::Errno(errno as u32);
    let other_ioctl = IOCTLS.iter().map(|&known| (1, SeccompCmpOp::Ne, known as u32 as u64));
    let unsupported = always(UNSUPPORTED).chain([(SYS_ioctl, other_ioctl.collect())]);
    Ok(vec![
        filter(refused(confinement), fail(EPERM), SeccompAction::Allow)?,
        filter(unsupported, fail(EOPNOTSUPP), SeccompAction::Allow)?,
        filter(always(ALLOWED).chain(always(OLDER)), SeccompAction::Allow, fail(ENOSYS))?,
    ])
}

fn always(calls: &[c_long]) -> impl Iterator<Item = Match> {
    calls.iter().map(|&call| (call, Vec::new()))
}

fn refused(confinement: Confinement) -> Vec<Match> {
    let has = |index, bits: c_int| (index, SeccompCmpOp::MaskedEq(bits as u64), bits as u64);
    let is_not = |index, value: c_int| (index, SeccompCmpOp::Ne, value as u64);
    let mut refused = vec![
        (SYS_socket, vec![is_not(0, AF_UNIX)]),
        (SYS_socketpair, vec![is_not(0, AF_UNIX)]),
        (SYS_setpriority, vec![is_not(0, PRIO_PROCESS as c_int)]),
    ];
    let namespaces = [CLONE_NEWUSER, CLONE_NEWNS, CLONE_NEWPID, CLONE_NEWNET, CLONE_PARENT];
    refused.extend(namespaces.map(|flag| (SYS_clone, vec![has(0, flag)])));
    for &(call, mode, flags) in WITH_MODE {
        for set_id in [S_ISUID, S_ISGID].map(|bit| has(mode, bit as c_int)) {
            let creates = |flag| flags.map(|index| has(index, flag));
            let tests = |flag| [set_id.clone()].into_iter().chain(creates(flag)).collect();
            refused.extend([O_CREAT, O_TMPFILE].map(|flag| (call, tests(flag))));
        }
    }
    if sys::landlock_version() < GOVERNS_SOCKETS {
        // Even one of a pair can send to a host's socket, unless it is a stream.
        refused.extend([(SYS_socket, Vec::new()), (SYS_socketpair, vec![has(1, SOCK_DGRAM)])]);
    }
    if !confinement.has_namespaces() {
        refused.extend(always(NEED_OWN_ROOT));
        // Only by descriptor, and only on the caller itself.
        refused.push((SYS_utimensat, vec![is_not(1, 0)]));
        refused.push((SYS_setpriority, vec![is_not(1, 0)]));
        refused
            .extend([SYS_prlimit64, SYS_sched_setaffinity].map(|call| (call, vec![is_not(0, 0)])));
    }
    refused
}

fn filter(
    matches: impl IntoIterator<Item = Match>,
    action: SeccompAction,
    otherwise: SeccompAction,
) -> Result<BpfProgram, BackendError> {
    let (mut rules, mut whole) = (std::collections::BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for (call, tests) in matches {
        if tests.is_empty() {
            whole.push((call, Vec::new()));
            continue;
        }
        // The only pointer that is tested is the path of `utimensat`.
        let width = || match call == SYS_utimensat {
            true => SeccompCmpArgLen::Qword,
            false => SeccompCmpArgLen::Dword,
        };
        let test = |(index, how, value)| SeccompCondition::new(index, width(), how, value);
        let tests = tests.into_iter().map(test).collect::<Result<_, _>>()?;
        rules.entry(call).or_default().push(SeccompRule::new(tests)?);
    }
    rules.extend(whole);
    SeccompFilter::new(rules, otherwise, action, std::env::consts::ARCH.try_into()?)?.try_into()
}
