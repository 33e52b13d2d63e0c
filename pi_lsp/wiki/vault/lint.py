"""The wiki's health checks, in one pass over its pages."""

import os
import re
import time
from collections.abc import Collection, Iterator
from typing import get_args

from pi_lsp.errors import Refusal
from pi_lsp.text import File, RelPath, split_lines
from pi_lsp.wiki.records import LintCheck, LintFinding
from pi_lsp.wiki.vault.links import LinkResolver
from pi_lsp.wiki.vault.names import slug, stem
from pi_lsp.wiki.vault.pages import Vault

CHECKS: tuple[LintCheck, ...] = get_args(LintCheck)

_EMPTY_BYTES = 50
_INBOX = "raw/inbox/"
_INBOX_DAYS = 3
_DAY = 86_400
_FEWEST_UNTITLED = 10  # for a vault to count as doing without H1s


def lint_vault(vault: Vault, checks: Collection[LintCheck]) -> tuple[list[LintFinding], list[str]]:
    """The findings by check, path and line, and warnings. No `checks` means all that suit."""
    wanted = set(checks or CHECKS)
    findings = [*_stale_inbox(vault), *_misnamed(vault)]
    unread = list(vault.left_out)
    links = LinkResolver(vault) if wanted & {"broken-links", "orphans", "missing-h1"} else None
    linked: set[RelPath] = set()
    with_h1 = 0
    for path in vault.pages if links or "empty-pages" in wanted else ():
        try:
            file = vault.read(path)
        except Refusal as refusal:
            unread.append(str(refusal))
            continue
        if _size(file.text) < _EMPTY_BYTES:
            message = f"It holds under {_EMPTY_BYTES} bytes."
            findings.append(LintFinding("empty-pages", vault.layout.shown(path), 1, None, message))
        if links:
            findings += _syntax_findings(vault, links, file)
            with_h1 += links.syntax(file).starts_with_h1
            for link in links.syntax(file).links:
                linked.update(it for it in links.targets(path, link)[:1] if it != path)
    findings += (
        LintFinding("orphans", vault.layout.shown(path), 1, None, "No other page links here.")
        for path in vault.pages
        if path not in linked
    )
    warnings = [f"A page was not checked. {reason}" for reason in unread]
    if "filename" in checks and not vault.layout.has_wiki_folder:
        warnings.append("File names are checked only in a vault that has a wiki/ folder.")
    if not checks and _omits_h1s_on_purpose(vault, findings, with_h1):
        wanted.remove("missing-h1")
        warnings.append(
            "Half the pages here or more have no H1, so missing-h1 is left out."
            " Name that check to run it."
        )
    kept = (finding for finding in findings if finding.check in wanted)
    return sorted(kept, key=lambda finding: CHECKS.index(finding.check)), warnings


def _omits_h1s_on_purpose(vault: Vault, findings: list[LintFinding], with_h1: int) -> bool:
    """Obsidian shows a page's name above it, so many vaults do without H1s on purpose."""
    untitled = sum(finding.check == "missing-h1" for finding in findings)
    return not vault.layout.has_wiki_folder and untitled >= max(_FEWEST_UNTITLED, with_h1)


def _syntax_findings(vault: Vault, links: LinkResolver, file: File) -> Iterator[LintFinding]:
    shown, syntax = vault.layout.shown(file.path), links.syntax(file)
    for link in syntax.links:
        if fault := links.fault(file.path, link):
            line = file.lines.line_at(link.span.start)
            yield LintFinding("broken-links", shown, line, link.target, fault)
    if file.text.strip() and not syntax.starts_with_h1:
        line = file.lines.line_at(syntax.start)
        yield LintFinding("missing-h1", shown, line, None, "It does not begin with a `# Title`.")


def _size(text: str) -> int:
    """In bytes, whatever the line endings and the blank lines around it."""
    lines = [line.rstrip("\r\n") for line in split_lines(text.strip())]
    return len("\n".join(lines).encode(errors="replace")) + text.endswith(("\n", "\r"))


def _misnamed(vault: Vault) -> Iterator[LintFinding]:
    for path in map(vault.layout.shown, vault.pages) if vault.layout.has_wiki_folder else ():
        if not re.fullmatch(r"[a-z0-9-]+", stem(path)):
            better = slug(stem(path))
            hint = f" Rename it {better}.md." if better and better.isascii() else ""
            message = f"A name holds only a-z, digits and hyphens.{hint}"
            yield LintFinding("filename", path, 1, None, message)


def _stale_inbox(vault: Vault) -> Iterator[LintFinding]:
    for path in sorted(vault.files_in(_INBOX)):
        try:
            days = (time.time() - os.lstat(vault.layout.root / path).st_mtime) / _DAY
        except OSError:
            continue
        if days > _INBOX_DAYS:
            message = f"It has lain in the inbox for {int(days)} days."
            yield LintFinding("inbox-orphans", vault.layout.shown(path), 1, None, message)
