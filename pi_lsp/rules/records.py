"""Rules, their checks and what is found, as plain values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from pi_lsp.globs import Subject
from pi_lsp.text import File, Finding, Link, Replace, Severity, Span, shorten, with_line_ending

if TYPE_CHECKING:
    from pi_lsp.rules.loading.formats import RuleFormat
    from pi_lsp.rules.scope import RuleScope

Kind = Literal["forbid", "require", "query", "max-lines", "max-line-length", "no-edits"]
Zone = Literal["code", "comments", "strings"]

MAX_FINDINGS = 100
"""The most that one file shows."""

ANYWHERE: frozenset[Zone] = frozenset({"code", "comments", "strings"})
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "information", "hint")


@dataclass(frozen=True)
class RuleSource:
    """Where a rule comes from."""

    name: str
    """Its path below the rules folder, without the extension; or the path of a single file."""
    file: str
    """Relative to the root, or absolute for a rule in the home folder."""
    location: Path
    """The file on disk, links resolved."""
    format: RuleFormat
    folder: str = ""
    """The subtree that it may govern: "" for all, or a path that ends in a slash."""
    home: bool = False
    is_link: bool = False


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
    def identity(self) -> tuple[str, str]:
        """Two checks with the same identity look for the same thing."""
        return self.kind, self.argument

    @property
    def is_for_whole_file(self) -> bool:
        """A comment silences such a check wherever in the file it stands."""
        return self.kind in ("require", "max-lines", "no-edits")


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
    advisory: bool = False
    """It is worth a warning, but never fails `rules check`."""


@dataclass(frozen=True, eq=False)
class Rule:
    """One version of a rule file. `problems` are those that its own text shows."""

    source: RuleSource
    content: File
    body_start: int
    scope: RuleScope
    checks: tuple[Check, ...] = ()
    problems: tuple[Violation, ...] = ()
    check_scopes: Mapping[Check, RuleScope] = field(default_factory=dict)
    """For each check that has `paths` of its own, the part of the rule's files that it runs on."""
    has_checks_key: bool = False
    imports: tuple[str, ...] = ()
    """Each `@path` of the prose, where the format has imports."""
    points_to: tuple[str, ...] = ()
    """The files that the prose names, if it has nothing else to say."""

    @property
    def name(self) -> str:
        return self.source.name

    @cached_property
    def text(self) -> str:
        """The prose, without the frontmatter."""
        return with_line_ending(self.content.text[self.body_start :], "\n").strip()

    @property
    def is_scoped(self) -> bool:
        """False for a rule that governs the whole repository."""
        return bool(self.source.folder) or not self.scope.is_universal

    def checks_for(self, path: str) -> tuple[Check, ...]:
        """The checks that run on `path`, given that the rule governs it."""
        if not self.check_scopes:
            return self.checks
        subject = Subject(path.removeprefix(self.source.folder))
        return tuple(
            check
            for check in self.checks
            if check not in self.check_scopes or self.check_scopes[check].match(subject)
        )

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


def advice(span: Span, message: str, fix: Fix | None = None) -> Violation:
    """A fault of a rule file that is a warning, and fails nothing."""
    return Violation(Finding(span, shorten(message), "warning", "rule-file"), fix, advisory=True)
