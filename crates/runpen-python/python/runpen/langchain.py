"""A workspace as tools for LangChain: `create_agent(model, tools(workspace))`."""

from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, ToolException

from . import AsyncWorkspace, Reply, Workspace
from ._adapter import ModelTool, model_tools

__all__ = ["tools"]


def tools(workspace: Workspace | AsyncWorkspace) -> list[BaseTool]:
    """`run_code` and its companions. Code that fails gives a message whose status is "error"."""
    return [_adapt(tool) for tool in model_tools(workspace)]


def _adapt(tool: ModelTool) -> BaseTool:
    async def call_async(**arguments: Any) -> Any:
        return _content(await tool.call_async(arguments))

    return StructuredTool(
        name=tool.name,
        description=tool.description,
        args_schema=tool.input_schema,
        func=lambda **arguments: _content(tool.call(arguments)),
        coroutine=call_async,
        handle_tool_error=True,
    )


def _content(reply: Reply) -> str | list[dict[str, str]]:
    if reply.is_error:
        raise ToolException(reply.text)
    images = [
        {"type": "image", "base64": it.base64, "mime_type": it.mime_type} for it in reply.images
    ]
    return [{"type": "text", "text": reply.text}, *images] if images else reply.text
