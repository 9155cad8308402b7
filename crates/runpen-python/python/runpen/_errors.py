"""The exceptions that Python has no class for. What a guest does wrong is never one of them."""


class Error(Exception):
    """The base of runpen's own exceptions."""


class EngineError(Error):
    """An engine or a tool server could not start."""


class CommitError(Error):
    """An overlay's changes could not be applied. The message names the paths."""


class ToolError(Error):
    """Raise this in a tool to give the guest exactly this message."""
