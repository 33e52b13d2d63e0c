"""Rules, their checks and what is found, as plain values."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from pi_lsp.text import File, Finding, Link, Replace, Severity, Span

if TYPE_CHECKING:
    from pi_lsp.rules.scope import Scope

Tool = Literal["claude", "cursor", "copilot"]
Kind = Literal["forbid", "require", "query", "max-lines", "max-line-length"]
Zone = Literal["code", "comments", "strings"]

_JOINERS = "\u200c\u200d"  # part of emoji and of Persian words

ANYWHERE: frozenset[Zone] = frozenset({"code", "comments", "strings"})
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "information", "hint")


@dataclass(frozen=True)
class Source:
    """Where a rule comes from."""

    name: str
    """Its path below the rules folder, without the extension."""
    file: str
    """Relative to the root, or absolute for a rule in the home folder."""
    location: Path
    """The file on disk, links resolved."""
    tool: Tool
    folder: str = ""
    """The subtree that it may govern: "" for all, or a path that ends in a slash."""
    home: bool = False


class Check(NamedTuple):
    """One item of `checks:`. It crosses to a worker with every keystroke, so it is kept small."""

    rule: str
    kind: Kind
    argument: str
    message: str
    severity: Severity
    zones: frozenset[Zone]
    replace: str | None
    span: Span
    """The argument's place in the rule file."""

    @property
    def is_for_whole_file(self) -> bool:
        """A comment silences such a check wherever in the file it stands."""
        return self.kind in ("require", "max-lines")


@dataclass(frozen=True)
class Fix:
    title: str
    changes: tuple[Replace, ...]


@dataclass(frozen=True)
class Violation:
    """A finding with its quick fix. `check` is None unless a check found it."""

    finding: Finding
    fix: Fix | None = None
    check: Check | None = None


@dataclass(frozen=True, eq=False)
class Rule:
    """One version of a rule file. `problems` are those that its own text shows."""

    source: Source
    content: File
    body_start: int
    scope: Scope
    checks: tuple[Check, ...] = ()
    problems: tuple[Violation, ...] = ()

    @property
    def name(self) -> str:
        return self.source.name

    @cached_property
    def text(self) -> str:
        """The prose, without the frontmatter."""
        return re.sub(r"\r\n?", "\n", self.content.text[self.body_start :]).strip()

    @property
    def is_scoped(self) -> bool:
        return bool(self.source.folder) or not self.scope.everything

    def link(self, offset: int = 0) -> Link:
        return Link(self.source.location, self.name, self.content.lines.line_at(offset))


@dataclass(frozen=True)
class Listed:
    """A rule as a command's result has it."""

    name: str
    file: str
    text: str
    glob: str | None
    why: str


@dataclass(frozen=True)
class Reported:
    """A finding in a command's result. Lines and columns count from 1; the end is excluded."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    rule: str
    severity: Severity
    message: str

    @staticmethod
    def of(file: File, finding: Finding, rule: str) -> Reported:
        start, end = (_position(file, offset) for offset in finding.span)
        return Reported(file.path, *start, *end, rule, finding.severity, finding.message)


def _position(file: File, offset: int) -> tuple[int, int]:
    line = file.lines.line_at(offset)
    return line, offset - file.lines.full_span(line).start + 1


class Governing(NamedTuple):
    rule: Rule
    glob: str | None
    """The one that matched; None for a rule without any."""


def problem(span: Span, message: str, severity: Severity, fix: Fix | None = None) -> Violation:
    """Something wrong with a rule file. It is an error when a scope or a check is lost by it."""
    return Violation(Finding(span, one_line(message), severity, "rule-file"), fix)


def one_line(text: str, limit: int = 500) -> str:
    """Untrusted text made fit for a diagnostic or a terminal."""
    line = " ".join(text.split())[: limit + 1]
    line = "".join(c if c.isprintable() or c in _JOINERS else "\ufffd" for c in line)
    return line if len(line) <= limit else line[: limit - 1] + "…"
