"""Waits for a call on this thread, which also runs its tools."""

import asyncio
import threading
from concurrent.futures import Future
from inspect import isawaitable, iscoroutine
from typing import TypeVar

from . import _threads
from ._call import FAILURES, Call, Turn, answer, answer_when_ready, fail
from ._native import Request

T = TypeVar("T")

# Asking whether a value is awaitable takes longer than the rest of a small tool call.
PLAIN = frozenset({type(None), bool, int, float, str, bytes, list, dict})


class _Thread(threading.local):
    turns: tuple[Turn, ...] = ()
    """Those of the calls that cannot go on until this thread returns to them."""


_thread = _Thread()


def check_turn(turn: Turn) -> None:
    """Raises RuntimeError where waiting for `turn` would never end."""
    if any(core is turn[0] and turn[1] in (name, None) for core, name in _thread.turns):
        raise RuntimeError(
            "a tool or hook cannot run code in, or close, the session that it serves"
        )


def wait(call: Call[T]) -> T:
    """Any exception, such as a KeyboardInterrupt, stops the guest before it is passed on."""
    started: set[Future[None]] = set()
    turns = _thread.turns
    if call.turn:
        check_turn(call.turn)
        _thread.turns = (*turns, call.turn)
    try:
        while type(event := call.native.wait()) is Request:
            _serve(call, event, started)
    except BaseException:
        call.native.stop()
        raise
    finally:
        _thread.turns = turns
        for future in started.copy():
            future.cancel()
    return call.finish(event)


def _serve(call: Call[T], request: Request, started: set[Future[None]]) -> None:
    try:
        value = call.handle(request)
    except FAILURES as error:
        fail(request, error)
        return
    if type(value) in PLAIN or not isawaitable(value):
        answer(request, value)
        return
    if threading.current_thread().name == _threads.LOOP_THREAD:
        if iscoroutine(value):
            value.close()
        advice = "call this workspace with asyncio.to_thread, or use an AsyncWorkspace"
        fail(request, RuntimeError(f"an async tool is blocking the event loop: {advice}"))
        return
    answering = answer_when_ready(request, value)
    future = asyncio.run_coroutine_threadsafe(answering, _threads.shared.loop())
    started.add(future)
    future.add_done_callback(started.discard)
    if request.kind == "output":
        future.result()
