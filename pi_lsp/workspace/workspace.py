"""A root folder, its files as they are now, and who wants to hear of changes."""

from __future__ import annotations

import os
import stat
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pi_lsp.text import RelPath
from pi_lsp.workspace.buffers import Buffers
from pi_lsp.workspace.listing import Listing, stamp_of, sweep
from pi_lsp.workspace.roots import is_too_wide
from pi_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from pi_lsp.workspace.watcher import Watcher

_IGNORE_FILES = (".gitignore", ".ignore")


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
        self._unlisted: set[str] = set()
        self._lock = threading.Lock()
        self._watcher: Watcher | None = None
        self._listeners: list[Callable[[], None]] = []

    def snapshot(self) -> Snapshot:
        return Snapshot(self.root, self.buffers.under(self.root), self.listing)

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
        if not (self._watcher and self._watcher.live):
            return self.sweep()
        with self._lock:
            if self.latest and self._restat_touched(self.latest):
                return self.latest
        return self.sweep()

    def sweep(self) -> Listing:
        """List the disk afresh."""
        with self._lock:
            touched = self._take_touched()
            old, new = self.latest, sweep(self.root)
            if old is None or vars(old) != vars(new):
                self.latest = old = new
                self._unlisted.clear()
            self._unlisted.update(
                path
                for path in touched
                if path not in old.files and os.path.isfile(self.root / path)
            )
            return old

    def _take_touched(self) -> list[str]:
        return [self._touched.pop() for _ in range(len(self._touched))]

    def _restat_touched(self, listing: Listing) -> bool:
        """Bring known files up to date. False when the set of files may have changed."""
        touched = self._take_touched()
        stamps = {}
        for path in touched:
            if path.endswith(_IGNORE_FILES):
                break
            try:
                status = os.lstat(self.root / path)
            except OSError:
                if path in self._unlisted:
                    continue
                break
            if not stat.S_ISREG(status.st_mode):
                break
            if path in listing.files:
                stamps[RelPath(path)] = stamp_of(status)
            elif path not in self._unlisted:
                break
        else:
            if any(listing.files[path] != stamp for path, stamp in stamps.items()):
                self.latest = replace(listing, files={**listing.files, **stamps})
            return True
        self._touched.update(touched)
        return False
