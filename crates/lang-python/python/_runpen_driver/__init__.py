"""Runs the host's jobs inside a Python interpreter."""

import os
import sys
import time
from typing import Any

from . import evaluate, execute, failures, home, preloaded, program, shutdown, tools

COMMON_MODULES = preloaded.COMMON


def boot(preload: "tuple[str, ...]" = (), own_event_loop: bool = True) -> None:
    """Prepares the interpreter, before it is copied for each run.

    `preload` is imported now, and appears in `sys.modules` when a guest imports it.
    `own_event_loop` is for an interpreter with no operating system under it. It gives asyncio a
    loop that needs no thread and no socket, and `~` a meaning.
    """
    sys.dont_write_bytecode = True
    if own_event_loop:
        home.install()
    preloaded.load(preload, own_event_loop)
    tools.install()


def main(job: "dict[str, Any]") -> "list[Any]":
    """Does one job, and returns the reply."""
    kind = job["job"]
    reply: list[Any] = ["done"]
    if kind != "finish":
        try:
            if job["env"] is not None:
                _set_environment(job["env"])
            reply = program.run(job) if kind == "run" else evaluate.evaluate(job)
        except BaseException as error:
            reply = failures.report(error)
        if kind == "eval" and job["session"]:
            evaluate.end_step()
            shutdown.flush()
            return reply
    execute.close_loop()
    shutdown.finish()
    return reply


def _set_environment(env: "dict[str, str]") -> None:
    zone = None
    if os.environ:
        zone = os.environ.get("TZ")
        os.environ.clear()
    for name, value in env.items():
        os.environ[name] = value
    if env.get("TZ") != zone:
        time.tzset()
