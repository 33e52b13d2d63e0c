"""Code actions. Listing is cheap; an edit is computed when its action is chosen."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass

from lsprotocol import types as lsp

from pi_lsp.app import gate
from pi_lsp.assists import Action, Document, Run
from pi_lsp.commands import arg, explain, parse_arguments
from pi_lsp.errors import BadArguments, Refusal
from pi_lsp.features import actions_for
from pi_lsp.lsp.diagnostics import to_diagnostics
from pi_lsp.lsp.edits import for_buffers, to_workspace_edit
from pi_lsp.lsp.session import Session
from pi_lsp.lsp.writes import Writer
from pi_lsp.text import FileEdit, Link, Span

OPEN_COMMAND = "pi.open"
APPLY_COMMAND = "pi.apply"

_Compute = Callable[[], Sequence[FileEdit]]


@dataclass(frozen=True)
class _Choice:
    """Enough to compute an action's edit again."""

    title: str = arg("The action's title.")
    uri: str = arg("The document that it was offered on.")
    version: int = arg("That document's version.")
    start: int = arg("The offset at which the selection starts.")
    end: int = arg("The offset at which it ends.")


class CodeActions:
    """An edit travels inside its action where it can, and otherwise through `APPLY_COMMAND`."""

    def __init__(self, session: Session, writer: Writer) -> None:
        self._session = session
        self._writer = writer
        self._resolved: _Choice | None = None
        """The latest choice whose edit went out with `resolve`. Helix runs its command too."""

    async def offer(self, params: lsp.CodeActionParams) -> list[lsp.CodeAction | lsp.Command]:
        document = self._session.documents.open.get(params.text_document.uri)
        if document is None:
            return []
        view = self._session.view(document)
        span = self._session.positions(view.file).span(params.range)
        only = params.context.only
        offered: list[lsp.CodeAction | lsp.Command] = []
        for action in await asyncio.to_thread(actions_for, view, span):
            if not callable(action.does):
                offered += [] if only else [_command(view, action.title, action.does)]
            elif not only or lsp.CodeActionKind.QuickFix in only:
                choice = _Choice(action.title, document.uri, view.file.version or 0, *span)
                offered.append(await self._quick_fix(view, action, action.does, choice))
        return offered

    async def resolve(self, chosen: lsp.CodeAction) -> lsp.CodeAction:
        if not isinstance(chosen.data, dict):
            return chosen
        try:
            choice = parse_arguments(_Choice, chosen.data)
        except BadArguments:
            return chosen
        try:
            await self._attach_edits(chosen, choice, *await self._recompute(choice))
        except Refusal as refusal:
            self._session.say(str(refusal), lsp.MessageType.Error)
            if not self._session.client.is_neovim:  # the only one that would show it again
                raise
        self._resolved = choice if chosen.edit else None
        return chosen

    async def apply(self, arguments: dict[str, object]) -> None:
        """Editors discard the outcome of an action's command, so the server shows it."""
        try:
            choice = parse_arguments(_Choice, arguments)
            if choice == self._resolved:
                return
            view, edits = await self._recompute(choice)
            if warnings := await self._writer.for_user(view.project, choice.title, edits):
                self._session.say(" ".join(warnings), lsp.MessageType.Warning)
            elif others := [edit for edit in edits if edit.path != view.file.path]:
                verb = "Edited" if any(edit.base for edit in others) else "Created"
                paths = ", ".join(edit.path for edit in others)
                self._session.say(f"{verb} {paths}.{self._writer.save_hint(view.project, others)}")
        except Exception as error:
            self._session.say(explain(error), lsp.MessageType.Error)

    async def _quick_fix(
        self, view: Document, action: Action, compute: _Compute, choice: _Choice
    ) -> lsp.CodeAction | lsp.Command:
        client = self._session.client
        if not client.offers("textDocument.codeAction.codeActionLiteralSupport"):
            return _apply_command(choice)
        fix = lsp.CodeAction(title=action.title, kind=lsp.CodeActionKind.QuickFix)
        if client.is_helix and not (action.fixes or action.preferred):
            fix.kind = None  # or it would put "Mark step 1 as done" above "Run step 1"
        if action.preferred and client.offers("textDocument.codeAction.isPreferredSupport"):
            fix.is_preferred = True
        if action.fixes:
            fix.diagnostics = to_diagnostics(self._session, view.file, [action.fixes])
        if client.resolves("edit") and client.resolves("command"):
            fix.data = asdict(choice)
            if client.is_helix:  # it ignores a command that comes with `resolve`
                fix.command = _apply_command(choice)
        else:
            try:
                await self._attach_edits(
                    fix, choice, view, await asyncio.to_thread(_gated_edits, view, compute)
                )
            except Refusal:
                fix.command = _apply_command(choice)  # which says why not
        return fix

    async def _recompute(self, choice: _Choice) -> tuple[Document, Sequence[FileEdit]]:
        def compute(view: Document) -> Sequence[FileEdit] | None:
            for action in actions_for(view, Span(choice.start, choice.end)):
                if action.title == choice.title and callable(action.does):
                    return _gated_edits(view, action.does)
            return None

        document = self._session.documents.open.get(choice.uri)
        if document and document.file.version == choice.version:
            view = self._session.view(document)
            if (edits := await asyncio.to_thread(compute, view)) is not None:
                return view, edits
        raise Refusal("The text has changed since that action was offered. Ask for it again.")

    async def _attach_edits(
        self, fix: lsp.CodeAction, choice: _Choice, view: Document, edits: Sequence[FileEdit]
    ) -> None:
        project = view.project
        # Helix does not show the other buffers that it changes, and the command names them.
        is_unseen = self._session.client.is_helix and any(e.path != view.file.path for e in edits)
        if not is_unseen and all(
            self._writer.is_plain_buffer_edit(project, edit) for edit in edits
        ):
            edits = await for_buffers(self._session, project, edits)
            fix.edit = to_workspace_edit(self._session, project, edits)
        else:
            fix.command = _apply_command(choice)


def _gated_edits(view: Document, compute: _Compute) -> Sequence[FileEdit]:
    """The action's edits, if the gate lets them through. Runs on a thread."""
    edits = compute()
    gate.check(view.project.root, [edit.path for edit in edits if not edit.outside])
    return edits


def _apply_command(choice: _Choice) -> lsp.Command:
    return lsp.Command(title=choice.title, command=APPLY_COMMAND, arguments=[asdict(choice)])


def _command(view: Document, title: str, does: Run | Link) -> lsp.Command:
    """A plain command: editors list those after other servers' fixes."""
    if isinstance(does, Link):
        place = {"path": str(does.location), "line": does.line}
        return lsp.Command(title=title, command=OPEN_COMMAND, arguments=[place])
    # Editors discard the result of an action's command, so the server shows it.
    arguments = {**does.arguments, "root": str(view.project.root), "delivery": "report"}
    return lsp.Command(title=title, command=does.command, arguments=[arguments])
