"""The work of one task: some programs, one after another."""

import pickle
import time
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

from .. import Result, ToolServers, Workspace, WorkspaceOptions
from .._core import tools_of

Program: TypeAlias = str | Mapping[str, Any]

# A batch ends early at either, and the rest of it is sent again in smaller ones.
MAX_BYTES = 16 << 20
MAX_SECONDS = 2


class Done(NamedTuple):
    """The results of a batch's first programs. `error` is why the next could not start."""

    results: list[Result]
    seconds: float
    error: Exception | None


class Job:
    """What the programs of one `map` share."""

    def __init__(self, options: WorkspaceOptions, evaluate: bool) -> None:
        if not isinstance(options.get("tool_servers"), (ToolServers, type(None))):
            raise TypeError("tool_servers: pass a ToolServers, or each program would start its own")
        self._options = options.copy()
        self._options["tools"] = tools_of(options.get("tools"))
        self._evaluate = evaluate
        self._running: set[Workspace] = set()
        self._is_stopped = False

    def do(self, programs: list[Program]) -> Done:
        results: list[Result] = []
        size, started = 0, time.perf_counter()
        for program in programs:
            try:
                result = self._run(program)
            except Exception as error:
                return Done(results, time.perf_counter() - started, error)
            results.append(result)
            size += len(result.stdout_bytes) + len(result.stderr_bytes)
            size += 0 if result.value is None else len(pickle.dumps(result.value))
            size += sum(len(image.data) for image in result.images)
            if size > MAX_BYTES or time.perf_counter() - started > MAX_SECONDS:
                break
        return Done(results, time.perf_counter() - started, None)

    def stop(self) -> None:
        """Stops the programs that other threads are running, and refuses any more."""
        self._is_stopped = True
        for workspace in self._running.copy():
            workspace.close()

    def _run(self, program: Program) -> Result:
        if not isinstance(program, (str, Mapping)):
            raise TypeError(f"programs: expected code or a dict, not {type(program).__name__}")
        arguments: Mapping[str, Any] = {"code": program} if isinstance(program, str) else program
        # One for each program, or an overlay would show it the files of another.
        workspace = Workspace(**self._options)
        self._running.add(workspace)
        try:
            if self._is_stopped:
                raise RuntimeError("the map was stopped")
            return workspace.eval(**arguments) if self._evaluate else workspace.run(**arguments)
        finally:
            self._running.discard(workspace)
