"""From a type hint to its JSON Schema, and from a guest's plain value to that type."""

import datetime
import enum
import pathlib
import re
import types
import typing
import uuid
from collections import abc
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple

from ._fields import Field, bind, fields_of, wrapper_of

Schema = dict[str, Any]


def _unchanged(value: Any) -> Any:
    return value


class Shape(NamedTuple):
    """A type's schema, and what makes one of that type from a value that fits the schema."""

    schema: Schema
    load: Callable[[Any], Any] = _unchanged


def _from_iso(kind: Any, name: str) -> Shape:
    def load(text: str) -> Any:
        # Python 3.10 reads neither a Z nor most lengths of a fraction.
        text = re.sub(r"\.\d+", lambda it: it[0].ljust(7, "0")[:7], text)
        return kind.fromisoformat(text.replace("Z", "+00:00"))

    return Shape({"type": "string", "format": name}, load)


def _decimal(value: object) -> Decimal:
    try:
        return Decimal(str(value))
    except ArithmeticError:
        raise ValueError(f"{value!r:.40} is not a decimal number") from None


SCALARS: dict[Any, Shape] = {
    Any: Shape({}),
    object: Shape({}),
    None: Shape({"type": "null"}),
    type(None): Shape({"type": "null"}),
    bool: Shape({"type": "boolean"}),
    int: Shape({"type": "integer"}),
    float: Shape({"type": "number"}, float),
    # To a schema, bytes are a string.
    str: Shape({"type": "string"}, lambda it: it if type(it) is str else it.decode()),
    bytes: Shape(
        {"type": "string", "format": "binary"}, lambda it: it.encode() if type(it) is str else it
    ),
    datetime.datetime: _from_iso(datetime.datetime, "date-time"),
    datetime.date: _from_iso(datetime.date, "date"),
    datetime.time: _from_iso(datetime.time, "time"),
    datetime.timedelta: Shape({"type": "number"}, lambda it: datetime.timedelta(seconds=it)),
    Decimal: Shape({"type": ["string", "number"]}, _decimal),
    uuid.UUID: Shape({"type": "string", "format": "uuid"}, uuid.UUID),
    pathlib.Path: Shape({"type": "string"}, pathlib.Path),
}
COLLECTIONS: dict[Any, Callable[[Iterable[Any]], Any]] = {
    **{kind: kind for kind in (list, tuple, set, frozenset)},
    **dict.fromkeys((abc.Sequence, abc.MutableSequence, abc.Collection, abc.Iterable), list),
    **dict.fromkeys((abc.Set, abc.MutableSet), set),
}
JSON_TYPES: dict[type, set[str]] = {
    type(None): {"null"},
    bool: {"boolean"},
    int: {"integer", "number"},
    float: {"number"},
    str: {"string"},
    bytes: {"string"},
    list: {"array"},
    dict: {"object"},
}


class Reader:
    """Reads the hints of one schema. A class is defined once in it, so it can refer to itself."""

    def __init__(self, mode: Literal["validation", "serialization"]) -> None:
        self._mode = mode
        self._definitions: dict[str, Schema] = {}
        self._classes: dict[Any, Shape] = {}

    def whole(self, schema: Schema) -> Schema:
        """`schema` with the definitions that it refers to."""
        return {**schema, "$defs": self._definitions} if self._definitions else schema

    def shape(self, hint: Any) -> Shape:
        """Raises TypeError for a type that no plain value stands for."""
        origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
        if origin is Annotated:
            return self._annotated(hint, *arguments)
        if origin in SCALARS:
            return SCALARS[origin]
        if origin is Literal:
            return _choice(arguments)
        if origin in (typing.Union, types.UnionType):
            return self._union(arguments)
        if origin is tuple and arguments and arguments[-1] is not ...:
            return self._tuple(arguments)
        if origin in COLLECTIONS:
            schema, load = self.shape(arguments[0] if arguments else Any)
            collect = COLLECTIONS[origin]
            return Shape({"type": "array", "items": schema}, lambda it: collect(map(load, it)))
        if origin in (dict, abc.Mapping, abc.MutableMapping):
            return self._mapping(*(arguments or (Any, Any)))
        if wrapper_of(hint) in ("Required", "NotRequired", "ReadOnly"):
            return self.shape(arguments[0])
        if isinstance(hint, typing.TypeVar):
            return SCALARS[Any]
        if isinstance(hint, typing.NewType):
            return self.shape(hint.__supertype__)
        if type(origin).__name__ == "TypeAliasType":
            bound = dict(zip(origin.__type_params__, arguments, strict=False))
            return self._defined(hint, lambda: self.shape(bind(origin.__value__, bound)))
        if isinstance(origin, type):
            return self._class(hint, origin)
        raise TypeError(f"no value of a guest can stand for {hint!r}")

    def record(self, fields: Iterable[Field], others: Any = None) -> Shape:
        """A dict of these fields. `others` is the hint of any further ones."""
        properties, loaders, required = {}, {}, []
        for field in fields:
            try:
                schema, loaders[field.name] = self.shape(field.hint)
            except TypeError as error:
                raise TypeError(f"{field.name}: {error}") from None
            properties[field.name] = schema = dict(schema)
            if field.description:
                schema["description"] = field.description
            if field.is_required:
                required.append(field.name)
            elif type(field.default) in (bool, int, str):
                schema["default"] = field.default
        rest = None if others is None else self.shape(others)
        load_other = rest.load if rest else _unchanged

        def load(given: dict[str, Any]) -> dict[str, Any]:
            loaded = {}
            for name, value in given.items():
                try:
                    loaded[name] = loaders.get(name, load_other)(value)
                except (ArithmeticError, TypeError, ValueError) as error:
                    raise ValueError(f"{name}: {error}") from None
            return loaded

        record = {"type": "object", "properties": properties, "required": required}
        return Shape({**record, "additionalProperties": rest.schema if rest else False}, load)

    def _annotated(self, hint: Any, inner: Any, *notes: object) -> Shape:
        has_constraints = any(
            type(note).__module__.startswith(("pydantic", "annotated_types")) for note in notes
        )
        schema, load = self._pydantic(hint) if has_constraints else self.shape(inner)
        text = " ".join(note for note in notes if isinstance(note, str))
        return Shape({**schema, "description": text} if text else schema, load)

    def _union(self, hints: tuple[Any, ...]) -> Shape:
        shapes = [self.shape(hint) for hint in hints]

        def load(value: Any) -> Any:
            if type(value) in hints:
                return value
            failure: Exception = ValueError("it fits none of its types")
            for shape in shapes:
                if self._admits(shape.schema, value):
                    try:
                        return shape.load(value)
                    except (ArithmeticError, TypeError, ValueError) as error:
                        failure = error
            raise failure

        return Shape({"anyOf": [shape.schema for shape in shapes]}, load)

    def _admits(self, schema: Schema, value: Any) -> bool:
        """Whether `value` is of the right kind for one alternative of a union."""
        if "$ref" in schema:
            schema = self._definitions[schema["$ref"].removeprefix("#/$defs/")]
        kinds = schema.get("type")
        if kinds and JSON_TYPES[type(value)].isdisjoint([kinds] if type(kinds) is str else kinds):
            return False
        return type(value) is not dict or all(key in value for key in schema.get("required", ()))

    def _tuple(self, hints: tuple[Any, ...]) -> Shape:
        shapes = [self.shape(hint) for hint in hints]
        items = {"prefixItems": [shape.schema for shape in shapes]}
        return Shape(
            {"type": "array", **items, "minItems": len(shapes), "maxItems": len(shapes)},
            lambda it: tuple(shape.load(item) for shape, item in zip(shapes, it, strict=True)),
        )

    def _mapping(self, key_hint: Any, item_hint: Any) -> Shape:
        keys, items = self.shape(key_hint), self.shape(item_hint)
        if not self._admits(keys.schema, ""):
            raise TypeError(f"the keys of a dict cross as strings, not as {key_hint!r}")
        return Shape(
            {"type": "object", "additionalProperties": items.schema},
            lambda it: {keys.load(key): items.load(item) for key, item in it.items()},
        )

    def _class(self, hint: Any, kind: type) -> Shape:
        if issubclass(kind, enum.Flag):
            members = ", ".join(f"{name} = {it.value}" for name, it in kind.__members__.items())
            return Shape({"type": "integer", "description": f"A sum of {members}"}, kind)
        if issubclass(kind, enum.Enum):
            return _choice(tuple(kind))
        if hasattr(kind, "__get_pydantic_core_schema__"):
            return self._pydantic(kind)

        def define() -> Shape:
            schema, load = self.record(fields_of(kind, typing.get_args(hint)))
            return Shape({"title": kind.__name__, **schema}, lambda it: kind(**load(it)))

        return self._defined(hint, define)

    def _defined(self, kind: Any, define: Callable[[], Shape]) -> Shape:
        if kind not in self._classes:
            name = (typing.get_origin(kind) or kind).__name__
            while name in self._definitions:
                name += "_"
            self._definitions[name] = {}
            self._classes[kind] = Shape({"$ref": f"#/$defs/{name}"}, lambda it: defined.load(it))
            defined = define()
            self._definitions[name] = defined.schema
        return self._classes[kind]

    def _pydantic(self, hint: Any) -> Shape:
        from pydantic import TypeAdapter
        from pydantic.json_schema import GenerateJsonSchema

        class Generator(GenerateJsonSchema):
            def timedelta_schema(self, schema: Any) -> Schema:
                return dict(SCALARS[datetime.timedelta].schema)

        adapter = TypeAdapter(hint)
        schema = adapter.json_schema(mode=self._mode, schema_generator=Generator)
        for name, definition in schema.pop("$defs", {}).items():
            if self._definitions.setdefault(name, definition) != definition:
                raise TypeError(f"two different types are named {name}")
        # The schema has checked the kinds. A strict model would refuse a date for being a string.
        return Shape(schema, lambda it: adapter.validate_python(it, strict=False))


def _choice(choices: tuple[Any, ...]) -> Shape:
    values = [it.value if isinstance(it, enum.Enum) else it for it in choices]
    return Shape({"enum": values}, lambda value: choices[values.index(value)])
