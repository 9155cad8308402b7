"""The channel to the host, and what the shared driver needs of an engine."""

import io
import marshal
import os
import sys
from _thread import allocate_lock
from typing import Any

CHANNEL = 100
WAKEUP = 101
STANDARD_DESCRIPTORS = {"0", "1", "2", str(CHANNEL), str(WAKEUP)}

_turn = allocate_lock()


class ToolError(Exception):
    """A tool failed."""

    __module__ = "tools"


class HostInput(io.RawIOBase):
    """The standard input of a session's running call. One pipe could not serve each in turn."""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = call("read_stdin", len(buffer))
        buffer[: len(data)] = data
        return len(data)


def call(op: str, *args: object) -> Any:
    if op == "has_writers":
        return _has_open_files()
    if op == "tool_start":
        sys.modules["asyncio"].get_running_loop().add_reader(WAKEUP, _answer_wakeup)
    request = encode([op, *args])
    # Threads and forked processes share the channel.
    with _turn:
        os.lockf(CHANNEL, os.F_LOCK, 0)
        try:
            send(request)
            status, value = receive()
        finally:
            os.lockf(CHANNEL, os.F_ULOCK, 0)
    if status == "ok":
        return value
    raise ToolError(value) if status == "tool" else ValueError(value)


def encode(message: "list[object]") -> bytes:
    body = marshal.dumps(message, 2)
    return len(body).to_bytes(4, "little") + body


def send(data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(CHANNEL, rest) :]


def receive() -> Any:
    return marshal.loads(_read(int.from_bytes(_read(4), "little")))


def _read(count: int) -> bytearray:
    data = bytearray(count)
    rest = memoryview(data)
    while rest:
        rest = rest[os.readv(CHANNEL, [rest]) or os._exit(1) :]
    return data


def _answer_wakeup() -> None:
    try:
        os.read(WAKEUP, 4096)
    except BlockingIOError:
        return
    sys.modules["_runpen_driver.tool_calls"].wait(None)


def _has_open_files() -> bool:
    try:
        # The listing itself takes one.
        return len(set(os.listdir("/proc/self/fd")) - STANDARD_DESCRIPTORS) > 1
    except OSError:
        return True
