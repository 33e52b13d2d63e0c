"""What the librarian is asked, and what it gives back."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from urllib.parse import quote

from pi_lsp.text import cite

if TYPE_CHECKING:
    from pi_lsp.agent import Thread

Focus = Literal["docs", "examples", "api", "best-practices", "changelog"]
SourceKind = Literal["context7", "web", "wiki", "installed"]


@dataclass(frozen=True)
class Question:
    query: str
    library: str | None = None
    focus: Focus | None = None
    near: str | None = None
    """The workspace path whose nearest manifest pins the library."""
    user_text: str | None = None
    """The user's own words, when a model wrote `query`. Only their URLs may be fetched."""


@dataclass(frozen=True)
class Source:
    """A page or a place that was returned. `cited` says whether the answer names it.

    `url` is a wiki page's path, and an installed package's `path:line`.
    """

    kind: SourceKind
    title: str
    url: str
    cited: bool = False

    def link(self) -> str:
        """Markdown in which the title and the address stay text."""
        title = re.sub(r"([\\`*\[\]<>])", r"\\\1", self.title)
        if self.kind == "wiki":
            return f"{title} ({cite(self.url, 1)})"
        if self.kind == "installed":
            path, _, line = self.url.rpartition(":")
            return f"{title} ({cite(path, int(line))})"
        return f"[{title}]({quote(self.url, safe='%/:?#@!$&*+,;=')})"


@dataclass(frozen=True)
class Pin:
    """Without `exact`, `version` is the lowest of a range. `path` is None if the user gave it."""

    name: str
    version: str
    exact: bool = True
    path: str | None = None

    def __str__(self) -> str:
        return f"{self.name} {self.version}{'' if self.exact else ' or a compatible later one'}"


@dataclass(frozen=True)
class Research:
    answer: str
    quoted: bool
    """Whether `answer` holds passages from the sources, in place of a model's words."""
    sources: Sequence[Source]
    pin: Pin | None
    search_cost: float
    warnings: Sequence[str]
    thread: "Thread | None" = None
    """What a follow-up would continue, if a model answered."""


def shown_path(location: Path, root: Path) -> str:
    """Relative to `root` if it lies there, so that an editor can follow it."""
    return (location.relative_to(root) if location.is_relative_to(root) else location).as_posix()
