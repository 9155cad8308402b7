"""A tool server on the official SDK, over stdio or, given a port, over HTTP."""

import os
import sys
from typing import Literal

from mcp.server.mcpserver import Context, Image, MCPServer
from pydantic import BaseModel, Field

PNG = b"\x89PNG\r\n\x1a\n"
server = MCPServer("shop", instructions="Prices are in cents.", log_level="ERROR")


class Category(BaseModel):
    name: str
    children: list["Category"] = []


class Order(BaseModel):
    id: int
    type: Literal["open", "paid"] = Field("open", description="type: of order")
    size: tuple[int, int] | None = None


class CheckOutput(BaseModel):
    result: bool


@server.tool()
def in_stock(id: int) -> bool:
    return False


@server.tool()
def check() -> CheckOutput:
    return CheckOutput(result=False)


@server.tool(name="list")
def list_orders(like: Order, limit: int = 10) -> list[Order]:
    return [like] * limit


@server.tool()
def search(tree: Category) -> Category:
    return tree


@server.tool()
def photo():
    return ["a photo", Image(data=PNG, format="png")]


@server.tool()
def whoami(context: Context) -> str:
    request = context.request_context.request
    return request.headers["x-shop-key"] if request else os.environ["SHOP_KEY"]


if len(sys.argv) > 1:
    server.run("streamable-http", port=int(sys.argv[1]))
else:
    server.run()
