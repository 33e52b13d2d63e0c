"""A workspace's rules, and what other features ask of them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pi_lsp import limits
from pi_lsp.errors import Refusal
from pi_lsp.rules.checks.checker import Checker
from pi_lsp.rules.checks.selection import Baseline
from pi_lsp.rules.loading.files import FolderRules
from pi_lsp.rules.loading.ruleset import RuleSet
from pi_lsp.rules.records import Governing, Rule, RuleSource, Violation
from pi_lsp.rules.review.findings import ReviewFindings
from pi_lsp.text import File, cite
from pi_lsp.workspace import Snapshot, Workspace


class Briefing(NamedTuple):
    """Rules as Markdown for a model, or "" if there are none, and why any were left out."""

    text: str
    warnings: list[str]


class RuleSummary(NamedTuple):
    """The names of a workspace's rules, and the faults that cost it a rule, a glob or a check."""

    names: list[str]
    warnings: list[str]


class RuleBook:
    """The rules of one workspace. Its methods touch the disk, and are safe on any thread.

    Each snapshot looks at the rule files again, and reads only those of a folder that changed.
    Past the limit on rules, a method raises a Refusal unless it has warnings to return.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._loaded: dict[str | None, FolderRules] = {}
        self.checker = Checker()
        self.review_findings = ReviewFindings()
        self.remarks = self.review_findings  # the released name

    def close(self) -> None:
        self.checker.close()

    def rule_set(self, snapshot: Snapshot) -> RuleSet:
        """For several questions about one snapshot."""
        open_files = self._workspace.buffers.under(Path(Path.home().anchor))
        return RuleSet(snapshot, open_files, self._workspace.watch_also, self._loaded)

    shelf = rule_set  # the released name

    def summary(self, snapshot: Snapshot) -> RuleSummary:
        rule_set = self.rule_set(snapshot)
        return RuleSummary([rule.name for rule in rule_set.load_all()], rule_set.warnings)

    def governing(self, snapshot: Snapshot, path: str) -> list[Governing]:
        """The rules for `path`, which need not exist."""
        return self.rule_set(snapshot).governing(path)

    def findings(self, snapshot: Snapshot, file: File) -> list[Violation]:
        """What the checks find in `file`, whose text need not be the snapshot's."""
        rules = [rule for rule, _ in self.governing(snapshot, file.path)]
        return self.checker.run(file, rules, partial(Baseline(snapshot.root).version_of, file))

    def newly_broken(
        self, snapshot: Snapshot, changes: Iterable[tuple[File | None, File]]
    ) -> list[str]:
        """A line for each finding that a file has after its change, and did not have before."""
        rule_set = self.rule_set(snapshot)
        return [
            line
            for before, after in changes
            for line in self._newly_broken(before, after, rule_set.governing(after.path))
        ]

    def briefing(self, snapshot: Snapshot, paths: Iterable[str]) -> Briefing:
        """The rules for every file, and those that govern any of `paths`."""
        return Briefer(self).brief(snapshot, paths)

    def _newly_broken(
        self, before: File | None, after: File, governing: list[Governing]
    ) -> Iterator[str]:
        rules = [rule for rule, _ in governing]
        violations = self.checker.run(after, rules, lambda: before)
        old: Counter[tuple[str, str]] = Counter()
        if before and violations:
            old.update(_identity(before, it) for it in self.checker.run(before, rules))
        for violation in violations:
            old[identity := _identity(after, violation)] -= 1
            if old[identity] < 0:
                finding = violation.finding
                place = cite(after.path, after.lines.line_at(finding.span.start))
                yield f"{place} breaks the rule {finding.code}: {finding.message}"


class Briefer:
    """Gives a model each rule once in a conversation."""

    def __init__(self, book: RuleBook) -> None:
        self._book = book
        self._told: set[RuleSource] = set()

    def brief(self, snapshot: Snapshot, paths: Iterable[str]) -> Briefing:
        """The rules for every file and for any of `paths`, less those of earlier calls."""
        rule_set = self._book.rule_set(snapshot)
        try:
            rules = [rule for rule in rule_set.above("") if rule.scope.is_universal]
            rules += [rule for path in paths for rule, _ in rule_set.governing(path)]
        except Refusal as refusal:
            return Briefing("", [f"The model was given no rules. {refusal}"])
        fresh = {rule.source: rule for rule in rules if rule.source not in self._told}
        self._told.update(fresh)
        fitting, warnings = fit_for_model(snapshot, fresh.values())
        return Briefing("\n\n".join(map(as_markdown, fitting)), warnings)


def is_public(snapshot: Snapshot, rule: Rule) -> bool:
    """Whether a model may read the rule."""
    return rule.source.home or snapshot.is_public(snapshot.confine(rule.source.location))


def fit_for_model(snapshot: Snapshot, rules: Iterable[Rule]) -> tuple[list[Rule], list[str]]:
    """The rules that a model may see and has room for, and why the others are left out."""
    fitting, ignored, crowded = [], [], []
    room = limits.TOOL_OUTPUT_CHARS
    # Teams keep copies of one text for their several tools.
    distinct = {
        (_reach(rule), rule.text, rule.checks): rule for rule in rules if rule.text or rule.checks
    }
    for rule in reversed(distinct.values()):
        if not is_public(snapshot, rule):
            ignored.append(rule.name)
        elif (size := len(as_markdown(rule))) > room:
            crowded.append(rule.name)
        else:
            fitting.append(rule)
            room -= size
    reasons = {
        "git ignores their files": ignored,
        f"it gets {limits.TOOL_OUTPUT_CHARS:,} characters of rules at most": crowded,
    }
    return fitting[::-1], [
        f"The model was not given these rules, because {reason}: {', '.join(sorted(names))}."
        for reason, names in reasons.items()
        if names
    ]


def as_markdown(rule: Rule) -> str:
    checks = "\n".join(
        f"- Checked ({check.kind}: `{check.argument}`): {check.message}" for check in rule.checks
    )
    return "\n\n".join(
        filter(None, (f"## Rule {rule.name} (for {_reach(rule)})", rule.text, checks))
    )


def _reach(rule: Rule) -> str:
    """The files that a rule governs, in words."""
    globs = ", ".join(rule.scope.globs) or "every file"
    return f"{globs} in {rule.source.folder}" if rule.source.folder else globs


def _identity(file: File, violation: Violation) -> tuple[str, str]:
    """A finding's rule and the text of its line, which stay the same when the line moves."""
    line = file.lines.line_at(violation.finding.span.start)
    return violation.finding.code, file.lines.text(line).strip()
