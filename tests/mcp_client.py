"""Calls `runpen mcp` from the official client. See `cargo xtask mcp-client`."""

import asyncio
import sys

from mcp import Client, StdioServerParameters


async def main(runpen: str) -> None:
    async with Client(StdioServerParameters(command=runpen, args=["mcp"])) as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == ["run_code"]
        for arguments, wanted in [
            ({"code": "x = 6", "session": "s"}, {"exit_code": 0, "language": "python"}),
            ({"code": "x * 7", "session": "s"}, {"value": 42}),
            ({"code": "const n: number = 2; [n]"}, {"value": [2], "language": "typescript"}),
            ({"code": "echo hi | tr a-z A-Z"}, {"stdout": "HI\n"}),
            ({"code": "1 / 0", "language": "python"}, {"exit_code": 1}),
        ]:
            result = await client.call_tool("run_code", arguments)
            found = result.structured_content
            assert {key: found.get(key) for key in wanted} == wanted, found
            assert result.is_error == (found["exit_code"] != 0), result
    print("the official client listed and called run_code")


asyncio.run(main(sys.argv[1]))
