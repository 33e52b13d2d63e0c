"""Code actions. Listing is cheap; an edit is computed when its action is chosen."""

import asyncio
from collections.abc import Callable, Sequence

from lsprotocol import types as lsp

from pi_lsp.app import gate
from pi_lsp.assists import Action, Document, Run
from pi_lsp.errors import Refusal
from pi_lsp.features import actions_for
from pi_lsp.lsp.diagnostics import to_diagnostic
from pi_lsp.lsp.edits import in_project, to_workspace_edit
from pi_lsp.lsp.execute import OPEN_COMMAND
from pi_lsp.lsp.positions import to_span
from pi_lsp.lsp.session import Session
from pi_lsp.text import FileEdit, Link, Span

_Compute = Callable[[], Sequence[FileEdit]]


class CodeActions:
    def __init__(self, session: Session) -> None:
        self._session = session

    async def offer(self, params: lsp.CodeActionParams) -> list[lsp.CodeAction | lsp.Command]:
        document = self._session.documents.open.get(params.text_document.uri)
        if document is None:
            return []
        view = self._session.view(document)
        span = to_span(view.file, params.range)
        data = {"uri": document.uri, "version": document.file.version, "span": list(span)}
        only = params.context.only
        offered: list[lsp.CodeAction | lsp.Command] = []
        for action in await asyncio.to_thread(actions_for, view, span):
            if not callable(action.does):
                offered += [] if only else [_command(view, action.title, action.does)]
            elif not only or lsp.CodeActionKind.QuickFix in only:
                offered.append(await self._quick_fix(view, action, action.does, data))
        return offered

    async def resolve(self, chosen: lsp.CodeAction) -> lsp.CodeAction:
        match chosen.data:
            case {"uri": str(uri), "version": int(version), "span": [int(start), int(end)]}:
                try:
                    chosen.edit = await self._recompute(
                        chosen.title, uri, version, Span(start, end)
                    )
                except Refusal as refusal:
                    if self._session.options.delivery == "report":
                        self._session.editor.say(str(refusal), lsp.MessageType.Error)
                    raise
        return chosen

    async def _recompute(self, title: str, uri: str, version: int, span: Span) -> lsp.WorkspaceEdit:
        document = self._session.documents.open.get(uri)
        if document and document.file.version == version:
            view = self._session.view(document)
            for action in await asyncio.to_thread(actions_for, view, span):
                if action.title == title and callable(action.does):
                    return await self._edit(view, action.does)
        raise Refusal("The text has changed since that action was offered. Ask for it again.")

    async def _edit(self, view: Document, compute: _Compute) -> lsp.WorkspaceEdit:
        edits = await asyncio.to_thread(compute)
        paths = [edit.path for edit in in_project(edits)]
        await asyncio.to_thread(gate.check, view.project.root, paths)
        return await to_workspace_edit(self._session, view.project, edits)

    async def _quick_fix(
        self, view: Document, action: Action, compute: _Compute, data: object
    ) -> lsp.CodeAction:
        fix = lsp.CodeAction(
            title=action.title,
            kind=lsp.CodeActionKind.QuickFix,
            is_preferred=action.preferred or None,
        )
        if action.fixes:
            fix.diagnostics = [to_diagnostic(self._session.documents, view.file, action.fixes)]
        if self._can_resolve():
            fix.data = data
        else:
            try:
                fix.edit = await self._edit(view, compute)
            except Refusal as refusal:
                fix.disabled = lsp.CodeActionDisabled(reason=str(refusal))
        return fix

    def _can_resolve(self) -> bool:
        text_document = self._session.capabilities.text_document
        support = text_document and text_document.code_action
        return bool(
            support
            and support.data_support
            and support.resolve_support
            and "edit" in support.resolve_support.properties
        )


def _command(view: Document, title: str, does: Run | Link) -> lsp.Command:
    """A plain command: editors list those after other servers' fixes."""
    if isinstance(does, Link):
        place = {"path": str(does.location), "line": does.line}
        return lsp.Command(title=title, command=OPEN_COMMAND, arguments=[place])
    # Editors discard the result of an action's command, so the server shows it.
    arguments = {**does.arguments, "root": str(view.project.root), "delivery": "report"}
    return lsp.Command(title=title, command=does.command, arguments=[arguments])
