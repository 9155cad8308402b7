"""A call's output as an async iterator."""

import asyncio
from collections.abc import AsyncIterator, Callable

from ._awaiting import wait
from ._call import Call
from ._options import CallOptions
from ._results import Output, Result


class Stream:
    """Iterating over it runs the call, and gives each piece of `Output`. Then it has the `result`.

    A slow reader slows the guest, and leaving the loop stops it.
    """

    def __init__(self, make: Callable[[CallOptions], Call[Result]], options: CallOptions) -> None:
        if options.get("on_output") is not None:
            raise TypeError("on_output: a stream gives its output to the loop that reads it")
        self._pieces: asyncio.Queue[Output] = asyncio.Queue(1)
        self._call: Call[Result] | None = make({**options, "on_output": self._pieces.put})
        self._result: Result | None = None

    @property
    def result(self) -> Result:
        """How the call ended."""
        if self._result is None:
            raise RuntimeError("a stream has no result until it has been read to its end")
        return self._result

    async def __aiter__(self) -> AsyncIterator[Output]:
        call, self._call = self._call, None
        if call is None:
            raise RuntimeError("a stream can be read only once")
        running = asyncio.create_task(wait(call))
        try:
            while not (running.done() and self._pieces.empty()):
                piece = asyncio.create_task(self._pieces.get())
                try:
                    await asyncio.wait([piece, running], return_when=asyncio.FIRST_COMPLETED)
                finally:
                    piece.cancel()
                if piece.done():
                    yield piece.result()
            self._result = running.result()
        finally:
            running.cancel()
