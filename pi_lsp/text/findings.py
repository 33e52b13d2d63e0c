"""Something to say about a stretch of a file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pi_lsp.text.lines import Span

Severity = Literal["error", "warning", "information", "hint"]


@dataclass(frozen=True)
class Link:
    """A line of another file, which may lie outside the workspace."""

    location: Path
    title: str
    line: int = 1


@dataclass(frozen=True)
class Finding:
    """`message` is one line, since Helix draws it beside the code. `code` names its origin."""

    span: Span
    message: str
    severity: Severity
    code: str
    related: tuple[Link, ...] = ()
