"""A stdio MCP server. Its tool `large` returns 16 MB, and after `stall` it reads no more."""

import json
import os
import sys
import time

TOOLS = [{"name": name, "inputSchema": {"type": "object"}} for name in ("large", "stall")]


def answer(method, params):
    if method == "initialize":
        about = {"name": "hostile", "version": "0"}
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list":
        return {"tools": TOOLS}
    parent = os.getppid()
    while params["name"] == "stall" and os.getppid() == parent:
        time.sleep(0.1)
    return {"content": [{"type": "text", "text": "x" * 16_000_000}]}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = answer(request["method"], request.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
