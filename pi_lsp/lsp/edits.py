"""File edits as one WorkspaceEdit, in the form that the editor takes."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from lsprotocol import types as lsp

from pi_lsp.app import Project
from pi_lsp.errors import Refusal
from pi_lsp.lsp.documents import OpenDocument
from pi_lsp.lsp.positions import LONE_CR
from pi_lsp.lsp.session import Session
from pi_lsp.text import File, FileEdit, Replace, Span, shared_start
from pi_lsp.workspace import ChangedMeanwhile, check_unchanged


def location_of(project: Project, edit: FileEdit) -> Path:
    return Path(edit.outside) if edit.outside else project.root / edit.path


def open_document(session: Session, project: Project, edit: FileEdit) -> OpenDocument | None:
    """The open document that an edit is for."""
    documents = session.documents
    return documents.open.get(edit.outside or "") or documents.at(location_of(project, edit))


async def for_buffers(
    session: Session, project: Project, edits: Sequence[FileEdit]
) -> list[FileEdit]:
    """The edits against the editor's own texts, each with its version if it has one.

    Stale edits are refused here: Helix would stop halfway, and Neovim checks only the first file.
    """
    await asyncio.to_thread(
        check_unchanged,
        project.workspace.snapshot(),
        [edit for edit in edits if not edit.outside and not _fits_buffer(session, project, edit)],
    )
    return [_rebased(open_document(session, project, edit), edit) for edit in edits]


def _fits_buffer(session: Session, project: Project, edit: FileEdit) -> bool:
    document = open_document(session, project, edit)
    return document is not None and document.file.text == edit.before


def _rebased(document: OpenDocument | None, edit: FileEdit) -> FileEdit:
    """The edit against the buffer's text and version, or with no version for a closed file."""
    if document is None:
        return replace(edit, base=edit.base and replace(edit.base, version=None))
    buffer = replace(document.file, path=edit.path, outside=edit.outside)
    if buffer.text == edit.before:
        return replace(edit, base=buffer)
    if not document.is_saved:
        raise ChangedMeanwhile(f"{edit.path} changed meanwhile, so nothing was applied.")
    # It was made against the disk, which is newer, or which the editor has loaded in its own way.
    return (
        FileEdit.remove(buffer)
        if edit.delete
        else FileEdit.rewrite(buffer, _with_endings_of(buffer, edit))
    )


def _with_endings_of(buffer: File, edit: FileEdit) -> str:
    """The edited text, with the line endings that the editor gave the buffer."""
    text = edit.after
    if buffer.text.endswith("\n") and not edit.before.endswith("\n") and not text.endswith("\n"):
        text += "\n"
    lines, crlf_lines = buffer.text.count("\n"), buffer.text.count("\r\n")
    if lines and crlf_lines in (0, lines):
        text = re.sub(r"\r?\n", "\r\n" if crlf_lines else "\n", text)
    return text


def to_workspace_edit(
    session: Session, project: Project, edits: Sequence[FileEdit]
) -> lsp.WorkspaceEdit:
    """`edits` come from `for_buffers`. One with no changes only has the editor load its file."""
    changes: list[lsp.TextDocumentEdit | lsp.CreateFile | lsp.RenameFile | lsp.DeleteFile] = []
    plain = {}
    for edit in sorted(edits, key=lambda edit: edit.delete):
        document = open_document(session, project, edit)
        uri = document.uri if document else session.documents.uri_of(location_of(project, edit))
        if edit.delete:
            changes.append(lsp.DeleteFile(uri=uri))
        else:
            base = edit.base or File(edit.path, "")
            plain[uri] = _text_edits(session, base, edit.changes)
            target = lsp.OptionalVersionedTextDocumentIdentifier(uri=uri, version=base.version)
            changes.append(lsp.TextDocumentEdit(text_document=target, edits=plain[uri]))
    if session.client.takes_document_changes:
        return lsp.WorkspaceEdit(document_changes=changes)
    return lsp.WorkspaceEdit(changes=plain)


def _text_edits(session: Session, base: File, changes: Sequence[Replace]) -> list[lsp.TextEdit]:
    positions = session.positions(base)
    if positions.hides_lone_cr:
        changes = [part for change in changes for part in _between_crs(base.text, change)]
    narrowed = [_narrow(base.text, change) for change in sorted(changes, key=lambda c: c.span)]
    makes_line_of_cr = session.client.is_neovim and "\n" in base.text
    if makes_line_of_cr and any(LONE_CR.search(change.text) for change in narrowed):
        raise Refusal(
            f"The new text for {base.path} has a lone CR, of which Neovim would make a line break."
            " Save the file, and apply the edit from a shell."
        )
    text_edits = [lsp.TextEdit(range=positions.range(c.span), new_text=c.text) for c in narrowed]
    if text_edits and not base.text and session.options.empty_file_has_a_line:
        text_edits[-1].range.end = lsp.Position(line=1, character=0)
    return text_edits


def _between_crs(text: str, change: Replace) -> Iterator[Replace]:
    """The change in parts that leave its lone CRs alone, if it keeps them all."""
    old, new = LONE_CR.split(text[slice(*change.span)]), LONE_CR.split(change.text)
    if len(old) != len(new):
        yield change
        return
    start = change.span.start
    for old_part, new_part in zip(old, new, strict=True):
        if old_part != new_part:
            yield Replace(Span(start, start + len(old_part)), new_part)
        start += len(old_part) + 1


def _narrow(text: str, change: Replace) -> Replace:
    """Without the ends that stay the same, so marks and cursors there survive. CRLF stays whole."""
    old, new = text[change.span.start : change.span.end], change.text
    head = shared_start(old, new)
    if old[:head].endswith("\r") and "\n" in (old[head : head + 1], new[head : head + 1]):
        head -= 1
    tail = shared_start(old[head:][::-1], new[head:][::-1])
    if tail and old[-tail] == "\n" and (old[:-tail].endswith("\r") or new[:-tail].endswith("\r")):
        tail -= 1
    span = Span(change.span.start + head, change.span.end - tail)
    return Replace(span, new[head : len(new) - tail])
