"""The commands' results, and how each is printed."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from pi_lsp import __version__
from pi_lsp.commands import Result
from pi_lsp.markdown import code_span, fenced
from pi_lsp.text import File, FileDiff, Finding, Severity, cite, counted, shorten
from pi_lsp.usage import Usage

_FAILING = ("error", "warning")
_SARIF_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_ACCEPT_LINE = re.compile(r"^To accept them all: `pi-lsp rules accept (.+)`\r?$", re.MULTILINE)


@dataclass(frozen=True)
class ListedRule:
    """A rule as a command's result has it."""

    name: str
    file: str
    text: str
    glob: str | None
    why: str


@dataclass(frozen=True)
class ReportedFinding:
    """A finding in a command's result. Lines and columns count from 1; the end is excluded."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    rule: str
    severity: Severity
    message: str

    @property
    def fails(self) -> bool:
        return self.severity in _FAILING

    @staticmethod
    def of(file: File, finding: Finding, rule: str) -> ReportedFinding:
        start, end = (_position(file, offset) for offset in finding.span)
        return ReportedFinding(file.path, *start, *end, rule, finding.severity, finding.message)


def _position(file: File, offset: int) -> tuple[int, int]:
    line = file.lines.line_at(offset)
    return line, offset - file.lines.full_span(line).start + 1


@dataclass(frozen=True)
class RuleList(Result):
    """The rules that govern a path, or all of them."""

    path: str | None
    rules: Sequence[ListedRule]
    others: Sequence[ListedRule] = ()


def render_list(result: RuleList) -> str:
    count = counted(len(result.rules), "rule")
    parts = [f"{count} for {shorten(result.path)}." if result.path else f"{count}."]
    if result.path:
        for rule in result.rules:
            parts += [f"## {rule.name}\n{_place(rule.file, 1)}: {rule.why}", rule.text]
    else:
        parts.append("\n".join(map(_one_rule, result.rules)))
    if result.others:
        parts.append("## Not governing it\n" + "\n".join(map(_one_rule, result.others)))
    return "\n\n".join(filter(None, parts))


def _one_rule(rule: ListedRule) -> str:
    return f"- {rule.name} ({_place(rule.file, 1)}): {rule.why}"


@dataclass(frozen=True)
class CheckResult(Result):
    """What the checks found."""

    findings: Sequence[ReportedFinding]
    checked: int
    """How many files were looked at: those that no rule applies to are not."""


@dataclass(frozen=True)
class ReviewResult(CheckResult):
    """What a model found."""

    usage: Usage | None


def render_findings(result: CheckResult) -> str:
    lines = [
        f"- {_place(it.path, it.line)}: {it.severity}: {it.message} [{it.rule}]"
        for it in result.findings
    ]
    return "\n".join([_summary(result), "", *lines]) if lines else _summary(result)


def render_review(result: ReviewResult) -> str:
    return render_findings(result) + (f"\n\n{result.usage}" if result.usage else "")


def render_for_github(result: CheckResult) -> str:
    """Workflow commands, which GitHub shows on the lines of a pull request."""
    return "\n".join([*map(_annotation, result.findings), _summary(result)])


def _annotation(finding: ReportedFinding) -> str:
    properties = {"file": finding.path, "line": finding.line, "endLine": finding.end_line}
    if finding.line == finding.end_line:
        properties |= {
            "col": finding.column,
            "endColumn": max(finding.column, finding.end_column - 1),
        }
    properties["title"] = finding.rule
    listed = ",".join(f"{key}={_escape(str(value), ':,')}" for key, value in properties.items())
    level = finding.severity if finding.fails else "notice"
    return f"::{level} {listed}::{_escape(finding.message)}"


def _escape(text: str, more: str = "") -> str:
    return re.sub(f"[%\r\n{more}]", lambda match: f"%{ord(match[0]):02X}", text)


def render_sarif(result: CheckResult) -> str:
    """SARIF 2.1.0, for code scanning. Warnings become notifications of the run."""
    rules = list(dict.fromkeys(finding.rule for finding in result.findings))
    driver = {"name": "pi-lsp", "version": __version__, "rules": [{"id": rule} for rule in rules]}
    notifications = [
        {"level": "warning", "message": {"text": it}} for it in dict.fromkeys(result.warnings)
    ]
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": [_sarif_result(it, rules.index(it.rule)) for it in result.findings],
    }
    return json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _sarif_result(finding: ReportedFinding, rule_index: int) -> dict[str, object]:
    uri = quote(finding.path, errors="surrogateescape")
    region = {
        "startLine": finding.line,
        "startColumn": finding.column,
        "endLine": finding.end_line,
        "endColumn": finding.end_column,
    }
    place = {"artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"}, "region": region}
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity if finding.fails else "note",
        "message": {"text": finding.message},
        "locations": [{"physicalLocation": place}],
    }


def _summary(result: CheckResult) -> str:
    return f"{counted(len(result.findings), 'finding')}; {counted(result.checked, 'file')} checked."


@dataclass(frozen=True)
class Sample:
    """A line that a drafted check reports."""

    path: str
    line: int
    code: str


@dataclass(frozen=True)
class DraftedCheck:
    """A check that passed the model's own examples, and what it finds in this repository."""

    yaml: str
    sentence: str
    hits: int
    samples: Sequence[Sample]


@dataclass(frozen=True)
class DraftResult(Result):
    """The checks drafted for the rule in the file `rule`. Accepting them writes to `file`."""

    rule: str
    file: str
    checks: Sequence[DraftedCheck]
    usage: Usage | None


def render_draft(result: DraftResult) -> str:
    rule = shorten(result.rule)
    parts = [f"{counted(len(result.checks), 'check')} drafted for {rule}. Nothing is written yet."]
    for number, check in enumerate(result.checks, 1):
        samples = "".join(
            f"\n- {_place(it.path, it.line)}: {code_span(it.code)}" for it in check.samples
        )
        parts += [
            f"## {number}. {shorten(check.sentence, 200)}",
            fenced(check.yaml, "yaml").rstrip(),
            f"{counted(check.hits, 'hit')} in this repository.{samples}",
        ]
    if result.checks:
        parts.append(
            f"To accept them all: `pi-lsp rules accept {shlex.quote(rule)}`\n"
            "Add `--only 1` for one. In an editor, use the code actions here or in the rule's file."
            f" They go into {shorten(result.file)}."
        )
    return "\n\n".join([*parts, *([str(result.usage)] if result.usage else [])])


def rule_of_draft(report: str) -> str | None:
    """The rule's file, if `report` is one that `render_draft` wrote."""
    match = _ACCEPT_LINE.search(report)
    return match[1].removeprefix("'").removesuffix("'").replace("'\"'\"'", "'") if match else None


@dataclass(frozen=True)
class AcceptResult(Result):
    """How many drafted checks were added to `file`."""

    file: str
    added: int
    diffs: Sequence[FileDiff]


def render_accepted(result: AcceptResult) -> str:
    return f"Added {counted(result.added, 'check')} to {shorten(result.file)}."


def _place(path: str, line: int) -> str:
    return cite(path if path.isprintable() else shorten(path), line)
