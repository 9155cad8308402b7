"""Which Python objects cross to the host."""

import sys
from typing import Any

NUMBERS = frozenset({type(None), bool, int, float, bytes})
KINDS = "None, bool, int, float, str, bytes, list, and dict with str keys"


class Unconvertible(TypeError):
    """A value is of a kind that cannot cross."""


def plain(value: object) -> Any:
    """The value in the exact built-in types. A tuple or a subclass crosses as its plain kind."""
    try:
        return _plain(value)
    except RecursionError:
        problem = "a value that contains itself, or nests this deeply, cannot cross to the host"
    except UnicodeEncodeError:
        problem = "a string with a lone surrogate cannot cross to the host"
    raise Unconvertible(problem)


def printable(text: str) -> str:
    """The text with lone surrogates spelled out."""
    return text.encode("utf-8", "backslashreplace").decode()


def printed(value: object) -> str:
    """The value as a console shows it."""
    if "pandas" not in sys.modules or not type(value).__module__.startswith("pandas"):
        return printable(repr(value))
    # With no terminal to measure, pandas would leave out the columns beyond 80 characters.
    with sys.modules["pandas"].option_context("display.max_columns", 60, "display.width", 1000):
        return printable(repr(value))


def _plain(value: Any) -> Any:
    kind = type(value)
    if kind in NUMBERS:
        return value
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, dict):
        return {
            key if type(key) is str and key.isascii() else _key(key): (
                item if type(item) in NUMBERS else _plain(item)
            )
            for key, item in value.items()
        }
    if isinstance(value, (list, tuple)):
        return [item if type(item) in NUMBERS else _plain(item) for item in value]
    if isinstance(value, (bytes, bytearray, memoryview)):
        return memoryview(value).tobytes()
    if isinstance(value, int):
        return int.__add__(value, 0)
    if isinstance(value, float):
        return float.__mul__(value, 1.0)
    raise Unconvertible(f"a value of type {kind.__name__} cannot cross to the host; use {KINDS}")


def _text(text: str) -> str:
    return text if type(text) is str and text.isascii() else str.encode(text).decode()


def _key(key: object) -> str:
    if isinstance(key, str):
        return _text(key)
    raise Unconvertible(f"a dict with a key of type {type(key).__name__} cannot cross to the host")
