"""Locks for `multiprocessing` where `/dev/shm` is the host's, and so out of reach.

They live in memory that forked processes share, so other start methods cannot use them.
"""

from typing import Any

SEMAPHORE_BYTES = 64


def install() -> None:
    try:
        import _multiprocessing  # type: ignore[import-not-found]
        import ctypes
        import mmap
        import multiprocessing.heap
    except ImportError:
        return
    real: Any = _multiprocessing.SemLock
    libc = ctypes.CDLL(None)
    kept = []

    class SemLock:
        SEM_VALUE_MAX = real.SEM_VALUE_MAX

        def __new__(cls, kind: int, value: int, maxvalue: int, *_: object) -> Any:
            memory = ctypes.c_char.from_buffer(mmap.mmap(-1, SEMAPHORE_BYTES))
            kept.append(memory)
            libc.sem_init(ctypes.byref(memory), 1, value)
            return real._rebuild(ctypes.addressof(memory), kind, maxvalue, None)

    vars(_multiprocessing).update(SemLock=SemLock)
    multiprocessing.heap.Arena._dir_candidates.clear()  # type: ignore[attr-defined]
