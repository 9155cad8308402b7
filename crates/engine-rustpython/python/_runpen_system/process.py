"""The functions of `os` on the process. A guest is alone, and can start no other."""

import time
from _operator import index, itemgetter
from errno import ENOTTY, EPERM

import _runpen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

__all__ = [
    *("EX_OK", "WIFSTOPPED", "WNOHANG", "WSTOPSIG", "abort", "cpu_count", "environ", "error"),
    *("get_terminal_size", "getegid", "geteuid", "getgid", "getpid", "getppid", "getuid", "kill"),
    *("pipe", "putenv", "strerror", "system", "terminal_size", "times", "times_result", "umask"),
    *("uname", "uname_result", "unsetenv", "urandom", "waitpid", "waitstatus_to_exitcode"),
]

EX_OK, WNOHANG = 0, 1
environ: "dict[bytes, bytes]" = {}
error = OSError
_native: "Any" = _runpen
urandom, strerror, _exit = _native.urandom, _native.strerror, _native.exit


def _record(name: str, fields: str) -> "Any":
    """A tuple with named fields."""
    names = fields.split()
    members: dict[str, object] = {key: property(itemgetter(at)) for at, key in enumerate(names)}
    members["__module__"] = "os"
    members["__repr__"] = lambda self: "os.{}({})".format(
        name, ", ".join(f"{key}={getattr(self, key)!r}" for key in names)
    )
    return type(name, (tuple,), members)


terminal_size = _record("terminal_size", "columns lines")
times_result = _record("times_result", "user system children_user children_system elapsed")
uname_result = _record("uname_result", "sysname nodename release version machine")


def refuse(*args: object, **named: object) -> "NoReturn":
    raise OSError(EPERM, "this engine has no other processes and no network")


kill = pipe = system = waitpid = waitstatus_to_exitcode = WIFSTOPPED = WSTOPSIG = refuse


def abort() -> None:
    _exit(134)


def umask(mask: int, /) -> "Any":
    return _runpen.call("umask", index(mask) & 0o777)


def putenv(name: bytes, value: bytes = b"", /) -> None:
    """Only checks: `os.environ` is the whole environment."""
    if isinstance(name, bytes) and isinstance(value, bytes):
        if 0 in name or 0 in value:
            raise ValueError("embedded null byte")
        if b"=" in name:
            raise ValueError("illegal environment variable name")


unsetenv = putenv


def getpid() -> int:
    return 1


cpu_count = getpid


def getuid() -> int:
    return 0


geteuid = getgid = getegid = getppid = getuid


def get_terminal_size(fd: int = 1, /) -> "NoReturn":
    raise OSError(ENOTTY, strerror(ENOTTY))


def times() -> "Any":
    return times_result((time.process_time(), 0.0, 0.0, 0.0, time.monotonic()))


def uname() -> "Any":
    return uname_result(("Linux", "runpen", "", "", ""))
