"""The settings of a workspace and of a call."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, TypeAlias, TypedDict

from ._results import Output
from ._servers import ToolServers
from ._tools import Tool

StrPath: TypeAlias = str | os.PathLike[str]
Api: TypeAlias = Literal["anthropic", "openai", "openai-responses"]


@dataclass(frozen=True)
class Mount:
    """A folder of the host, and what guests may do to it.

    In the mode "overlay" they can write, but the folder changes only on `Workspace.commit`.
    With no `path`, it is an empty folder in memory that lasts as long as the workspace.
    """

    path: StrPath | None = None
    mode: Literal["ro", "overlay", "rw"] = "ro"


class Limits(TypedDict, total=False):
    """What one call may use. A size is a number of bytes, or text such as "256MiB"."""

    timeout: float | timedelta
    memory: int | str
    output: int | str
    held_bytes: int | str
    disk_growth: int | str
    files_created: int
    open_files: int
    source_bytes: int | str
    value_bytes: int | str
    value_depth: int
    tool_calls: int
    tool_calls_in_flight: int


class CommonOptions(TypedDict, total=False):
    """The settings that a workspace has, and that a call can change."""

    language: str | None
    """"python" (the default), "javascript", "typescript", "bash" or "sh"."""
    env: Mapping[str, str] | None
    """The guest's environment. Nothing of the host's is passed."""
    cwd: StrPath | None
    """The working directory, a guest path. Default: the first mount, else /tmp."""
    timeout: float | timedelta | None
    """Seconds. Default: 30."""
    memory: int | str | None
    """Default: "256MiB", or "2GiB" on the subprocess engine."""
    limits: Limits | None
    """The other limits."""


class CallOptions(CommonOptions, total=False):
    """The keyword arguments of every call."""

    stdin: str | bytes | None
    """Standard input."""
    engine: str | None
    """Which of the workspace's engines to run on."""
    on_output: Callable[[Output], object] | None
    """Gets the output while the guest runs. The result has it too."""
    data: Any
    """Your own data, which tools find in their `Context` and policy hooks in their dict."""


class WorkspaceOptions(CommonOptions, total=False):
    """The keyword arguments of a workspace."""

    mounts: Mapping[str, StrPath | Mount] | None
    """Folders of the host, by guest path. A bare path is read-only."""
    tools: Iterable[Callable[..., Any] | Tool] | None
    """Functions that guests may call."""
    tool_servers: ToolServers | Mapping[str, Any] | StrPath | None
    """MCP servers whose tools guests may call: running ones, or the configuration of some."""
    policy: object
    """An object or a dict that has hooks, or the path of a policy script."""
    engines: Sequence[str] | None
    """The engines to prefer, such as "subprocess"."""
    preload: Sequence[str] | None
    """The modules that the subprocess engine's Python imports ahead of time."""
    unconfined: bool | None
    """Lets the subprocess engine's guests do all that you can."""
