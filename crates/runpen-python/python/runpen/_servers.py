"""MCP servers whose tools guests call."""

import json
import os
import weakref
from collections.abc import Mapping
from typing import Any, NoReturn

from . import _native


class ToolServers:
    """Running MCP servers, which any number of workspaces can share.

    `config` is the usual `mcpServers` object, or the path of a JSON file that has it. Guests call
    `tools.SERVER.TOOL`. The servers stop on `close`, and when this is collected or Python exits.
    """

    def __init__(self, config: Mapping[str, Any] | str | os.PathLike[str]) -> None:
        if isinstance(config, Mapping):
            self._native = _native.Servers(None, json.dumps(dict(config), default=os.fspath))
        elif isinstance(config, (str, os.PathLike)):
            self._native = _native.Servers(config, "")
        else:
            kind = type(config).__name__
            raise TypeError(f"tool_servers: expected a dict or a path, not {kind}")
        self._owner = os.getpid()
        self._stop = weakref.finalize(self, _stop, self._native, self._owner)

    def close(self) -> None:
        """Stops the servers, and waits for them."""
        self._stop()

    def _check_usable(self) -> None:
        if self._owner != os.getpid():
            raise RuntimeError(
                "tool_servers: they belong to the process that this one was forked from: "
                "start them after the fork"
            )

    def __reduce__(self) -> NoReturn:
        raise TypeError("tool_servers: they cannot be sent to another process")

    def __enter__(self) -> "ToolServers":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _stop(servers: _native.Servers, owner: int) -> None:
    if owner == os.getpid():
        servers.stop().wait()
