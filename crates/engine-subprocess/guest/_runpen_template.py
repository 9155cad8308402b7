"""Forks this interpreter into each supervisor's namespaces. See `from_template` in `launch.rs`."""

import _socket
import ctypes
import os
import resource
import select
import warnings

import _runpen_channel as channel

MAX_DESCRIPTORS = 12
PIDFD_OPEN = 434
LANDLOCK_RESTRICT_SELF = 446
CAPABILITY_HEADER = (ctypes.c_uint32 * 2)(0x20080522, 0)
NO_CAPABILITIES = (ctypes.c_uint32 * 6)()

_libc = ctypes.PyDLL(None, use_errno=True)
_setns, _capset, _syscall = _libc.setns, _libc.capset, _libc.syscall


def fork_guests() -> None:
    """Returns only in a fork, which is then confined as any other guest is."""
    orders = _socket.socket(fileno=0)
    watched = select.poll()
    watched.register(0, select.POLLIN)
    # By the descriptor of each fork's process: its id, and its supervisor's socket.
    forks: dict[int, tuple[int, int]] = {}
    while True:
        for ready, _ in watched.poll():
            if ready:
                watched.unregister(ready)
                child, supervisor = forks.pop(ready)
                _tell(supervisor, os.waitpid(child, 0)[1])
                os.close(ready)
                os.close(supervisor)
                continue
            limits, attached, _, _ = orders.recvmsg(512, _socket.CMSG_SPACE(4 * MAX_DESCRIPTORS))
            if not limits:
                os._exit(0)
            supervisor, *descriptors = memoryview(attached[0][2]).cast("i")
            child = _fork(descriptors[6])
            if child == 0:
                orders.detach()
                # A supervisor that hears nothing starts an interpreter anew. If this were left to
                # the template, its death would leave two guests on one channel.
                _tell(supervisor, 0)
                try:
                    others = [supervisor, *forks, *(other for _, other in forks.values())]
                    _enter(limits, descriptors, others)
                except BaseException as error:
                    os.write(descriptors[3], f"runpen: cannot confine: {error}\n".encode())
                    os._exit(125)
                return
            for descriptor in descriptors:
                os.close(descriptor)
            if child < 0:
                os.close(supervisor)
                continue
            # Some builds of Python lack `os.pidfd_open`.
            process = _syscall(PIDFD_OPEN, child, 0)
            _check(process)
            forks[process] = (child, supervisor)
            watched.register(process, select.POLLIN)


def _fork(pid_namespace: int) -> int:
    try:
        _check(_setns(pid_namespace, 0))
        # Python warns of the threads of a preloaded library, which has its own handler for forks.
        with warnings.catch_warnings(action="ignore"):
            return os.fork()
    except OSError:
        return -1


def _enter(limits: bytes, descriptors: "list[int]", others: "list[int]") -> None:
    for other in others:
        os.close(other)
    ruleset, *streams = descriptors[:6]
    for namespace in descriptors[7:]:
        _check(_setns(namespace, 0))
    os.setsid()
    _check(_capset(CAPABILITY_HEADER, NO_CAPABILITIES))
    _check(_syscall(LANDLOCK_RESTRICT_SELF, ruleset, 0))
    # With many forks alive, one of these may hold the number that another is to get.
    wanted = (0, 1, 2, channel.CHANNEL, channel.WAKEUP)
    for descriptor in (ruleset, *descriptors[6:]):
        os.close(descriptor)
    spare = max(*streams, *wanted) + 1
    for index, stream in enumerate(streams):
        if stream in wanted:
            streams[index] = os.dup2(stream, spare + index)
    for stream, number in zip(streams, wanted, strict=True):
        os.dup2(stream, number)
        os.close(stream)
    for limit in limits.strip(b'"').split():
        kind, value = map(int, limit.split(b"="))
        value = min(value, 2**63 - 1)
        resource.setrlimit(kind, (value, value))


def _check(result: int) -> None:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _tell(supervisor: int, number: int) -> None:
    try:
        os.write(supervisor, b"%d" % number)
    except OSError:
        # The host has let go of that guest.
        pass


def _silence() -> None:
    # The streams began as a socket, so that the forks' stream objects know that they cannot seek.
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        os.dup2(nowhere.fileno(), 2)


_silence()
