"""The guest's namespace, and compiling and running code in it."""

import _ast
import builtins
import linecache
import sys
from types import CodeType, ModuleType
from typing import Any

from .failures import is_too_complex, mark_unparsed

CO_COROUTINE = 0x80
TOP_LEVEL_AWAIT = _ast.PyCF_ALLOW_TOP_LEVEL_AWAIT

_loop: Any = None


def new_main(first_on_path: str) -> "dict[str, Any]":
    """Makes `__main__`, as the interpreter does when it starts."""
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__dict__["__builtins__"] = builtins
    if not getattr(sys.flags, "safe_path", False):
        sys.path.insert(0, first_on_path)
    return main.__dict__


def compile_source(source: Any, name: str, flags: int = 0) -> Any:
    """Compiles the guest's own source or syntax tree."""
    try:
        return compile(source, name, "exec", flags | TOP_LEVEL_AWAIT, True)
    except (SyntaxError, ValueError) as error:
        mark_unparsed(error)
        raise
    except MemoryError as error:
        if is_too_complex(error):
            mark_unparsed(error)
        raise


def remember_source(name: str, text: str) -> None:
    """Lets tracebacks and `inspect` show source that is in no file."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = [line + "\n" for line in text.removesuffix("\n").split("\n")]
    linecache.cache[name] = (len(text), None, lines, name)


def forget_source(name: str) -> None:
    linecache.cache.pop(name, None)


def run_code(code: CodeType, namespace: "dict[str, Any]") -> None:
    """Runs module code. Code that awaits runs on one loop, which lasts as long as the guest."""
    global _loop
    result = eval(code, namespace)
    if code.co_flags & CO_COROUTINE:
        import asyncio

        if _loop is None or _loop.is_closed():
            _loop = asyncio.new_event_loop()
            asyncio.set_event_loop(_loop)
        task = _loop.create_task(_await(result))
        try:
            error = _loop.run_until_complete(task)
        finally:
            task.cancel()
        if error is not None:
            raise error


async def _await(coroutine: Any) -> "BaseException | None":
    # Returned and not raised, so that no frame of the loop joins its traceback.
    try:
        await coroutine
    except BaseException as error:
        return error
    return None


def close_loop() -> None:
    """Cancels the tasks that are left, as `asyncio.run` does."""
    if _loop is not None and not _loop.is_closed():
        import asyncio

        with asyncio.Runner(loop_factory=lambda: _loop):
            pass
