"""`ThreadPoolExecutor` for interpreters with no thread: each job is done as it is submitted."""

from collections.abc import Callable
from typing import Any


def _submit(pool: Any, fn: "Callable[..., Any]", /, *args: Any, **kwargs: Any) -> Any:
    from concurrent.futures import Future

    if pool._shutdown:
        raise RuntimeError("cannot schedule new futures after shutdown")
    if not hasattr(pool, "_initialised"):
        # The one thread that there is runs the pool's initialiser.
        pool._initialised = True
        if hasattr(pool, "_create_worker_context"):
            pool._create_worker_context().initialize()
        elif pool._initializer:
            pool._initializer(*pool._initargs)
    future: Future[Any] = Future()
    try:
        future.set_result(fn(*args, **kwargs))
    except Exception as error:
        future.set_exception(error)
    return future


def install(module: Any) -> None:
    module.ThreadPoolExecutor.submit = _submit
