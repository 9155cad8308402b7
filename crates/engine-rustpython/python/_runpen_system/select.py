"""Enough of `select` for `selectors` and `asyncio` to be imported."""

from _runpen_system.process import refuse

error = OSError
select = refuse
