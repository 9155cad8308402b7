"""Does the host's jobs on the shared driver."""

import gc
import io
import os
import sys
import time
from typing import Any, NoReturn

import _runpen_channel as channel
import _runpen_driver
from _runpen_driver import shutdown

_base_env = dict(os.environ)
_preload_failure = ""


def has_shared_memory() -> bool:
    """Whether `/dev/shm` is this guest's own, which it is wherever this file is in `/dev`."""
    return sys.argv[0].startswith("/dev/runpen/")


def prepare(preload: "tuple[str, ...]") -> None:
    global _preload_failure
    _runpen_driver.boot(own_event_loop=False)
    if sys.hexversion < 0x030D0000:
        sys.excepthook = _print_with_source
    if sys.hexversion >= 0x030E0000:
        _fork_by_default()
    for name in preload:
        try:
            __import__(name)
        except BaseException as error:
            _preload_failure = f"cannot preload {name}: {type(error).__name__}: {error}"
    # The collector would otherwise copy every page of a fork as it exits.
    gc.collect()
    gc.freeze()


def serve(is_fork: bool) -> NoReturn:
    os.set_blocking(channel.WAKEUP, False)
    os.set_inheritable(channel.WAKEUP, False)
    os.set_inheritable(channel.CHANNEL, False)
    # `random` reseeds itself after a fork.
    if is_fork and "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
    process = os.getpid()
    while True:
        job = channel.receive()
        reply = _do(job, is_fork)
        is_fork = False
        if os.getpid() != process:
            # A fork of the guest's own has come to the end of the program.
            os._exit(reply[1] if reply[0] == "exit" else int(reply[0] not in ("done", "value")))
        try:
            message = channel.encode(["reply", *reply])
        except ValueError:
            message = channel.encode(["reply", "too_deep"])
        except MemoryError:
            message = channel.encode(["reply", "memory", "MemoryError"])
        channel.send(message)
        if not job.get("session"):
            os._exit(0)


def _do(job: "dict[str, Any]", must_move: bool) -> "list[Any]":
    if _preload_failure:
        print(f"runpen: {_preload_failure}", file=sys.stderr)
        return ["raised", _preload_failure]
    if must_move or job["moved"]:
        os.chdir(job["cwd"])
    if (env := job.get("env")) is not None:
        job["env"] = None
        _set_environment(_base_env | env)
    if job.get("session") and job["has_stdin"] and sys.stdin is sys.__stdin__:
        sys.stdin = io.TextIOWrapper(io.BufferedReader(channel.HostInput()), "utf-8")
    reply = _runpen_driver.main(job)
    if sys.hexversion < 0x030C0000 and job.get("session") and channel.call("has_writers"):
        _flush_files()
    return reply


def _fork_by_default() -> None:
    """From Python 3.14 a process pool starts through a named socket, which few guests may make."""
    from multiprocessing import context

    # Unlike `set_start_method`, this leaves the guest free to choose another.
    default: Any = vars(context)["_default_context"]
    default._default_context = default.get_context("fork")


def _print_with_source(kind: Any, error: Any, trace: Any) -> None:
    """Before Python 3.13 the built-in hook shows only source that is in a file."""
    import traceback

    traceback.print_exception(kind, error, trace)


def _flush_files() -> None:
    """Before Python 3.12 a file does not refer to its type, which is how the driver finds it."""
    for file in gc.get_objects():
        if type(file) in shutdown.LAYERS:
            try:
                file.flush()
            except (OSError, ValueError):
                # It is closed, or will fail again when the guest closes it.
                pass


def _set_environment(env: "dict[str, str]") -> None:
    zone = os.environ.get("TZ")
    for name in os.environ.keys() - env.keys():
        del os.environ[name]
    os.environ.update(env.items() - os.environ.items())
    if env.get("TZ") != zone:
        time.tzset()
