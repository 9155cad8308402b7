"""What each engine supplies to the driver."""

from typing import Any

class ToolError(Exception):
    """A tool failed. Its `__module__` is `tools`."""

def call(op: str, *args: object) -> Any:
    """Does one operation of `Host::serve`.

    The arguments hold only None, bool, int, float, str, bytes, list, tuple and dict, and no
    subclass of them. Raises OSError, ToolError, or ValueError for an argument past a limit.
    """
