"""What a model's review found, kept for as long as the code and the rule that it quotes stand."""

import threading
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pi_lsp.rules.checks.silence import silenced_lines, tag
from pi_lsp.rules.records import Rule, Violation
from pi_lsp.text import File, FileEdit, Finding, Replace, Span, split_lines

_KEPT_FILES = 100


class ReviewFinding(NamedTuple):
    """Some lines that a model says break a sentence of a rule."""

    span: Span
    rule_file: str
    sentence: str
    """As the rule file has it."""
    message: str


class ReviewFindings:
    """The latest review of each recently reviewed file. Safe to use from any thread."""

    def __init__(self) -> None:
        self._reviews: dict[str, tuple[File, Sequence[ReviewFinding]]] = {}
        self._lock = threading.Lock()

    def keep(self, file: File, findings: Sequence[ReviewFinding]) -> None:
        """Replace the file's earlier review."""
        with self._lock:
            self._reviews.pop(file.path, None)
            self._reviews[file.path] = (file, findings)
            if len(self._reviews) > _KEPT_FILES:
                del self._reviews[next(iter(self._reviews))]

    def still_valid(self, file: File, rules: Sequence[Rule]) -> Iterator[Violation]:
        """The findings whose lines are unchanged in `file`, moved to where those lines now are."""
        with self._lock:
            reviewed, findings = self._reviews.get(file.path, (file, ()))
        if not findings:
            return
        changes = FileEdit.rewrite(reviewed, file.text).changes
        silenced = silenced_lines(split_lines(file.text))
        by_file = {rule.source.file: rule for rule in rules}
        for finding in findings:
            rule, span = by_file.get(finding.rule_file), _moved(finding.span, changes)
            if not (rule and span):
                continue
            at = rule.content.text.find(finding.sentence, rule.body_start)
            if at >= 0 and tag(rule.name) not in silenced.get(file.lines.line_at(span.start), ()):
                yield Violation(
                    Finding(span, finding.message, "information", rule.name, (rule.link(at),))
                )


def _moved(span: Span, changes: Sequence[Replace]) -> Span | None:
    shift = 0
    for (start, end), text in ((change.span, change.text) for change in changes):
        if end <= span.start:
            shift += len(text) - (end - start)
        elif start < span.end:
            return None
    return Span(span.start + shift, span.end + shift)
