"""A root folder, its files as they are now, and who wants to hear of changes."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from pi_lsp.workspace.buffers import Buffers
from pi_lsp.workspace.listing import Listing, revise, sweep
from pi_lsp.workspace.roots import is_too_wide
from pi_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from pi_lsp.workspace.watcher import Watcher

_QUICK_SWEEP_FILES = 10_000
_BURST = 100
"""So many changes at once end in a sweep: the system may have dropped some without a word."""


class Workspace:
    """Safe to use from any thread.

    While a watcher runs, the listing is kept and only touched files are looked at again.
    Without one, each snapshot that needs the listing sweeps the disk.
    """

    def __init__(self, root: Path, buffers: Buffers) -> None:
        self.root = root
        self.buffers = buffers
        self.latest: Listing | None = None
        self._touched: set[str] = set()
        self._ignored: set[str] = set()
        self._sweep_began = 0.0
        self._sweep_owed = False
        self._lock = threading.Lock()
        self._watcher: Watcher | None = None
        self._listeners: list[Callable[[], None]] = []

    def snapshot(self) -> Snapshot:
        buffers = self.buffers.under(self.root)
        return Snapshot(self.root, buffers, lambda: self._listing_for(buffers))

    def touch(self, path: str) -> None:
        """Record that `path` may have changed on disk. The next listing looks."""
        if self._watcher:
            self._touched.add(path)

    def subscribe(self, listener: Callable[[], None]) -> None:
        """Call `listener`, on any thread, after a change outside the editor's buffers."""
        self._listeners.append(listener)

    def notify(self) -> None:
        for listener in self._listeners:
            listener()

    def watch(self) -> None:
        """Follow the disk from now on. Returns at once."""
        if self._watcher is None and not is_too_wide(self.root):
            from pi_lsp.workspace.watcher import Watcher

            self._watcher = Watcher(self)

    def watch_also(self, folders: Iterable[Path]) -> None:
        """Tell subscribers of changes in these folders too, though ignored or outside the root."""
        if self._watcher:
            self._watcher.include(folders)

    def close(self) -> None:
        if watcher := self._watcher:
            self._watcher = None
            watcher.stop()

    def listing(self) -> Listing:
        if self._watcher and self._watcher.live:
            with self._lock:
                if self.latest and (revised := self._revise(self.latest)):
                    self.latest = revised
                    return revised
        return self.sweep()

    def glance(self) -> Listing:
        """As `listing`, but a server settles for the latest rather than wait for a long sweep."""
        sweeping = self._watcher and (not self._watcher.live or self._lock.locked())
        if sweeping and self.latest and len(self.latest.files) > _QUICK_SWEEP_FILES:
            return self.latest
        return self.listing()

    def sweep(self) -> Listing:
        """List the disk afresh."""
        asked = time.monotonic()
        with self._lock:
            # A sweep that began while this call waited is as good as its own.
            if self.latest is None or self._sweep_began <= asked or self._sweep_owed:
                self._sweep_began, self._sweep_owed = time.monotonic(), False
                self._take_touched()
                self._ignored.clear()
                new = sweep(self.root)
                if self.latest is None or vars(self.latest) != vars(new):
                    self.latest = new
            return self.latest

    def _listing_for(self, open_paths: Iterable[str]) -> Listing:
        """An open file that has just appeared on disk must not wait for the watcher's word."""
        if self._watcher and self.latest:
            for path in _unlisted(self.root, open_paths, self.latest):
                if not _is_ignored(self.root, path):
                    self.touch(path)
        return self.listing()

    def _take_touched(self) -> set[str]:
        return {self._touched.pop() for _ in range(len(self._touched))}

    def _revise(self, listing: Listing) -> Listing | None:
        paths = self._take_touched()
        # A log or a swap file is written all day, and asking git once is enough.
        paths -= {path for path in paths & self._ignored if not os.path.isdir(self.root / path)}
        if not (paths or self._sweep_owed):
            return listing
        if self._sweep_owed or len(paths) >= _BURST:
            revised = None
        elif revised := revise(self.root, listing, paths):
            unlisted = _unlisted(self.root, paths, revised)
            self._ignored.update(path for path in unlisted if _is_ignored(self.root, path))
        self._sweep_owed = revised is None
        return revised


def _unlisted(root: Path, paths: Iterable[str], listing: Listing) -> list[str]:
    unknown = (path for path in paths if path not in listing.files and path not in listing.left_out)
    return [path for path in unknown if os.path.isfile(root / path)]


def _is_ignored(root: Path, path: str) -> bool:
    from pi_lsp.workspace.ignore import IgnoreRules

    return IgnoreRules(root).excludes(path)
