"""Awaits a call that runs on the native module's threads."""

import asyncio
import contextvars
import itertools
import weakref
from inspect import isawaitable
from typing import Any, TypeVar

from . import _native, _threads
from ._call import Call, answer_when_ready

T = TypeVar("T")


async def wait(call: Call[T]) -> T:
    """Cancelling this stops the guest, and cancels its async tools."""
    loop = asyncio.get_running_loop()
    if loop not in _routers:
        _routers[loop] = _Router(loop)
    router, key, running = _routers[loop], next(_keys), _Running(call, loop)
    router.calls[key] = running
    try:
        call.native.start(router.inbox, key)
        await running.ended
    except BaseException:
        call.native.stop()
        raise
    finally:
        del router.calls[key]
        for task in running.tasks:
            task.cancel()
    return call.finish(call.native.result())


class _Running:
    """One call, and the tasks that answer its requests."""

    def __init__(self, call: Call[Any], loop: asyncio.AbstractEventLoop) -> None:
        self.ended: asyncio.Future[None] = loop.create_future()
        self.tasks: set[asyncio.Task[None]] = set()
        self._call = call
        self._context = contextvars.copy_context()

    def receive(self, request: _native.Request | None) -> None:
        """None says that the call has ended."""
        if self.ended.done():
            return
        if request is None:
            self.ended.set_result(None)
            return
        task = self._context.run(asyncio.create_task, self._serve(request))
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)

    async def _serve(self, request: _native.Request) -> None:
        try:
            await answer_when_ready(request, self._handle(request))
        except Exception as error:
            if not self.ended.done():
                self.ended.set_exception(error)

    async def _handle(self, request: _native.Request) -> Any:
        if self._call.may_block(request):
            work = _threads.shared.pool.submit(lambda: self._handle_on_thread(request))
            value = await asyncio.wrap_future(work)
        else:
            value = self._call.handle(request)
        return await value if isawaitable(value) else value

    def _handle_on_thread(self, request: _native.Request) -> Any:
        try:
            return self._call.handle(request)
        except StopIteration as error:
            # A future cannot hold this one, and would never be done.
            raise RuntimeError("StopIteration") from error


class _Router:
    """Passes on the events of one loop's calls, which share a descriptor."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.inbox = _native.Inbox()
        self.calls: dict[int, _Running] = {}
        loop.add_reader(self.inbox.fileno(), self._route)

    def _route(self) -> None:
        for key, request in self.inbox.take():
            if key in self.calls:
                self.calls[key].receive(request)


_routers: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, _Router]
_routers = weakref.WeakKeyDictionary()
_keys = itertools.count()
