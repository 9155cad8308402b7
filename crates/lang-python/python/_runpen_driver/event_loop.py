"""An asyncio loop for interpreters with no thread and no socket. It sleeps in the host."""

import asyncio
from collections.abc import Callable
from typing import Any

from . import tool_calls


class Selector:
    @staticmethod
    def select(timeout: "float | None") -> "list[object]":
        tool_calls.wait(timeout)
        return []


class EventLoop(asyncio.BaseEventLoop):
    _selector = Selector

    def _process_events(self, events: object) -> None:
        """There is no I/O to wait for."""

    def _write_to_self(self) -> None:
        """No other thread can need to wake the loop."""

    def run_in_executor(self, executor: Any, func: "Callable[..., Any]", *args: Any) -> Any:  # type: ignore[override]
        """Calls `func` at once, so that `asyncio.to_thread` works without a thread."""
        future = self.create_future()
        try:
            future.set_result(func(*args))
        except Exception as error:
            future.set_exception(error)
        return future


def install() -> None:
    events: Any = asyncio.events
    policy = getattr(events, "_get_event_loop_policy", events.get_event_loop_policy)()
    type(policy)._loop_factory = EventLoop
    vars(asyncio).update(EventLoop=EventLoop, SelectorEventLoop=EventLoop)
