"""Paths as the host takes them, and what it knows of a file."""

from _operator import index, itemgetter

from _runpen import call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["fspath", "fstat", "lstat", "stat", "stat_result"]

FIELDS = ("st_mode", "st_ino", "st_dev", "st_nlink", "st_uid", "st_gid", "st_size")


class stat_result(tuple):  # type: ignore[type-arg]
    """The ten fields of a status, with finer times as attributes."""

    __module__ = "os"
    n_sequence_fields = 10
    st_mode, st_ino, st_dev, st_nlink, st_uid, st_gid, st_size = (
        property(itemgetter(at)) for at in range(7)
    )
    st_atime = property(lambda self: self.st_atime_ns / 1e9)
    st_mtime = property(lambda self: self.st_mtime_ns / 1e9)
    st_ctime = property(lambda self: self.st_ctime_ns / 1e9)
    st_blocks = property(lambda self: (self[6] + 511) // 512)
    st_blksize = 4096
    st_rdev = st_atime_ns = st_mtime_ns = st_ctime_ns = 0

    def __repr__(self) -> str:
        names = (*FIELDS, "st_atime", "st_mtime", "st_ctime")
        return f"os.stat_result({', '.join(f'{n}={v}' for n, v in zip(names, self, strict=False))})"


def fspath(path: "Any") -> "Any":
    if isinstance(path, (str, bytes)):
        return path
    method = getattr(type(path), "__fspath__", None)
    if method is None:
        raise TypeError(f"expected str, bytes or os.PathLike object, not {type(path).__name__}")
    result = method(path)
    if not isinstance(result, (str, bytes)):
        raise TypeError(
            f"expected {type(path).__name__}.__fspath__() to return str or bytes, "
            f"not {type(result).__name__}"
        )
    return result


def encoded(path: "str | bytes") -> bytes:
    data = path.encode("utf-8", "surrogateescape") if isinstance(path, str) else path
    if 0 in data:
        raise ValueError("embedded null byte")
    return data


def spelled_like(model: object, name: "str | bytes") -> "Any":
    """A name from the host, as bytes if `model` is."""
    if isinstance(model, bytes):
        return encoded(name)
    return name if isinstance(name, str) else name.decode("utf-8", "surrogateescape")


def on_path(op: str, path: "Any", *args: object, dir_fd: "int | None" = None) -> "Any":
    """Does an operation, and names the path in its error."""
    if dir_fd is not None:
        raise NotImplementedError("dir_fd unavailable on this platform")
    path = fspath(path)
    try:
        return call(op, encoded(path), *args)
    except OSError as error:
        error.filename = path
        raise


def _result(fields: "list[int]") -> stat_result:
    mode, inode, device, size, accessed, modified, changed = fields
    seconds = accessed // 10**9, modified // 10**9, changed // 10**9
    result = stat_result((mode, inode, device, 1, 0, 0, size, *seconds))
    result.st_atime_ns, result.st_mtime_ns, result.st_ctime_ns = accessed, modified, changed
    return result


def stat(path: "Any", *, dir_fd: "int | None" = None, follow_symlinks: bool = True) -> stat_result:
    if isinstance(path, int):
        return fstat(path)
    return _result(on_path("stat" if follow_symlinks else "lstat", path, dir_fd=dir_fd))


def lstat(path: "Any", *, dir_fd: "int | None" = None) -> stat_result:
    return _result(on_path("lstat", path, dir_fd=dir_fd))


def fstat(fd: int) -> stat_result:
    return _result(call("fstat", index(fd)))
