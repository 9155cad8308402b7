"""Concurrent tool calls, as futures that the event loop settles."""

from collections import deque
from itertools import count
from typing import Any

import _runpen

_ids = count()
# Calls that the host has, by id, and calls that wait for it to have room.
_started: "dict[int, Any]" = {}
_queued: "deque[tuple[Any, str, object]]" = deque()


def start(name: str, arguments: object) -> Any:
    """A future for the tool's value."""
    import asyncio

    future = asyncio.get_running_loop().create_future()
    _queued.append((future, name, arguments))
    _send()
    return future


def wait(timeout: "float | None") -> None:
    """Sleeps until a call has finished or `timeout` has passed, and settles the futures."""
    if timeout == 0 and not _started:
        return
    for call_id, succeeded, result in _runpen.call("wait", timeout):
        future = _started.pop(call_id)
        if future.done():
            continue
        if succeeded:
            future.set_result(result)
        else:
            future.set_exception(_runpen.ToolError(result))
    _send()


def abandon() -> None:
    """Fails the calls that are left when a session's call ends, since the host drops them."""
    if not (_started or _queued):
        return
    for future in [*_started.values(), *(entry[0] for entry in _queued)]:
        if not future.done() and not future.get_loop().is_closed():
            future.set_exception(_runpen.ToolError("the call that started this tool has ended"))
    _started.clear()
    _queued.clear()


def _send() -> None:
    while _queued:
        future, name, arguments = _queued[0]
        if not future.done():
            call_id = next(_ids)
            try:
                if not _runpen.call("tool_start", call_id, name, arguments):
                    return
                _started[call_id] = future
            except ValueError as error:
                future.set_exception(error)
        _queued.popleft()
