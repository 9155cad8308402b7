//! The errors of file operations.

use std::{fmt, io};

/// The result of a file operation.
pub type FsResult<T> = Result<T, Errno>;

macro_rules! errnos {
    ($($name:ident = $code:literal $message:literal,)*) => {
        /// Why a file operation failed. It carries no path, so none of the host's can leak.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        pub enum Errno {
            $(#[doc = $message] $name = $code,)*
        }

        impl Errno {
            /// Every errno.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// The symbol, such as `ENOENT`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$name => stringify!($name),)* }
            }

            /// The text that Linux gives it.
            pub fn message(self) -> &'static str {
                match self { $(Self::$name => $message,)* }
            }

            /// The number that the host gives it, which need not be the guest's.
            fn host_code(self) -> i32 {
                match self { $(Self::$name => libc::$name,)* }
            }
        }
    };
}

errnos! {
    EPERM = 1 "Operation not permitted",
    ENOENT = 2 "No such file or directory",
    EIO = 5 "Input/output error",
    EBADF = 9 "Bad file descriptor",
    EACCES = 13 "Permission denied",
    EBUSY = 16 "Device or resource busy",
    EEXIST = 17 "File exists",
    EXDEV = 18 "Invalid cross-device link",
    ENOTDIR = 20 "Not a directory",
    EISDIR = 21 "Is a directory",
    EINVAL = 22 "Invalid argument",
    ENFILE = 23 "Too many open files in system",
    EMFILE = 24 "Too many open files",
    EFBIG = 27 "File too large",
    ENOSPC = 28 "No space left on device",
    ESPIPE = 29 "Illegal seek",
    EROFS = 30 "Read-only file system",
    EPIPE = 32 "Broken pipe",
    ENAMETOOLONG = 36 "File name too long",
    ENOLCK = 37 "No locks available",
    ENOSYS = 38 "Function not implemented",
    ENOTEMPTY = 39 "Directory not empty",
    ELOOP = 40 "Too many levels of symbolic links",
    ENOTSUP = 95 "Operation not supported",
    ESTALE = 116 "Stale file handle",
    EDQUOT = 122 "Disk quota exceeded",
}

impl Errno {
    /// The number that guests know it by, which is that of x86-64 Linux on every host.
    pub fn code(self) -> i32 {
        self as i32
    }

    /// The errno with this [number](Self::code), or `EIO`.
    pub fn from_code(code: i32) -> Self {
        Self::ALL.iter().copied().find(|errno| errno.code() == code).unwrap_or(Self::EIO)
    }
}

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Self {
        match (error.raw_os_error(), error.kind()) {
            (Some(code), _) => {
                Self::ALL.iter().copied().find(|it| it.host_code() == code).unwrap_or(Self::EIO)
            }
            (None, io::ErrorKind::NotFound) => Self::ENOENT,
            (None, io::ErrorKind::PermissionDenied) => Self::EACCES,
            (None, io::ErrorKind::InvalidInput) => Self::EINVAL,
            (None, _) => Self::EIO,
        }
    }
}

impl From<Errno> for io::Error {
    fn from(errno: Errno) -> Self {
        Self::from_raw_os_error(errno.host_code())
    }
}

impl fmt::Display for Errno {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Errno {}
