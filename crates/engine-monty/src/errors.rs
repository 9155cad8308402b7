//! The host's failures, as the exceptions that Python raises.

use monty_types::{ExcType, MontyException};
use runtime_core::engine::CallError;
use runtime_core::fs::Errno;

/// The exception that Python raises. Monty has only these subclasses of `OSError`.
pub(crate) fn os_error(error: CallError, subject: impl std::fmt::Display) -> MontyException {
    let CallError::Os(errno) = error else { return MontyException::runtime_error(error) };
    let kind = match errno {
        Errno::ENOENT => ExcType::FileNotFoundError,
        Errno::EEXIST => ExcType::FileExistsError,
        Errno::EISDIR => ExcType::IsADirectoryError,
        Errno::ENOTDIR => ExcType::NotADirectoryError,
        Errno::EACCES | Errno::EPERM => ExcType::PermissionError,
        _ => ExcType::OSError,
    };
    MontyException::new(kind, Some(format!("[Errno {}] {errno}: {subject}", errno.code())))
}

pub(crate) fn interruption() -> MontyException {
    MontyException::new(ExcType::KeyboardInterrupt, None)
}
