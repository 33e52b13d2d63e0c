"""Notifications about documents and folders. Each records its change and returns."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from lsprotocol import types as lsp

from pi_lsp.lsp.diagnostics import Diagnostics
from pi_lsp.lsp.documents import OpenDocument
from pi_lsp.lsp.positions import to_location, to_span
from pi_lsp.lsp.session import Session


class Sync:
    """`on_leave` hears of each repository that the editor no longer has open."""

    def __init__(
        self, session: Session, diagnostics: Diagnostics, on_leave: Callable[[Path], None]
    ) -> None:
        self._session = session
        self._documents = session.documents
        self._diagnostics = diagnostics
        self._on_leave = on_leave

    def did_open(self, params: lsp.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        language = getattr(item.language_id, "value", item.language_id)
        document = self._documents.add(item.uri, language, item.text, item.version)
        # Told to keep an existing file, Neovim makes no folder for a new one, and cannot save it.
        if document.location and document.location in self._documents.created:
            self._documents.created.remove(document.location)
            with suppress(OSError):
                document.location.parent.mkdir(parents=True, exist_ok=True)
        self._used(document)

    def did_change(self, params: lsp.DidChangeTextDocumentParams) -> None:
        uri, version = params.text_document.uri, params.text_document.version
        for change in params.content_changes if uri in self._documents.open else ():
            text, file = change.text, self._documents.open[uri].file
            # We ask for whole texts. Taking a range for one would lose the rest of the buffer.
            if isinstance(change, lsp.TextDocumentContentChangePartial):
                start, end = to_span(file, change.range)
                text = "\ufeff" * file.bom + file.text[:start] + text + file.text[end:]
            self._used(self._documents.update(uri, text, version))

    def did_save(self, params: lsp.DidSaveTextDocumentParams) -> None:
        self._touch(params.text_document.uri)

    def did_close(self, params: lsp.DidCloseTextDocumentParams) -> None:
        if params.text_document.uri in self._documents.open:
            self._touch(params.text_document.uri)
            self._diagnostics.changed(self._documents.remove(params.text_document.uri))

    def did_change_files(self, params: lsp.DidChangeWatchedFilesParams) -> None:
        for change in params.changes:
            self._touch(change.uri)

    def did_change_folders(self, params: lsp.DidChangeWorkspaceFoldersParams) -> None:
        before = self._documents.roots()
        removed = {to_location(folder.uri) for folder in params.event.removed}
        added = [to_location(folder.uri) for folder in params.event.added]
        kept = [folder for folder in self._documents.folders if folder not in removed]
        self._documents.set_folders(kept + [folder for folder in added if folder])
        for root in before - self._documents.roots():
            self._session.app.close_project(root)
            self._on_leave(root)
        for root in self._documents.roots() - before:
            self._session.app.project(root)
        self._diagnostics.refresh()

    def _used(self, document: OpenDocument) -> None:
        if document.root:
            self._session.app.project(document.root)
        self._diagnostics.changed(document)

    def _touch(self, uri: str) -> None:
        location = to_location(uri)
        for root, project in self._session.app.projects.items():
            if location and location.is_relative_to(root):
                project.workspace.touch(location.relative_to(root).as_posix())
