"""An HTTP service that runs its tenants' code, each tenant in a workspace of its own.

    python service.py ./tenants 8000
    curl -H 'Authorization: Bearer KEY' -d '{"code": "6 * 7"}' http://127.0.0.1:8000/

Each folder in ./tenants is a tenant's. It holds a file `key`, and a folder `files`, which that
tenant's code sees as /files. A request is the arguments of the tool `run_code`, so it may also name
a `language` and a `session`.
"""

import json
import secrets
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import runpen

MAX_REQUEST_BYTES = 1 << 20


def open_workspace(tenant: Path) -> runpen.Workspace:
    def whoami() -> str:
        """The name of the tenant that this code runs for."""
        return tenant.name

    return runpen.Workspace(
        mounts={"/files": runpen.Mount(tenant / "files", mode="rw")},
        tools=[whoami],
        timeout=5,
        memory="128MiB",
        limits={"disk_growth": "16MiB"},
    )


class Handler(BaseHTTPRequestHandler):
    workspaces: dict[bytes, runpen.Workspace] = {}
    timeout = 10

    def do_POST(self) -> None:
        given = self.headers.get("Authorization", "").removeprefix("Bearer ").encode()
        key = next((key for key in self.workspaces if secrets.compare_digest(key, given)), None)
        length = self.headers.get("Content-Length", "")
        if not key:
            return self.send_error(HTTPStatus.UNAUTHORIZED)
        if not length.isdecimal() or int(length) > MAX_REQUEST_BYTES:
            return self.send_error(HTTPStatus.BAD_REQUEST, "the length is missing or too large")

        request = self.rfile.read(int(length)).decode(errors="replace")
        reply = self.workspaces[key].call_tool("run_code", request)
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"ok": not reply.is_error, "text": reply.text}).encode())


def main(tenants: str, port: str) -> None:
    # A workspace boots nothing, so an idle tenant costs next to nothing.
    for tenant in Path(tenants).iterdir():
        Handler.workspaces[(tenant / "key").read_bytes().strip()] = open_workspace(tenant)
    with ThreadingHTTPServer(("127.0.0.1", int(port)), Handler) as server:
        print(f"http://127.0.0.1:{server.server_port}/", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
