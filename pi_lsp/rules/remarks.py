"""What a model's review found, kept for as long as the code and the rule that it quotes stand."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pi_lsp.rules.records import Rule, Violation
from pi_lsp.rules.silence import silenced_lines, tag
from pi_lsp.text import File, FileEdit, Finding, Replace, Span, split_lines

_KEPT_FILES = 100


class Remark(NamedTuple):
    span: Span
    rule_file: str
    sentence: str
    """As the rule file has it."""
    message: str


class Remarks:
    def __init__(self) -> None:
        # Replaced, never changed in place, so that other threads can read it without a lock.
        self._reviews: dict[str, tuple[File, Sequence[Remark]]] = {}

    def keep(self, file: File, remarks: Sequence[Remark]) -> None:
        """Replace the file's earlier review."""
        others = [item for item in self._reviews.items() if item[0] != file.path]
        self._reviews = dict([*others[1 - _KEPT_FILES :], (file.path, (file, remarks))])

    def standing(self, file: File, rules: Sequence[Rule]) -> Iterator[Violation]:
        """The remarks whose lines are unchanged in `file`, moved to where those lines now are."""
        reviewed, remarks = self._reviews.get(file.path, (file, ()))
        if not remarks:
            return
        changes = FileEdit.rewrite(reviewed, file.text).changes
        silenced = silenced_lines(split_lines(file.text))
        by_file = {rule.source.file: rule for rule in rules}
        for remark in remarks:
            rule, span = by_file.get(remark.rule_file), _moved(remark.span, changes)
            if not (rule and span):
                continue
            at = rule.content.text.find(remark.sentence, rule.body_start)
            if at >= 0 and tag(rule.name) not in silenced.get(file.lines.line_at(span.start), ()):
                yield Violation(
                    Finding(span, remark.message, "information", rule.name, (rule.link(at),))
                )


def _moved(span: Span, changes: Sequence[Replace]) -> Span | None:
    shift = 0
    for (start, end), text in ((change.span, change.text) for change in changes):
        if end <= span.start:
            shift += len(text) - (end - start)
        elif start < span.end:
            return None
    return Span(span.start + shift, span.end + shift)
