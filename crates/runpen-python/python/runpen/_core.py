"""What the sync and the async workspace share. Its methods make calls, and start none."""

import errno
import json
import os
import uuid
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from . import _native
from ._blocking import check_turn
from ._call import Call, Hooks
from ._options import Api, CallOptions, Mount, StrPath, WorkspaceOptions
from ._results import Change, Reply, Result, reply_of
from ._servers import ToolServers
from ._tools import Tool, as_tool

T = TypeVar("T")

HOOKS = ("route", "pre_command", "pre_op", "pre_session")


class Core:
    """The native workspace, and the Python functions that its guests and its policy call."""

    def __init__(self, options: WorkspaceOptions) -> None:
        settings: dict[str, Any] = dict(options)
        tools = tools_of(settings.pop("tools", None))
        self._tools = {tool.name: tool for tool in tools}
        self._hooks, script = _policy_of(settings.pop("policy", None))
        mounts = _mounts_of(settings.pop("mounts", None))
        servers = settings.pop("tool_servers", None)
        self._owns_servers = not (servers is None or isinstance(servers, ToolServers))
        self._servers: ToolServers | None = ToolServers(servers) if self._owns_servers else servers
        self._open: _native.Workspace | None = _native.Workspace(
            mounts,
            [tool._definition for tool in tools],
            self._servers._native if self._servers else None,
            list(self._hooks),
            script,
            settings,
        )

    @property
    def native(self) -> _native.Workspace:
        if self._open is None:
            raise RuntimeError("the workspace is closed")
        return self._open

    def sessions(self) -> list[str]:
        return self._open.sessions() if self._open else []

    def call(
        self,
        native: _native.Call,
        finish: Callable[[Any], T] = lambda it: it,
        options: Mapping[str, Any] = {},
    ) -> Call[T]:
        if self._servers:
            self._servers._check_usable()
        return Call(native, finish, self._tools, self._hooks, options)

    def run(
        self, code: str | None, file: StrPath | None, args: Iterable[str], options: CallOptions
    ) -> Call[Result]:
        return self.call(self.native.run(code, file, args, options), Result, options)

    def eval(
        self, code: str, inputs: Mapping[str, Any] | None, session: str | None, options: CallOptions
    ) -> Call[Result]:
        call = self.call(self.native.eval(code, inputs, session, options), Result, options)
        call.turn = None if session is None else (self, session)
        return call

    def changes(self) -> Call[list[Change]]:
        return self.call(self.native.changes(), lambda rows: [Change(*row) for row in rows])

    def tool_definitions(self, api: Api) -> Call[list[dict[str, Any]]]:
        return self.call(self.native.tool_definitions(api))

    def call_tool(
        self, name: str, arguments: Mapping[str, Any] | str, options: CallOptions
    ) -> Call[Reply]:
        if not isinstance(arguments, (str, Mapping)):
            raise TypeError(f"arguments: expected a dict or JSON, not {type(arguments).__name__}")
        text = arguments if isinstance(arguments, str) else json.dumps(dict(arguments))
        return self.call(self.native.call_tool(name, text, options), reply_of, options)

    def close(self) -> Call[None]:
        check_turn((self, None))
        # Let go of now, so that descriptors and overlays do not wait for a collection.
        native, self._open = self._open, None
        servers = self._servers._native if self._servers and self._owns_servers else None
        return self._closing(native and native.close(servers))

    def close_session(self, name: str) -> Call[None]:
        check_turn((self, name))
        return self._closing(self._open and self._open.close_session(name))

    def _closing(self, native: _native.Call | None) -> Call[None]:
        return Call(native or _native.Call.nothing(), lambda _: None, self._tools, self._hooks, {})


class SessionCore:
    """One session of a `Core`."""

    def __init__(self, core: Core, name: str | None, language: str | None) -> None:
        if not isinstance(name, (str, type(None))):
            raise TypeError(f"name: expected str, not {type(name).__name__}")
        self.core = core
        self.name = uuid.uuid4().hex if name is None else name
        self._language = language
        self._is_closed = False
        if name is None:
            # Nothing else would ever end it, and a pool has room for only so many.
            weakref.finalize(self, _abandon, core, self.name, os.getpid()).atexit = False

    def open_name(self) -> str:
        if self._is_closed:
            raise RuntimeError("the session is closed")
        return self.name

    def eval(
        self, code: str, inputs: Mapping[str, Any] | None, options: CallOptions
    ) -> Call[Result]:
        if self._language is not None and options.get("language") is None:
            options["language"] = self._language
        return self.core.eval(code, inputs, self.open_name(), options)

    def close(self) -> Call[None]:
        # A second close must not end a later session of the same name.
        call = self.core._closing(None) if self._is_closed else self.core.close_session(self.name)
        self._is_closed = True
        return call


class BaseSession:
    """What both kinds of session show their user."""

    def __init__(self, session: SessionCore) -> None:
        self._session = session
        self._core = session.core

    @property
    def name(self) -> str:
        """Its name in its workspace."""
        return self._session.name

    def _session_name(self) -> str:
        return self._session.open_name()


def _abandon(core: Core, name: str, owner: int) -> None:
    if owner == os.getpid() and name in core.sessions():
        core.native.close_session(name).start(None, 0)


def tools_of(given: object) -> list[Tool]:
    if given is None:
        return []
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        raise TypeError(f"tools: expected a list of functions, not {type(given).__name__}")
    return [as_tool(tool) for tool in given]


def _mounts_of(given: object) -> list[tuple[object, object, object]]:
    if given is None:
        return []
    if not isinstance(given, Mapping):
        raise TypeError(f"mounts: expected a dict by guest path, not {type(given).__name__}")
    mounts: list[tuple[object, object, object]] = []
    for guest, source in given.items():
        if not isinstance(source, (Mount, str, os.PathLike)):
            raise TypeError(f"mounts: expected a path or a Mount, not {type(source).__name__}")
        mount = source if isinstance(source, Mount) else Mount(source)
        if isinstance(mount.path, (str, os.PathLike)) and not os.path.isdir(mount.path):
            code = errno.ENOTDIR if os.path.exists(mount.path) else errno.ENOENT
            raise OSError(code, f"mounts: {os.strerror(code)}", os.fspath(mount.path))
        mounts.append((guest, mount.path, mount.mode))
    return mounts


def _policy_of(given: object) -> tuple[Hooks, tuple[StrPath, str] | None]:
    """Its hooks, or else its script's path and code."""
    if given is None:
        return {}, None
    if isinstance(given, (str, os.PathLike)):
        with open(given, encoding="utf-8") as script:
            return {}, (given, script.read())
    if isinstance(given, Mapping):
        hooks = dict(given)
    else:
        hooks = {name: getattr(given, name) for name in HOOKS if hasattr(given, name)}
    # A misspelt hook would allow everything.
    if not hooks or any(name not in HOOKS for name in hooks):
        raise ValueError(f"policy: expected one or more of the hooks {', '.join(HOOKS)}")
    for name, hook in hooks.items():
        if not callable(hook):
            raise TypeError(f"policy: {name} must be a function, not {type(hook).__name__}")
    return hooks, None
