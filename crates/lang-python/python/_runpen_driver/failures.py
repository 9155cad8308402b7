"""Reporting an uncaught exception as the interpreter would, with no frame of the driver."""

import sys
from types import TracebackType
from typing import Any

from .values import printable

OURS = ("<runpen", "<frozen runpy>")
# What a 32-bit interpreter says of a size that a 64-bit one fails to allocate.
TOO_LARGE = (
    "into an index-sized integer",
    "repeated string is too long",
    "repeated bytes are too long",
)
TOO_COMPLEX = "Parser stack overflowed - Python source too complex to parse"
# Made ahead, since there may be no memory to make it with.
OUT_OF_MEMORY = ["memory", "MemoryError"]

_unparsed = 0


def mark_unparsed(error: BaseException) -> None:
    """Says that `error` is about the job's own source, and not something that it raised."""
    global _unparsed
    _unparsed = id(error)


def is_too_complex(error: MemoryError) -> bool:
    """Whether it is the parser's word for source that nests too deeply, which no memory helps."""
    return error.args == (TOO_COMPLEX,)


def report(error: BaseException) -> "list[Any]":
    """Prints the error, and returns the job's reply."""
    global _unparsed
    unparsed, _unparsed = _unparsed == id(error), 0
    try:
        if isinstance(error, SystemExit):
            return ["exit", _exit_code(error.code)]
        kind = "syntax" if unparsed else _kind(error)
        _hide_our_frames(error)
        _print(error)
        return [kind, _summary(error)]
    except MemoryError:
        return OUT_OF_MEMORY


def _exit_code(code: object) -> int:
    if code is None:
        return 0
    if isinstance(code, int):
        return code & 0xFF
    try:
        print(code, file=sys.stderr)
    except Exception:
        # The guest broke stderr or the message; the exit code still tells.
        pass
    return 1


def _kind(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "memory" if _ran_out(error) else "raised"
    if type(error) is OverflowError and sys.maxsize < 2**32 and str(error).endswith(TOO_LARGE):
        return "memory"
    # Another engine may have what is missing.
    no_threads = type(error) is RuntimeError and error.args == ("can't start new thread",)
    return "import" if no_threads or isinstance(error, ModuleNotFoundError) else "raised"


def _ran_out(error: "BaseException | None") -> bool:
    """Whether an allocation failed: this error, or one that it was raised to handle."""
    seen: set[int] = set()
    while isinstance(error, MemoryError) and id(error) not in seen:
        if not is_too_complex(error) and _last_opcode(error) != _raise_opcode():
            return True
        seen.add(id(error))
        error = error.__cause__ or error.__context__
    return False


def _last_opcode(error: BaseException) -> "int | None":
    """The instruction where `error` began."""
    entry = error.__traceback__
    if entry is None:
        return None
    while entry.tb_next is not None:
        entry = entry.tb_next
    code = entry.tb_frame.f_code.co_code
    return code[entry.tb_lasti] if entry.tb_lasti < len(code) else None


def _raise_opcode() -> "int | None":
    # Found by trying, since each interpreter and version has its own numbers.
    try:
        raise LookupError
    except LookupError as error:
        return _last_opcode(error)


def _summary(error: BaseException) -> str:
    try:
        text = str(error)[:4096]
    except BaseException:
        text = "<exception str() failed>"
    name = type(error).__name__
    return printable(f"{name}: {text}" if text else name)


def _print(error: BaseException) -> None:
    try:
        sys.excepthook(type(error), error, error.__traceback__)
    except BaseException as second:
        _hide_our_frames(second)
        sys.__excepthook__(type(second), second, second.__traceback__)


def _hide_our_frames(error: BaseException) -> None:
    seen: set[int] = set()
    pending: list[BaseException | None] = [error]
    while pending:
        one = pending.pop()
        if one is not None and id(one) not in seen:
            seen.add(id(one))
            one.__traceback__ = _guest_frames(one.__traceback__)
            pending += [one.__cause__, one.__context__]
            if isinstance(one, BaseExceptionGroup):
                pending += one.exceptions


def _guest_frames(entry: "TracebackType | None") -> "TracebackType | None":
    kept = []
    while entry is not None:
        if not entry.tb_frame.f_code.co_filename.startswith(OURS):
            kept.append(entry)
        entry = entry.tb_next
    rest = None
    for entry in reversed(kept):
        rest = TracebackType(rest, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return rest
