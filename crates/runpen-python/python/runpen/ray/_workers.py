"""The two places where batches run."""

import os
import time
from collections.abc import Callable
from typing import Any, TypeAlias

from .._threads import Pool
from ._batch import Done, Job, Program

Pending: TypeAlias = Callable[[], Done]

# How often a batch is run again after its worker died. One that kills every worker must end.
MAX_RETRIES = 10
RECOUNT_SECONDS = 5


class Threads:
    """This process's cores. Guests do not hold the GIL."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._cores = len(os.sched_getaffinity(0))
        self._pool = Pool(self._cores)

    def count(self) -> int:
        return self._cores

    def submit(self, programs: list[Program]) -> Pending:
        return self._pool.submit(lambda: self._job.do(programs)).result

    def close(self) -> None:
        self._job.stop()


class Cluster:
    """Ray's tasks. Ray keeps its worker processes, so the engines' pools in each stay warm."""

    def __init__(self, job: Job) -> None:
        import ray

        self._ray: Any = ray
        self._job = ray.put(job)
        self._task = self._ray.remote(num_cpus=1, max_retries=MAX_RETRIES)(_do)
        self._unfinished: set[Any] = set()
        self._cores = 0
        self._counted = -float("inf")

    def count(self) -> int:
        # A cluster can grow while it works.
        if time.monotonic() - self._counted > RECOUNT_SECONDS:
            self._cores = max(1, int(self._ray.cluster_resources().get("CPU", 0)))
            self._counted = time.monotonic()
        return self._cores

    def submit(self, programs: list[Program]) -> Pending:
        reference = self._task.remote(self._job, programs)
        self._unfinished.add(reference)

        def take() -> Done:
            done: Done = self._ray.get(reference)
            self._unfinished.remove(reference)
            return done

        return take

    def close(self) -> None:
        if self._ray.is_initialized():
            for reference in self._unfinished:
                self._ray.cancel(reference)


def _do(job: Job, programs: list[Program]) -> Done:
    return job.do(programs)
