"""The operating system, as RustPython's standard library needs it, on the host's bridge.

This file runs before anything can be imported but native and frozen modules.
"""

import sys
from _frozen_importlib import FrozenImporter, ModuleSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

__path__ = []

# By module name: the source, and the file name to compile it under.
_sources: "dict[str, tuple[str, str]]" = {}


class Finder:
    """Imports the modules whose source the engine carries."""

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> object:
        if name not in _sources:
            return None
        loader: Any = cls
        return ModuleSpec(name, loader, origin="built-in", is_package=name == "_runpen_driver")

    @staticmethod
    def create_module(spec: object) -> None:
        return None

    @staticmethod
    def exec_module(module: "ModuleType") -> None:
        source, file_name = _sources[module.__name__]
        exec(compile(source, file_name, "exec"), vars(module))


def start(sources: "dict[str, tuple[str, str]]") -> "ModuleType":
    _sources.update(sources)
    # The import system and `os` look for `posix` here, and the driver hides none of these.
    names = {*sys.builtin_module_names, *(name for name in sources if "." not in name)}
    sys.builtin_module_names = tuple(sorted(names - {"_runpen_driver"}))
    sys.meta_path.insert(sys.meta_path.index(FrozenImporter), Finder)  # type: ignore[arg-type]

    from . import streams

    streams.install()

    from . import launch

    launch.boot()
    return launch
