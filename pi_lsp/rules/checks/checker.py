"""Runs checks in a worker, so that a crash or a stall costs only the check or file behind it."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from pi_lsp import limits
from pi_lsp.errors import Refusal
from pi_lsp.rules.checks.worker import scan
from pi_lsp.rules.checks.worker.scan import CheckHit, ScanResult
from pi_lsp.rules.records import MAX_FINDINGS, Check, Fix, Rule, Violation
from pi_lsp.syntax import (
    Language,
    ParseTimeout,
    Worker,
    WorkerClosed,
    WorkerCrashed,
    WorkerError,
    WorkerStalled,
    language_of,
)
from pi_lsp.text import (
    File,
    Finding,
    Link,
    Replace,
    Severity,
    differences,
    line_ending,
    shorten,
    split_lines,
    with_line_ending,
)

SECONDS = 1.0
"""The processor time for all the regexes on one file, and as much again for each megabyte."""

_ONE_CHECKS_SHARE = 0.25  # of that time, for each check alone, when the slow one is looked for
_SEARCH_SECONDS = 10.0
_FAILED = (WorkerCrashed, WorkerStalled, ParseTimeout)


class Checker:
    """Runs checks on texts, and learns which are too slow. Safe to use from any thread."""

    def __init__(self) -> None:
        self._worker = Worker()
        self._too_slow_from: dict[Check, int] = {}
        # Editors ask for code actions on each move of the cursor.
        self._remembered = lru_cache(maxsize=8)(self._run)

    def close(self) -> None:
        self._worker.close()

    def start(self) -> None:
        """Have the worker load now, for a caller that has other work to do meanwhile."""
        with suppress(WorkerError):
            self._worker.call(scan.load)

    def run(
        self,
        file: File,
        rules: Sequence[Rule],
        earlier: Callable[[], File | None] = lambda: None,
    ) -> list[Violation]:
        """All that the checks find. `earlier` is asked only when a `no-edits` check applies."""
        return _place_no_edits(self._violations(file, rules, None), file, earlier)

    def run_on_changes(
        self, file: File, rules: Sequence[Rule], earlier: Callable[[], File | None]
    ) -> list[Violation]:
        """What the checks find on changed lines, or newly find of the whole file."""
        if (before := earlier()) is None:
            return self.run(file, rules)
        violations = self._violations(file, rules, changed_lines(before, file))
        if any(_is_about_whole_file(it) for it in violations):
            old = {it.check for it in self._violations(before, rules, frozenset())}
            violations = [
                it for it in violations if not (_is_about_whole_file(it) and it.check in old)
            ]
        return _place_no_edits(violations, file, lambda: before)

    def silencing(self, file: File, language: Language, line: int, rule: str) -> Replace:
        try:
            return self._worker.call(
                scan.comment_for, File(file.path, file.text), language, line, rule
            )
        except (WorkerError, ParseTimeout) as error:
            raise Refusal(f"{error} Write the comment by hand.") from error

    def query_error(self, source: str, languages: Sequence[Language]) -> str | None:
        try:
            return self._worker.call(scan.query_error, source, languages)
        except WorkerError as error:
            return str(error)

    def _violations(
        self, file: File, rules: Sequence[Rule], lines: frozenset[int] | None
    ) -> list[Violation]:
        try:
            return list(self._remembered(file, tuple(rule for rule in rules if rule.checks), lines))
        except WorkerClosed as error:
            raise Refusal("The workspace was closed during the check. Try again.") from error

    def _run(
        self, file: File, rules: tuple[Rule, ...], lines: frozenset[int] | None
    ) -> list[Violation]:
        owners = {check: rule for rule in rules for check in rule.checks_for(file.path)}
        if (violations := self._attempt(file, owners, lines)) is None:
            self._find_slow(file, [check for check in owners if not self._is_slow(check, file)])
            violations = self._attempt(file, owners, lines)
        if violations is None:
            message = "The checks are too slow on this file, so none ran. Simplify their regexes."
            violations = [_note(file, message, "warning")]
        for check, rule in owners.items():
            if self._is_slow(check, file):
                message = (
                    f"A check of {rule.name} is too slow on a file of this size, so it did not run."
                    f" Simplify `{shorten(check.argument, 60)}`."
                )
                violations.append(_note(file, message, "warning", (rule.link(check.span.start),)))
        return sorted(violations, key=lambda violation: violation.finding.span)

    def _attempt(
        self, file: File, owners: dict[Check, Rule], lines: frozenset[int] | None
    ) -> list[Violation] | None:
        """None when the checks do not finish even without a parse."""
        checks = [check for check in owners if not self._is_slow(check, file)]
        if not checks:
            return []
        language = language_of(file.path, file.text)
        too_large = len(file.text) > limits.INDEXED_FILE_BYTES
        parsed = self._scan(file, language, checks, lines) if language and not too_large else None
        if (scanned := parsed or self._scan(file, None, checks, lines)) is None:
            return None
        violations = [_violation(file, hit, checks[hit.check], owners) for hit in scanned.hits]
        if scanned.capped:
            message = (
                f"Only {MAX_FINDINGS} of this file's findings are shown. Fix some to see more."
            )
            violations.append(_note(file, message, "information"))
        if language and not parsed and scanned.wanted_tree:
            cause = "is too large to parse" if too_large else "crashes or stalls the parser"
            message = f"This file {cause}, so queries are skipped and all its text counts as code."
            violations.append(_note(file, message, "information"))
        return violations

    def _is_slow(self, check: Check, file: File) -> bool:
        return check in self._too_slow_from and len(file.text) >= self._too_slow_from[check]

    def _find_slow(self, file: File, checks: list[Check]) -> None:
        give_up = time.monotonic() + _SEARCH_SECONDS
        for check in checks:
            if (
                time.monotonic() < give_up
                and self._scan(file, None, [check], None, _ONE_CHECKS_SHARE) is None
            ):
                self._too_slow_from[check] = len(file.text) // 2

    def _scan(
        self,
        file: File,
        language: Language | None,
        checks: list[Check],
        lines: frozenset[int] | None,
        share: float = 1.0,
    ) -> ScanResult | None:
        seconds = share * SECONDS * (1 + len(file.text) / 1e6)
        try:
            return self._worker.call(
                scan.scan, file.path, file.text, language, checks, lines, seconds
            )
        except _FAILED:
            return None


def changed_lines(before: File, after: File) -> frozenset[int]:
    """The lines of `after` that are new or differ, line endings apart."""
    return frozenset(number for lines in _changes(before, after) for number in lines)


def _changes(before: File, after: File) -> list[range]:
    """The lines of `after` for each change. A deletion has none, but still has its place."""
    old, new = ([line.rstrip("\r\n") for line in split_lines(it.text)] for it in (before, after))
    return [range(it.new_start + 1, it.new_end + 1) for it in differences(old, new)]


def _is_about_whole_file(violation: Violation) -> bool:
    """Whether it says how the whole file is, which it may have been before any change."""
    check = violation.check
    return check is not None and check.is_for_whole_file and check.kind != "no-edits"


def _place_no_edits(
    violations: list[Violation], file: File, earlier: Callable[[], File | None]
) -> list[Violation]:
    """Moves each `no-edits` finding to the file's first change, or drops it if there is none."""
    guarded = [it for it in violations if it.check and it.check.kind == "no-edits"]
    if not guarded:
        return violations
    others = [it for it in violations if it not in guarded]
    before = earlier()
    if not (edits := _changes(before, file) if before else []):
        return others
    span = file.lines.span(min(edits[0].start, len(file.lines)))
    moved = [replace(it, finding=replace(it.finding, span=span)) for it in guarded]
    return sorted(others + moved, key=lambda violation: violation.finding.span)


def _violation(file: File, hit: CheckHit, check: Check, owners: dict[Check, Rule]) -> Violation:
    link = owners[check].link(check.span.start)
    finding = Finding(hit.span, check.message, check.severity, check.rule, (link,))
    if (text := hit.replacement) is None:
        return Violation(finding, None, check)
    title = f"Replace with `{shorten(text, 60) or ' '}`" if text else "Remove this"
    if "\n" in text:
        text = with_line_ending(text, line_ending(file.text))
    return Violation(finding, Fix(f"{title} ({check.rule})", (Replace(hit.span, text),)), check)


def _note(
    file: File, message: str, severity: Severity, related: tuple[Link, ...] = ()
) -> Violation:
    return Violation(Finding(file.lines.span(1), message, severity, "rules", related))
