"""Checking many files at once, and the rule files that are met on the way."""

import os
from collections.abc import Sequence

from pi_lsp import limits
from pi_lsp.errors import Refusal
from pi_lsp.rules import loading
from pi_lsp.rules.book import RuleBook
from pi_lsp.rules.records import Rule
from pi_lsp.rules.results import Reported
from pi_lsp.text import RelPath, cite
from pi_lsp.workspace import Snapshot, is_secret


def select(snapshot: Snapshot, given: Sequence[str]) -> list[RelPath]:
    """The files that were named, and those that are listed in the folders that were."""
    paths: list[RelPath] = []
    for raw in given:
        path = snapshot.confine(raw)
        if os.path.isdir(snapshot.root / path):
            paths += (other for other in snapshot.paths() if _is_in(other, path))
        elif snapshot.exists(path):
            paths.append(path)
        else:
            raise Refusal(
                f"{raw or snapshot.root} does not exist. Name a file or a folder in the workspace."
            )
    return sorted(set(paths))


class Audit:
    """One run of the checks. Call `check` on `paths`, in batches if need be, then `finish`."""

    def __init__(
        self, book: RuleBook, snapshot: Snapshot, given: Sequence[str], public_only: bool = False
    ) -> None:
        self._public_only = public_only
        self._book = book
        self._snapshot = snapshot
        self._rule_set = book.rule_set(snapshot)
        self._given = {snapshot.confine(raw) for raw in given or [""]}
        self.paths = select(snapshot, given or [""])
        self.findings: list[Reported] = []
        self.warnings = [] if given else list(snapshot.listing.warnings)
        self.checked = 0

    def check(self, paths: Sequence[RelPath]) -> None:
        for path in paths:
            rules = [rule for rule, _ in self._rule_set.governing(path) if rule.checks]
            if not rules or is_secret(path):
                continue
            if self._public_only and not self._snapshot.is_public(path):
                self.warnings.append(f"Not checked: {path} is ignored or not a regular file.")
                continue
            try:
                file = self._snapshot.peek(path)
            except Refusal as refusal:
                if path in self._given or self._is_too_large(path):  # the rest are binary
                    self.warnings.append(f"Not checked: {refusal}")
                continue
            self.checked += 1
            self.findings += (
                Reported.of(file, violation.finding, violation.finding.code)
                for violation in self._book.checker.run(file, rules)
            )

    def finish(self) -> None:
        self._rule_set.above("")
        for rule in self._rule_set.loaded:
            self._check_rule_file(rule)
        self.warnings += self._rule_set.not_loaded.values()
        self.findings.sort(key=lambda finding: (finding.path, finding.line, finding.column))

    def _check_rule_file(self, rule: Rule) -> None:
        """What disables a check is a finding. The rest is one only if the file was named."""
        file = rule.source.file
        covered = not rule.source.home and any(_is_in(file, given) for given in self._given)
        named = covered and any(
            self._snapshot.root / it == rule.source.location for it in self._given
        )
        for violation in (
            loading.lint_rule(self._snapshot, rule, self._book.checker)
            if covered
            else rule.problems
        ):
            finding = Reported.of(rule.content, violation.finding, rule.name)
            if named or (covered and finding.severity == "error"):
                self.findings.append(finding)
            elif covered or finding.severity == "error":
                self.warnings.append(f"{cite(file, finding.line)}: {finding.message}")

    def _is_too_large(self, path: RelPath) -> bool:
        size, _ = self._snapshot.listing.files.get(path, (0, 0))
        return size > limits.FILE_BYTES


def _is_in(path: str, place: str) -> bool:
    return not place or f"{path}/".startswith(f"{place}/")
