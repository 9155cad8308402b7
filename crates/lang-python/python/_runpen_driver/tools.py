"""The `tools` module that guests import."""

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

import _runpen

from . import tool_calls, values


class Finder:
    """Makes the module on import. A guest's own `tools.py` wins only if the host has no tool."""

    @classmethod
    def find_spec(
        cls, name: str, path: object = None, target: object = None
    ) -> "ModuleSpec | None":
        if name != "tools" or (not _runpen.call("tools") and PathFinder.find_spec(name)):
            return None
        return ModuleSpec(name, cls)  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        return None

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        names = _runpen.call("tools")
        aio = ModuleType("tools.aio", "The same tools, as coroutines that run concurrently.")
        module.__doc__ = "The host's tools."
        module.__dict__.update(aio=aio, ToolError=_runpen.ToolError, __path__=[])
        sys.modules[aio.__name__] = aio
        for holder, make in ((module, _blocking), (aio, _concurrent)):
            for name in names:
                function = holder.__dict__[name] = make(name)
                function.__name__ = function.__qualname__ = name
                function.__module__ = holder.__name__


def _blocking(name: str) -> "Callable[..., Any]":
    def tool(*positional: object, **named: object) -> Any:
        try:
            return _runpen.call("tool", name, _arguments(name, positional, named))
        except BaseException as error:
            # A bare raise adds no frame, so the traceback ends at the guest's call.
            error.__traceback__ = None
            raise

    return tool


def _concurrent(name: str) -> "Callable[..., Any]":
    async def tool(*positional: object, **named: object) -> Any:
        try:
            return await tool_calls.start(name, _arguments(name, positional, named))
        except BaseException as error:
            error.__traceback__ = None
            raise

    return tool


def _arguments(name: str, positional: "tuple[object, ...]", named: "dict[str, object]") -> Any:
    if positional:
        if len(positional) > 1 or not isinstance(positional[0], dict):
            raise TypeError(f"{name}() takes keyword arguments, or one dict of them")
        named = {**positional[0], **named}
    try:
        return values.plain(named)
    except values.Unconvertible as error:
        raise TypeError(f"{name}(): {error}") from None
