"""`open`, `io.FileIO` and the standard streams. The layers above the raw file are RustPython's."""

import _io
import builtins
import sys
from _io import BufferedRandom, BufferedReader, BufferedWriter, TextIOWrapper, UnsupportedOperation
from _operator import index
from _stat import S_ISDIR
from errno import EISDIR

import _runpen
from _runpen import call

from . import files
from .files import O_APPEND, O_CREAT, O_EXCL, O_RDONLY, O_RDWR, O_TRUNC, O_WRONLY
from .process import strerror
from .status import fspath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BUFFER_BYTES = 64 << 10
FLAGS = {"r": 0, "w": O_CREAT | O_TRUNC, "x": O_CREAT | O_EXCL, "a": O_CREAT | O_APPEND}


def _parse_mode(mode: str, allowed: str) -> "tuple[str, bool]":
    """The letter of the mode's kind, and whether it is for updating."""
    if not isinstance(mode, str):
        raise TypeError(f"open() argument 'mode' must be str, not {type(mode).__name__}")
    if mode.strip(allowed) or len(set(mode)) != len(mode):
        raise ValueError(f"invalid mode: {mode!r}")
    kind = mode.strip("+bt")
    if kind not in FLAGS:
        raise ValueError("must have exactly one of create/read/write/append mode")
    return kind, "+" in mode


class FileIO(_io._RawIOBase):
    """A file on the bridge, unbuffered."""

    __module__ = "_io"
    _fd = -1
    closefd = False

    def __init__(
        self, file: "Any", mode: str = "r", closefd: bool = True, opener: "Any" = None
    ) -> None:
        kind, updating = _parse_mode(mode, "rwxab+")
        self._readable, self._writable = kind == "r" or updating, kind != "r" or updating
        self.mode = ("r" if kind == "w" and updating else kind) + ("b+" if updating else "b")
        if isinstance(file, int):
            if file < 0:
                raise ValueError("negative file descriptor")
            if file > 2:
                call("fstat", file)
            self._fd = file
        elif not closefd:
            raise ValueError("Cannot use closefd=False with file name")
        else:
            flags = FLAGS[kind] | (O_RDWR if updating else O_RDONLY if kind == "r" else O_WRONLY)
            self._fd = files.open(file, flags, 0o666) if opener is None else opener(file, flags)
        self.name, self.closefd = file, closefd
        if self._fd > 2 and not self._writable and S_ISDIR(call("fstat", self._fd)[0]):
            self.close()
            raise OSError(EISDIR, strerror(EISDIR), file)
        if kind == "a" and self._fd > 2:
            call("seek", self._fd, 0, 2)

    def __repr__(self) -> str:
        if self._fd < 0:
            return "<_io.FileIO [closed]>"
        return f"<_io.FileIO name={self.name!r} mode={self.mode!r} closefd={self.closefd}>"

    def __getstate__(self) -> None:
        raise TypeError(f"cannot pickle {type(self).__name__!r} instances")

    def _handle(self, allowed: bool = True, purpose: str = "") -> int:
        if self._fd < 0:
            raise ValueError("I/O operation on closed file")
        if not allowed:
            raise UnsupportedOperation(f"File not open for {purpose}")
        return self._fd

    def fileno(self) -> int:
        return self._handle()

    def readable(self) -> bool:
        return self._handle() >= 0 and self._readable

    def writable(self) -> bool:
        return self._handle() >= 0 and self._writable

    def seekable(self) -> bool:
        return self._handle() > 2

    def read(self, size: "int | None" = -1, /) -> "Any":
        if size is None or size < 0:
            return self.readall()
        return call("read", self._handle(self._readable, "reading"), index(size))

    def readall(self) -> bytes:
        fd = self._handle(self._readable, "reading")
        pieces: list[bytes] = []
        while piece := call("read", fd, 16 << 10 << min(len(pieces), 6)):
            pieces.append(piece)
        return b"".join(pieces)

    def readinto(self, buffer: "Any", /) -> int:
        with memoryview(buffer).cast("B") as view:
            data = call("read", self._handle(self._readable, "reading"), len(view))
            view[: len(data)] = data
        return len(data)

    def write(self, data: "Any", /) -> "Any":
        if type(data) is not bytes:
            data = memoryview(data).tobytes()
        return call("write", self._handle(self._writable, "writing"), data)

    def seek(self, position: int, whence: int = 0, /) -> "Any":
        return call("seek", self._handle(), index(position), index(whence))

    def tell(self) -> "Any":
        return call("seek", self._handle(), 0, 1)

    def truncate(self, size: "int | None" = None, /) -> "Any":
        size = self.tell() if size is None else index(size)
        call("truncate", self._handle(self._writable, "writing"), size)
        return size

    def close(self) -> None:
        try:
            super().close()
        finally:
            fd, self._fd = self._fd, -1
            if fd >= 0 and self.closefd:
                call("close", fd)


def open(
    file: "Any",
    mode: str = "r",
    buffering: int = -1,
    encoding: "str | None" = None,
    errors: "str | None" = None,
    newline: "str | None" = None,
    closefd: bool = True,
    opener: "Any" = None,
) -> "Any":
    """Opens a file, and returns a stream."""
    kind, updating = _parse_mode(mode, "rwxabt+")
    binary = "b" in mode
    if binary:
        if "t" in mode:
            raise ValueError("can't have text and binary mode at once")
        for name, given in ("an encoding", encoding), ("an errors", errors), ("a newline", newline):
            if given is not None:
                raise ValueError(f"binary mode doesn't take {name} argument")
    elif buffering == 0:
        raise ValueError("can't have unbuffered text I/O")
    file = file if isinstance(file, int) else fspath(file)
    stream: Any = FileIO(file, kind + "+" * updating, closefd, opener)
    try:
        if buffering != 0:
            layer: Any = BufferedReader if kind == "r" else BufferedWriter
            size = buffering if buffering > 1 else BUFFER_BYTES
            stream = (BufferedRandom if updating else layer)(stream, size)
        if not binary:
            stream = TextIOWrapper(stream, encoding or "utf-8", errors, newline, buffering == 1)
            stream.mode = mode
    except BaseException:
        stream.close()
        raise
    return stream


def open_code(path: str) -> "Any":
    return open(path, "rb")


def install() -> None:
    native: Any = _runpen
    # As a class attribute, a built-in function must not become a method.
    opener = native.builtin("open", open)
    vars(_io).update(FileIO=FileIO, open=opener, open_code=open_code)
    vars(builtins).update(open=opener)
    for fd, name in enumerate(("stdin", "stdout", "stderr")):
        raw = FileIO(fd, "w" if fd else "r", closefd=False)
        raw.name = f"<{name}>"
        if fd:
            # Nothing is buffered, so that nothing is lost to a kill.
            vars(raw).update(write=getattr(native, f"write_{name}"))
        buffer: Any = raw if fd else BufferedReader(raw, BUFFER_BYTES)
        errors = "backslashreplace" if fd == 2 else "surrogateescape"
        stream: Any = TextIOWrapper(buffer, "utf-8", errors, "\n", write_through=fd > 0)
        stream.mode = "w" if fd else "r"
        vars(sys).update({name: stream, f"__{name}__": stream})
