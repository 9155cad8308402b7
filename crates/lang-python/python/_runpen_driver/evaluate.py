"""Evaluating code for the value of its last expression, once or as a step of a session."""

import builtins
import codeop
import sys
from _ast import Assign, Expr, Name, PyCF_ONLY_AST, Store
from types import CodeType
from typing import Any

from . import execute, figures, tool_calls, values

# No source can spell this name.
VALUE = "<value>"

mode = "value"
_steps = 0
_unneeded_source = ""


def evaluate(job: "dict[str, Any]") -> "list[Any]":
    global mode, _steps, _unneeded_source
    mode = job["mode"]
    source, session = job["source"].removeprefix("\ufeff"), job["session"]
    if not _steps:
        sys.argv = [""]
        execute.new_main("")
    _steps += 1
    namespace = sys.modules["__main__"].__dict__
    name = _unneeded_source = f"<input-{_steps}>" if session else "<string>"
    execute.remember_source(name, source)
    try:
        code = _compile(source, name)
    except SyntaxError as error:
        if session and _is_unfinished(source):
            return ["incomplete", values.printable(f"SyntaxError: {error}")]
        raise
    if CodeType in map(type, code.co_consts):
        _unneeded_source = ""

    namespace.update(job["inputs"])
    execute.run_code(code, namespace)
    if VALUE not in namespace:
        return ["done"]
    return _reply(namespace.pop(VALUE), session)


def end_step() -> None:
    """Drops what a session must not carry into its next call."""
    execute.forget_source(_unneeded_source)
    tool_calls.abandon()
    # A finder remembers its folder's listing, and would miss a module made between two calls.
    if sys.path_importer_cache:
        sys.path_importer_cache.clear()


def _compile(source: str, name: str) -> CodeType:
    tree = execute.compile_source(source, name, PyCF_ONLY_AST)
    if tree.body and type(last := tree.body[-1]) is Expr:
        place: dict[str, Any] = {"lineno": last.lineno, "col_offset": last.col_offset}
        tree.body[-1] = Assign([Name(VALUE, Store(), **place)], last.value, **place)
    code: CodeType = execute.compile_source(tree, name)
    return code


def _is_unfinished(source: str) -> bool:
    compiler = codeop.CommandCompiler()
    compiler.compiler.flags |= execute.TOP_LEVEL_AWAIT
    try:
        return compiler(source, "<input>", "exec") is None
    except (SyntaxError, ValueError, OverflowError, MemoryError):
        return False


def _reply(value: object, session: bool) -> "list[Any]":
    if mode == "console":
        if value is None:
            return ["done"]
        vars(builtins)["_"] = value
        return ["printed", values.printed(value)]
    try:
        return ["value", values.plain(value)]
    except values.Unconvertible as error:
        message = str(error)
    if mode == "notebook":
        figures.show_value(value)
    if session or mode == "notebook":
        return ["printed", values.printed(value)]
    print(f"TypeError: {message}", file=sys.stderr)
    return ["unconvertible", values.printable(message)]
