"""Running a program, as `python3` does."""

import os
import sys
from importlib.util import decode_source
from typing import Any

from . import execute


def run(job: "dict[str, Any]") -> "list[Any]":
    kind, source, name = job["kind"], job["source"], job["name"]
    if kind == "module":
        import runpy

        sys.argv = ["-m", *job["args"]]
        execute.new_main(os.getcwd())
        runpy._run_module_as_main(source)  # type: ignore[attr-defined]
        return ["exit", 0]

    if kind == "code":
        source = source.removeprefix("\ufeff")
        file_name = name or "<string>"
        namespace = execute.new_main("")
        execute.remember_source(file_name, source)
    else:
        _refuse_utf16(source)
        file_name = os.fsdecode(job["path"]) if kind == "file" else name or "<stdin>"
        namespace = execute.new_main(os.path.dirname(file_name) if kind == "file" else "")
        namespace["__file__"] = file_name
        namespace["__cached__"] = None
        if kind == "script":
            execute.remember_source(file_name, _text_of(source))
    sys.argv = [name or ("-c" if kind == "code" else "-"), *job["args"]]
    execute.run_code(execute.compile_source(source, file_name), namespace)
    return ["exit", 0]


def _refuse_utf16(source: bytes) -> None:
    # The compiler would only complain of null bytes.
    if source.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise SyntaxError("the source is saved as UTF-16; save it as UTF-8")


def _text_of(source: bytes) -> str:
    if source.isascii():
        return source.decode()
    try:
        return decode_source(source)
    except (SyntaxError, ValueError):
        # The compiler reports this itself, with the line.
        return ""
