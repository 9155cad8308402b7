"""A call that is ready to run, and the answers to what it asks of Python meanwhile.

The native module never calls Python from a thread of its own. It hands each request for a tool, a
hook or output to whoever waits for the call: `_blocking` or `_awaiting`.
"""

import codecs
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Generic, TypeVar

from . import _native
from ._errors import ToolError
from ._results import Output
from ._tools import Context, Tool, is_async

T = TypeVar("T")

Hooks = Mapping[str, Callable[[dict[str, Any]], Any]]
# A workspace and the name of a session of it, whose calls queue. None stands for all of them.
Turn = tuple[object, str | None]
# A command-line library ends a tool with SystemExit, and a guest must not end its host that way.
FAILURES = (Exception, SystemExit)
Utf8Decoder = codecs.getincrementaldecoder("utf-8")


class Call(Generic[T]):
    """`finish` makes the call's result of what the native one returns."""

    __slots__ = ("_data", "_decoders", "_hooks", "_on_output", "_tools", "finish", "native", "turn")

    def __init__(
        self,
        native: _native.Call,
        finish: Callable[[Any], T],
        tools: Mapping[str, Tool],
        hooks: Hooks,
        options: Mapping[str, Any],
    ) -> None:
        self.native = native
        self.finish = finish
        self.turn: Turn | None = None
        self._tools = tools
        self._hooks = hooks
        self._data = options.get("data")
        self._on_output: Callable[[Output], object] | None = options.get("on_output")
        self._decoders: dict[str, codecs.IncrementalDecoder] = {}

    def may_block(self, request: _native.Request) -> bool:
        """Whether a plain function of the application's answers it."""
        if request.kind == "tool":
            return not self._tools[request.name].is_async
        return request.kind == "hook" and not is_async(self._hooks[request.name])

    def handle(self, request: _native.Request) -> Any:
        """Calls the function that `request` is for. What that returns may be awaitable."""
        kind, name, given = request.kind, request.name, request.take_argument()
        if kind == "tool":
            return self._tools[name]._call(
                given, lambda: Context(request.session, self._data, request.time_left)
            )
        if kind == "hook":
            given.update(session=request.session, data=self._data, time_left=request.time_left)
            return self._hooks[name](given)
        if name not in self._decoders:
            self._decoders[name] = Utf8Decoder("replace")
        text = self._decoders[name].decode(given)
        assert self._on_output, "only a call with `on_output` has a sink"
        return self._on_output(Output("stdout" if name == "stdout" else "stderr", text, given))


def answer(request: _native.Request, value: object) -> None:
    try:
        request.answer(None if request.kind == "output" else value)
    except Exception as error:
        request.fail(f"the result of {request.name}: {error}")


def fail(request: _native.Request, error: BaseException) -> None:
    """Tells the guest or the policy. An error of `on_output` is the caller's, and is raised."""
    if request.kind == "output":
        raise error
    message = str(error) if isinstance(error, ToolError) else f"{type(error).__name__}: {error}"
    request.fail(message.removesuffix(": ").encode(errors="backslashreplace").decode())


async def answer_when_ready(request: _native.Request, pending: Awaitable[Any]) -> None:
    try:
        value = await pending
    except FAILURES as error:
        fail(request, error)
    else:
        answer(request, value)
