"""Python functions as tools."""

import contextlib
import functools
import inspect
import json
import types
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from . import _docstrings
from ._errors import ToolError
from ._fields import field_of, is_pydantic_field
from ._hints import Reader, Schema


@dataclass(frozen=True)
class Context:
    """The call that a tool serves. A parameter with this hint gets it, and guests do not see it."""

    session: str | None
    """The name of the call's session."""
    data: Any
    """The call's `data`."""
    time_left: float | None
    """Seconds until the call times out."""


class Tool:
    """A function, sync or async, that guests may call.

    The name, the description and the schemas come from the function's name, docstring and type
    hints, unless they are given. With `input_schema`, the function gets the guest's plain values.
    A workspace makes one of these from each bare function, which takes some time: if you make
    many workspaces, make their tools once.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        name: str | None = None,
        description: str | None = None,
        input_schema: Mapping[str, Any] | None = None,
        output_schema: Mapping[str, Any] | None = None,
    ) -> None:
        if not callable(function):
            raise TypeError(f"tools: expected a function or a Tool, not {type(function).__name__}")
        inner = function
        while isinstance(inner, functools.partial):
            inner = inner.func
        name = name or getattr(inner, "__name__", type(inner).__name__)
        if name == "<lambda>":
            raise ValueError("tools: a lambda has no name: use Tool(function, name=...)")
        summary, described = _docstrings.split(inspect.getdoc(inner) or "")
        self.function = function
        self.name: str = name
        self.description = summary if description is None else description
        self.is_async = is_async(inner)

        try:
            parameters = dict(inspect.signature(function).parameters)
        except ValueError as error:
            raise TypeError(f"tools: {error}: wrap it in a function of your own") from None
        # What a partial has bound, such as the tenant, is not the guest's to replace.
        for bound in getattr(function, "keywords", ()):
            parameters.pop(bound, None)
        hints = self._hints_of(inner)
        self._contexts = [it for it in parameters if hints.get(it) in (Context, Context | None)]
        self._positional = [it for it in parameters.values() if it.kind is it.POSITIONAL_ONLY]
        self._bound = frozenset(getattr(function, "keywords", ()))
        self._pydantic_fields = {
            name: it.default for name, it in parameters.items() if is_pydantic_field(it.default)
        }
        self._load: Callable[[Any], dict[str, Any]] = dict
        if input_schema is None:
            visible = [it for it in parameters.values() if it.name not in self._contexts]
            input_schema = self._read_parameters(visible, hints, described)
        self.input_schema = dict(input_schema)
        self.output_schema = _result_schema(hints) if output_schema is None else dict(output_schema)
        output = None if self.output_schema is None else json.dumps(self.output_schema)
        self._definition = (name, self.description, json.dumps(self.input_schema), output)

    def _hints_of(self, function: Any) -> dict[str, Any]:
        if not inspect.isroutine(function):
            function = function.__init__ if inspect.isclass(function) else function.__call__
        with contextlib.suppress(NameError):
            return typing.get_type_hints(function, include_extras=True)
        # The result's type may be imported for a type checker alone. Only the stub needs it.
        hints = {name: hint for name, hint in function.__annotations__.items() if name != "return"}
        names = inspect.unwrap(function).__globals__
        try:
            parameters = types.SimpleNamespace(__annotations__=hints)
            return typing.get_type_hints(parameters, names, include_extras=True)
        except NameError as error:
            raise TypeError(f"tools: cannot read the type hints of {self.name}: {error}") from None

    def _read_parameters(
        self, parameters: list[inspect.Parameter], hints: dict[str, Any], described: dict[str, str]
    ) -> Schema:
        fields, others = [], None
        for it in parameters:
            hint = hints.get(it.name, Any)
            if it.kind is it.VAR_KEYWORD:
                others = hint
            elif it.kind is not it.VAR_POSITIONAL:
                fields.append(field_of(it, hint, described.get(it.name)))
        reader = Reader("validation")
        try:
            schema, self._load = reader.record(fields, others)
        except TypeError as error:
            raise TypeError(f"tools: {self.name}: {error}") from None
        return reader.whole(schema)

    def _call(self, given: dict[str, Any], context: Callable[[], Context]) -> Any:
        try:
            if self._bound and (bound := self._bound.intersection(given)):
                raise ValueError(f"{min(bound)} is not allowed")
            arguments = self._load(given)
        except ValueError as error:
            raise ToolError(f"invalid arguments for {self.name}: {error}") from None
        for name in self._contexts:
            arguments[name] = context()
        for name, field in self._pydantic_fields.items():
            if name not in arguments and not field.is_required():
                arguments[name] = field.get_default(call_default_factory=True)
        if not self._positional:
            return self.function(**arguments)
        first = [arguments.pop(it.name, it.default) for it in self._positional]
        return self.function(*first, **arguments)

    def __repr__(self) -> str:
        return f"Tool({self.name!r})"


def as_tool(tool: Callable[..., Any] | Tool) -> Tool:
    return tool if isinstance(tool, Tool) else Tool(tool)


def is_async(function: Callable[..., Any]) -> bool:
    return any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))


def _result_schema(hints: dict[str, Any]) -> Schema | None:
    if "return" not in hints:
        return None
    reader = Reader("serialization")
    try:
        return reader.whole(reader.shape(hints["return"]).schema)
    except TypeError:
        # It only informs the stub, and a result such as an array can cross without one.
        return None
