"""Checking many files at once, and the rule files that are met on the way."""

from collections.abc import Collection, Sequence
from functools import partial

from pi_lsp.errors import Refusal
from pi_lsp.rules import loading
from pi_lsp.rules.book import RuleBook, is_public
from pi_lsp.rules.checks.checker import changed_lines
from pi_lsp.rules.checks.selection import Selection
from pi_lsp.rules.records import Rule, Violation
from pi_lsp.rules.results import ReportedFinding
from pi_lsp.text import File, RelPath, cite, counted
from pi_lsp.workspace import BinaryFile, is_secret


class CheckRun:
    """One run of the checks. Call `check` on the selection's paths, in batches, then `finish`."""

    def __init__(self, book: RuleBook, selection: Selection, public_only: bool = False) -> None:
        self._book = book
        self._selection = selection
        self._public_only = public_only
        self._snapshot = selection.snapshot
        self._rule_set = book.rule_set(selection.snapshot)
        self.paths = selection.paths
        self.findings: list[ReportedFinding] = []
        self.warnings = list(selection.warnings)
        self.checked = 0

    def check(self, paths: Sequence[RelPath]) -> None:
        selection, checker = self._selection, self._book.checker
        run = checker.run_on_changes if selection.only_changes else checker.run
        governed = {path: rules for path in paths if (rules := self._rules_to_run(path))}
        for path, file in selection.read(list(governed)):
            if isinstance(file, Refusal):
                if path in selection.given or not isinstance(file, BinaryFile):
                    self.warnings.append(f"Not checked: {file}")
                continue
            self.checked += 1
            violations = run(file, governed[path], partial(selection.baseline.version_of, file))
            self.findings += (
                ReportedFinding.of(file, it.finding, it.finding.code) for it in violations
            )

    def finish(self) -> None:
        self._rule_set.above("")
        if "" in self._selection.given and not self._selection.asks_git:
            self.warnings[:0] = self._snapshot.listing.warnings
        for rule in self._rule_set.files:
            self._check_rule_file(rule)
        self.warnings += self._rule_set.not_loaded.values()
        if not any(rule.checks for rule in self._rule_set.files) and not self.findings:
            self._say_nothing_is_checked()
        self.findings.sort(key=lambda finding: (finding.path, finding.line, finding.column))

    def _rules_to_run(self, path: RelPath) -> list[Rule]:
        rules = [rule for rule, _ in self._rule_set.governing(path) if rule.checks_for(path)]
        if not rules or is_secret(path):
            return []
        if self._public_only and not self._snapshot.is_public(path):
            self.warnings.append(f"Not checked: {path} is ignored or not a regular file.")
            return []
        return rules

    def _check_rule_file(self, rule: Rule) -> None:
        """What disables a check is a finding. The rest is one only if the file was named."""
        source, selection = rule.source, self._selection
        covered = not source.home and selection.covers(source.file)
        lines = self._lines_that_count(rule) if covered else ()
        path = self._snapshot.confine(source.location) if covered else None
        named = path in selection.given and not selection.asks_git
        problems: Sequence[Violation] = rule.problems
        if lines and (not self._public_only or is_public(self._snapshot, rule)):
            problems = loading.lint_rule(self._snapshot, rule, self._book.checker)
        may_fail = bool(lines) and (source.format.faults_fail or rule.has_checks_key)
        for violation in problems:
            finding = ReportedFinding.of(rule.content, violation.finding, rule.name)
            is_error = finding.severity == "error"
            if may_fail and not violation.advisory and (named or is_error):
                self.findings.append(finding)
            elif is_error or finding.line in lines:
                self.warnings.append(f"{cite(source.file, finding.line)}: {finding.message}")

    def _lines_that_count(self, rule: Rule) -> Collection[int]:
        """All of a rule file's lines, or the changed ones."""
        if not self._selection.only_changes:
            return range(1, len(rule.content.lines) + 1)
        file = File(self._snapshot.confine(rule.source.location), rule.content.text)
        if file.path not in self.paths:
            return ()
        before = self._selection.baseline.version_of(file)
        return changed_lines(before or File(file.path, ""), file)

    def _say_nothing_is_checked(self) -> None:
        """A pass must not look like a verdict when no check exists."""
        rules = self._rule_set.loaded
        whole = "" in self._selection.given and not self._selection.only_changes
        if not (whole or self.paths):
            return
        where = "" if whole else " for these files"
        if not rules:
            self.warnings.append(
                f"No rules were found{where}, so nothing was checked. Write one in AGENTS.md or"
                " under .claude/rules/, and give it `checks:`."
            )
            return
        self.warnings.append(
            f"Loaded {counted(len(rules), 'rule')}{where}, but no rule has checks, so nothing was"
            " checked. Add `checks:` to a rule's frontmatter, or have a model draft some: run"
            " pi.rules.draft with the rule's name."
        )
