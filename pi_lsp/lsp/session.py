"""The state that the server's handlers share."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from lsprotocol import types as lsp

from pi_lsp.app import App, Project
from pi_lsp.assists import Document
from pi_lsp.lsp.documents import Documents, OpenDocument
from pi_lsp.lsp.options import Options
from pi_lsp.lsp.protocol import Connection

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Session:
    def __init__(self, on_open: Callable[[Project], None]) -> None:
        self.editor = Connection()
        self.app = App(lasting=True, on_open=on_open)
        self.documents = Documents(self.app.buffers)
        self.options = Options()
        self.capabilities = lsp.ClientCapabilities()
        self.cancels: dict[lsp.ProgressToken, Callable[[], object]] = {}
        """What stops the work behind each progress token."""
        self._tasks: set[asyncio.Task[Any]] = set()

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
        """The document as assists see it, with a snapshot of its project."""
        root = document.root or self.documents.current_root
        project = self.app.projects.get(root) or self.app.project(root)
        snapshot = project.workspace.snapshot()
        path = document.path_in(project.root)
        return Document(
            app=self.app,
            project=project,
            snapshot=snapshot,
            file=snapshot.buffers[path] if path else document.file,
            inside=path is not None,
            location=document.location,
            language=document.language,
            is_report=document.is_report,
            rules_notice=self.options.rules_notice,
        )

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and task.exception():
            logger.error("A background task failed", exc_info=task.exception())
