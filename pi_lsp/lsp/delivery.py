"""How one command's progress, results and failure reach the user."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from pi_lsp.app import Project, cannot_save, save_report
from pi_lsp.commands import AnyCommand, Caller, Effect, Result, to_json
from pi_lsp.errors import Refusal
from pi_lsp.lsp.positions import line_range
from pi_lsp.lsp.progress import Progress
from pi_lsp.lsp.session import Session
from pi_lsp.lsp.writes import Writer
from pi_lsp.text import FileEdit, shorten

_FOCUS_SECONDS = 2.5
"""A later `showDocument` would take the focus from someone who has gone back to typing."""
_WORDS_CHARS = 60
_WORDS_SECONDS = 0.2
_SHOW_SECONDS = 10
_GIST_CHARS = 80


@dataclass
class ResultDelivery(Caller):
    """For our own clients: the response is the result, with the path of its `report`."""

    _session: Session
    _command: AnyCommand
    _root: Path
    _progress: Progress
    _writer: Writer
    _confirm: bool

    def __post_init__(self) -> None:
        self._write_warnings: list[str] = []
        self._last_words: str | None = None
        """The end of the answer that is being written; None until it begins."""
        self._next_words_at = 0.0

    def progress(self, message: str) -> None:
        self._progress.report(message)

    def preview(self, result: Result) -> None:
        if self._session.options.previews:
            where = {"command": self._command.name, "root": str(self._root)}
            result = replace(result, warnings=list(map(self._session.respelled, result.warnings)))
            params = {**where, "token": self._progress.token, "result": to_json(result)}
            self._session.editor.protocol.notify("pi/preview", params)

    def draft(self, text: str, replace: bool) -> None:
        self._last_words = (text if replace else (self._last_words or "") + text)[-_WORDS_CHARS:]
        if self._session.options.drafts:
            self._send_draft(text=text, replace=replace)
        if text and time.monotonic() >= self._next_words_at:
            self._next_words_at = time.monotonic() + _WORDS_SECONDS
            is_shown = self._session.options.drafts
            self._progress.report("Writing" if is_shown else f"Writing: {self._last_words}")

    def end_draft(self, report: str | None = None) -> None:
        """A `report` takes the draft's place. After a failure or a cancel, the draft stays."""
        if self._last_words is not None and self._session.options.drafts:
            self._send_draft(done=True, report=report)
        self._last_words = None

    def _send_draft(self, **fields: object) -> None:
        where = {"command": self._command.name, "token": self._progress.token}
        self._session.editor.protocol.notify("pi/draft", where | fields)

    async def apply(self, project: Project, label: str, edits: Sequence[FileEdit]) -> None:
        if self._confirm:
            diff = await asyncio.to_thread(lambda: "".join(edit.diff().diff for edit in edits))
            params = {"token": self._progress.token, "label": label, "diff": diff}
            self._progress.report("Waiting for your review")
            if not await self._session.editor.protocol.send_request_async("pi/confirmEdit", params):
                raise Refusal("The edit is discarded.")
        self._write_warnings += await self._writer.for_user(project, label, edits)
        if project.root == self._session.documents.home:
            paths = ", ".join(f"~/{edit.path}" for edit in edits)
            self._write_warnings.append(f"No project is open, so this went to {paths}.")

    async def deliver(self, result: Result) -> dict[str, Any]:
        """Returns the response."""
        warnings = (*result.warnings, *self._write_warnings)
        result = replace(result, warnings=list(map(self._session.respelled, warnings)))
        response = to_json(result) | {"root": str(self._root)}
        if report := await self._save(result):
            response["report"] = str(report)
        elif self._command.report:
            response["warnings"] = [*result.warnings, cannot_save()]
        self.end_draft(response.get("report"))
        return response

    async def _save(self, result: Result) -> Path | None:
        if not self._command.report:
            return None
        title, markdown = "-".join(self._command.words), self._command.to_markdown(result)
        return await asyncio.to_thread(save_report, self._root, title, markdown)


class ReportDelivery(ResultDelivery):
    """For editors that discard the response: a prompt result opens; a slow one is announced."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._deadline = time.monotonic() + _FOCUS_SECONDS
        self._edits = self._session.documents.edits
        self._preview: asyncio.Task[None] | None = None
        self._save_hint = ""

    async def apply(self, project: Project, label: str, edits: Sequence[FileEdit]) -> None:
        await super().apply(project, label, edits)
        self._save_hint = self._writer.save_hint(project, edits)

    def preview(self, result: Result) -> None:
        if not self._session.options.opens_beside:
            self._preview = self._session.spawn(self._show_preview(result))

    async def deliver(self, result: Result) -> dict[str, Any]:
        if self._preview:
            await self._preview
        command, session = self._command, self._session
        opened = command.opens(result) if command.opens else None
        if opened and command.effect is Effect.READ:  # a look at a file leaves the last report be
            self._command = replace(command, report=False)
        response = await super().deliver(result)
        target = opened or response.get("report")
        is_wanted = self._is_expected() or not command.report
        # A report ends with its warnings, such as a model's failure, far below the first screen.
        warning = " ".join(response["warnings"]) if session.client.is_helix else ""
        if not target:
            session.say((command.summary(result) or "Done.") + self._save_hint)
        elif is_wanted or session.options.opens_beside:
            if command.effect is Effect.SOURCE:
                session.say(self._gist(result))
            elif warning and not opened:
                session.say(warning, lsp.MessageType.Warning)
            session.spawn(show(session, self._root / target, focus=is_wanted))
        else:
            self._announce(result, "pi.report" if "report" in response else command.name, warning)
        are_warnings_in_report = "report" in response and not opened
        if response["warnings"] and not are_warnings_in_report:
            session.say(" ".join(response["warnings"]), lsp.MessageType.Warning)
        return response

    def _announce(self, result: Result, opener: str, warning: str) -> None:
        """What matters most comes first, since the editor clips the line."""
        if self._command.effect is Effect.READ:
            title = " ".join(self._command.words).capitalize()
            self._session.say(f"{title} is ready in {opener}: {self._gist(result)} {warning}")
        else:
            self._session.say(f"{self._gist(result)} See {opener}")

    def _gist(self, result: Result) -> str:
        """What happened, for a status line: the first line of the summary that is no heading."""
        lines = (line for line in self._command.summary(result).split("\n") if line.strip("`- "))
        gist = shorten(next((line for line in lines if line[0] != "#"), "Done"), _GIST_CHARS)
        return (gist if gist.endswith((".", "…", "?", "!")) else f"{gist}.") + self._save_hint

    async def _show_preview(self, result: Result) -> None:
        if (report := await self._save(result)) and self._is_expected():
            self._session.spawn(show(self._session, report))

    def _is_expected(self) -> bool:
        """Whether the user is still waiting for the result, and has typed nothing since."""
        return time.monotonic() < self._deadline and self._session.documents.edits == self._edits


async def show(session: Session, location: Path, line: int = 1, focus: bool = True) -> None:
    """Sent whatever the capabilities say, since Helix does it without advertising it."""
    params = lsp.ShowDocumentParams(
        uri=session.documents.uri_of(location), take_focus=focus, selection=line_range(line)
    )
    with suppress(JsonRpcException, TimeoutError):
        async with asyncio.timeout(_SHOW_SECONDS):
            if (await session.editor.window_show_document_async(params)).success:
                return
    session.say(f"Open {location}")
