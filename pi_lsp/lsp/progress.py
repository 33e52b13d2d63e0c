"""`$/progress`, for commands and for index builds."""

import asyncio
import uuid
from collections.abc import Callable
from pathlib import Path

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from pi_lsp.lsp.session import Session
from pi_lsp.text import one_line

_CREATE_SECONDS = 5


class Progress:
    """`$/progress` for one piece of work. It starts at the first report, and none waits."""

    def __init__(
        self,
        session: Session,
        title: str,
        token: lsp.ProgressToken | None = None,
        cancel: Callable[[], object] | None = None,
    ) -> None:
        self._session = session
        self._title = title
        self._cancellable = cancel is not None
        self.token = f"pi-lsp/{uuid.uuid4()}" if token is None else token
        self._ready = token is not None
        self._begun = False
        self._timer: asyncio.TimerHandle | None = None
        self._waiting: list[object] = []
        if cancel:
            session.cancels[self.token] = cancel

    def begin_after(self, seconds: float) -> None:
        """Show that the work is under way, and can be cancelled, if no report has by then."""
        self._timer = asyncio.get_running_loop().call_later(
            seconds, lambda: None if self._begun else self.report("Working")
        )

    def report(self, message: str, percentage: int | None = None) -> None:
        message = one_line(message)
        if self._begun:
            self._send(lsp.WorkDoneProgressReport(message=message, percentage=percentage))
            return
        self._begun = True
        self._send(
            lsp.WorkDoneProgressBegin(
                title=self._title,
                cancellable=self._cancellable,
                message=message,
                percentage=percentage,
            )
        )
        if not self._ready and self._session.client.offers("window.workDoneProgress"):
            self._session.spawn(self._create())

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._session.cancels.pop(self.token, None)
        if self._begun:
            self._send(lsp.WorkDoneProgressEnd())
            if self._session.client.is_helix:
                self._session.ended_progress.append(self.token)

    async def _create(self) -> None:
        params = lsp.WorkDoneProgressCreateParams(token=self.token)
        try:
            async with asyncio.timeout(_CREATE_SECONDS):
                await self._session.editor.window_work_done_progress_create_async(params)
        except (TimeoutError, JsonRpcException):
            return
        self._ready = True
        for value in self._waiting:
            self._send(value)

    def _send(self, value: object) -> None:
        if self._ready:
            self._session.editor.progress(lsp.ProgressParams(token=self.token, value=value))
        else:
            self._waiting.append(value)


def repeat_ends(session: Session) -> None:
    """Helix drops progress while its prompt is open, and a lost end leaves its spinner turning.

    An end also wipes the status line, so this waits for a request: the user has just pressed a key.
    """
    while session.ended_progress:
        token = session.ended_progress.pop()
        session.editor.progress(lsp.ProgressParams(token=token, value=lsp.WorkDoneProgressEnd()))


class IndexProgress:
    """Shows each build of one repository's index, a report per percent at most."""

    def __init__(self, session: Session, root: Path) -> None:
        self._session = session
        self._title = f"Indexing {root.name}"
        self._progress: Progress | None = None
        self._percent = -1

    def update(self, done: int, total: int) -> None:
        self._progress = self._progress or Progress(self._session, self._title)
        percent = 100 * done // max(total, 1)
        if percent != self._percent:
            self._percent = percent
            self._progress.report(f"{done:,} of {total:,} files", percent)
        if done >= total:
            self.end()

    def end(self) -> None:
        if self._progress:
            self._progress.close()
        self._progress, self._percent = None, -1
