"""Runs untrusted Python, JavaScript, TypeScript and shell in sandboxes.

>>> import runpen
>>> with runpen.Workspace() as workspace:
...     workspace.eval("x * 2", inputs={"x": 21}).value
42
"""

from ._async import AsyncSession, AsyncWorkspace
from ._errors import CommitError, EngineError, Error, ToolError
from ._native import __version__
from ._options import CallOptions, Limits, Mount, WorkspaceOptions
from ._results import Change, Image, Outcome, Output, Reply, Result
from ._servers import ToolServers
from ._stream import Stream
from ._sync import Session, Workspace
from ._tools import Context, Tool

__all__ = [
    "AsyncSession",
    "AsyncWorkspace",
    "CallOptions",
    "Change",
    "CommitError",
    "Context",
    "EngineError",
    "Error",
    "Image",
    "Limits",
    "Mount",
    "Outcome",
    "Output",
    "Reply",
    "Result",
    "Session",
    "Stream",
    "Tool",
    "ToolError",
    "ToolServers",
    "Workspace",
    "WorkspaceOptions",
    "__version__",
]
