"""The state that the server's handlers share. Used on the event loop only."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any, TypeVar

from lsprotocol import types as lsp

from pi_lsp.app import App, Project
from pi_lsp.assists import Document
from pi_lsp.features import respell_commands
from pi_lsp.lsp.client import Client, Options
from pi_lsp.lsp.documents import Documents, OpenDocument
from pi_lsp.lsp.positions import Positions
from pi_lsp.lsp.protocol import Connection
from pi_lsp.text import File

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Session:
    """One editor's connection, documents and background tasks."""

    def __init__(self, on_open: Callable[[Project], None]) -> None:
        self.editor = Connection()
        self.app = App(lasting=True, on_open=on_open)
        self.documents = Documents(self.app.buffers)
        self.client = Client()
        self.options = Options()
        self.cancels: dict[lsp.ProgressToken, Callable[[], object]] = {}
        """What stops the work behind each progress token."""
        self.ended_progress: list[lsp.ProgressToken] = []
        """The tokens whose end Helix may have missed."""
        self._tasks: set[asyncio.Task[Any]] = set()

    def say(self, message: str, kind: lsp.MessageType = lsp.MessageType.Info) -> None:
        """Show the first line only: Helix clips a longer message, and Neovim stops for it."""
        line = self.respelled(message.strip().partition("\n")[0])
        self.editor.window_show_message(lsp.ShowMessageParams(type=kind, message=f"pi-lsp: {line}"))

    def respelled(self, message: str) -> str:
        """With the editor's own names for the commands."""
        return respell_commands(message, self.client.name_of)

    def positions(self, file: File) -> Positions:
        # Neovim joins its lines with lone CRs only for a file in the old Mac format.
        only_lf = self.client.is_helix or (self.client.is_neovim and "\n" in file.text)
        return Positions(file, lone_cr_ends_line=not only_lf)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run `work` in the background. Its failure is logged."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def cancel_tasks(self) -> None:
        for task in self._tasks:
            task.cancel()

    def view(self, document: OpenDocument) -> Document:
        """The document as assists see it: its own text, even where the disk's is newer."""
        root = document.root or self.documents.current_root
        project = self.app.projects.get(root) or self.app.project(root)
        path = document.path_in(project.root)
        file = replace(document.file, path=path, outside=None) if path else document.file
        return Document(
            app=self.app,
            project=project,
            snapshot=project.workspace.snapshot(file if path else None),
            file=file,
            inside=path is not None,
            location=document.location,
            language=document.language,
            is_report=document.is_report,
            rules_notice=self.options.rules_notice,
            earlier=document.pastes,
        )

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and task.exception():
            logger.error("A background task failed", exc_info=task.exception())
