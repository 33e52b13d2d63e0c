"""The globs of a rule, and the paths that they take in."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from pi_lsp import limits
from pi_lsp.globs import BadGlob, Glob, Subject, TooCostly, split_negation
from pi_lsp.rules.records import Violation, problem
from pi_lsp.text import Span

_CATCH_ALLS = ("*", "**", "**/*", "**/**", "**/*.*", "*.*")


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


@dataclass(frozen=True)
class Scope:
    """The paths that a rule governs: `everything`, or those that its patterns take in."""

    patterns: tuple[ScopePattern, ...] = ()
    everything: bool = False

    @property
    def is_universal(self) -> bool:
        """Whether it takes in every path, by saying so or by a glob such as `**/*`."""
        if any(pattern.negated for pattern in self.patterns):
            return False
        return self.everything or any(it.written.text in _CATCH_ALLS for it in self.patterns)

    def match(self, subject: Subject) -> str | None:
        """The glob that takes the path in, unless a negated one, in any position, rules it out."""
        if not self.patterns or self.excluding(subject):
            return None
        wanted = [pattern for pattern in self.patterns if not pattern.negated]
        return _first_match(wanted, subject) if wanted else self.patterns[0].written.text

    def excluding(self, subject: Subject) -> str | None:
        return _first_match([pattern for pattern in self.patterns if pattern.negated], subject)


def _first_match(patterns: list[ScopePattern], subject: Subject) -> str | None:
    subject.refuel()
    try:
        return next((it.written.text for it in patterns if it.glob.matches(subject)), None)
    except TooCostly:
        return None


def compile_scope(globs: list[WrittenGlob], folder: str) -> tuple[Scope, list[Violation]]:
    """An invalid glob matches nothing, and the others still work."""
    patterns: list[ScopePattern] = []
    problems = []
    count = 0
    for written in globs:
        try:
            pattern = compile_pattern(written, folder)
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
    return Scope(tuple(patterns)), problems


def compile_pattern(written: WrittenGlob, folder: str) -> ScopePattern:
    """`folder` is the rule's own, which its globs are relative to but may also spell out."""
    negated, text = split_negation(written.text)
    if "/" not in text:
        return ScopePattern(written, Glob("**/" + text), negated)
    text = text.removeprefix("./").lstrip("/")
    if folder and text.startswith(folder):
        text = "{" + re.sub(r"\W", r"\\\g<0>", folder) + ",}" + text.removeprefix(folder)
    return ScopePattern(written, Glob(text), negated)
