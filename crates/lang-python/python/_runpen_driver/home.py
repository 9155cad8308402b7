"""A home folder for an interpreter that has no user to look up."""

import os
import posixpath
from typing import Any

_expand = posixpath.expanduser


def expanduser(path: Any) -> Any:
    """Expand ~ to $HOME, or else to /tmp."""
    spelled = os.fsdecode(path)
    if "HOME" in os.environ or not (spelled == "~" or spelled.startswith("~/")):
        return _expand(path)
    expanded = "/tmp" + spelled[1:]
    return expanded if isinstance(os.fspath(path), str) else os.fsencode(expanded)


def install() -> None:
    vars(posixpath)["expanduser"] = expanduser
