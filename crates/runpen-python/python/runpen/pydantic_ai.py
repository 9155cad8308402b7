"""A workspace as tools for pydantic-ai: `Agent(model, tools=tools(workspace))`."""

from typing import Any

from pydantic_ai import BinaryContent, Tool

from . import AsyncWorkspace, Workspace
from ._adapter import ModelTool, model_tools

__all__ = ["tools"]


def tools(workspace: Workspace | AsyncWorkspace) -> list[Tool[Any]]:
    """`run_code` and its companions. Code that fails is a result, so it uses up no retries."""
    return [_adapt(tool) for tool in model_tools(workspace)]


def _adapt(tool: ModelTool) -> Tool[Any]:
    async def call(**arguments: Any) -> str | list[str | BinaryContent]:
        reply = await tool.call_async(arguments)
        images = [BinaryContent(it.data, media_type=it.mime_type) for it in reply.images]
        return [reply.text, *images] if images else reply.text

    return Tool.from_schema(call, tool.name, tool.description, tool.input_schema)
