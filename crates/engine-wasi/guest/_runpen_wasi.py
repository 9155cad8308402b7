"""This engine's side of the driver: the module `_runpen`, and what this CPython leaves out."""

import hashlib
import hmac
import operator
import os
import posix
import sys
import time
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

call: Callable[..., Any] = vars(sys)["_runpen_call"]
cpu_time_ns: Callable[[], int] = vars(sys).pop("cpu_time")
_get_clock_info = time.get_clock_info

# See last_value.wat. This is CO_NESTED, which `compile` accepts and ignores.
KEEP_LAST_VALUE = 0x10


class ToolError(Exception):
    """A tool failed."""

    __module__ = "tools"


def install() -> None:
    sys.modules["_runpen"] = ModuleType("_runpen")
    vars(sys.modules["_runpen"]).update(call=call, ToolError=ToolError)
    del sys.modules[__name__]
    for module in (os, posix):
        vars(module).update(chmod=chmod, fchmod=fchmod, umask=umask, times=times)
    os.DirEntry.inode = inode  # type: ignore[method-assign, assignment]
    vars(time).update(process_time=cpu_time, process_time_ns=cpu_time_ns)
    vars(time).update(thread_time=cpu_time, thread_time_ns=cpu_time_ns)
    vars(time).update(get_clock_info=get_clock_info)
    os.supports_fd.add(chmod)
    vars(hashlib)["pbkdf2_hmac"] = pbkdf2_hmac


def entry_point(main: Callable[[Any], list[Any]]) -> Callable[[], None]:
    def execute() -> None:
        call("reply", *main(call("job")))

    return execute


def fail(failure: list[Any]) -> NoReturn:
    """Raises what the host answered a call with."""
    kind, *details = failure
    raise {"os": OSError, "tool": ToolError, "limit": ValueError}[kind](*details)


def chmod(path: Any, mode: int, *, dir_fd: None = None, follow_symlinks: bool = True) -> None:
    """Change the access permissions of a file."""
    if dir_fd is not None:
        raise NotImplementedError("chmod: dir_fd unavailable on this platform")
    path = path if isinstance(path, int) else os.fspath(path)
    try:
        target = path if isinstance(path, int) else os.fsencode(path)
        call("setattr", target, mode & 0o7777, None, None, not follow_symlinks)
    except OSError as error:
        error.filename, error.__traceback__ = path, None
        raise


def fchmod(fd: int, mode: int) -> None:
    """Change the access permissions of an open file."""
    chmod(fd, mode)


def umask(mask: int) -> int:
    """Set the mask of new files' permissions, and return the one before."""
    return int(call("umask", operator.index(mask) & 0o777))


def inode(entry: os.DirEntry[Any]) -> int:
    """Return the inode of the entry."""
    return entry.stat(follow_symlinks=False).st_ino


def cpu_time() -> float:
    """Return the seconds of processor time that this program has used."""
    return cpu_time_ns() / 1e9


def times() -> os.times_result:
    """Return the processor time used, all as user time, and the time since a fixed moment."""
    return os.times_result((cpu_time(), 0.0, 0.0, 0.0, time.monotonic()))


def get_clock_info(name: Any) -> Any:
    """Get information of the given clock."""
    if name not in ("process_time", "thread_time"):
        return _get_clock_info(name)
    source = "clock_gettime(CLOCK_THREAD_CPUTIME_ID)"
    return SimpleNamespace(adjustable=False, implementation=source, monotonic=True, resolution=1e-9)


def pbkdf2_hmac(
    hash_name: str, password: bytes, salt: bytes, iterations: int, dklen: int | None = None
) -> bytes:
    """Password-based key derivation (RFC 8018), which CPython otherwise gets from OpenSSL."""
    size = hashlib.new(hash_name).digest_size
    length = size if dklen is None else dklen
    if iterations < 1 or length < 1:
        raise ValueError("iterations and dklen must be greater than 0")
    key = b""
    while len(key) < length:
        digest, block = bytes(memoryview(salt)) + (len(key) // size + 1).to_bytes(4), 0
        for _ in range(iterations):
            digest = hmac.digest(password, digest, hash_name)
            block ^= int.from_bytes(digest)
        key += block.to_bytes(size)
    return key[:length]
