"""Modules imported before the interpreter is copied, and kept out of sight until a guest asks.

So a guest's own `csv.py` wins as it would in a new interpreter, and `random` is seeded only by
the runs that use it.
"""

import builtins
import os
import sys
import time
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from . import figures, thread_pool

COMMON = (
    *("argparse", "array", "ast", "asyncio", "base64", "bisect", "calendar", "collections.abc"),
    *("contextlib", "copy", "csv", "dataclasses", "datetime", "decimal", "difflib", "enum"),
    *("fractions", "functools", "glob", "hashlib", "heapq", "inspect", "itertools", "json"),
    *("logging", "math", "operator", "pathlib", "pickle", "pprint", "queue", "random", "re"),
    *("runpy", "shutil", "statistics", "string", "struct", "tempfile", "textwrap", "traceback"),
    *("typing", "unittest", "urllib.parse", "uuid", "warnings", "_strptime"),
)

# What every interpreter has imported by the time that it runs a program.
AT_START = {
    *("__main__", "abc", "builtins", "codecs", "encodings", "genericpath", "importlib", "io"),
    *("os", "posixpath", "site", "stat", "sys", "zipimport", "_collections_abc", "_sitebuiltins"),
    *("_frozen_importlib", "_frozen_importlib_external", "_runpen", "_runpen_driver"),
    # These look themselves up in `sys.modules`, and the driver uses them.
    *("warnings", "_py_warnings"),
}

# By top-level name: the hidden modules of that package, and the packages that it imported.
_hidden: "dict[str, dict[str, ModuleType]]" = {}
_needs: "dict[str, set[str]]" = {}
_library_path: "set[str]" = set()
_own_event_loop = False


def load(names: "tuple[str, ...]", own_event_loop: bool) -> None:
    """Imports `names`, then hides every module that a new interpreter would not have."""
    global _own_event_loop
    _own_event_loop = own_event_loop
    for name in names:
        builtins.__import__(name)
    for name in ADAPTERS:
        if own_event_loop and name in sys.modules:
            ADAPTERS[name](sys.modules[name])

    for name, module in list(sys.modules.items()):
        package = _package(name)
        if package not in AT_START and package not in sys.builtin_module_names:
            _hidden.setdefault(package, {})[name] = sys.modules.pop(name)
            _needs.setdefault(package, set()).update(_referred_to(module))
    _library_path.update(sys.path)
    sys.path_importer_cache.clear()
    sys.meta_path.insert(0, Finder)


def _package(name: str) -> str:
    return name.partition(".")[0]


def _referred_to(module: ModuleType) -> "set[str]":
    """The packages whose modules, classes and functions `module` holds."""
    names = [
        value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
        for value in list(vars(module).values())
    ]
    return {_package(name) for name in names if isinstance(name, str)}


def _install_event_loop(asyncio: ModuleType) -> None:
    from . import event_loop

    event_loop.install()


# Modules that need changing where there are no threads, whenever they are first imported.
ADAPTERS = {"asyncio": _install_event_loop, "concurrent.futures.thread": thread_pool.install}


def _reveal(package: str) -> None:
    modules = _hidden.pop(package, None)
    if modules is None:
        return
    if package == "random":
        modules["random"].seed()
    elif package == "logging":
        log = vars(modules["logging"])
        log["_startTime"] = time.time_ns() if type(log["_startTime"]) is int else time.time()
    # A module of the guest's own may have taken the name.
    if package not in sys.modules:
        sys.modules.update(modules)
    for needed in _needs[package]:
        if needed in _hidden:
            _reveal(needed)


def _shadowed(name: str) -> bool:
    for folder in sys.path:
        if folder in _library_path:
            break
        stem = f"{folder or '.'}/{name}"
        if os.access(stem + ".py", os.F_OK) or os.access(stem + "/__init__.py", os.F_OK):
            return True
    return False


class Finder:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if name in _hidden and name in _hidden[name] and not _shadowed(name):
            real = _hidden[name][name].__spec__ or ModuleSpec(name, None)
            spec = ModuleSpec(name, Loader(real), origin=real.origin)  # type: ignore[arg-type]
            spec.submodule_search_locations = real.submodule_search_locations
            return spec
        if name in figures.ADAPTERS or (name in ADAPTERS and _own_event_loop):
            found = _find_elsewhere(name, path)
            if found is not None:
                found.loader = Loader(ModuleSpec(name, found.loader))  # type: ignore[assignment]
            return found
        return None


def _find_elsewhere(name: str, path: Any) -> "ModuleSpec | None":
    others = (finder.find_spec(name, path) for finder in sys.meta_path if finder is not Finder)
    return next(filter(None, others), None)


class Loader:
    """Swaps the hidden module in for the blank one that the import system made."""

    def __init__(self, real: ModuleSpec) -> None:
        self._name = real.name
        self._real: Any = real.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if self._name in _hidden and sys.modules.get(self._name) is module:
            del sys.modules[self._name]
            _reveal(self._name)
            return
        self._real.exec_module(module)
        # Not a guest's own module of that name.
        if self._name in figures.ADAPTERS and {"Figure", "ImagePointHandler"} & set(vars(module)):
            figures.ADAPTERS[self._name](module)
        if (
            self._name in ADAPTERS
            and _own_event_loop
            and {"BaseEventLoop", "ThreadPoolExecutor"} & set(vars(module))
        ):
            ADAPTERS[self._name](module)
