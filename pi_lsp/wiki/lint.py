"""The wiki's health checks, in one pass over its pages."""

import os
import re
import time
from collections.abc import Collection, Iterator
from typing import get_args

from pi_lsp.errors import Refusal
from pi_lsp.text import File, RelPath, split_lines
from pi_lsp.wiki.links import Links
from pi_lsp.wiki.names import slug, stem
from pi_lsp.wiki.records import Check, LintFinding
from pi_lsp.wiki.vault import IGNORE_FILES, Vault

CHECKS: tuple[Check, ...] = get_args(Check)

_EMPTY_BYTES = 50
_INBOX = "raw/inbox/"
_INBOX_DAYS = 3
_DAY = 86_400
_HABIT, _HABIT_SHARE = 20, 0.9


def lint(vault: Vault, checks: Collection[Check]) -> tuple[list[LintFinding], list[str]]:
    """The findings by check, path and line, and warnings. No `checks` means all that suit."""
    links = Links(vault)
    findings = list(_stale_inbox(vault))
    warnings = []
    linked: set[RelPath] = set()
    for path in vault.pages:
        try:
            file = vault.read(path)
        except Refusal as refusal:
            warnings.append(f"A page was not checked. {refusal}")
            continue
        findings += _page_findings(vault, links, file)
        for link in links.syntax(file).links:
            linked.update(target for target in links.targets(path, link)[:1] if target != path)
    for path in vault.pages:
        shown = vault.place.shown(path)
        if path not in linked:
            findings.append(LintFinding("orphans", shown, 1, None, "No other page links here."))
        if vault.place.original and (message := _name_fault(shown)):
            findings.append(LintFinding("filename", shown, 1, None, message))
    if "filename" in checks and not vault.place.original:
        warnings.append("File names are checked only in a vault that has a wiki/ folder.")
    if not checks and _titles_by_file_name(vault, findings):
        checks = set(CHECKS) - {"missing-h1"}
        warnings.append(
            "Nearly every page here takes its title from its file name, so missing-h1 is left out."
            " Name that check to run it."
        )
    wanted = (finding for finding in findings if finding.check in (checks or CHECKS))
    return sorted(wanted, key=lambda finding: CHECKS.index(finding.check)), warnings


def _titles_by_file_name(vault: Vault, findings: list[LintFinding]) -> bool:
    """Obsidian shows a page's name above it, so many vaults do without H1s on purpose."""
    untitled = sum(finding.check == "missing-h1" for finding in findings)
    return not vault.place.original and untitled >= max(_HABIT, _HABIT_SHARE * len(vault.pages))


def _page_findings(vault: Vault, links: Links, file: File) -> Iterator[LintFinding]:
    shown, syntax = vault.place.shown(file.path), links.syntax(file)
    for link in syntax.links:
        if fault := links.fault(file.path, link):
            line = file.lines.line_at(link.span.start)
            yield LintFinding("broken-links", shown, line, link.target, fault)
    if _size(file.text) < _EMPTY_BYTES:
        yield LintFinding("empty-pages", shown, 1, None, f"It holds under {_EMPTY_BYTES} bytes.")
    if file.text.strip() and not syntax.starts_with_h1:
        line = file.lines.line_at(syntax.start)
        yield LintFinding("missing-h1", shown, line, None, "It does not begin with a `# Title`.")


def _size(text: str) -> int:
    """In bytes, whatever the line endings and the blank lines around it."""
    lines = [line.rstrip("\r\n") for line in split_lines(text.strip())]
    return len("\n".join(lines).encode(errors="replace")) + text.endswith(("\n", "\r"))


def _name_fault(path: str) -> str | None:
    if re.fullmatch(r"[a-z0-9-]+", stem(path)):
        return None
    better = slug(stem(path))
    hint = f" Rename it {better}.md." if better and better.isascii() else ""
    return f"A name holds only a-z, digits and hyphens.{hint}"


def _stale_inbox(vault: Vault) -> Iterator[LintFinding]:
    for path in sorted(path for path in vault.files if path.startswith(_INBOX)):
        try:
            days = (time.time() - os.lstat(vault.place.root / path).st_mtime) / _DAY
        except OSError:
            continue
        if days > _INBOX_DAYS and not path.endswith(IGNORE_FILES):
            message = f"It has lain in the inbox for {int(days)} days."
            yield LintFinding("inbox-orphans", vault.place.shown(path), 1, None, message)
