"""The parameters of a function, and the fields of a class, with their hints."""

import dataclasses
import inspect
import typing
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple


class Field(NamedTuple):
    """A parameter of a function, or a field of a class."""

    name: str
    hint: Any
    is_required: bool
    default: object = None
    description: str | None = None


def is_pydantic_field(default: object) -> bool:
    return type(default).__module__ == "pydantic.fields"


def field_of(parameter: inspect.Parameter, hint: Any, description: str | None = None) -> Field:
    name, default = parameter.name, parameter.default
    if not is_pydantic_field(default):
        return Field(name, hint, default is parameter.empty, default, description)
    hint = Annotated[(hint, *default.metadata)] if default.metadata else hint
    description = default.description or description
    return Field(name, hint, default.is_required(), default.default, description)


def bind(hint: Any, types: Mapping[Any, Any]) -> Any:
    """`hint` with `types` in place of its type variables."""
    if isinstance(hint, typing.TypeVar):
        return types.get(hint, hint)
    variables = getattr(hint, "__parameters__", ()) if typing.get_origin(hint) else ()
    return hint[tuple(types.get(it, it) for it in variables)] if variables else hint


def wrapper_of(hint: Any) -> str | None:
    """By name, since typing_extensions has its own `Required` and the like."""
    return getattr(typing.get_origin(hint), "_name", None)


def fields_of(kind: Any, arguments: tuple[Any, ...]) -> list[Field]:
    """Those of `kind[arguments]`."""
    is_typed_dict = hasattr(kind, "__required_keys__")
    if not (is_typed_dict or dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")):
        raise TypeError(f"no value of a guest can stand for {kind.__qualname__}")
    hints = typing.get_type_hints(kind, localns={kind.__name__: kind}, include_extras=True)
    hints.update(_bound_hints(kind, arguments, hints))
    if is_typed_dict:
        # `__required_keys__` misses a marker in a hint that is a string.
        marked = {"Required": True, "NotRequired": False, None: None}
        stated = {name: marked.get(wrapper_of(hint)) for name, hint in hints.items()}
        required = {name for name in kind.__required_keys__ if stated[name] is None}
        return [Field(name, hints[name], stated[name] or name in required) for name in hints]
    return [
        field_of(it, hints.get(name, Any))
        for name, it in inspect.signature(kind).parameters.items()
    ]


def _bound_hints(kind: Any, arguments: tuple[Any, ...], hints: dict[str, Any]) -> dict[str, Any]:
    """Each class binds the hints that it declares, since a base may use the same variable."""
    types = dict(zip(getattr(kind, "__parameters__", ()), arguments, strict=False))
    bound: dict[str, Any] = {}
    for base in reversed(vars(kind).get("__orig_bases__", kind.__bases__)):
        if isinstance(origin := typing.get_origin(base) or base, type):
            given = tuple(bind(it, types) for it in typing.get_args(base))
            bound |= _bound_hints(origin, given, hints)
    # A TypedDict declares the keys of its bases again.
    inherited = set(bound) if hasattr(kind, "__required_keys__") else set()
    own = (hints.keys() & inspect.get_annotations(kind)) - inherited
    return bound | {name: bind(hints[name], types) for name in own}
