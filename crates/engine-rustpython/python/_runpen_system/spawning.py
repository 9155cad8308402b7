"""Enough of `_posixsubprocess` for `subprocess` and `asyncio` to be imported."""

from _runpen_system.process import refuse

fork_exec = refuse
