"""Broken links and proposed additions on open wiki pages, and "Stash to wiki" anywhere."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from pi_lsp.assists import Action, Document, Run
from pi_lsp.errors import Refusal
from pi_lsp.markdown import fenced
from pi_lsp.text import File, FileEdit, Finding, RelPath, Replace, Span
from pi_lsp.wiki import stash, vault as pages
from pi_lsp.wiki.vault.pages import Vault, VaultLayout
from pi_lsp.wiki.wiki import wiki_of
from pi_lsp.workspace import is_secret

_CHECKED_CHARS = 1_000_000
_PROSE = ("markdown", "plaintext", "text", "")


def findings(document: Document) -> Iterator[Finding]:
    if opened := _as_page(document):
        vault, page = opened
        if not vault.layout.root.is_relative_to(document.project.root):
            wiki_of(document.app).report_changes_to(document.project.workspace)
        yield from pages.broken_links(vault, page)
        yield from (
            _proposal(vault, page, addition) for addition in stash.find_additions(vault, page)
        )


def actions(document: Document, selection: Span) -> Iterator[Action]:
    text = document.file.text
    if document.is_report:
        origin = f"a pi-lsp report on {document.project.root.name}"
        yield Action("Stash to wiki", Run("pi.wiki.stash", {"text": text, "origin": origin}))
    # Helix always selects the character under the cursor.
    if len(text[selection.start : selection.end].strip()) > 1 and _may_leave(document):
        yield Action("Stash to wiki (selection)", _stash_selection(document, selection))
    if "[!todo]" in text and (opened := _as_page(document)):
        vault, page = opened
        for addition in stash.find_additions(vault, page):
            if addition.span.start <= selection.start < addition.span.end:
                title = f"Add this to {vault.layout.shown(addition.target)}"
                accept = partial(_accept, document, vault, page, addition)
                yield Action(title, accept, _proposal(vault, page, addition))


def _as_page(document: Document) -> tuple[Vault, File] | None:
    """The vault, and the document under its path there, if it is a wiki page."""
    location = document.location
    if not location or location.suffix.lower() != ".md" or len(document.file.text) > _CHECKED_CHARS:
        return None
    layout = VaultLayout.of(document.app.settings.wiki)
    if not location.is_relative_to(layout.root):
        return None
    path = RelPath(location.relative_to(layout.root).as_posix())
    try:
        vault = wiki_of(document.app).vault() if layout.holds_page(path) else None
    except Refusal:
        return None
    return (vault, replace(document.file, path=path)) if vault else None


def _may_leave(document: Document) -> bool:
    """Stashing sends the text to the model, which ignored and secret files never reach."""
    if document.inside:
        return document.snapshot.is_public(document.file.path)
    return not is_secret(str(document.location or ""))


def _stash_selection(document: Document, selection: Span) -> Run:
    file = document.file
    text = file.text[selection.start : selection.end]
    if document.language not in _PROSE:
        text = fenced(text, re.sub(r"[^\w+#-]", "", document.language))
    if document.inside:
        name = f"{document.project.root.name}/{file.path}"
    else:
        name = document.location.name if document.location else "an unnamed buffer"
    first, last = file.lines.line_at(selection.start), file.lines.line_at(selection.end - 1)
    lines = f"{first}-{last}" if last > first else f"{first}"
    return Run("pi.wiki.stash", {"text": text, "origin": f"{name}:{lines}"})


def _proposal(vault: Vault, page: File, addition: stash.Addition) -> Finding:
    first_line = page.lines.span(page.lines.line_at(addition.span.start))
    message = f"A proposed addition to {vault.layout.shown(addition.target)}."
    return Finding(first_line, message, "information", "wiki-addition")


def _accept(
    document: Document, vault: Vault, page: File, addition: stash.Addition
) -> list[FileEdit]:
    """Adds the text to its page, and takes the proposal out of this one."""
    location, root = vault.layout.root / addition.target, document.project.root
    target = vault.snapshot.read_for_edit(addition.target)
    if location.is_relative_to(root):
        target = replace(target, path=RelPath(location.relative_to(root).as_posix()))
    else:
        target = target.at(location)
    removal = FileEdit.change(document.file, Replace(addition.span, ""))
    return [stash.edit_to_add(target, addition, page.path), removal]
