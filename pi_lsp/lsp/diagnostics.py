"""Keeps each open document's diagnostics up to date."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from lsprotocol import types as lsp

from pi_lsp.features import findings_for
from pi_lsp.lsp.documents import OpenDocument, newer_text_on_disk
from pi_lsp.lsp.positions import line_range
from pi_lsp.lsp.session import Session
from pi_lsp.text import File, Finding, Link, shared_start

_OWN_DELAY = 0.02
_OTHERS_DELAY = 0.25


class Diagnostics:
    """One task per document. A check that typing has overtaken is thrown away and run again."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._stale: set[str] = set()
        self._checking: set[str] = set()
        self._published: dict[str, tuple[File, list[Finding]]] = {}

    def changed(self, document: OpenDocument) -> None:
        """`document` was opened, edited or closed."""
        documents = self._session.documents.open
        if document.uri in documents:
            self._schedule(document.uri, _OWN_DELAY)
        else:
            self._published.pop(document.uri, None)
            self._publish(document.uri, None, [])
        # Rules, wiki pages and pasted replies are the only documents tied to others.
        for other in documents.values():
            if _is_prose(document) or _is_prose(other):
                self._schedule(other.uri, _OTHERS_DELAY)

    def refresh(self, root: Path | None = None) -> None:
        """Something outside the buffers changed, in one repository or everywhere."""
        for document in self._session.documents.open.values():
            if root is None or document.root in (root, None):
                self._schedule(document.uri, _OWN_DELAY)

    def _schedule(self, uri: str, delay: float) -> None:
        self._stale.add(uri)
        if uri not in self._checking:
            self._checking.add(uri)
            self._session.spawn(self._check(uri, delay))

    async def _check(self, uri: str, delay: float) -> None:
        session = self._session
        try:
            while uri in self._stale:
                await asyncio.sleep(delay)
                self._stale.discard(uri)
                if (document := session.documents.open.get(uri)) is None:
                    return
                # Checking a document that nobody touched must not reorder or reopen projects.
                if document.root and document.root not in session.app.projects:
                    return
                view = session.view(document)
                findings = await asyncio.to_thread(findings_for, view)
                if session.client.is_helix:
                    findings += await asyncio.to_thread(_reload_warnings, document)
                latest = session.documents.open.get(uri)
                is_current = latest is not None and latest.file is document.file
                if is_current and self._published.get(uri) != (document.file, findings):
                    self._published[uri] = document.file, findings
                    diagnostics = to_diagnostics(session, view.file, findings)
                    self._publish(uri, document.file.version, diagnostics)
                delay = _OWN_DELAY
        finally:
            self._checking.discard(uri)

    def _publish(self, uri: str, version: int | None, diagnostics: list[lsp.Diagnostic]) -> None:
        self._session.editor.text_document_publish_diagnostics(
            lsp.PublishDiagnosticsParams(uri=uri, version=version, diagnostics=diagnostics)
        )


def to_diagnostics(
    session: Session, file: File, findings: Sequence[Finding]
) -> list[lsp.Diagnostic]:
    if not findings:
        return []
    positions = session.positions(file)
    return [
        lsp.Diagnostic(
            range=positions.range(finding.span),
            message=session.respelled(finding.message),
            severity=lsp.DiagnosticSeverity[finding.severity.capitalize()],
            code=finding.code,
            source="pi-lsp",
            related_information=[_related(session, link) for link in finding.related] or None,
        )
        for finding in findings
    ]


def _related(session: Session, link: Link) -> lsp.DiagnosticRelatedInformation:
    place = lsp.Location(uri=session.documents.uri_of(link.location), range=line_range(link.line))
    return lsp.DiagnosticRelatedInformation(location=place, message=link.title)


def _reload_warnings(document: OpenDocument) -> list[Finding]:
    """Helix neither reloads a changed file nor marks it, and a message lasts only one key."""
    if (on_disk := newer_text_on_disk(document)) is None:
        return []
    if not on_disk:
        message = "This file has been moved, deleted or emptied on disk."
    elif document.is_saved:
        message = "This file has changed on disk. :reload shows it."
    else:
        message = "This file has changed on disk. :reload shows it, in place of your changes."
    lines = document.file.lines
    first_changed = on_disk.count("\n", 0, shared_start(on_disk, document.saved_texts[0])) + 1
    return [Finding(lines.span(min(first_changed, len(lines))), message, "warning", "disk")]


def _is_prose(document: OpenDocument) -> bool:
    return not document.location or document.location.suffix.lower() in (".md", ".mdc", ".txt")
