"""The rest of what an interpreter does as it starts, then lang-python's driver."""

import _frozen_importlib
import _json
import _sitebuiltins
import _thread
import builtins
import gc
import sys
from typing import Any

import _runpen

from . import local_time

FrozenImporter = _frozen_importlib.FrozenImporter
LIBRARY = sys.path[0]
# Each of these makes booting and every fork slower, so they are only the commonest.
PRELOAD = ("collections", "datetime", "json", "math", "random", "re", "traceback", "typing")

native: Any = _runpen
main: Any = None


def boot() -> None:
    global main
    _install_importers()
    _install_builtins()
    _guard_json()
    local_time.install()
    sys.orig_argv = []
    vars(_thread).update(start_new_thread=_no_thread, start_joinable_thread=_no_thread, RLock=RLock)
    name = f"_sysconfigdata_{sys.abiflags}_{sys.platform}_{sys.implementation._multiarch}"
    settings = type(sys)(name)
    vars(settings).update(build_time_vars={"ABIFLAGS": sys.abiflags, "EXT_SUFFIX": ".so"})

    import _runpen_driver as driver
    from _runpen_driver import quick_print, time_zone

    time_zone.install(native.set_zone)
    quick_print.install(native.text_writer(sys.stdout.write))
    vars(driver.evaluate).update(_compile=_compile_for_value)
    vars(driver.failures).update(OURS=(*driver.failures.OURS, "_frozen_importlib", "runpy"))
    collector = type(sys)("gc")
    vars(collector).update(
        collect=native.finalise,
        get_objects=gc.get_objects,
        get_referrers=lambda *kinds: [one for one in gc.get_objects() if type(one) in kinds],
    )
    vars(driver.shutdown).update(gc=collector)
    driver.boot(PRELOAD)
    main, sys.modules[name] = driver.main, settings
    gc.collect()
    gc.freeze()


def undo_rehearsal() -> None:
    """Takes back what the driver did to start a program."""
    sys.path[:], sys.argv = [LIBRARY], []
    sys.modules["_runpen_driver.execute"].forget_source("<string>")


def _compile_for_value(source: str, name: str) -> Any:
    try:
        return native.compile_for_value(source, name)
    except SyntaxError as error:
        sys.modules["_runpen_driver.failures"].mark_unparsed(error)
        raise


def _install_importers() -> None:
    _frozen_importlib._install_external_importers()  # type: ignore[attr-defined]
    # The frozen library takes its turn in `sys.path`, so that a guest's own module comes first.
    sys.meta_path.remove(FrozenImporter)
    sys.meta_path.append(FrozenImporter)
    sys.path_hooks.insert(0, _library_finder)


def _library_finder(folder: str) -> Any:
    if folder != LIBRARY:
        raise ImportError("not the standard library")
    return FrozenImporter


def _install_builtins() -> None:
    quitter = _sitebuiltins.Quitter
    vars(builtins).update(
        exit=quitter("exit", "Ctrl-D (i.e. EOF)"),
        quit=quitter("quit", "Ctrl-D (i.e. EOF)"),
        help=_sitebuiltins._Helper(),
    )


def _guard_json() -> None:
    make_unguarded = _json.make_scanner

    def make_scanner(decoder: Any) -> Any:
        scan = make_unguarded(decoder)
        return lambda text, start: native.check_json(text, start) or scan(text, start)

    vars(_json).update(make_scanner=make_scanner)


def _no_thread(*args: object, **named: object) -> None:
    # RustPython would run the function to its end here, which hangs any that waits for its caller.
    raise RuntimeError("can't start new thread")


class RLock:
    """A lock for the one thread. RustPython's lacks what `threading.Condition` needs."""

    _count = 0

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        self._count += 1
        return True

    def release(self, *exception: object) -> None:
        if not self._count:
            raise RuntimeError("cannot release un-acquired lock")
        self._count -= 1

    def locked(self) -> bool:
        return self._count > 0

    def _release_save(self) -> int:
        count, self._count = self._count, 0
        return count

    def _acquire_restore(self, count: int) -> None:
        self._count = count

    __enter__, __exit__, _is_owned = acquire, release, locked
