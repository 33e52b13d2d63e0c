"""One repository and what is kept about it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pi_lsp.workspace import Buffers, Workspace

if TYPE_CHECKING:
    from pi_lsp.index import Index
    from pi_lsp.rules import RuleBook

Part = TypeVar("Part", "Index", "RuleBook")


class Project:
    """The first use of a part imports it, so reach for one off the event loop."""

    def __init__(self, root: Path, buffers: Buffers) -> None:
        self.root = root
        self.workspace = Workspace(root, buffers)
        self._lock = threading.Lock()
        self._closed = False
        self.on_close: Callable[[], object] = lambda: None
        """Called, on any thread, once the background work has stopped."""
        self._index: Index | None = None
        self._rules: RuleBook | None = None

    @property
    def index(self) -> Index:
        from pi_lsp.index import Index

        with self._lock:
            self._index = self._index or self._born(Index(self.workspace))
            return self._index

    @property
    def rules(self) -> RuleBook:
        from pi_lsp.rules import RuleBook

        with self._lock:
            self._rules = self._rules or self._born(RuleBook(self.workspace))
            return self._rules

    def close(self) -> None:
        """Stop the background work. Requests that are still running may finish."""
        self.workspace.close()
        with self._lock:
            self._closed = True
        for part in (self._index, self._rules):
            if part is not None:
                part.close()
        self.on_close()

    def _born(self, part: Part) -> Part:
        """A part that is first asked for after `close` would keep its workers for good."""
        if self._closed:
            part.close()
        return part
