"""The functions of `os` on paths."""

import time
from _operator import index
from _stat import S_IFDIR, S_IFLNK, S_IFMT, S_IFREG
from errno import EPERM

from _runpen import call

from . import files, process
from .status import encoded, fspath, lstat, on_path, spelled_like, stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = [
    *("F_OK", "R_OK", "W_OK", "X_OK", "DirEntry", "access", "chdir", "chmod", "getcwd", "getcwdb"),
    *("link", "listdir", "mkdir", "readlink", "remove", "rename", "replace", "rmdir", "scandir"),
    *("chown", "lchown", "symlink", "truncate", "unlink", "utime"),
]

F_OK, X_OK, W_OK, R_OK = 0, 1, 2, 4
MAX_NANOS = 2**63 - 1


def access(path: "Any", mode: int, *, follow_symlinks: bool = True, **unused: object) -> bool:
    try:
        found = stat(path, follow_symlinks=follow_symlinks)
        if mode & (R_OK | W_OK):
            on_path("access", path, bool(mode & W_OK))
    except OSError:
        return False
    return not mode & X_OK or bool(found[0] & 0o111)


def chdir(path: "Any") -> None:
    on_path("chdir", path)


def getcwd() -> "Any":
    return spelled_like("", call("getcwd"))


def getcwdb() -> bytes:
    return encoded(call("getcwd"))


def mkdir(path: "Any", mode: int = 0o777, *, dir_fd: "int | None" = None) -> None:
    on_path("mkdir", path, index(mode) & 0o7777, dir_fd=dir_fd)


def rmdir(path: "Any", *, dir_fd: "int | None" = None) -> None:
    on_path("rmdir", path, dir_fd=dir_fd)


def unlink(path: "Any", *, dir_fd: "int | None" = None) -> None:
    on_path("unlink", path, dir_fd=dir_fd)


def readlink(path: "Any", *, dir_fd: "int | None" = None) -> "Any":
    return spelled_like(fspath(path), on_path("readlink", path, dir_fd=dir_fd))


def _on_paths(op: str, first: "Any", second: "Any", dir_fd: "int | None") -> None:
    try:
        on_path(op, first, encoded(fspath(second)), dir_fd=dir_fd)
    except OSError as error:
        error.filename2 = fspath(second)
        raise


def rename(src: "Any", dst: "Any", *, src_dir_fd: "Any" = None, dst_dir_fd: "Any" = None) -> None:
    _on_paths("rename", src, dst, dst_dir_fd if src_dir_fd is None else src_dir_fd)


def symlink(
    src: "Any", dst: "Any", target_is_directory: bool = False, *, dir_fd: "int | None" = None
) -> None:
    _on_paths("symlink", src, dst, dir_fd)


remove, replace = unlink, rename


def link(src: "Any", dst: "Any", **unused: object) -> None:
    raise OSError(EPERM, process.strerror(EPERM), fspath(src), None, fspath(dst))


def truncate(path: "Any", length: int) -> None:
    if isinstance(path, int):
        return files.ftruncate(path, length)
    fd = files.open(path, files.O_WRONLY)
    try:
        return files.ftruncate(fd, length)
    finally:
        files.close(fd)


def _set(path: "Any", dir_fd: "int | None", *attributes: object) -> None:
    if isinstance(path, int):
        call("setattr", path, *attributes)
    else:
        on_path("setattr", path, *attributes, dir_fd=dir_fd)


def chmod(path: "Any", mode: int, *, dir_fd: "Any" = None, follow_symlinks: bool = True) -> None:
    _set(path, dir_fd, index(mode), None, None, not follow_symlinks)


def chown(path: "Any", uid: int, gid: int, *, follow_symlinks: bool = True) -> None:
    """The guest owns every file, and there is nobody to give one to."""
    stat(path, follow_symlinks=follow_symlinks)
    if uid > 0 or gid > 0:
        raise OSError(EPERM, process.strerror(EPERM), path)


def lchown(path: "Any", uid: int, gid: int) -> None:
    chown(path, uid, gid, follow_symlinks=False)


def utime(
    path: "Any",
    times: "tuple[float, float] | None" = None,
    *,
    ns: "tuple[int, ...] | None" = None,
    dir_fd: "int | None" = None,
    follow_symlinks: bool = True,
) -> None:
    now = (time.time_ns(),) * 2
    if times is not None:
        if ns is not None:
            raise ValueError("utime: you may specify either 'times' or 'ns' but not both")
        ns = tuple(int(when // 1) * 10**9 + int(when % 1 * 1e9) for when in times)
    # As Linux does, this keeps the nearest time that can be stored.
    accessed, modified = (max(-MAX_NANOS, min(index(at), MAX_NANOS)) for at in ns or now)
    _set(path, dir_fd, None, accessed, modified, not follow_symlinks)


def listdir(path: "Any" = None) -> "list[Any]":
    path = "." if path is None else fspath(path)
    return [spelled_like(path, name) for name, _ in on_path("readdir", path)]


class DirEntry:
    __module__ = "posix"
    __class_getitem__ = classmethod(type(list[int]))  # type: ignore[var-annotated]
    __slots__ = ("_kind", "name", "path")

    def __init__(self, folder: "Any", name: "Any", kind: int) -> None:
        self.name, self.path, self._kind = name, folder + name, kind

    def __fspath__(self) -> "Any":
        return self.path

    def __repr__(self) -> str:
        return f"<DirEntry {self.name!r}>"

    def _is(self, kind: int, follow_symlinks: bool) -> bool:
        if not follow_symlinks or self._kind != S_IFLNK:
            return self._kind == kind
        try:
            return S_IFMT(stat(self.path)[0]) == kind
        except FileNotFoundError:
            return False

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return self._is(S_IFDIR, follow_symlinks)

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return self._is(S_IFREG, follow_symlinks)

    def is_symlink(self) -> bool:
        return self._kind == S_IFLNK

    def is_junction(self) -> bool:
        return False

    def inode(self) -> "Any":
        return lstat(self.path)[1]

    def stat(self, *, follow_symlinks: bool = True) -> "Any":
        return stat(self.path, follow_symlinks=follow_symlinks)


class ScandirIterator:
    def __init__(self, entries: "list[DirEntry]") -> None:
        self._entries = iter(entries)

    def __iter__(self) -> "ScandirIterator":
        return self

    __enter__ = __iter__

    def __next__(self) -> DirEntry:
        return next(self._entries)

    def close(self, *unused: object) -> None:
        self._entries = iter(())

    __exit__ = close


def scandir(path: "Any" = None) -> ScandirIterator:
    path = "." if path is None else fspath(path)
    listing, slash = on_path("readdir", path), spelled_like(path, "/")
    folder = path if path.endswith(slash) else path + slash
    return ScandirIterator([DirEntry(folder, spelled_like(path, n), kind) for n, kind in listing])
