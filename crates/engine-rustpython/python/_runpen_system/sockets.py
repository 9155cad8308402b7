"""Enough of `_socket` for `socket`, `asyncio` and `email` to be imported. None can be made."""

from _runpen_system.process import refuse as _refuse

AF_UNSPEC, AF_INET, AF_INET6 = 0, 2, 10
SOCK_STREAM, SOCK_DGRAM = 1, 2
SOL_SOCKET, SO_REUSEADDR = 1, 2
IPPROTO_IP, IPPROTO_TCP, IPPROTO_UDP = 0, 6, 17
AI_PASSIVE, TCP_NODELAY, SHUT_RD, SHUT_WR, SHUT_RDWR = 1, 1, 0, 1, 2
has_ipv6 = False
error, timeout = OSError, TimeoutError

getaddrinfo = gethostbyaddr = gethostbyname = getnameinfo = _refuse

_timeout: "float | None" = None


class gaierror(OSError):
    """An address could not be found."""


class herror(OSError):
    """A host could not be found."""


class socket:
    __slots__ = ()
    __init__ = _refuse


def gethostname() -> str:
    return "runpen"


def getdefaulttimeout() -> "float | None":
    return _timeout


def setdefaulttimeout(timeout: "float | None", /) -> None:
    global _timeout
    _timeout = timeout
