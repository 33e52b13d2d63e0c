"""One dependency, and reading tables that nothing has validated."""

from dataclasses import dataclass
from typing import Any

from pi_lsp.providers import dig


@dataclass(frozen=True)
class Entry:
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


def table(value: object, *keys: str) -> dict[str, Any]:
    found = dig(value, *keys)
    return found if isinstance(found, dict) else {}
