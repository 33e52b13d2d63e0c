"""Where a write goes while an editor is open: to a buffer or to the disk.

The user's edits go to buffers, where they can be undone. A shell's or an agent's go to the disk,
where its tests look, unless the file has unsaved changes. A new file goes to the disk for both, so
that an unsaved buffer is never a file's only copy. So does a file whose text the editor does not
report, since positions in the disk's text might be wrong for its buffer.
"""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from pi_lsp.app import Project, plan_mode
from pi_lsp.errors import Refusal
from pi_lsp.lsp.documents import BOM
from pi_lsp.lsp.edits import for_buffers, location_of, open_document, to_workspace_edit
from pi_lsp.lsp.session import Session
from pi_lsp.text import File, FileEdit, counted
from pi_lsp.workspace import apply_to_disk

_ECHO_SECONDS = 1
_AGENT_WAIT_SECONDS = 10
_APPLY_SECONDS = 30
_PATHS_NAMED = 3

_Reply = asyncio.Future[lsp.ApplyWorkspaceEditResult]


class Writer:
    """Applies all of a command's edits or none. Its methods return warnings for the result."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._turn = asyncio.Lock()

    async def for_user(self, project: Project, label: str, edits: Sequence[FileEdit]) -> list[str]:
        if not self._session.client.offers("workspace.applyEdit"):
            return await self.for_agent(project, label, edits, announce=False)
        self._refuse_to_delete_unsaved(project, edits, moves_allowed=True)
        # A todo or a new plan in a hidden, unsaved buffer would be lost to the CLI and on exit.
        if all(plan_mode.is_note(edit.path) and not self._is_open(project, edit) for edit in edits):
            await asyncio.to_thread(apply_to_disk, project.workspace, edits)
            return []
        await self._wait_for_editor(None)
        await self._load_closed_files(project, label, edits)
        to_disk = [edit for edit in edits if not self._can_send(project, edit)]
        await self._apply(project, label, edits, to_disk, show_created=True)
        self._announce(
            project, [edit for edit in to_disk if edit.base or self._is_open(project, edit)], None
        )
        if not (unreported := [edit for edit in to_disk if edit.base and not edit.delete]):
            return []
        return [
            f"{_named(unreported)} went to the disk, since the editor gives pi-lsp no text for it."
            + self._session.client.reload_hint
        ]

    async def for_agent(
        self, project: Project, label: str, edits: Sequence[FileEdit], announce: bool = True
    ) -> list[str]:
        self._refuse_to_delete_unsaved(project, edits, moves_allowed=False)
        unsaved = [edit for edit in edits if self._is_unsaved(project, edit)]
        to_disk = [edit for edit in edits if not self._is_unsaved(project, edit)]
        if unsaved and not self._session.client.offers("workspace.applyEdit"):
            raise Refusal(
                f"{_named(unsaved)} has unsaved changes, and the editor takes no edits from a"
                " server. Save it, and try again."
            )
        if unsaved:
            await self._wait_for_editor(_AGENT_WAIT_SECONDS)
        await self._apply(project, label, edits, to_disk, show_created=False)
        message = f"An agent or a shell changed {_named(edits)}." if announce else None
        self._announce(project, to_disk, message)
        if not unsaved:
            return []
        paths = ", ".join(edit.path for edit in unsaved)
        return [
            f"Applied in the editor's buffer, and not saved, since it has unsaved changes: {paths}."
            " The disk lacks this edit until the user saves."
        ]

    def save_hint(self, project: Project, edits: Sequence[FileEdit]) -> str:
        """A sentence to append, since Helix gives no sign of a hidden buffer's unsaved changes."""
        is_unsaved = any(self._is_unsaved(project, edit) for edit in edits)
        return " :wa saves it." if is_unsaved and self._session.client.is_helix else ""

    def is_plain_buffer_edit(self, project: Project, edit: FileEdit) -> bool:
        """Whether the editor can be left to apply a user's edit, with no step before or after."""
        is_known = self._is_open(project, edit) or self._session.client.is_vscode
        return is_known and edit.base is not None and not edit.delete

    def _can_send(self, project: Project, edit: FileEdit) -> bool:
        """Whether a user's edit can go to the editor as it is.

        VS Code reports every buffer, so any other file has the disk's text. Our Neovim plugin
        refuses to change an unreported buffer that has not.
        """
        client = self._session.client
        is_known = self._is_open(project, edit) or client.is_vscode
        if edit.delete:
            return is_known and client.lists("workspace.workspaceEdit.resourceOperations", "delete")
        is_our_plugin = client.is_neovim and self._session.options.file_notices
        return edit.base is not None and (is_known or is_our_plugin)

    def _is_open(self, project: Project, edit: FileEdit) -> bool:
        return open_document(self._session, project, edit) is not None

    def _is_unsaved(self, project: Project, edit: FileEdit) -> bool:
        """A file outside the project counts too, since only the editor may write it."""
        document = open_document(self._session, project, edit)
        return bool(edit.outside) or (document is not None and not document.is_saved)

    def _refuse_to_delete_unsaved(
        self, project: Project, edits: Sequence[FileEdit], moves_allowed: bool
    ) -> None:
        moved = {edit.moved_from.path for edit in edits if edit.moved_from and moves_allowed}
        for edit in edits:
            if edit.delete and edit.path not in moved and self._is_unsaved(project, edit):
                raise Refusal(
                    f"{edit.path} has unsaved changes in the editor, so it is not deleted or moved."
                    " Save or discard them, and try again."
                )

    async def _wait_for_editor(self, seconds: float | None) -> None:
        """An edit cannot be called back, so none is sent to an editor that is suspended or busy."""
        if not self._session.client.offers("workspace.configuration"):
            return
        try:
            async with asyncio.timeout(seconds):
                nothing = lsp.ConfigurationParams(items=[])
                await self._session.editor.workspace_configuration_async(nothing)
        except TimeoutError as error:
            raise Refusal(
                "The editor has unsaved changes to the file, and does not answer, so nothing was"
                " changed. Resume the editor, and try again."
            ) from error
        except JsonRpcException:
            pass  # any answer will do

    async def _load_closed_files(
        self, project: Project, label: str, edits: Sequence[FileEdit]
    ) -> None:
        """Have the editor load the closed files, and so report them if it is going to."""
        closed = [
            replace(edit, changes=())
            for edit in edits
            if edit.base and not edit.delete and not self._can_send(project, edit)
        ]
        if closed:
            await self._answer(self._request(project, label, closed))
            await self._settle(lambda: all(self._is_open(project, edit) for edit in closed))

    async def _apply(
        self,
        project: Project,
        label: str,
        edits: Sequence[FileEdit],
        to_disk: Sequence[FileEdit],
        show_created: bool,
    ) -> None:
        """The disk is written first, since that can be undone. Deletions wait for the editor."""
        paths_to_disk = {edit.path for edit in to_disk}
        to_editor = [edit for edit in edits if edit.outside or edit.path not in paths_to_disk]
        created = [replace(e, changes=()) for e in to_disk if e.base is None and show_created]
        if not to_editor:
            await self._write(project, to_disk)
            if created:
                with suppress(Refusal):  # VS Code calls an edit that changes nothing "not applied"
                    await self._answer(self._request(project, label, created))
            return
        written = [edit for edit in to_disk if not edit.delete]
        async with self._turn:
            sent = await for_buffers(self._session, project, to_editor)
            sent += created
            change = to_workspace_edit(self._session, project, sent)  # it may refuse
            deleted = [edit for edit in to_editor if edit.delete]
            modes = await asyncio.to_thread(_modes, project, deleted)
            await self._write(project, written)
            reply = self._send(label, change)
            try:
                await self._answer(reply)
            except (Refusal, asyncio.CancelledError):
                # While the editor may yet delete a moved file, its new copy has to stay.
                now, later = ([], written) if deleted and not reply.done() else (written, [])
                undo = self._session.spawn(self._write(project, list(map(_inverse, now))))
                if not reply.done():
                    late = self._take_back(project, label, reply, sent, [*deleted, *later], modes)
                    self._session.spawn(late)
                await asyncio.shield(undo)
                raise
            await self._await_echo(project, sent)
            await self._write(project, [edit for edit in to_disk if edit.delete])

    async def _write(self, project: Project, edits: Sequence[FileEdit]) -> None:
        for edit in edits:
            self._session.documents.expect_reload(location_of(project, edit), edit.after)
        if edits:
            await asyncio.to_thread(apply_to_disk, project.workspace, edits)

    def _request(self, project: Project, label: str, edits: Sequence[FileEdit]) -> _Reply:
        return self._send(label, to_workspace_edit(self._session, project, edits))

    def _send(self, label: str, change: lsp.WorkspaceEdit) -> _Reply:
        params = lsp.ApplyWorkspaceEditParams(edit=change, label=label)
        return asyncio.ensure_future(self._session.editor.workspace_apply_edit_async(params))

    async def _answer(self, reply: _Reply) -> None:
        try:
            async with asyncio.timeout(_APPLY_SECONDS):
                answer = await asyncio.shield(reply)
        except TimeoutError as error:
            raise Refusal(
                "The editor has not answered the edit. Try again once it does."
            ) from error
        except JsonRpcException as error:
            raise Refusal(f"The editor refused the edit: {error.message}") from error
        if not answer.applied:
            reason = answer.failure_reason or "it gave no reason; the file may have changed"
            raise Refusal(f"The editor refused the edit: {reason}")

    async def _await_echo(self, project: Project, sent: Sequence[FileEdit]) -> None:
        """Editors report a change a little later, and the next command must see it."""
        changed = [edit for edit in sent if edit.changes and not edit.delete]
        await self._settle(lambda: all(self._shows(project, edit) for edit in changed))
        for edit in sent:
            project.workspace.touch(edit.path)

    def _shows(self, project: Project, edit: FileEdit) -> bool:
        document = open_document(self._session, project, edit)
        return document is not None and document.file.text == edit.after

    async def _settle(self, is_settled: Callable[[], bool]) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_ECHO_SECONDS):
                while not is_settled():
                    await self._session.documents.next_change()

    async def _take_back(
        self,
        project: Project,
        label: str,
        reply: _Reply,
        sent: Sequence[FileEdit],
        on_disk: Sequence[FileEdit],
        modes: Mapping[Path, int],
    ) -> None:
        """Undo an edit that the editor answers after its command has failed.

        `on_disk` is what was written for it, and what the editor may delete.
        """
        is_applied = False
        with suppress(JsonRpcException):
            is_applied = (await reply).applied
        in_buffers = [edit for edit in sent if is_applied and edit.changes and not edit.delete]
        async with self._turn:
            await self._await_echo(project, in_buffers)
            undoing = [_inverse(edit) for edit in on_disk if is_applied or not edit.delete]
            try:
                await self._write(project, undoing)
                await asyncio.to_thread(_set_modes, modes)
                if undoing := await for_buffers(
                    self._session, project, [*map(_inverse, in_buffers)]
                ):
                    await self._answer(self._request(project, f"Undo: {label}", undoing))
            except Refusal:
                message = f"An edit to {_named(sent)} landed after its command failed. Undo it."
                self._session.say(message, lsp.MessageType.Warning)

    def _announce(self, project: Project, written: Sequence[FileEdit], message: str | None) -> None:
        session = self._session
        if session.options.file_notices:
            uris = [session.documents.uri_of(location_of(project, edit)) for edit in written]
            if uris or message:
                session.editor.protocol.notify(
                    "pi/filesChanged", {"uris": uris, "message": message}
                )
        elif message:
            is_stale = any(self._is_open(project, edit) for edit in written if not edit.delete)
            session.say(message + session.client.reload_hint if is_stale else message)


def _inverse(edit: FileEdit) -> FileEdit:
    """The edit that restores what `edit` was made against."""
    if edit.base and edit.delete:
        return FileEdit.create(edit.path, (BOM if edit.base.bom else "") + edit.before)
    origin = edit.base or edit.moved_from
    result = File(edit.path, edit.after, bom=bool(origin and origin.bom), outside=edit.outside)
    return FileEdit.rewrite(result, edit.before) if edit.base else FileEdit.remove(result)


def _modes(project: Project, edits: Sequence[FileEdit]) -> dict[Path, int]:
    locations = (location_of(project, edit) for edit in edits)
    return {location: location.stat().st_mode for location in locations if location.exists()}


def _set_modes(modes: Mapping[Path, int]) -> None:
    for location, mode in modes.items():
        location.chmod(mode)


def _named(edits: Sequence[FileEdit]) -> str:
    paths = ", ".join(edit.path for edit in edits[:_PATHS_NAMED])
    more = len(edits) - _PATHS_NAMED
    return f"{paths} and {counted(more, 'other file')}" if more > 0 else paths
