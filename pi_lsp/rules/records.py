"""Rules, their checks and what is found, as plain values."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from pi_lsp.text import File, Finding, Link, Replace, Severity, Span, shorten

if TYPE_CHECKING:
    from pi_lsp.rules.loading.formats import RuleFormat
    from pi_lsp.rules.scope import Scope

Kind = Literal["forbid", "require", "query", "max-lines", "max-line-length"]
Zone = Literal["code", "comments", "strings"]

MAX_FINDINGS = 100
"""In one file."""

ANYWHERE: frozenset[Zone] = frozenset({"code", "comments", "strings"})
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "information", "hint")


@dataclass(frozen=True)
class RuleSource:
    """Where a rule comes from."""

    name: str
    """Its path below the rules folder, without the extension."""
    file: str
    """Relative to the root, or absolute for a rule in the home folder."""
    location: Path
    """The file on disk, links resolved."""
    format: RuleFormat
    folder: str = ""
    """The subtree that it may govern: "" for all, or a path that ends in a slash."""
    home: bool = False


Source = RuleSource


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
    """A quick fix for one file."""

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

    source: RuleSource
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


class Governing(NamedTuple):
    """A rule that governs some path."""

    rule: Rule
    glob: str | None
    """The one that matched; None for a rule without any."""


def problem(span: Span, message: str, severity: Severity, fix: Fix | None = None) -> Violation:
    """Something wrong with a rule file. It is an error when a scope or a check is lost by it."""
    return Violation(Finding(span, shorten(message), severity, "rule-file"), fix)
