"""The module under `signal`. Handlers can be set, and only `raise_signal` calls them."""

import sys
from typing import Any

SIG_DFL, SIG_IGN, NSIG = 0, 1, 65
SIGHUP, SIGINT, SIGQUIT, SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE = range(1, 9)
SIGKILL, SIGUSR1, SIGSEGV, SIGUSR2, SIGPIPE, SIGALRM, SIGTERM = range(9, 16)
SIGCHLD = 17


def default_int_handler(signalnum: int, frame: object, /) -> None:
    raise KeyboardInterrupt


_handlers: "dict[int, Any]" = {SIGINT: default_int_handler}


def getsignal(signalnum: int, /) -> Any:
    if not 0 < signalnum < NSIG:
        raise ValueError("signal number out of range")
    return _handlers.get(signalnum, SIG_DFL)


def signal(signalnum: int, handler: Any, /) -> Any:
    previous = getsignal(signalnum)
    _handlers[signalnum] = handler
    return previous


def raise_signal(signalnum: int, /) -> None:
    handler = getsignal(signalnum)
    if callable(handler):
        handler(signalnum, sys._getframe(1))
    elif handler == SIG_DFL and signalnum != SIGCHLD:
        sys.modules["posix"]._exit(128 + signalnum)
