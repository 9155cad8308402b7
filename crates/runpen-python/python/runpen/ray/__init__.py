"""Runs very many programs: on a Ray cluster if this process has joined one, else on its cores."""

from __future__ import annotations

import copy
import itertools
import sys
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping, Sized
from contextlib import closing
from typing import TYPE_CHECKING, Any

from .. import Result, WorkspaceOptions
from ._batch import Job, Program
from ._progress import Progress
from ._workers import Cluster, Pending, Threads

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["map"]

# A batch that takes this long hides the cost of sending it, and still spreads the work evenly.
TARGET_SECONDS = 0.2
MAX_BATCH = 256
# More than one for each worker, so that a slow program does not leave the others idle at once.
BATCHES_PER_WORKER = 4


def map(
    programs: Iterable[str | Mapping[str, Any]],
    *,
    evaluate: bool = False,
    progress: bool | None = None,
    **options: Unpack[WorkspaceOptions],
) -> Generator[Result, None, None]:
    """Runs each program in a workspace of its own, and yields the results in order.

    Programs are read only a little ahead of the results that you take, so there can be any number.
    If a Ray worker dies, its programs run again elsewhere: each gives one result, but a tool may
    be called twice. Closing the iterator stops the programs that are running.

    Args:
        programs: Each is code, or a dict of the arguments of `Workspace.run`.
        evaluate: Use `Workspace.eval`, so that programs can have `inputs` and give a value.
        progress: Whether to draw a bar on standard error. Default: if that is a terminal.
        options: The arguments of each `Workspace`. A mount's folder must exist on every machine.
    """
    if isinstance(programs, (str, bytes, Mapping)) or not isinstance(programs, Iterable):
        raise TypeError(f"programs: expected an iterable of them, not {type(programs).__name__}")
    job = Job(options, evaluate)
    total = len(programs) if isinstance(programs, Sized) else None
    return _results(iter(programs), job, Progress(total, progress))


def _results(
    programs: Iterator[Program], job: Job, progress: Progress
) -> Generator[Result, None, None]:
    ray = sys.modules.get("ray")
    workers = Cluster(job) if ray and ray.is_initialized() else Threads(job)
    queued: deque[tuple[list[Program], Pending | None]] = deque()
    size = 1
    failures: list[Exception] = []
    programs = _snapshots(programs, failures)
    with closing(workers), closing(progress):
        while True:
            room = workers.count() * BATCHES_PER_WORKER
            while len(queued) < room and (batch := list(itertools.islice(programs, size))):
                queued.append((batch, None))
            if not queued and failures:
                raise failures[0]
            if not queued:
                return
            for at in range(min(room, len(queued))):
                if queued[at][1] is None:
                    queued[at] = (queued[at][0], workers.submit(queued[at][0]))

            batch, pending = queued.popleft()
            assert pending, "the first batches have just been submitted"
            results, seconds, error = pending()
            for result in results:
                progress.advance()
                yield result
            if error:
                raise error
            fitting = int(TARGET_SECONDS * len(results) / seconds)
            size = max(1, min(fitting, size * 2, MAX_BATCH))
            if rest := batch[len(results) :]:
                size = min(size, len(results))
                starts = reversed(range(0, len(rest), size))
                queued.extendleft((rest[at : at + size], None) for at in starts)


def _snapshots(programs: Iterator[Program], failures: list[Exception]) -> Iterator[Program]:
    """Reading ahead must change nothing: not for a dict that is reused, nor for a later error."""
    try:
        for program in programs:
            if isinstance(program, Mapping):
                yield {key: it if key == "data" else _snapshot(it) for key, it in program.items()}
            else:
                yield program
    except Exception as error:
        failures.append(error)


def _snapshot(argument: object) -> object:
    if isinstance(argument, Mapping):
        return {key: _snapshot(item) for key, item in argument.items()}
    if isinstance(argument, memoryview):
        return bytes(argument)
    return argument if callable(argument) else copy.deepcopy(argument)
