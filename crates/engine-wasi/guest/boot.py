"""Runs at build time: leaves the interpreter as every run will find it."""

import functools
import gc
import sys
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType


class BuildFiles:
    """Imports the driver and this engine's own module from the build script's files."""

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.startswith("_runpen"):
            return ModuleSpec(name, cls, is_package=name == "_runpen_driver")  # type: ignore[arg-type]
        return None

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        return None

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        with open(f"/build/driver/{module.__name__}", "rb", buffering=0) as source:
            code = compile(source.read(), f"<runpen {module.__name__}>", "exec")
        exec(code, vars(module))


def use_linux_errnos() -> None:
    """The other half of this is in glue.wat."""
    import errno

    with open("/build/errnos", "rb", buffering=0) as table:
        rows = [line.split() for line in table.read().decode().splitlines()]
    linux = {wasi: int(number) for wasi, (_, number) in enumerate(rows, 1)}
    (classes,) = [
        one
        for one in gc.get_referrers(FileNotFoundError)
        if type(one) is dict and one.get(errno.ENOENT) is FileNotFoundError
    ]
    for by_number in (classes, vars(errno)["errorcode"]):
        entries = {linux[wasi]: entry for wasi, entry in by_number.items() if wasi in linux}
        by_number.clear()
        by_number.update(entries)
    for name, wasi in list(vars(errno).items()):
        if name.startswith("E") and wasi in linux:
            setattr(errno, name, linux[wasi])
        elif name.startswith("E"):
            delattr(errno, name)


def point_at_time_zones() -> None:
    import sysconfig

    sysconfig.get_config_vars()["TZPATH"] = f"{sys.prefix}/share/zoneinfo"


def warm_library() -> None:
    """Uses what most programs use, so that its bytecode is specialised in the snapshot."""
    import json
    import re

    for _ in range(20):
        re.purge()
        for pattern in (r"^(\w+)=([^,\s]*)$", r"(?:ab|c)+\d{2,4}\.?", r"\b[A-Za-z_]+ (?P<n>.*?)x"):
            re.sub(pattern, "", json.dumps(json.loads('{"a": [1, 2.5]}')))
            re.search(pattern, "a=1")
    re.purge()


def warm_up() -> None:
    """The same for the driver."""
    import _runpen_driver as driver

    common: dict[str, object] = {
        "source": "x = [1 + 1, 'a']\nx",
        "env": {},
        "name": None,
        "args": [],
        "inputs": {},
        "mode": "value",
    }
    path = sys.path[:]
    for _ in range(20):
        assert driver.main({"job": "run", "kind": "code", **common}) == ["exit", 0]
        assert driver.main({"job": "eval", "session": False, **common}) == ["value", [2, "a"]]
        driver.evaluate._steps = 0
        assert driver.main({"job": "eval", "session": True, **common}) == ["value", [2, "a"]]
        assert driver.main({"job": "finish"}) == ["done"]
        driver.evaluate._steps = 0
    sys.path[:] = path
    driver.execute.forget_source("<string>")


def everything() -> list[object]:
    """Every object. Made immortal, their counts are never written, so their pages stay shared."""
    found: dict[int, object] = {}
    pending = gc.get_objects()
    while pending:
        one = pending.pop()
        if id(one) not in found and one is not found and one is not pending:
            found[id(one)] = one
            pending += gc.get_referents(one)
            if isinstance(one, dict):
                pending += one
            elif isinstance(one, CodeType):
                pending += [one.co_consts, one.co_names, one.co_name, one.co_qualname]
    return list(found.values())


def boot() -> None:
    use_linux_errnos()
    point_at_time_zones()
    sys.meta_path.append(BuildFiles)
    import _runpen_wasi as engine

    engine.install()
    import _runpen_driver as driver
    from _runpen_driver import quick_print, time_zone

    time_zone.install(vars(sys).pop("set_zone"))
    for_value = functools.partial(driver.execute.compile_source, flags=engine.KEEP_LAST_VALUE)
    vars(driver.evaluate).update(_compile=for_value)
    vars(driver.shutdown).update(has_writers=vars(sys).pop("has_writers"))
    warm_library()
    driver.boot((*driver.COMMON_MODULES, "sqlite3", "zoneinfo"))
    sys.meta_path.remove(BuildFiles)
    execute = engine.entry_point(driver.main)
    real_write = sys.stdout.write
    quick_print.install(vars(sys).pop("write"))
    warm_up()
    gc.collect()
    vars(sys)["_runpen_call"] = (execute, engine.fail, real_write, everything())
    gc.freeze()


boot()
