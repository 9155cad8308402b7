"""A progress bar on standard error."""

import sys
import time
from datetime import timedelta

WIDTH = 30


class Progress:
    """Counts results. With no `total`, it shows the count and the rate alone."""

    def __init__(self, total: int | None, is_shown: bool | None) -> None:
        self._is_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._is_shown = self._is_terminal if is_shown is None else is_shown
        self._total = total
        self._done = 0
        self._started = self._drawn = time.monotonic()
        # Elsewhere than on a terminal, each drawing stays in a log.
        self._interval = 0.1 if self._is_terminal else 5

    def advance(self) -> None:
        self._done += 1
        if self._is_shown and time.monotonic() - self._drawn > self._interval:
            self._draw("" if self._is_terminal else "\n")

    def close(self) -> None:
        if self._is_shown:
            self._draw("\n")

    def _draw(self, end: str) -> None:
        self._drawn = time.monotonic()
        rate = self._done / (self._drawn - self._started)
        line = f"{self._done:,} programs, {rate:,.1f}/s"
        if self._total and rate:
            bar = "#" * (WIDTH * self._done // self._total)
            left = timedelta(seconds=round((self._total - self._done) / rate))
            line = f"[{bar:.<{WIDTH}}] {self._done:,}/{self._total:,}, {rate:,.1f}/s, {left} left"
        print(
            f"\r{line}\x1b[K" if self._is_terminal else line, end=end, file=sys.stderr, flush=True
        )
