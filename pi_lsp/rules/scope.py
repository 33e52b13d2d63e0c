"""The globs of a rule, and the paths that they take in."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal, NamedTuple

from pi_lsp import limits
from pi_lsp.globs import BadGlob, Glob, Subject, TooCostly, split_negation
from pi_lsp.rules.records import Violation, problem
from pi_lsp.text import Span

Activation = Literal["always", "globs", "on request", "manual"]
"""When a tool applies a rule. On request, its model picks the rule by its description."""

_CATCH_ALLS = ("*", "**", "**/*", "**/**", "**/*.*", "*.*")


class GlobStyle(Enum):
    """Where a tool lets a glob start. A leading `/` or `./` always means the rule's own folder."""

    FROM_ROOT = auto()
    NAME_AT_ANY_DEPTH = auto()
    """A glob without a slash matches at any depth."""
    ANY_DEPTH = auto()
    GITIGNORE = auto()
    """As `NAME_AT_ANY_DEPTH`, and a glob that matches a folder takes in all below it."""


class WrittenGlob(NamedTuple):
    """A glob, and the value in the rule file that holds it."""

    text: str
    span: Span
    quoted: bool


class ScopePattern(NamedTuple):
    """One of a rule's globs, compiled."""

    written: WrittenGlob
    glob: Glob
    negated: bool
    matches: Callable[[Subject], bool]


@dataclass(frozen=True)
class RuleScope:
    """The paths that a rule governs: all, those that its patterns take in, or none."""

    patterns: tuple[ScopePattern, ...] = ()
    activation: Activation = "globs"

    @property
    def everything(self) -> bool:
        return self.activation == "always"

    @property
    def is_universal(self) -> bool:
        """Whether it takes in every path, by saying so or by a glob such as `**/*`."""
        if any(pattern.negated for pattern in self.patterns):
            return False
        return self.everything or any(glob in _CATCH_ALLS for glob in self.globs)

    def includes(self, path: str) -> bool:
        """`path` is relative to the rule's folder."""
        return self.everything or self.match(Subject(path)) is not None

    @property
    def globs(self) -> list[str]:
        """As they are written."""
        return [pattern.written.text for pattern in self.patterns]

    def match(self, subject: Subject) -> str | None:
        """The glob that takes the path in, unless a negated one, in any position, rules it out."""
        if not self.patterns or self.excluding(subject):
            return None
        wanted = [pattern for pattern in self.patterns if not pattern.negated]
        return _first_match(wanted, subject) if wanted else self.patterns[0].written.text

    def excluding(self, subject: Subject) -> str | None:
        return _first_match([pattern for pattern in self.patterns if pattern.negated], subject)


def _first_match(patterns: list[ScopePattern], subject: Subject) -> str | None:
    subject.reset_budget()
    try:
        return next((it.written.text for it in patterns if it.matches(subject)), None)
    except TooCostly:
        return None


def compile_scope(
    globs: list[WrittenGlob], folder: str, style: GlobStyle
) -> tuple[RuleScope, list[Violation]]:
    """An invalid glob matches nothing, and the others still work."""
    patterns: list[ScopePattern] = []
    problems = []
    count = 0
    for written in globs:
        try:
            pattern = compile_pattern(written, folder, style)
        except BadGlob as error:
            problems.append(problem(written.span, f"This glob {error}. Simplify it.", "error"))
            continue
        if (count := count + pattern.glob.patterns) > limits.BRACE_PATTERNS:
            message = (
                f"From here on the rule has more than {limits.BRACE_PATTERNS:,} patterns,"
                " the limit, so the rest are ignored. Use wider globs."
            )
            problems.append(problem(written.span, message, "error"))
            break
        patterns.append(pattern)
    if problems and all(pattern.negated for pattern in patterns):
        patterns = []  # alone, they would take in nearly everything
    return RuleScope(tuple(patterns)), problems


def compile_pattern(written: WrittenGlob, folder: str, style: GlobStyle) -> ScopePattern:
    """`folder` is the rule's own, which its globs are relative to but may also spell out."""
    negated, text = split_negation(written.text)
    only_folders = style is GlobStyle.GITIGNORE and text.endswith("/")
    if only_folders:
        text = text.rstrip("/")
    anchored = text.startswith(("/", "./"))
    text = text.removeprefix("./").lstrip("/")
    floats = style is GlobStyle.ANY_DEPTH or (style is not GlobStyle.FROM_ROOT and "/" not in text)
    if spelled := next(filter(text.startswith, _spellings(folder, style)), None):
        text = "{" + text + "," + text.removeprefix(spelled) + "}"
    glob = Glob(f"**/{text}" if floats and not anchored else text)
    if style is not GlobStyle.GITIGNORE:
        return ScopePattern(written, glob, negated, glob.matches)
    return ScopePattern(
        written, glob, negated, glob.matches_folder_of if only_folders else glob.covers
    )


def _spellings(folder: str, style: GlobStyle) -> list[str]:
    """How the globs of a nested rule may begin when they are written from the workspace's root."""
    if not folder or style is GlobStyle.GITIGNORE:
        return [folder]
    tails = (folder[slash.end() - 1 :] for slash in re.finditer("/", f"/{folder[:-1]}"))
    return [folder, *(f"**/{tail}" for tail in tails)]
