"""File edits as one versioned WorkspaceEdit, and asking the editor to apply it."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import suppress

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from pi_lsp.app import Project, plan_mode
from pi_lsp.commands import Caller
from pi_lsp.errors import Refusal
from pi_lsp.lsp.documents import Documents, OpenDocument
from pi_lsp.lsp.positions import to_range
from pi_lsp.lsp.session import Session
from pi_lsp.text import File, FileEdit, Replace, Span
from pi_lsp.workspace import ChangedMeanwhile, check_unchanged

_ECHO_SECONDS = 1
_APPLY_SECONDS = 30

_Change = lsp.TextDocumentEdit | lsp.CreateFile | lsp.RenameFile | lsp.DeleteFile


class EditorCaller(Caller):
    """Applies a command's edits through the editor, one command's at a time."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._turn = asyncio.Lock()

    async def apply(self, project: Project, label: str, edits: Sequence[FileEdit]) -> None:
        documents = self._session.documents
        # A todo or a new plan in a hidden, unsaved buffer would be lost to the CLI and on exit.
        if all(
            plan_mode.is_note(edit.path) and not _holder(documents, project, edit) for edit in edits
        ):
            await super().apply(project, label, edits)
            return
        async with self._turn:
            change = await to_workspace_edit(self._session, project, edits)
            await self._request(lsp.ApplyWorkspaceEditParams(edit=change, label=label))
            # Editors report the change a little later, and the next command must see it.
            with suppress(TimeoutError):
                async with asyncio.timeout(_ECHO_SECONDS):
                    while not all(_echoed(documents, project, edit) for edit in edits):
                        await documents.next_change()
            for edit in edits:
                project.workspace.touch(edit.path)

    async def _request(self, params: lsp.ApplyWorkspaceEditParams) -> None:
        try:
            async with asyncio.timeout(_APPLY_SECONDS):
                reply = await self._session.editor.workspace_apply_edit_async(params)
        except TimeoutError as error:
            raise Refusal("The editor has not answered the edit. Look at it there.") from error
        except JsonRpcException as error:
            raise Refusal(f"The editor refused the edit: {error.message}") from error
        if not reply.applied:
            reason = reply.failure_reason or "it gave no reason; the file may have changed"
            raise Refusal(f"The editor refused the edit: {reason}")


async def to_workspace_edit(
    session: Session, project: Project, edits: Sequence[FileEdit]
) -> lsp.WorkspaceEdit:
    """Refuses stale edits itself: Helix stops halfway, and Neovim checks only the first file."""
    documents = session.documents
    on_disk = [edit for edit in in_project(edits) if not _holder(documents, project, edit)]
    await asyncio.to_thread(check_unchanged, project.workspace.snapshot(), on_disk)
    changes: list[_Change] = []
    for edit in edits:
        document = _holder(documents, project, edit)
        if document and (edit.base is None or document.file.text != edit.before):
            raise ChangedMeanwhile(f"{edit.path} changed meanwhile, so nothing was applied.")
        uri = document.uri if document else (project.root / edit.path).as_uri()
        if edit.delete:
            changes.append(lsp.DeleteFile(uri=uri))
            continue
        if edit.base is None:  # without the option, Helix and Neovim empty an existing file
            options = lsp.CreateFileOptions(ignore_if_exists=True)
            changes.append(lsp.CreateFile(uri=uri, options=options))
            documents.created.add(project.root / edit.path)
        base = document.file if document else File(edit.path, edit.before)
        target = lsp.OptionalVersionedTextDocumentIdentifier(uri=uri, version=base.version)
        narrowed = (_narrow(base.text, c) for c in sorted(edit.changes, key=lambda c: c.span))
        text_edits = [lsp.TextEdit(range=to_range(base, c.span), new_text=c.text) for c in narrowed]
        if text_edits and not base.text and session.options.empty_file_has_a_line:
            text_edits[-1].range.end = lsp.Position(line=1, character=0)
        changes.append(lsp.TextDocumentEdit(text_document=target, edits=text_edits))
    return lsp.WorkspaceEdit(document_changes=changes)


def in_project(edits: Sequence[FileEdit]) -> list[FileEdit]:
    """An action may also edit a scratch buffer or a wiki page, whose path is absolute."""
    return [edit for edit in edits if not os.path.isabs(edit.path)]


def _holder(documents: Documents, project: Project, edit: FileEdit) -> OpenDocument | None:
    """The open document that an edit is for."""
    named = (document for document in documents.open.values() if document.file.path == edit.path)
    return next(named, None) or documents.at(project.root / edit.path)


def _echoed(documents: Documents, project: Project, edit: FileEdit) -> bool:
    document = _holder(documents, project, edit)
    return edit.delete or (document is not None and document.file.text == edit.after)


def _narrow(text: str, change: Replace) -> Replace:
    """Without the ends that stay the same, so marks and cursors there survive. CRLF stays whole."""
    old, new = text[change.span.start : change.span.end], change.text
    head = _shared(old, new)
    head -= old[:head].endswith("\r")
    tail = _shared(old[head:][::-1], new[head:][::-1])
    if tail and old[-tail] == "\n":
        tail -= old[:-tail].endswith("\r") or new[:-tail].endswith("\r")
    span = Span(change.span.start + head, change.span.end - tail)
    return Replace(span, new[head : len(new) - tail])


def _shared(old: str, new: str) -> int:
    return len(os.path.commonprefix([old, new]))  # noqa: RUF071
