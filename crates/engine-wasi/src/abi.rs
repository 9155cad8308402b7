//! What the guest's C library and the host agree on. The build script shares this file.

use lang_python::local_time::Tm;

/// Where the guest finds its standard library.
pub(crate) const HOME: &str = "/.python";

/// The guest's C stack, which is the start of its memory so that an overflow traps.
pub(crate) const STACK_BYTES: usize = 4 << 20;
/// After the stack: room for what a C function returns a static pointer to.
pub(crate) const STATIC_BUFFER: u32 = STACK_BYTES as u32;
pub(crate) const STATIC_BUFFER_BYTES: usize = 512;

macro_rules! syscalls {
    ($($call:ident = $($symbol:literal)|+,)*) => {
        /// A C function that the host serves. The linker turns each into a call of the one import.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Syscall { $($call),* }

        /// Each call, at the index of its number, with the symbols that it replaces.
        pub(crate) const SYSCALLS: &[(Syscall, &[&str])] = &[$((Syscall::$call, &[$($symbol),+])),*];
    };
}

syscalls! {
    Call = "runpen_call", Take = "runpen_take", Refuel = "runpen_refuel", LinuxErrno = "runpen_linux_errno",
    SqliteLock = "unixLock" | "dotlockLock", SqliteUnlock = "unixUnlock" | "dotlockUnlock",
    SqliteReserved = "unixCheckReservedLock" | "dotlockCheckReservedLock",
    SqliteRead = "unixRead", SqliteWrite = "unixWrite", SqliteSize = "unixFileSize",
    SqliteFailure = "runpen_sqlite_failure",
    SqliteCause = "runpen_sqlite_cause", SqliteConvertTime = "runpen_convert_time",
    SetZone = "runpen_set_zone", LocalTime = "localtime_r", UniversalTime = "gmtime_r",
    MakeTime = "mktime", FormatTime = "wcsftime", CpuTime = "runpen_cpu_time",
    HasWriters = "runpen_has_writers",
    Open = "open", OpenNoMode = "__wasilibc_open_nomode", OpenAt = "openat", Close = "close",
    Read = "read", Write = "write", ReadAt = "pread", WriteAt = "pwrite",
    Seek = "lseek", Tell = "__wasilibc_tell", Sync = "fsync" | "fdatasync",
    Truncate = "truncate", TruncateFile = "ftruncate", Control = "fcntl",
    Stat = "stat", StatLink = "lstat", StatAt = "fstatat", StatFile = "fstat",
    Access = "access", AccessAt = "faccessat", RealPath = "realpath",
    OpenDir = "opendir", ReadDir = "readdir", CloseDir = "closedir",
    MakeDir = "mkdir", MakeDirAt = "mkdirat", RemoveDir = "rmdir", Unlink = "unlink", UnlinkAt = "unlinkat",
    Rename = "rename", RenameAt = "renameat", Symlink = "symlink", SymlinkAt = "symlinkat",
    ReadLink = "readlink", ReadLinkAt = "readlinkat", SetTimesAt = "utimensat", SetFileTimes = "futimens",
    ChangeDir = "chdir", GetDir = "getcwd",
    Clock = "clock_gettime", ClockResolution = "clock_getres", Time = "time", TimeOfDay = "gettimeofday",
    ClockSleep = "clock_nanosleep", Sleep = "nanosleep", Hang = "pthread_cond_wait", Select = "select",
    Entropy = "getentropy" | "__wasilibc_random", SqliteEntropy = "unixRandomness", ErrorText = "strerror", Exit = "_Exit" | "_exit",
    IsTerminal = "isatty", Advise = "posix_fadvise",
    Unsupported = "link" | "utimes" | "ioctl" | "poll" | "socket" | "bind" | "listen" | "accept" | "accept4"
        | "connect" | "shutdown" | "getsockname" | "getpeername" | "getsockopt" | "setsockopt"
        | "recv" | "recvfrom" | "send" | "sendto",
    NoSuchHost = "getaddrinfo",
}

macro_rules! errnos {
    ($($name:ident)*) => { &[("", 0), $((stringify!($name), libc::$name)),*] };
}

/// Each errno's name and Linux number, at the index of its WASI number.
pub(crate) const ERRNOS: &[(&str, i32)] = errnos! {
    E2BIG EACCES EADDRINUSE EADDRNOTAVAIL EAFNOSUPPORT EAGAIN EALREADY EBADF EBADMSG EBUSY ECANCELED
    ECHILD ECONNABORTED ECONNREFUSED ECONNRESET EDEADLK EDESTADDRREQ EDOM EDQUOT EEXIST EFAULT EFBIG
    EHOSTUNREACH EIDRM EILSEQ EINPROGRESS EINTR EINVAL EIO EISCONN EISDIR ELOOP EMFILE EMLINK EMSGSIZE
    EMULTIHOP ENAMETOOLONG ENETDOWN ENETRESET ENETUNREACH ENFILE ENOBUFS ENODEV ENOENT ENOEXEC ENOLCK
    ENOLINK ENOMEM ENOMSG ENOPROTOOPT ENOSPC ENOSYS ENOTCONN ENOTDIR ENOTEMPTY ENOTRECOVERABLE ENOTSOCK
    ENOTSUP ENOTTY ENXIO EOVERFLOW EOWNERDEAD EPERM EPIPE EPROTO EPROTONOSUPPORT EPROTOTYPE ERANGE EROFS
    ESPIPE ESRCH ESTALE ETIMEDOUT ETXTBSY EXDEV
};

/// The WASI number of a Linux errno.
pub(crate) fn wasi_errno(linux: i32) -> u32 {
    ERRNOS.iter().position(|&(_, number)| number == linux).unwrap_or(0) as u32
}

/// The Linux number of a WASI errno.
pub(crate) fn linux_errno(wasi: i64) -> i64 {
    ERRNOS.get(wasi as usize).map_or(wasi, |&(_, number)| number.into())
}

/// `O_CREAT` in the flags of `open`.
pub(crate) const O_CREAT: i64 = 0x1000;

/// wasi-libc's `struct stat`. The times of access, modification and status change are
/// nanoseconds since the epoch.
pub(crate) fn stat_struct(
    mode: u32,
    device: u64,
    inode: u64,
    size: u64,
    times: [i128; 3],
) -> [u8; 120] {
    const BLOCK_BYTES: u64 = 8192;
    let words = [device, inode, 1, mode.into(), 0, 0, size, BLOCK_BYTES, size.div_ceil(512)];
    let mut stat = [0; 120];
    stat[..72].copy_from_slice(words.map(u64::to_le_bytes).as_flattened());
    stat[72..].copy_from_slice(times.map(timespec_struct).as_flattened());
    stat
}

/// wasi-libc's `struct timespec`.
pub(crate) fn timespec_struct(nanos: i128) -> [u8; 16] {
    const SECOND: i128 = 1_000_000_000;
    (nanos.rem_euclid(SECOND) << 64 | i128::from(nanos.div_euclid(SECOND) as u64)).to_le_bytes()
}

/// How much of wasi-libc's `struct tm` is used.
pub(crate) const TM_BYTES: usize = 44;

/// wasi-libc's `struct tm`, with the name of its zone at the address `zone`.
pub(crate) fn tm_struct(time: &Tm, zone: u32) -> Vec<u8> {
    let Tm { year, month, day, hour, minute, second, weekday, year_day, is_dst, offset, .. } =
        *time;
    [second, minute, hour, day, month, year, weekday, year_day, is_dst, offset, zone as i32]
        .map(i32::to_le_bytes)
        .concat()
}

/// The reverse of [`tm_struct`].
pub(crate) fn read_tm(bytes: &[u8; TM_BYTES]) -> (Tm, u32) {
    let [second, minute, hour, day, month, year, weekday, year_day, is_dst, offset, address] =
        std::array::from_fn(|index| i32::from_le_bytes(bytes.as_chunks().0[index]));
    let zone = String::new();
    let time =
        Tm { year, month, day, hour, minute, second, weekday, year_day, is_dst, offset, zone };
    (time, address as u32)
}

/// ASCII text as a string of `wchar_t`, with its terminator.
pub(crate) fn wide_text(text: &[u8]) -> Vec<u8> {
    text.iter().chain(&[0]).flat_map(|&byte| u32::from(byte).to_le_bytes()).collect()
}

/// wasi-libc's `struct dirent`, from the type bits of `st_mode`. A listing has no inodes.
pub(crate) fn dirent_struct(mode: u32, name: &[u8]) -> Vec<u8> {
    let kind = match mode {
        libc::S_IFDIR => 3,
        libc::S_IFREG => 4,
        libc::S_IFLNK => 7,
        _ => 2,
    };
    [&[0; 8][..], &[kind], &name[..name.len().min(255)], &[0]].concat()
}
