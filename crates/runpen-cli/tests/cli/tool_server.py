"""A stdio MCP server with one tool on each page. Its argument makes it misbehave."""

import json
import os
import sys
import time

MODE = sys.argv[1] if len(sys.argv) > 1 else ""
NAMES = ["get-user", "greet", "fail", "hang", "die", "grow"]
SCHEMA = {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}
CAPABILITIES = {"tools": {"listChanged": True}}
# In the mode `modern`, the id of the request that listens for changes.
listener = None


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def notify(method, **params):
    if listener is not None:
        params["_meta"] = {"io.modelcontextprotocol/subscriptionId": listener}
    send(method=f"notifications/{method}", params=params)


def texts(*lines):
    return [{"type": "text", "text": line} for line in lines]


def answer(method, params):
    if method == "initialize":
        while MODE == "slow" and not os.path.exists("go"):
            time.sleep(0.05)
        version = "2024-11-05" if MODE == "old" else "2025-06-18"
        about = {"name": "test", "version": "0"}
        return {"protocolVersion": version, "capabilities": CAPABILITIES, "serverInfo": about}
    if method == "server/discover":
        return {"supportedVersions": ["2026-07-28"], "capabilities": CAPABILITIES}
    if method == "tools/list":
        page = int(params.get("cursor") or 0)
        more = MODE == "endless" or page + 1 < len(NAMES)
        tool = {"name": NAMES[page % len(NAMES)], "inputSchema": {"type": "object"}}
        if tool["name"] == "get-user":
            tool["inputSchema"] = SCHEMA
        return {"tools": [tool], **({"nextCursor": str(page + 1)} if more else {})}
    if params["name"] == "die":
        sys.exit(1)
    if params["name"] == "grow":
        NAMES.append("grown")
        notify("tools/list_changed")
    return {
        "get-user": {"content": texts("ignored"), "structuredContent": params["arguments"]},
        "fail": {"content": texts("no luck"), "isError": True},
        "hang": None,
    }.get(params["name"], {"content": texts("hello", MODE or "there")})


for line in sys.stdin if MODE != "exit" else []:
    request = json.loads(line)
    method, params = request["method"], request.get("params") or {}
    if MODE == "modern" and method == "initialize":
        send(id=request["id"], error={"code": -32601, "message": "no such method"})
    elif method == "subscriptions/listen":
        listener = request["id"]
        notify("subscriptions/acknowledged", notifications=params["notifications"])
    elif "id" in request and (result := answer(method, params)):
        if MODE == "modern":
            result |= {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
        send(id=request["id"], result=result)
