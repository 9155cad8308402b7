# The switch -x skips this line.
"""The first file that Python runs: `start.py guest|template [MODULE...]`."""

import marshal
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType


class Importer:
    """Imports the driver's modules, under file names that tracebacks leave out."""

    with open(__file__.removesuffix("start.py") + "modules", "rb") as file:
        modules = marshal.load(file)

    @classmethod
    def find_spec(cls, name: str, *_: object) -> "ModuleSpec | None":
        if name not in cls.modules:
            return None
        return ModuleSpec(name, cls, is_package=name == "_runpen_driver")  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        return None

    @classmethod
    def exec_module(cls, module: ModuleType) -> None:
        file_name, source = cls.modules[module.__name__]
        exec(compile(source, file_name, "exec"), vars(module))


def main(role: str, *preload: str) -> None:
    if not sys.flags.safe_path:
        del sys.path[0]
    sys.meta_path.insert(0, Importer)
    sys.modules["_runpen"] = __import__("_runpen_channel")
    import _runpen_guest as guest

    if role == "template":
        import _runpen_template as template
    elif not guest.has_shared_memory():
        import _runpen_locks

        _runpen_locks.install()
    sys.meta_path.remove(Importer)
    guest.prepare(preload)
    if role == "template":
        template.fork_guests()
    guest.serve(is_fork=role == "template")


main(*sys.argv[1:])
