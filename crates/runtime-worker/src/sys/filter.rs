//! The system calls that a worker may make. Any other fails with `EPERM`.

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

/// Allowed with any arguments.
const ALLOWED: &[libc::c_long] = &[
    // The channel's socket, which is the only descriptor: bells and last words.
    libc::SYS_read,
    libc::SYS_write,
    libc::SYS_writev,
    // Allocators. The host limits the size of the address space.
    libc::SYS_brk,
    libc::SYS_mmap,
    libc::SYS_mprotect,
    libc::SYS_mremap,
    libc::SYS_munmap,
    // Guests' clocks, sleeps and random numbers.
    libc::SYS_clock_getres,
    libc::SYS_clock_gettime,
    libc::SYS_clock_nanosleep,
    libc::SYS_getrandom,
    libc::SYS_gettimeofday,
    libc::SYS_nanosleep,
    // Waiting for the host.
    libc::SYS_getcpu,
    libc::SYS_sched_yield,
    // Being interrupted, and `abort`.
    libc::SYS_getpid,
    libc::SYS_restart_syscall,
    libc::SYS_rt_sigprocmask,
    libc::SYS_rt_sigreturn,
    libc::SYS_exit,
    libc::SYS_exit_group,
];

/// Allowed if the argument at this index has one of these values.
const RESTRICTED: &[(libc::c_long, u8, &[libc::c_int])] = &[
    // Allocators. Other advice reaches further, as far as taking pages offline.
    (libc::SYS_madvise, 2, &[libc::MADV_DONTNEED, libc::MADV_FREE, libc::MADV_POPULATE_WRITE]),
    // Locks and timed waits, within the process and without priority inheritance.
    (
        libc::SYS_futex,
        1,
        &[
            libc::FUTEX_PRIVATE_FLAG | libc::FUTEX_WAIT,
            libc::FUTEX_PRIVATE_FLAG | libc::FUTEX_WAIT_BITSET,
            libc::FUTEX_PRIVATE_FLAG | libc::FUTEX_WAKE,
        ],
    ),
];

/// The filter for this machine's architecture. A call through another one kills the process.
pub(crate) fn compile() -> Result<BpfProgram, BackendError> {
    let mut rules: Vec<_> = ALLOWED.iter().map(|&call| (call, Vec::new())).collect();
    for &(call, index, values) in RESTRICTED {
        let rule = |&value| {
            let width = SeccompCmpArgLen::Dword;
            let equal = SeccompCmpOp::Eq;
            SeccompRule::new(vec![SeccompCondition::new(index, width, equal, value as u64)?])
        };
        rules.push((call, values.iter().map(rule).collect::<Result<_, _>>()?));
    }
    let refuse = SeccompAction::Errno(libc::EPERM as u32);
    let machine = std::env::consts::ARCH;
    SeccompFilter::new(
        rules.into_iter().collect(),
        refuse,
        SeccompAction::Allow,
        machine.try_into()?,
    )?
    .try_into()
}
