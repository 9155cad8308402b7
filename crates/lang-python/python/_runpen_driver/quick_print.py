"""Has `print` skip the layers of `io`, for an engine that can write text itself."""

import sys
from collections.abc import Callable
from typing import Any


def install(quick_write: "Callable[[str], int]") -> None:
    """Makes `quick_write` stand for `sys.stdout.write`, until the guest changes what that does."""
    stdout, attributes = sys.stdout, vars(sys.stdout)

    def ends_shortcut(name: str) -> "Callable[..., Any]":
        def method(*args: object, **options: object) -> Any:
            for shortened in ("write", "close", "detach", "reconfigure"):
                attributes.pop(shortened, None)
            return getattr(stdout, name)(*args, **options)

        return method

    attributes.update({name: ends_shortcut(name) for name in ("close", "detach", "reconfigure")})
    attributes["write"] = quick_write
