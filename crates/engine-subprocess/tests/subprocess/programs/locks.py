import fcntl
import os
import signal
from collections.abc import Callable
from typing import IO, NoReturn

Lock = Callable[[IO[str], int], object]


def is_free(lock: Lock, file: IO[str], kind: int) -> bool:
    try:
        lock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def give_up(*_: object) -> NoReturn:
    raise TimeoutError


def contend(lock: Lock, file: IO[str], ready: int) -> NoReturn:
    assert is_free(lock, file, fcntl.LOCK_SH) and not is_free(lock, file, fcntl.LOCK_EX)
    signal.signal(signal.SIGALRM, give_up)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        lock(file, fcntl.LOCK_EX)
    except TimeoutError:
        os.write(ready, b".")
        lock(file, fcntl.LOCK_EX)
        os._exit(0)
    os._exit(1)


for lock in (fcntl.lockf, fcntl.flock):
    with open("file", "w+") as file:
        lock(file, fcntl.LOCK_SH)
        waiting, ready = os.pipe()
        if os.fork() == 0:
            # `lockf` belongs to a process, and `flock` to an open file.
            contend(lock, file if lock is fcntl.lockf else open("file", "r+"), ready)
        os.close(ready)
        assert os.read(waiting, 1)
        if lock is fcntl.lockf:
            open("file").close()
        else:
            lock(file, fcntl.LOCK_UN)
        assert os.wait()[1] == 0
        assert is_free(lock, file, fcntl.LOCK_EX)
    print(lock.__name__)
