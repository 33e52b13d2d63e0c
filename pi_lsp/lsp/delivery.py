"""How one command's progress, results and failure reach the user."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from pi_lsp.app import Project, cannot_save, save_report
from pi_lsp.commands import AnyCommand, Caller, Result, to_json
from pi_lsp.lsp.positions import line_range
from pi_lsp.lsp.progress import Progress
from pi_lsp.lsp.session import Session
from pi_lsp.text import FileEdit

PROMPT_SECONDS = 2.5
"""A later `showDocument` would take the focus from someone who has gone back to typing."""
_SHOW_SECONDS = 10


class ResultDelivery(Caller):
    """For our own clients: the response is the result, with the path of its `report`."""

    def __init__(
        self, session: Session, command: AnyCommand, root: Path, progress: Progress, editor: Caller
    ) -> None:
        self._session = session
        self._command = command
        self._root = root
        self._progress = progress
        self._editor = editor

    def progress(self, message: str) -> None:
        self._progress.report(message)

    def preview(self, result: Result) -> None:
        if self._session.options.previews:
            where = {"command": self._command.name, "root": str(self._root)}
            params = {**where, "token": self._progress.token, "result": to_json(result)}
            self._session.editor.protocol.notify("pi/preview", params)

    async def apply(self, project: Project, label: str, edits: Sequence[FileEdit]) -> None:
        await self._editor.apply(project, label, edits)

    async def deliver(self, result: Result) -> dict[str, Any]:
        """Returns the response."""
        response = to_json(result) | {"root": str(self._root)}
        if report := await self._save(result):
            response["report"] = str(report)
        elif self._command.report:
            response["warnings"] = [*result.warnings, cannot_save()]
        return response

    async def _save(self, result: Result) -> Path | None:
        if not self._command.report:
            return None
        title, markdown = "-".join(self._command.words), self._command.to_markdown(result)
        return await asyncio.to_thread(save_report, self._root, title, markdown)


class ReportDelivery(ResultDelivery):
    """For editors that discard the response: a prompt result opens; a slow one is announced."""

    def __init__(
        self, session: Session, command: AnyCommand, root: Path, progress: Progress, editor: Caller
    ) -> None:
        super().__init__(session, command, root, progress, editor)
        self._deadline = time.monotonic() + PROMPT_SECONDS
        self._edits = session.documents.edits
        self._preview: asyncio.Task[None] | None = None

    def preview(self, result: Result) -> None:
        self._preview = self._session.spawn(self._show_preview(result))

    async def deliver(self, result: Result) -> dict[str, Any]:
        if self._preview:
            await self._preview
        response = await super().deliver(result)
        command, editor = self._command, self._session.editor
        opened = command.opens(result) if command.opens else None
        target = opened or response.get("report")
        if target and (self._is_expected() or not command.report):
            self._session.spawn(show(self._session, self._root / target))
        elif target:
            editor.say(f"{' '.join(command.words)} is ready. Run pi.report to open it.")
        else:
            editor.say(command.summary(result) or "Done.")
        if response["warnings"] and target != response.get("report", False):
            editor.say(" ".join(response["warnings"]), lsp.MessageType.Warning)
        return response

    async def _show_preview(self, result: Result) -> None:
        if (report := await self._save(result)) and self._is_expected():
            self._session.spawn(show(self._session, report))

    def _is_expected(self) -> bool:
        return time.monotonic() < self._deadline and self._session.documents.edits == self._edits


async def show(session: Session, location: Path, line: int = 1) -> None:
    """Sent whatever the capabilities say, since Helix does it without advertising it."""
    params = lsp.ShowDocumentParams(
        uri=session.documents.uri_of(location), take_focus=True, selection=line_range(line)
    )
    with suppress(JsonRpcException, TimeoutError):
        async with asyncio.timeout(_SHOW_SECONDS):
            if (await session.editor.window_show_document_async(params)).success:
                return
    session.editor.say(f"Open {location}")
