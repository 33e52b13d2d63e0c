"""Drafted checks that wait to be accepted, and the edit that accepts them."""

import json
import re
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

from pi_lsp.errors import Refusal
from pi_lsp.markdown import split_frontmatter
from pi_lsp.rules import loading
from pi_lsp.rules.loading.formats import CLAUDE_RULES
from pi_lsp.rules.records import Check, Rule, RuleSource
from pi_lsp.rules.review.excerpts import find_sentence
from pi_lsp.rules.scope import RuleScope
from pi_lsp.text import File, FileEdit, RelPath, Replace, Span, line_ending, with_line_ending
from pi_lsp.workspace import Snapshot, replace_file, state_folder, state_refusal


class RuleDraft(NamedTuple):
    """A tested check, as an item of `checks:`, and the sentence that it enforces."""

    yaml: str
    sentence: str
    kind: str
    argument: str
    message: str

    @property
    def identity(self) -> tuple[str, str]:
        return self.kind, self.argument


def save(root: Path, rule: Rule, drafts: Sequence[RuleDraft]) -> None:
    """Replace the rule's earlier drafts."""
    try:
        replace_file(_store(root, rule), json.dumps([it._asdict() for it in drafts]).encode())
    except OSError as error:
        raise state_refusal(error) from error


def waiting(snapshot: Snapshot, rule: Rule) -> dict[int, RuleDraft]:
    """The drafts that are not yet accepted and whose sentence still stands, by their numbers."""
    try:
        drafts = [RuleDraft(**it) for it in json.loads(_store(snapshot.root, rule).read_bytes())]
    except (OSError, ValueError, TypeError):
        return {}
    accepted = {check.identity for check in current_checks(snapshot, rule)}
    return {
        number: draft
        for number, draft in enumerate(drafts, 1)
        if draft.identity not in accepted and find_sentence(rule, draft.sentence)
    }


def destination(snapshot: Snapshot, rule: Rule) -> RelPath:
    """The file that takes a rule's checks: its own, or else one under `.claude/rules`."""
    if _holds_its_checks(rule):
        return snapshot.confine(rule.source.location)
    name = rule.name.removeprefix(rule.source.folder).lower().removesuffix(".md")
    stem = "-".join(re.findall(r"[^\W_]+", name))
    return snapshot.confine(f"{rule.source.folder}{CLAUDE_RULES.place}/{stem}-checks.md")


def scope_of_checks(rule: Rule) -> RuleScope:
    """A rule that is attached on request or by hand has no globs, so its checks need their own."""
    return rule.scope if rule.scope.activation == "globs" else RuleScope(activation="always")


def current_checks(snapshot: Snapshot, rule: Rule) -> tuple[Check, ...]:
    """The rule's own checks, and those that were accepted into another file."""
    if _holds_its_checks(rule) or not snapshot.exists(path := destination(snapshot, rule)):
        return rule.checks
    return rule.checks + loading.read_rule(_claude_source(rule), snapshot.read(path)).checks


def as_rule(rule: Rule, yaml: str) -> Rule:
    """A rule in the same folder as `rule`, with this one check and nothing else."""
    file = File(rule.content.path, f"---\nchecks:\n{yaml}\n---\n")
    return loading.read_rule(_claude_source(rule), file)


def accepting(snapshot: Snapshot, rule: Rule, drafts: Sequence[RuleDraft]) -> FileEdit:
    """The edit that adds `drafts`. It is read back first, and refused unless only they are new."""
    path = destination(snapshot, rule)
    items = "".join(f"{draft.yaml}\n" for draft in drafts)
    if not snapshot.exists(path):
        return FileEdit.create(path, _new_file(rule, items))
    file = snapshot.read_for_edit(path)
    span, text = _insertion(file, items)
    edit = FileEdit.change(file, Replace(span, with_line_ending(text, line_ending(file.text))))
    source = rule.source if _holds_its_checks(rule) else _claude_source(rule)
    before, after = (loading.read_rule(source, File(path, it)) for it in (edit.before, edit.after))
    wanted = [*_identities(before), *(draft.identity for draft in drafts)]
    if _identities(after) != wanted or _all_but_checks(after) != _all_but_checks(before):
        raise Refusal(
            f"The checks cannot be added to the frontmatter of {path} as it is written, so nothing"
            " was changed. Make it valid YAML between `---` lines, or paste them in by hand."
        )
    return edit


def _holds_its_checks(rule: Rule) -> bool:
    """Other tools read a single file as plain prose, and checks run only where a rule governs."""
    governs = rule.scope.activation in ("always", "globs")
    return rule.source.format.is_folder and governs and not rule.source.home


def _claude_source(rule: Rule) -> RuleSource:
    return replace(rule.source, format=CLAUDE_RULES)


def _new_file(rule: Rule, items: str) -> str:
    """`paths` is a list, since VS Code rejects any other form."""
    globs = "".join(f"  - {loading.quote(glob)}\n" for glob in rule.scope.globs)
    paths = f"paths:\n{globs}" if globs else ""
    origin = f"the rule {rule.name}" if rule.source.format.is_folder else rule.name
    return f"---\n{paths}checks:\n{indent(items, '  ')}---\nThese checks enforce {origin}.\n"


def _insertion(file: File, items: str) -> tuple[Span, str]:
    """What to replace, and with what, for `items` to end the list `checks:`."""
    frontmatter = split_frontmatter(file.text).frontmatter
    if frontmatter is None:
        return Span(0, 0), f"---\nchecks:\n{indent(items, '  ')}---\n"
    lists = [it for it in loading.read_block(file, frontmatter).fields if it.key == "checks"]
    if not lists:
        return Span(frontmatter.end, frontmatter.end), f"checks:\n{indent(items, '  ')}"
    span = lists[-1].span
    if file.text.startswith("-", span.start):
        margin = file.text[file.lines.span(file.lines.line_at(span.start)).start : span.start]
        end = file.lines.full_span(file.lines.line_at(span.end)).end
        return Span(end, end), indent(items, margin)
    inline = "".join(f"- {file.text[slice(*item)]}\n" for item in loading.list_items(file, span))
    block = indent(inline + items, "  ").removesuffix("\n")
    return Span(lists[-1].name_span.end, max(span.end, lists[-1].name_span.end + 1)), f":\n{block}"


def _identities(rule: Rule) -> list[tuple[str, str]]:
    return [check.identity for check in rule.checks]


def _all_but_checks(rule: Rule) -> object:
    problems = [it.finding.message for it in rule.problems]
    return rule.text, rule.scope.activation, rule.scope.globs, problems


def _store(root: Path, rule: Rule) -> Path:
    key = zlib.crc32(rule.source.file.encode(errors="replace"))
    return state_folder(root) / "drafts" / f"{key:08x}.json"
