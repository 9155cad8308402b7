"""What the adapters to agent frameworks share."""

from dataclasses import dataclass
from typing import Any

from . import _awaiting, _blocking
from ._async import AsyncWorkspace
from ._core import Core
from ._results import Reply
from ._sync import Workspace


@dataclass(frozen=True)
class ModelTool:
    """One of a workspace's tool definitions. Either kind of workspace can be called either way."""

    core: Core
    name: str
    description: str
    input_schema: dict[str, Any]

    def call(self, arguments: dict[str, Any] | str) -> Reply:
        return _blocking.wait(self.core.call_tool(self.name, arguments, {}))

    async def call_async(self, arguments: dict[str, Any] | str) -> Reply:
        return await _awaiting.wait(self.core.call_tool(self.name, arguments, {}))


def model_tools(workspace: Workspace | AsyncWorkspace) -> list[ModelTool]:
    if not isinstance(workspace, (Workspace, AsyncWorkspace)):
        raise TypeError(f"workspace: expected a Workspace, not {type(workspace).__name__}")
    definitions = _blocking.wait(workspace._core.tool_definitions("anthropic"))
    return [ModelTool(workspace._core, **definition) for definition in definitions]
