"""The commands' results, and how each is printed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pi_lsp.commands import Result
from pi_lsp.text import File, Finding, Severity, cite, counted, shorten
from pi_lsp.usage import Usage

_GITHUB_LEVELS = {"error": "error", "warning": "warning"}


@dataclass(frozen=True)
class Listed:
    """A rule as a command's result has it."""

    name: str
    file: str
    text: str
    glob: str | None
    why: str


@dataclass(frozen=True)
class Reported:
    """A finding in a command's result. Lines and columns count from 1; the end is excluded."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    rule: str
    severity: Severity
    message: str

    @staticmethod
    def of(file: File, finding: Finding, rule: str) -> Reported:
        start, end = (_position(file, offset) for offset in finding.span)
        return Reported(file.path, *start, *end, rule, finding.severity, finding.message)


def _position(file: File, offset: int) -> tuple[int, int]:
    line = file.lines.line_at(offset)
    return line, offset - file.lines.full_span(line).start + 1


@dataclass(frozen=True)
class RuleList(Result):
    """The rules that govern a path, or all of them."""

    path: str | None
    rules: Sequence[Listed]
    others: Sequence[Listed] = ()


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


def _one_rule(rule: Listed) -> str:
    return f"- {rule.name} ({_place(rule.file, 1)}): {rule.why}"


@dataclass(frozen=True)
class Checked(Result):
    """What the checks found."""

    findings: Sequence[Reported]
    checked: int
    """How many files were looked at: those that no rule applies to are not."""


@dataclass(frozen=True)
class Reviewed(Checked):
    """What a model found."""

    usage: Usage | None


def render_findings(result: Checked) -> str:
    lines = [
        f"- {_place(it.path, it.line)}: {it.severity}: {it.message} [{it.rule}]"
        for it in result.findings
    ]
    return "\n".join([_summary(result), "", *lines]) if lines else _summary(result)


def render_review(result: Reviewed) -> str:
    return render_findings(result) + (f"\n\n{result.usage}" if result.usage else "")


def render_for_github(result: Checked) -> str:
    """Workflow commands, which GitHub shows on the lines of a pull request."""
    return "\n".join([*map(_annotation, result.findings), _summary(result)])


def _annotation(finding: Reported) -> str:
    properties = {"file": finding.path, "line": finding.line, "endLine": finding.end_line}
    if finding.line == finding.end_line:
        properties |= {
            "col": finding.column,
            "endColumn": max(finding.column, finding.end_column - 1),
        }
    properties["title"] = finding.rule
    listed = ",".join(f"{key}={_escape(str(value), ':,')}" for key, value in properties.items())
    return (
        f"::{_GITHUB_LEVELS.get(finding.severity, 'notice')} {listed}::{_escape(finding.message)}"
    )


def _escape(text: str, more: str = "") -> str:
    return re.sub(f"[%\r\n{more}]", lambda match: f"%{ord(match[0]):02X}", text)


def _summary(result: Checked) -> str:
    return f"{counted(len(result.findings), 'finding')}; {counted(result.checked, 'file')} checked."


def _place(path: str, line: int) -> str:
    return cite(path if path.isprintable() else shorten(path), line)
