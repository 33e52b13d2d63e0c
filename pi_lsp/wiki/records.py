"""What the wiki's commands return. Paths are relative to the pages' folder."""

from dataclasses import dataclass
from typing import Literal

LintCheck = Literal[
    "broken-links", "orphans", "missing-h1", "filename", "empty-pages", "inbox-orphans"
]


@dataclass(frozen=True)
class PageHit:
    """`score` runs from 0 to 1, and `line` is where the snippet starts."""

    path: str
    title: str
    score: float
    snippet: str
    line: int


@dataclass(frozen=True)
class LintFinding:
    """`target` is a broken link's, as written but without its alias; otherwise None."""

    check: LintCheck
    path: str
    line: int
    target: str | None
    message: str
