"""The `tools` module that guests import."""

import builtins
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

import _runpen

from . import tool_calls, values

Make = Callable[[str], Callable[..., Any]]

_root = ModuleType("tools", "The host's tools. `tools.search_tools(query)` finds them by words.")


def install() -> None:
    """Makes `tools` and `ToolError` work with and without an import."""
    aio = ModuleType("tools.aio", "The same tools, as coroutines that run concurrently.")
    _furnish(aio, "", _concurrent)
    _furnish(_root, "", _blocking)
    vars(_root).update(aio=aio, ToolError=_runpen.ToolError)
    vars(builtins).update(tools=_root, ToolError=_runpen.ToolError)
    sys.meta_path.insert(0, Finder)


class Finder:
    """Imports `tools` and its namespaces. A guest's own `tools.py` wins if the host has no tool."""

    @classmethod
    def find_spec(
        cls, name: str, path: object = None, target: object = None
    ) -> "ModuleSpec | None":
        if name == "tools":
            is_ours = _runpen.call("has_tools") or not PathFinder.find_spec(name)
        else:
            is_ours = name.startswith("tools.") and isinstance(_reach(name), ModuleType)
        return ModuleSpec(name, cls) if is_ours else None  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: ModuleSpec) -> Any:
        return _root if spec.name == "tools" else _reach(spec.name)

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        pass


def _reach(dotted: str) -> object:
    found: object = _root if sys.modules.get("tools") is _root else None
    for name in dotted.split(".")[1:]:
        found = getattr(found, name, None)
    return found


def _furnish(module: ModuleType, prefix: str, make: Make) -> None:
    """Has `module` ask the host for each name on first use, since tools come and go."""

    def members() -> "list[str]":
        paths = (path for path in _runpen.call("tools") if path.startswith(prefix))
        return list(dict.fromkeys(path.removeprefix(prefix).partition(".")[0] for path in paths))

    def public() -> "list[str]":
        return [*members(), "aio"] if module is _root else members()

    def look_up(name: str) -> Any:
        if name == "__all__":
            return public()
        if name.startswith("__") and name.endswith("__"):
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        try:
            stub = _runpen.call("tool_help", prefix + name)
        except _runpen.ToolError as error:
            missing = AttributeError(str(error))
            # With this set, the interpreter adds no suggestion of its own.
            missing.obj = module
            raise missing from None
        found: Any
        if stub is None:
            found = ModuleType(f"{module.__name__}.{name}", f"The tools of {name}.")
            _furnish(found, f"{prefix}{name}.", make)
        else:
            found = make(prefix + name)
            found.__name__ = found.__qualname__ = name
            found.__module__ = module.__name__
            # `help` would take the indentation of the second line for the margin.
            found.__doc__ = "\n" + stub
            found.__text_signature__ = "(**arguments)"
        vars(module)[name] = found
        return found

    vars(module).update(__getattr__=look_up, __dir__=public, __path__=[])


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
    if name == "search_tools" and len(positional) == 1 and isinstance(positional[0], str):
        named = {"query": positional[0], **named}
    elif positional:
        if len(positional) > 1 or not isinstance(positional[0], dict):
            raise TypeError(f"{name}() takes keyword arguments, or one dict of them")
        named = {**positional[0], **named}
    try:
        return values.plain(named)
    except values.Unconvertible as error:
        raise TypeError(f"{name}(): {error}") from None
