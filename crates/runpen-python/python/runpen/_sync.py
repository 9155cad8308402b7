"""Workspaces and sessions whose methods block."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ._blocking import wait
from ._core import BaseSession, Core, SessionCore
from ._options import Api, CallOptions, StrPath, WorkspaceOptions
from ._results import Change, Reply, Result

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class _Files:
    """The files as guests see them, under the same modes, limits and policy."""

    _core: Core

    def _session_name(self) -> str | None:
        return None

    def read_file(self, path: StrPath, *, max_bytes: int | str | None = None) -> bytes:
        """The file at a guest path. One above `max_bytes` (256 MiB) is an `OSError`, `EFBIG`."""
        native = self._core.native.read_file(self._session_name(), path, max_bytes)
        return wait(self._core.call(native))

    def write_file(self, path: StrPath, content: str | bytes) -> None:
        """Creates or replaces a file, and creates the folders above it."""
        wait(self._core.call(self._core.native.write_file(self._session_name(), path, content)))

    def list_dir(self, path: StrPath) -> list[str]:
        """The names in a folder, sorted."""
        return wait(self._core.call(self._core.native.list_dir(self._session_name(), path)))

    def remove_file(self, path: StrPath) -> None:
        """Removes a file."""
        wait(self._core.call(self._core.native.remove_file(self._session_name(), path)))


class Workspace(_Files):
    """What guests may see and call. See `WorkspaceOptions` for the arguments.

    Making one boots nothing, so make one for each request or tenant. Any number of threads may use
    it at once. What a guest does wrong is in its `Result`; an exception means that nothing ran.
    """

    def __init__(self, **options: Unpack[WorkspaceOptions]) -> None:
        self._core = Core(options)

    def run(
        self,
        code: str | None = None,
        *,
        file: StrPath | None = None,
        args: Sequence[str] = (),
        **options: Unpack[CallOptions],
    ) -> Result:
        """Runs a program: `code`, or the `file` at a guest path. See `CallOptions` for the rest."""
        return wait(self._core.run(code, file, args, options))

    def eval(
        self, code: str, *, inputs: Mapping[str, Any] | None = None, **options: Unpack[CallOptions]
    ) -> Result:
        """Runs code with `inputs` as its variables. Its last expression is the result's value."""
        return wait(self._core.eval(code, inputs, None, options))

    def session(self, name: str | None = None, *, language: str | None = None) -> Session:
        """A session, which starts on first use. The same `name` gives the same one."""
        return Session(SessionCore(self._core, name, language))

    def sessions(self) -> list[str]:
        """The names of the sessions that have started and are not closed."""
        return self._core.sessions()

    def changes(self) -> list[Change]:
        """The overlays' pending changes."""
        return wait(self._core.changes())

    def diff(self) -> str:
        """The overlays' pending changes, as a patch."""
        return wait(self._core.call(self._core.native.diff()))

    def commit(self) -> None:
        """Applies the overlays' changes to the host's folders: all, or with `CommitError` none."""
        wait(self._core.call(self._core.native.commit()))

    def discard(self) -> None:
        """Drops the overlays' changes."""
        wait(self._core.call(self._core.native.discard()))

    def tool_stubs(self, language: str | None = None) -> str:
        """The tools as a guest sees them, for a prompt: a .pyi or a .d.ts file."""
        return wait(self._core.call(self._core.native.tool_stubs(language)))

    def instructions(self) -> str:
        """A few lines about this workspace, for a system prompt."""
        return self._core.native.instructions()

    def tool_definitions(self, api: Api) -> list[dict[str, Any]]:
        """The tools to offer a model, `run_code` first, in the form that `api` takes."""
        return wait(self._core.tool_definitions(api))

    def call_tool(
        self, name: str, arguments: Mapping[str, Any] | str, **options: Unpack[CallOptions]
    ) -> Reply:
        """Does a model's call of one of the `tool_definitions`. Its mistakes are in the reply."""
        return wait(self._core.call_tool(name, arguments, options))

    def close(self) -> None:
        """Cancels the running calls and ends the sessions. Uncommitted changes are lost."""
        wait(self._core.close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Session(BaseSession, _Files):
    """Keeps variables for each language, and one /tmp for all, between calls.

    `Workspace.session` makes one. If it was given no name, it also ends when it is collected.
    """

    def eval(
        self, code: str, *, inputs: Mapping[str, Any] | None = None, **options: Unpack[CallOptions]
    ) -> Result:
        """Like `Workspace.eval`. Calls on one session queue."""
        return wait(self._session.eval(code, inputs, options))

    def close(self) -> None:
        """Drops its variables and files."""
        wait(self._session.close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
