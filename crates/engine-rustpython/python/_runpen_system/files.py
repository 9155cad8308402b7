"""The functions of `os` on descriptors, which are the host's handles."""

from _operator import index

from _runpen import call

from .status import on_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = [
    *("O_ACCMODE", "O_APPEND", "O_CLOEXEC", "O_CREAT", "O_DIRECTORY", "O_EXCL", "O_NOCTTY"),
    *("O_NOFOLLOW", "O_NONBLOCK", "O_RDONLY", "O_RDWR", "O_SYNC", "O_TRUNC", "O_WRONLY"),
    *("close", "device_encoding", "fchmod", "fdatasync", "fsync", "ftruncate", "get_blocking"),
    *("get_inheritable", "isatty", "lseek", "open", "pread", "pwrite", "read", "write"),
]

O_RDONLY, O_WRONLY, O_RDWR, O_ACCMODE = range(4)
O_CREAT, O_EXCL, O_NOCTTY, O_TRUNC, O_APPEND, O_NONBLOCK = (0o100 << bit for bit in range(6))
O_DIRECTORY, O_NOFOLLOW, O_CLOEXEC, O_SYNC = 0o200000, 0o400000, 0o2000000, 0o4010000


def open(path: "Any", flags: int, mode: int = 0o777, *, dir_fd: "int | None" = None) -> "Any":
    return on_path("open", path, index(flags), index(mode) & 0o7777, dir_fd=dir_fd)


def close(fd: int) -> None:
    call("close", index(fd))


def read(fd: int, length: int, /) -> "Any":
    return call("read", index(fd), index(length))


def pread(fd: int, length: int, offset: int, /) -> "Any":
    return call("read", index(fd), index(length), index(offset))


def write(fd: int, data: "Any", /) -> "Any":
    return call("write", index(fd), memoryview(data).tobytes())


def pwrite(fd: int, data: "Any", offset: int, /) -> "Any":
    return call("write", index(fd), memoryview(data).tobytes(), index(offset))


def lseek(fd: int, position: int, whence: int, /) -> "Any":
    return call("seek", index(fd), index(position), index(whence))


def ftruncate(fd: int, length: int, /) -> None:
    call("truncate", index(fd), index(length))


def fsync(fd: "Any") -> None:
    call("sync", fd.fileno() if hasattr(fd, "fileno") else index(fd))


fdatasync = fsync


def fchmod(fd: int, mode: int) -> None:
    call("setattr", index(fd), index(mode))


def isatty(fd: int, /) -> bool:
    return False


def get_blocking(fd: int, /) -> bool:
    return True


def get_inheritable(fd: int, /) -> bool:
    return False


def device_encoding(fd: int) -> None:
    return None
