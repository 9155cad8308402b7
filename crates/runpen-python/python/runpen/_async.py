"""Workspaces and sessions for asyncio."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ._awaiting import wait
from ._core import BaseSession, Core, SessionCore
from ._options import Api, CallOptions, StrPath, WorkspaceOptions
from ._results import Change, Reply, Result
from ._stream import Stream

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class _Files:
    """The files as guests see them, under the same modes, limits and policy."""

    _core: Core

    def _session_name(self) -> str | None:
        return None

    async def read_file(self, path: StrPath, *, max_bytes: int | str | None = None) -> bytes:
        """See `Workspace.read_file`."""
        native = self._core.native.read_file(self._session_name(), path, max_bytes)
        return await wait(self._core.call(native))

    async def write_file(self, path: StrPath, content: str | bytes) -> None:
        """See `Workspace.write_file`."""
        native = self._core.native.write_file(self._session_name(), path, content)
        await wait(self._core.call(native))

    async def list_dir(self, path: StrPath) -> list[str]:
        """See `Workspace.list_dir`."""
        return await wait(self._core.call(self._core.native.list_dir(self._session_name(), path)))

    async def remove_file(self, path: StrPath) -> None:
        """See `Workspace.remove_file`."""
        await wait(self._core.call(self._core.native.remove_file(self._session_name(), path)))


class AsyncWorkspace(_Files):
    """A `Workspace` for asyncio. Guests run on other threads, and cancelling a call stops its own.

    Async tools run on the caller's event loop, and plain ones on a pool of threads.
    """

    def __init__(self, **options: Unpack[WorkspaceOptions]) -> None:
        self._core = Core(options)

    async def run(
        self,
        code: str | None = None,
        *,
        file: StrPath | None = None,
        args: Sequence[str] = (),
        **options: Unpack[CallOptions],
    ) -> Result:
        """Runs a program: `code`, or the `file` at a guest path. See `CallOptions` for the rest."""
        return await wait(self._core.run(code, file, args, options))

    def stream(
        self,
        code: str | None = None,
        *,
        file: StrPath | None = None,
        args: Sequence[str] = (),
        **options: Unpack[CallOptions],
    ) -> Stream:
        """Like `run`, but gives the output while the program runs."""
        return Stream(lambda options: self._core.run(code, file, args, options), options)

    async def eval(
        self, code: str, *, inputs: Mapping[str, Any] | None = None, **options: Unpack[CallOptions]
    ) -> Result:
        """Runs code with `inputs` as its variables. Its last expression is the result's value."""
        return await wait(self._core.eval(code, inputs, None, options))

    def session(self, name: str | None = None, *, language: str | None = None) -> AsyncSession:
        """See `Workspace.session`."""
        return AsyncSession(SessionCore(self._core, name, language))

    def sessions(self) -> list[str]:
        """See `Workspace.sessions`."""
        return self._core.sessions()

    async def changes(self) -> list[Change]:
        """See `Workspace.changes`."""
        return await wait(self._core.changes())

    async def diff(self) -> str:
        """See `Workspace.diff`."""
        return await wait(self._core.call(self._core.native.diff()))

    async def commit(self) -> None:
        """See `Workspace.commit`."""
        await wait(self._core.call(self._core.native.commit()))

    async def discard(self) -> None:
        """See `Workspace.discard`."""
        await wait(self._core.call(self._core.native.discard()))

    async def tool_stubs(self, language: str | None = None) -> str:
        """See `Workspace.tool_stubs`."""
        return await wait(self._core.call(self._core.native.tool_stubs(language)))

    def instructions(self) -> str:
        """See `Workspace.instructions`."""
        return self._core.native.instructions()

    async def tool_definitions(self, api: Api) -> list[dict[str, Any]]:
        """See `Workspace.tool_definitions`."""
        return await wait(self._core.tool_definitions(api))

    async def call_tool(
        self, name: str, arguments: Mapping[str, Any] | str, **options: Unpack[CallOptions]
    ) -> Reply:
        """See `Workspace.call_tool`."""
        return await wait(self._core.call_tool(name, arguments, options))

    async def close(self) -> None:
        """See `Workspace.close`."""
        await wait(self._core.close())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class AsyncSession(BaseSession, _Files):
    """A `Session` for asyncio. `AsyncWorkspace.session` makes one."""

    async def eval(
        self, code: str, *, inputs: Mapping[str, Any] | None = None, **options: Unpack[CallOptions]
    ) -> Result:
        """Like `AsyncWorkspace.eval`. Calls on one session queue."""
        return await wait(self._session.eval(code, inputs, options))

    def stream(
        self, code: str, *, inputs: Mapping[str, Any] | None = None, **options: Unpack[CallOptions]
    ) -> Stream:
        """Like `eval`, but gives the output while the code runs."""
        return Stream(lambda options: self._session.eval(code, inputs, options), options)

    async def close(self) -> None:
        """See `Session.close`."""
        await wait(self._session.close())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
