"""A workspace's rules: the one entry to this package."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pi_lsp import limits
from pi_lsp.errors import Refusal
from pi_lsp.rules.records import Governing, Rule, Violation
from pi_lsp.rules.remarks import Remarks
from pi_lsp.text import File

if TYPE_CHECKING:
    from pi_lsp.rules.shelf import Shelf
    from pi_lsp.workspace import Snapshot, Workspace


class Briefing(NamedTuple):
    text: str
    warnings: list[str]


class RuleBook:
    """Its methods touch the disk, so call them off the event loop. Safe to use from any thread.

    Rule files are read again for each snapshot, and parsed again only when their text has changed.
    """

    def __init__(self, workspace: Workspace) -> None:
        from pi_lsp.rules.checker import Checker

        self._workspace = workspace
        self.checker = Checker()
        self.remarks = Remarks()

    def close(self) -> None:
        self.checker.close()

    def shelf(self, snapshot: Snapshot) -> Shelf:
        """For several questions about one snapshot."""
        from pi_lsp.rules.shelf import Shelf

        open_files = self._workspace.buffers.under(Path("/"))
        return Shelf(snapshot, open_files, self._workspace.watch_also)

    def governing(self, snapshot: Snapshot, path: str) -> list[Governing]:
        """The rules for `path`, which need not exist. Raises a Refusal past the rule limit."""
        return self.shelf(snapshot).governing(path)

    def findings(self, snapshot: Snapshot, file: File) -> list[Violation]:
        """What the checks find in `file`, whose text need not be the snapshot's."""
        return self.checker.run(file, [rule for rule, _ in self.governing(snapshot, file.path)])

    def briefing(self, snapshot: Snapshot, paths: Iterable[str]) -> Briefing:
        """The rules that govern any of `paths`, as Markdown for a model; "" if there are none."""
        shelf = self.shelf(snapshot)
        try:
            rules = dict.fromkeys(rule for path in paths for rule, _ in shelf.governing(path))
        except Refusal as refusal:
            return Briefing("", [f"The model was given no rules. {refusal}"])
        told, warnings = fit_for_model(snapshot, rules)
        return Briefing("\n\n".join(map(as_markdown, told)), warnings)


def is_public(snapshot: Snapshot, rule: Rule) -> bool:
    return rule.source.home or snapshot.is_public(snapshot.confine(rule.source.location))


def fit_for_model(snapshot: Snapshot, rules: Iterable[Rule]) -> tuple[list[Rule], list[str]]:
    """The rules that a model may see and has room for, and why the others are left out."""
    told, ignored, crowded = [], [], []
    room = limits.TOOL_OUTPUT_CHARS
    for rule in reversed([rule for rule in rules if rule.text or rule.checks]):
        if not is_public(snapshot, rule):
            ignored.append(rule.name)
        elif (size := len(as_markdown(rule))) > room:
            crowded.append(rule.name)
        else:
            told.append(rule)
            room -= size
    reasons = {
        "git ignores their files": ignored,
        f"it gets {limits.TOOL_OUTPUT_CHARS:,} characters of rules at most": crowded,
    }
    return told[::-1], [
        f"The model was not given these rules, because {reason}: {', '.join(sorted(names))}."
        for reason, names in reasons.items()
        if names
    ]


def as_markdown(rule: Rule) -> str:
    globs = ", ".join(pattern.written.text for pattern in rule.scope.patterns) or "every file"
    folder = f" in {rule.source.folder}" if rule.source.folder else ""
    checks = "\n".join(
        f"- Checked ({check.kind}: `{check.argument}`): {check.message}" for check in rule.checks
    )
    return "\n\n".join(
        filter(None, (f"## Rule {rule.name} (for {globs}{folder})", rule.text, checks))
    )
