"""One dependency, and reading tables that nothing has validated."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Dependency:
    """A package, as one manifest or lock file names it."""

    name: str
    version: str | None
    """None when any version will do. Without `exact`, the lowest of a range."""
    exact: bool = True
    alias: str | None = None
    """The name that imports use, where the manifest renames the package."""
    user: str | None = None
    """In a lock file: the folder that gets this version. "" is the lock file's own."""
    spec: str | None = None
    """The range as written, by which a Yarn lock file finds it again."""


def field(value: object, *keys: str) -> object:
    """`value[key][key]…`, or None where the file has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def table(value: object, *keys: str) -> dict[str, Any]:
    inner = field(value, *keys)
    return inner if isinstance(inner, dict) else {}


def rows(value: object, *keys: str) -> list[Any]:
    inner = field(value, *keys)
    return inner if isinstance(inner, list) else []
