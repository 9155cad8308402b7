"""Threads that never keep Python from exiting, as those of `concurrent.futures` do."""

import asyncio
import contextvars
import os
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")

IDLE_SECONDS = 10
MAX_TOOL_THREADS = 256
LOOP_THREAD = "runpen-loop"


class Pool:
    """Up to `size` threads, which start when they are needed and end when they are not."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._jobs: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._threads = 0
        self._unfinished = 0

    def submit(self, work: Callable[[], T]) -> Future[T]:
        """Does `work` with the caller's context variables."""
        future: Future[T] = Future()
        context = contextvars.copy_context()
        with self._lock:
            if self._threads <= self._unfinished and self._threads < self._size:
                threading.Thread(target=self._serve, name="runpen", daemon=True).start()
                self._threads += 1
            self._unfinished += 1
            self._jobs.put((future, lambda: context.run(work)))
        return future

    def _serve(self) -> None:
        while True:
            try:
                _do(*self._jobs.get(timeout=IDLE_SECONDS))
            except queue.Empty:
                with self._lock:
                    if self._threads > self._unfinished:
                        self._threads -= 1
                        return
            else:
                with self._lock:
                    self._unfinished -= 1


def _do(future: Future[T], work: Callable[[], T]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)


class _Shared:
    """The threads of one process. A fork has none of its parent's."""

    def __init__(self) -> None:
        self.pool = Pool(MAX_TOOL_THREADS)
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None

    def loop(self) -> asyncio.AbstractEventLoop:
        """Where the async tools of calls that are not async run."""
        with self._lock:
            if self._loop is None:
                self._loop = loop = asyncio.new_event_loop()
                threading.Thread(target=loop.run_forever, name=LOOP_THREAD, daemon=True).start()
            return self._loop


shared = _Shared()


def _start_afresh() -> None:
    global shared
    shared = _Shared()


os.register_at_fork(after_in_child=_start_afresh)
