"""How an argument is declared."""

from dataclasses import MISSING, dataclass, field
from typing import Any


@dataclass(frozen=True)
class About:
    doc: str
    path: bool
    stdin_unless: tuple[str, ...] | None
    minimum: int | None
    maximum: int | None


def arg(
    doc: str,
    default: Any = MISSING,
    *,
    path: bool = False,
    stdin_unless: tuple[str, ...] | None = None,
    minimum: int | None = None,
    maximum: int | None = None,
) -> Any:
    """A field of an arguments dataclass. The first field is the positional one.

    The type is `str`, `int`, `bool`, a `Literal`, a `tuple[X, ...]` of those or of dataclasses,
    or any of these `| None`. Names are snake_case here, camelCase in JSON and kebab-case as flags.

    `path` marks workspace paths, which a shell user gives relative to the current folder.
    With `stdin_unless`, the CLI reads a missing value from standard input unless one of the named
    arguments was given. `minimum` and `maximum` bound a number, or the length of a string.
    """
    about = About(doc, path, stdin_unless, minimum, maximum)
    return field(default=default, metadata={"about": about})


@dataclass(frozen=True)
class NoArgs:
    """For a command that takes none."""
