"""Declaring arguments, and carrying them and results as JSON: camelCase keys, no coercion."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from functools import cache
from typing import Any, Literal, TypeVar, cast, get_args, get_origin, get_type_hints

from pi_lsp import commands
from pi_lsp.errors import BadArguments, Refusal
from pi_lsp.schema import camel_case, object_schema, schema_of, without_none

T = TypeVar("T")

_WORDS = {str: "text", int: "a whole number", bool: "true or false", float: "a number"}
_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_IN_A_PATH = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")


@dataclass(frozen=True)
class ArgumentSpec:
    """What `arg` says of an argument, beside its type and default."""

    doc: str
    path: bool
    location: bool
    rooted_by: str | None
    stdin_unless: tuple[str, ...] | None
    minimum: int | None
    maximum: int | None


def arg(
    doc: str,
    default: Any = MISSING,
    *,
    path: bool = False,
    location: bool = False,
    rooted_by: str | None = None,
    stdin_unless: tuple[str, ...] | None = None,
    minimum: int | None = None,
    maximum: int | None = None,
) -> Any:
    """A field of an arguments dataclass. The first field is the positional one.

    The type is `str`, `int`, `bool`, a `Literal`, a `tuple[X, ...]` of those or of dataclasses,
    or any of these `| None`. Names are snake_case here, camelCase in JSON and kebab-case as flags.

    `path` marks workspace paths, which a shell user gives relative to the current folder, and
    `location` a text that may start with one, as `path:line` does. If the argument named by
    `rooted_by` is given, they start there instead.
    With `stdin_unless`, the CLI reads a missing value from standard input unless one of the named
    arguments was given. `minimum` and `maximum` bound a number, or the length of a string.
    """
    about = ArgumentSpec(doc, path, location, rooted_by, stdin_unless, minimum, maximum)
    return field(default=default, metadata={"about": about})


@dataclass(frozen=True)
class NoArgs:
    """For a command that takes none."""


@dataclass(frozen=True)
class Parameter:
    """One argument of a command. `type` is without its `| None`."""

    name: str
    type: Any
    default: Any
    about: ArgumentSpec

    @property
    def key(self) -> str:
        return camel_case(self.name)

    @property
    def required(self) -> bool:
        return self.default is MISSING

    @property
    def item(self) -> Any:
        """The type of a list's items; None when this is not a list."""
        return get_args(self.type)[0] if get_origin(self.type) is tuple else None


def parameters(args: type[Any]) -> tuple[Parameter, ...]:
    """The arguments that a dataclass declares, in order."""
    return _parameters(cast(Any, args))  # mypy does not see that a class is hashable


@cache
def _parameters(args: Any) -> tuple[Parameter, ...]:
    hints = get_type_hints(args)
    return tuple(
        Parameter(f.name, without_none(hints[f.name]), f.default, f.metadata["about"])
        for f in fields(args)
    )


def parse_arguments(args: type[T], raw: Mapping[str, object]) -> T:
    """`raw` checked against the dataclass `args`. A null counts as left out."""
    declared = {parameter.key: parameter for parameter in parameters(args)}
    if unknown := [key for key in raw if key not in declared]:
        known = f"The arguments are {', '.join(declared)}." if declared else "There are none."
        raise BadArguments(f"`{unknown[0]}` is not an argument. {known}")
    values = {}
    for key, parameter in declared.items():
        if raw.get(key) is not None:
            values[parameter.name] = _parse(parameter, raw[key])
        elif parameter.required:
            raise BadArguments(f"`{key}` is missing. {parameter.about.doc}")
    return args(**values)


def to_json(record: object) -> dict[str, Any]:
    """Of a dataclass."""
    keys = _json_keys(cast(Any, type(record)))
    return {key: _json_value(getattr(record, name)) for name, key in keys.items()}


@cache
def _json_keys(record: Any) -> dict[str, str]:
    return {field.name: camel_case(field.name) for field in fields(record)}


def _json_value(value: object) -> object:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else 0.0  # NaN is not JSON
    if isinstance(value, list | tuple):
        return [_json_value(item) for item in value]
    if isinstance(value, Mapping):
        return {key: _json_value(item) for key, item in value.items()}
    return to_json(value)


def describe(kind: Any) -> str:
    """A type in words, for errors and the reference page."""
    if get_origin(kind) is Literal:
        return "one of " + ", ".join(get_args(kind))
    if get_origin(kind) is tuple:
        return f"a list, each item {describe(get_args(kind)[0])}"
    if is_dataclass(kind):
        return "{" + ", ".join(camel_case(f.name) for f in fields(kind)) + "}"
    return _WORDS[kind]


def json_schema(args: type[Any], *, described: bool) -> dict[str, Any]:
    properties = {}
    for parameter in parameters(args):
        schema = schema_of(parameter.type)
        if described:
            schema["description"] = parameter.about.doc
        if parameter.default not in (MISSING, None, ()):
            schema["default"] = parameter.default
        properties[parameter.key] = schema
    required = [parameter.key for parameter in parameters(args) if parameter.required]
    return object_schema(properties, required) | {"additionalProperties": False}


def _parse(parameter: Parameter, raw: object) -> object:
    try:
        value = _unquoted(parameter, raw)
        if type(value) is not parameter.type:
            value = commands.from_json(parameter.type, value)
    except (TypeError, ValueError) as error:
        shown = json.dumps(raw, ensure_ascii=False)[:80]
        wanted = describe(parameter.type)
        raise BadArguments(f"`{parameter.key}` must be {wanted}, not {shown}.") from error
    _check_bounds(parameter, value)
    _check_characters(parameter, raw)
    return value


def _unquoted(parameter: Parameter, raw: object) -> object:
    """A shell and Helix's prompt give a number or a list as one string."""
    if get_origin(parameter.item) is Literal and isinstance(raw, str | list | tuple):
        return [
            word.strip() for word in ",".join([raw] if isinstance(raw, str) else raw).split(",")
        ]
    if not isinstance(raw, str):
        if parameter.item and not isinstance(raw, list | tuple):
            raise TypeError
        return raw
    if is_dataclass(parameter.item):
        return json.loads(raw)
    if parameter.type is int:
        return int(raw)
    return [raw] if parameter.item else raw


def _check_bounds(parameter: Parameter, value: object) -> None:
    key, low, high = parameter.key, parameter.about.minimum, parameter.about.maximum
    if isinstance(value, str):
        if low and len(value.strip()) < low:
            raise BadArguments(f"`{key}` is empty. {parameter.about.doc}")
        if high is not None and len(value) > high:
            raise Refusal(f"`{key}` has {len(value):,} characters; the limit is {high:,}.")
    elif isinstance(value, int):
        if low is not None and value < low:
            raise BadArguments(f"`{key}` must be at least {low:,}, not {value}.")
        if high is not None and value > high:
            raise BadArguments(f"`{key}` must be at most {high:,}, not {value}.")


def _check_characters(parameter: Parameter, raw: object) -> None:
    """A file's name may hold any byte but NUL. Other text is sent on and saved, so it is UTF-8."""
    texts = [t for t in (raw if isinstance(raw, list | tuple) else [raw]) if isinstance(t, str)]
    if parameter.about.path and any(map(_NOT_IN_A_PATH.search, texts)):
        raise BadArguments(f"`{parameter.key}` is not a path: it holds a NUL or half a character.")
    if not parameter.about.path and any(map(_SURROGATE.search, texts)):
        raise BadArguments(f"`{parameter.key}` is not UTF-8 text. Convert it first.")
