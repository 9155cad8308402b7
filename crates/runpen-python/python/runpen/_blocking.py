"""Waits for a call on this thread, which also runs its tools."""

import asyncio
from concurrent.futures import Future
from inspect import isawaitable
from typing import TypeVar

from . import _threads
from ._call import Call, answer, answer_when_ready, fail
from ._native import Request

T = TypeVar("T")

# Asking whether a value is awaitable takes longer than the rest of a small tool call.
PLAIN = frozenset({type(None), bool, int, float, str, bytes, list, dict})


def wait(call: Call[T]) -> T:
    """Any exception, such as a KeyboardInterrupt, stops the guest before it is passed on."""
    started: set[Future[None]] = set()
    try:
        while type(event := call.native.wait()) is Request:
            _serve(call, event, started)
    except BaseException:
        call.native.stop()
        raise
    finally:
        for future in started.copy():
            future.cancel()
    return call.finish(event)


def _serve(call: Call[T], request: Request, started: set[Future[None]]) -> None:
    try:
        value = call.handle(request)
    except Exception as error:
        fail(request, error)
        return
    if type(value) in PLAIN or not isawaitable(value):
        answer(request, value)
        return
    answering = answer_when_ready(request, value)
    future = asyncio.run_coroutine_threadsafe(answering, _threads.shared.loop())
    started.add(future)
    future.add_done_callback(started.discard)
    if request.kind == "output":
        future.result()
