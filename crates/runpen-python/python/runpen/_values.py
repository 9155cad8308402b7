"""What the objects that are not plain data cross to a guest as."""

import dataclasses
import datetime
import decimal
import enum
import os
import uuid
from collections.abc import Mapping, Sequence, Set
from typing import Any


def simplify(value: Any) -> object:
    """One step towards None, bool, int, float, str, bytes, list and dict.

    The native module calls this for an object of any other type, and converts what it returns.
    """
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    # As a float, a decimal would lose digits.
    if isinstance(value, (decimal.Decimal, uuid.UUID)):
        return str(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, (bytearray, memoryview)):
        return bytes(value)
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (Sequence, Set)):
        return list(value)
    kind = type(value)
    if dataclasses.is_dataclass(kind):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(kind)}
    if hasattr(kind, "model_dump"):
        return value.model_dump(by_alias=True)
    # numpy's arrays and scalars.
    if hasattr(kind, "tolist") and type(plain := value.tolist()) is not kind:
        return plain
    # Such as a URL, in a field of a model.
    if kind.__module__.startswith("pydantic"):
        return str(value)
    raise TypeError(f"a value of type {kind.__qualname__} cannot cross to a guest")
