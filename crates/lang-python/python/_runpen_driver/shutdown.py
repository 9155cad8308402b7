"""What the interpreter does at exit that a program can notice, without tearing it down."""

import atexit
import gc
import sys
from _io import BufferedRandom, BufferedWriter, FileIO, TextIOWrapper, _IOBase
from typing import Any

import _runpen

# From the layer that holds text to the one that holds none.
LAYERS = (TextIOWrapper, BufferedWriter, BufferedRandom)


def has_writers() -> bool:
    """Whether the guest has a file open for writing. An engine may put a quicker one here."""
    return bool(_runpen.call("has_writers"))


def flush() -> None:
    """Writes out what files have buffered, and leaves them open."""
    _flush_streams()
    if has_writers():
        for file in sorted(_files(gc.get_referrers(*LAYERS)), key=_depth):
            _attempt(file, "flush")


def finish() -> None:
    """Joins threads, runs exit handlers and finalisers, and closes the files left open."""
    try:
        if "threading" in sys.modules:
            sys.modules["threading"]._shutdown()
        atexit._run_exitfuncs()
        _flush_streams()
        # The collector could close a file before the buffer above it, so these are held back.
        files = _files(gc.get_objects()) if has_writers() else []
        sys.modules.pop("__main__", None)
        gc.collect()
        if files or has_writers():
            standard = (sys.__stdout__, sys.__stderr__)
            held = {id(layer) for stream in standard if stream for layer in _layers(stream)}
            for file in sorted(_files(gc.get_objects()), key=_depth):
                if id(file) not in held:
                    _attempt(file, "close")
        _flush_streams()
    except MemoryError:
        # The program's own result stands, as it does when the interpreter cannot finalise.
        pass


def _files(objects: "list[Any]") -> "list[Any]":
    kinds = {kind for kind in set(map(type, objects)) if issubclass(kind, _IOBase)}
    return [one for one in objects if type(one) in kinds]


def _layers(stream: Any) -> "tuple[object, ...]":
    buffer = getattr(stream, "buffer", None)
    return stream, buffer, getattr(buffer, "raw", None)


def _depth(file: Any) -> int:
    if isinstance(file, TextIOWrapper):
        return 0
    if isinstance(file, FileIO):
        return 4
    if isinstance(file, LAYERS):
        # A compressor has a buffer above it as well as below.
        return 3 if isinstance(getattr(file, "raw", None), FileIO) else 1
    return 2


def _flush_streams() -> None:
    _attempt(sys.stdout, "flush")
    _attempt(sys.stderr, "flush")


def _attempt(file: Any, action: str) -> None:
    try:
        getattr(file, action)()
    except OSError as error:
        if file is not sys.stdout and file is not sys.stderr:
            print(f"Exception ignored while flushing {file!r}: {error}", file=sys.stderr)
    except Exception:
        # It is closed or detached already, or is not really a file.
        pass
