"""A stdio MCP server with one tool on each page. Its argument makes it misbehave."""

import json
import sys

MODE = sys.argv[1] if len(sys.argv) > 1 else ""
NAMES = ["get-user", "greet", "fail", "hang", "die"] + (["get_user"] if MODE == "clash" else [])
SCHEMA = {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}


def texts(*lines):
    return [{"type": "text", "text": line} for line in lines]


def answer(method, params):
    if method == "initialize":
        about = {"name": "test", "version": "0"}
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list":
        page = int(params.get("cursor") or 0)
        more = MODE == "endless" or page + 1 < len(NAMES)
        tool = {"name": NAMES[page % len(NAMES)], "inputSchema": {"type": "object"}}
        if tool["name"] == "get-user":
            tool["inputSchema"] = SCHEMA
        return {"tools": [tool], **({"nextCursor": str(page + 1)} if more else {})}
    if params["name"] == "die":
        sys.exit(1)
    return {
        "get-user": {"content": texts("ignored"), "structuredContent": params["arguments"]},
        "greet": {"content": texts("hello", "there")},
        "fail": {"content": texts("no luck"), "isError": True},
    }.get(params["name"])


for line in sys.stdin if MODE != "exit" else []:
    request = json.loads(line)
    if "id" in request and (result := answer(request["method"], request.get("params") or {})):
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
