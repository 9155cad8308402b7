"""This engine's side of the driver: the module `_runpen`, and what this CPython leaves out."""

import hashlib
import hmac
import os
import posix
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn

call: Callable[..., Any] = vars(sys)["_runpen_call"]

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
        vars(module).update(chmod=chmod, fchmod=fchmod, umask=umask)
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
    """Return the mask of new files' permissions. The bridge's cannot be changed."""
    return 0o022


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
