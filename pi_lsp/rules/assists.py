"""Rules on an open document: which govern it, what they find, and a rule file's own faults."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from pi_lsp.assists import Action, Document, Run
from pi_lsp.errors import Refusal
from pi_lsp.rules import loading, review
from pi_lsp.rules.book import RuleBook
from pi_lsp.rules.checks.selection import Baseline
from pi_lsp.rules.records import Rule, Violation
from pi_lsp.rules.results import rule_of_draft
from pi_lsp.syntax import Language, language_of
from pi_lsp.text import FileEdit, Finding, Replace, Span, shorten

_TOP = Span(0, 0)
_NAMED_IN_NOTICE = 8
_OPENED_AT_TOP = 20


class _Analysis(NamedTuple):
    """The rules that govern a document, and all that is wrong in it."""

    rules: Sequence[Rule]
    violations: Sequence[Violation]
    own: Rule | None = None
    """The rule that the document itself holds."""


def findings(document: Document) -> Iterator[Finding]:
    rules, violations, _ = _analyse(document)
    if notice := _notice(document, rules):
        yield notice
    yield from (violation.finding for violation in violations)


def actions(document: Document, selection: Span) -> list[Action]:
    """The actions for all of the selected lines, since a cursor is seldom on a finding itself."""
    if document.is_report:
        return list(_in_report(document))
    rules, violations, own = _analyse(document)
    lines = document.file.lines
    first, last = lines.line_at(selection.start), lines.line_at(selection.end)
    selected = Span(lines.span(first).start, lines.span(last).end)
    here = [violation for violation in violations if violation.finding.span.touches(selected)]
    here.sort(key=lambda violation: not violation.finding.span.touches(selection))
    offered = [action for violation in here for action in _on_violation(document, violation)]
    offered += _at_top(document, rules) if first == 1 else ()
    offered += _on_rule(document, own) if own else ()
    by_title: dict[str, Action] = {}
    for action in offered:
        by_title.setdefault(action.title, action)
    return list(by_title.values())


def _analyse(document: Document) -> _Analysis:
    if document.location is None or document.is_report:
        return _Analysis((), ())
    book, file = document.project.part(RuleBook), document.file
    rule_set = book.rule_set(document.snapshot)
    try:
        rules = [rule for rule, _ in rule_set.governing(file.path)] if document.inside else []
        committed = partial(Baseline(document.snapshot.root).version_of, file)
        violations = book.checker.run(file, rules, committed)
        violations += book.review_findings.still_valid(file, rules)
        own = rule_set.rule_at(document.location)
    except Refusal as refusal:
        return _Analysis((), [Violation(Finding(_TOP, shorten(str(refusal)), "warning", "rules"))])
    if own and own.content.text == file.text:
        violations += loading.lint_rule(document.snapshot, own, book.checker)
    elif reason := rule_set.not_loaded.get(document.location):
        violations.append(Violation(Finding(_TOP, reason, "warning", "rule-file")))
    return _Analysis(rules, violations, own)


def _notice(document: Document, rules: Sequence[Rule]) -> Finding | None:
    scoped = [rule for rule in rules if rule.is_scoped]
    if not scoped or document.rules_notice == "off":
        return None
    names = ", ".join(rule.name for rule in scoped[:_NAMED_IN_NOTICE])
    more = f" and {len(scoped) - _NAMED_IN_NOTICE} more" if scoped[_NAMED_IN_NOTICE:] else ""
    links = tuple(rule.link() for rule in scoped)
    return Finding(_TOP, f"Rules: {names}{more}", document.rules_notice, "rules", links)


def _at_top(document: Document, rules: Sequence[Rule]) -> Iterator[Action]:
    notice = _notice(document, rules)
    scoped = [rule for rule in rules if rule.is_scoped][:_OPENED_AT_TOP]
    namesakes = Counter(rule.name for rule in scoped)
    for rule in scoped:
        name = rule.name if namesakes[rule.name] == 1 else shorten(rule.source.file)
        yield Action(f"Open rule {name}", rule.link(), notice)
    if document.app.settings.cheap_model and any(rule.text for rule in rules):
        run = Run("pi.rules.review", {"paths": [document.file.path]})
        yield Action("Review this file against its rules", run)


def _on_rule(document: Document, rule: Rule) -> Iterator[Action]:
    yield from _accepting(document, rule)
    if document.app.settings.cheap_model and rule.text and not rule.points_to:
        run = Run("pi.rules.draft", {"rule": rule.source.file})
        yield Action("Draft checks for this rule", run)


def _in_report(document: Document) -> Iterator[Action]:
    if file := rule_of_draft(document.file.text):
        with suppress(Refusal):
            rule = document.project.part(RuleBook).rule_set(document.snapshot).named(file)
            yield from _accepting(document, rule)


def _accepting(document: Document, rule: Rule) -> Iterator[Action]:
    waiting = review.drafts.waiting(document.snapshot, rule)
    if len(waiting) > 1:
        run = Run("pi.rules.accept", {"rule": rule.source.file})
        yield Action(f"Accept all {len(waiting)} drafted checks", run)
    for number, draft in waiting.items():
        run = Run("pi.rules.accept", {"rule": rule.source.file, "only": [number]})
        yield Action(f"Accept drafted check {number}: {shorten(draft.message, 60)}", run)


def _on_violation(document: Document, violation: Violation) -> Iterator[Action]:
    finding, fix, file = violation.finding, violation.fix, document.file
    if fix:
        yield Action(fix.title, partial(_change, document, fix.changes), finding, preferred=True)
    language = language_of(file.path, file.text)
    if violation.check and language and language.comment[0]:
        where = "in this file" if violation.check.is_for_whole_file else "on this line"
        line = file.lines.line_at(finding.span.start)
        silence = partial(_silence, document, language, line, finding.code)
        yield Action(f"Silence {finding.code} {where}", silence, finding)
    for link in finding.related:
        yield Action(f"Open rule {link.title}", link, finding)


def _change(document: Document, changes: Sequence[Replace]) -> list[FileEdit]:
    return [FileEdit.change(document.file, *changes)]


def _silence(document: Document, language: Language, line: int, rule: str) -> list[FileEdit]:
    comment = document.project.part(RuleBook).checker.silencing(document.file, language, line, rule)
    return _change(document, [comment])
