"""The `runpen` command."""

import os
import signal
import sys
from typing import NoReturn

from . import _native


def main() -> NoReturn:
    """Hands this process over to the command."""
    # Python's handler would only note a Ctrl-C, for bytecode that never runs again.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    _native.run_command([b"runpen", *map(os.fsencode, sys.argv[1:])])


if __name__ == "__main__":
    main()
