"""One process's settings, open buffers, projects and spending."""

from __future__ import annotations

import copy
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import cast

import pi_lsp.wiki
from pi_lsp.app.project import Closeable, Part, Project
from pi_lsp.config import Settings, load_settings
from pi_lsp.usage import Meter
from pi_lsp.workspace import Buffers

MAX_PROJECTS = 5


class App:
    """What a process keeps between commands.

    It is `lasting` in a server, and not in a shell's single command. `on_open` starts a new
    project's background work.
    """

    def __init__(
        self, *, lasting: bool = False, on_open: Callable[[Project], None] | None = None
    ) -> None:
        self.settings, self.settings_problems = load_settings()
        self.buffers = Buffers()
        self.meter = Meter()
        self.projects: OrderedDict[Path, Project] = OrderedDict()
        self.lasting = lasting
        self._on_open = on_open
        self._lock = threading.RLock()
        self._parts: dict[Hashable, Closeable] = {}

    def with_settings(self, settings: Settings, problems: Sequence[str] = ()) -> App:
        """The same buffers, projects and meter, under another caller's settings."""
        other = copy.copy(self)
        other.settings, other.settings_problems = settings, list(problems)
        return other

    def project(self, root: Path) -> Project:
        """The project at `root`. Opening one too many closes the least recently used."""
        if root not in self.projects:
            self.projects[root] = Project(root, self.buffers)
            if self._on_open:
                self._on_open(self.projects[root])
        self.projects.move_to_end(root)
        if len(self.projects) > MAX_PROJECTS:
            self.close_project(next(iter(self.projects)))
        return self.projects[root]

    def close_project(self, root: Path) -> None:
        """Returns at once: closing saves the index, which can take a second."""
        if project := self.projects.pop(root, None):
            threading.Thread(target=project.close, name="close").start()

    def part(self, key: Hashable, make: Callable[[], Part]) -> Part:
        """What a feature keeps under `key` for all projects, made on first use."""
        with self._lock:
            if key not in self._parts:
                self._parts[key] = make()
            return cast(Part, self._parts[key])

    @property
    def wiki(self) -> pi_lsp.wiki.Wiki:
        """Kept for programs that use it. Features call `wiki_of`."""
        return pi_lsp.wiki.wiki_of(self)

    def close(self) -> None:
        while self.projects:
            self.projects.popitem()[1].close()
        for part in self._parts.values():
            part.close()
