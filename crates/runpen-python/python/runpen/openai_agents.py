"""A workspace as tools for the OpenAI Agents SDK: `Agent(name, tools=tools(workspace))`."""

from agents import FunctionTool, Tool, ToolOutputImage, ToolOutputText

from . import AsyncWorkspace, Workspace
from ._adapter import ModelTool, model_tools

__all__ = ["tools"]


def tools(workspace: Workspace | AsyncWorkspace) -> list[Tool]:
    """`run_code` and its companions."""
    return [_adapt(tool) for tool in model_tools(workspace)]


def _adapt(tool: ModelTool) -> FunctionTool:
    async def call(_: object, arguments: str) -> str | list[ToolOutputText | ToolOutputImage]:
        reply = await tool.call_async(arguments)
        urls = [f"data:{image.mime_type};base64,{image.base64}" for image in reply.images]
        images = [ToolOutputImage(image_url=url) for url in urls]
        return [ToolOutputText(text=reply.text), *images] if images else reply.text

    # A strict schema cannot have `inputs`, which takes any keys.
    return FunctionTool(
        tool.name, tool.description, tool.input_schema, call, strict_json_schema=False
    )
