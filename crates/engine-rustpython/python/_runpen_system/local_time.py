"""The functions of `time` that depend on the time zone."""

import time
from typing import Any

import _runpen

native: Any = _runpen
_asctime = time.asctime


def localtime(seconds: float | None = None, /) -> time.struct_time:
    """Convert seconds since the epoch to a time tuple in local time."""
    if seconds is None:
        seconds = time.time()
    elif not isinstance(seconds, int):
        # It raises what CPython does for anything that is not a moment.
        time.gmtime(seconds)
    return time.struct_time(native.localtime(int(seconds // 1)))


def mktime(moment: Any, /) -> Any:
    """Convert a time tuple in local time to seconds since the epoch."""
    if not isinstance(moment, tuple):
        raise TypeError("Tuple or struct_time argument required")
    return native.mktime(list(moment))


def asctime(moment: Any = None, /) -> str:
    """Convert a time tuple to a string such as 'Sat Jun  6 16:26:11 1998'."""
    return _asctime(localtime() if moment is None else moment)


def ctime(seconds: float | None = None, /) -> str:
    """Convert seconds since the epoch to a string in local time."""
    return _asctime(localtime(seconds))


def strftime(format: str, moment: Any = None, /) -> Any:
    """Convert a time tuple to a string according to a format."""
    if not isinstance(format, str):
        raise TypeError(f"strftime() argument 1 must be str, not {type(format).__name__}")
    if moment is None:
        moment = localtime()
    # It checks the range of each field.
    _asctime(moment)
    zone = getattr(moment, "tm_zone", None) or "", getattr(moment, "tm_gmtoff", None) or 0
    text = native.strftime(format.encode("utf-8", "surrogatepass"), list(moment), *zone)
    return text.decode("utf-8", "surrogatepass")


def install() -> None:
    for function in (localtime, mktime, asctime, ctime, strftime):
        # A class that holds one, as `logging.Formatter` does, must not make it a method.
        setattr(time, function.__name__, native.builtin(function.__name__, function))
    vars(time).update(altzone=0)
