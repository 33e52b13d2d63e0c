"""JSON schemas from Python types: for MCP's tools, a model's tools and a model's JSON replies."""

from collections.abc import Iterable, Mapping
from dataclasses import MISSING, fields, is_dataclass
from types import NoneType
from typing import Any, Literal, get_args, get_origin, get_type_hints

Schema = dict[str, Any]

_JSON_TYPES = {str: "string", int: "integer", bool: "boolean", float: "number"}


def schema_of(kind: Any) -> Schema:
    """The schema of a scalar, a `Literal`, a list or tuple, or a dataclass, perhaps `| None`."""
    kind = without_none(kind)
    if get_origin(kind) is Literal:
        return {"type": "string", "enum": list(get_args(kind))}
    if get_origin(kind) in (list, tuple):
        return {"type": "array", "items": schema_of(get_args(kind)[0])}
    if is_dataclass(kind):
        hints = get_type_hints(kind)
        return object_schema(
            {camel_case(field.name): schema_of(hints[field.name]) for field in fields(kind)},
            [camel_case(field.name) for field in fields(kind) if field.default is MISSING],
        )
    return {"type": _JSON_TYPES[kind]}


def object_schema(properties: Mapping[str, Schema], required: Iterable[str]) -> Schema:
    return {"type": "object", "properties": dict(properties), "required": list(required)}


def without_none(kind: Any) -> Any:
    """`X` for `X | None`, and any other type as it is."""
    options = get_args(kind)
    if NoneType not in options:
        return kind
    return next(option for option in options if option is not NoneType)


def camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(map(str.capitalize, rest))
