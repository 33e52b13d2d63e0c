"""One repository and what is kept about it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Protocol, TypeVar, cast

import pi_lsp.index
import pi_lsp.rules
from pi_lsp.workspace import Buffers, Workspace


class Closeable(Protocol):
    def close(self) -> None: ...


Part = TypeVar("Part", bound=Closeable)


class Project:
    """A workspace, and the parts that features keep about it between requests."""

    def __init__(self, root: Path, buffers: Buffers) -> None:
        self.root = root
        self.workspace = Workspace(root, buffers)
        self.on_close: Callable[[], object] = lambda: None
        """Called, on any thread, once the background work has stopped."""
        self._parts: dict[object, Closeable] = {}
        self._lock = threading.RLock()
        self._closed = False

    def part(self, kind: Callable[[Workspace], Part]) -> Part:
        """The project's one instance of `kind`, made on first use. Call it off the event loop."""
        with self._lock:
            if kind not in self._parts:
                self._parts[kind] = kind(self.workspace)
                if self._closed:  # or it would keep its workers for good
                    self._parts[kind].close()
            return cast(Part, self._parts[kind])

    @property
    def index(self) -> pi_lsp.index.Index:
        return self.part(pi_lsp.index.Index)

    @property
    def rules(self) -> pi_lsp.rules.RuleBook:
        """Kept for programs that use it. Features ask for `part(RuleBook)`."""
        return self.part(pi_lsp.rules.RuleBook)

    def close(self) -> None:
        """Stop the background work. Requests that are still running may finish."""
        self.workspace.close()
        with self._lock:
            self._closed = True
            parts = list(self._parts.values())
        for part in parts:
            part.close()
        self.on_close()
