"""A root folder, its files as they are now, and who wants to hear of changes."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from pi_lsp import workspace
from pi_lsp.text import File
from pi_lsp.workspace.buffers import Buffers
from pi_lsp.workspace.disk import Entry, stamp_of, strict_stamp_of, walk
from pi_lsp.workspace.listing import Listing, revise, scan
from pi_lsp.workspace.roots import is_too_wide
from pi_lsp.workspace.snapshot import Snapshot
from pi_lsp.workspace.watcher import Watcher

_QUICK_SCAN_FILES = 10_000
_BURST = 100
"""So many changes at once end in a rescan: some sources drop events without a word."""


class Workspace:
    """The files below one root. Safe to use from any thread.

    While a watcher runs, the listing is kept and only changed files are looked at again. Without
    one, each snapshot that needs the listing scans the disk, or calls `list_files` if given.
    `strict_stamps` also tells apart two writes of one size within a tick of the clock.
    """

    def __init__(
        self,
        root: Path,
        buffers: Buffers,
        *,
        strict_stamps: bool = False,
        list_files: Callable[[], Listing] | None = None,
    ) -> None:
        self.root = root
        self.buffers = buffers
        self.latest: Listing | None = None
        self._stamp = strict_stamp_of if strict_stamps else stamp_of
        self._scan = list_files or (lambda: scan(root, self._stamp))
        self._ignored: set[str] = set()
        self._scan_began = 0.0
        self._lock = threading.Lock()
        self._watcher: Watcher | None = None
        self._closed = False
        self._announced: Listing | None = None
        self._listeners: list[Callable[[], None]] = []

    def snapshot(self, shown: File | None = None) -> Snapshot:
        """Touches no disk. It reads `shown` as that text, even where the disk's is newer."""
        buffers = self.buffers.frozen_under(self.root, shown)
        return Snapshot(self.root, buffers, lambda: self._listing_for(buffers))

    def touch(self, path: str) -> None:
        """Record that `path` may have changed on disk. The next listing looks."""
        if watcher := self._watcher:
            watcher.touch(path)

    def catch_up(self) -> None:
        """Have the next listing show every write so far. With inotify, it does so in any case."""
        if (watcher := self._watcher) and not watcher.is_exact:
            watcher.touch_everything()

    def subscribe(self, listener: Callable[[], None]) -> None:
        """Call `listener`, on any thread, after a change outside the editor's buffers."""
        self._listeners.append(listener)

    def notify(self) -> None:
        for listener in self._listeners:
            listener()

    def watch(self) -> None:
        """Follow the disk from now on, in the background."""
        if self._watcher is None and not is_too_wide(self.root):
            self._watcher = watcher = Watcher(self.root, self._folders, self._changed)
            watcher.start()
            if self._closed:
                self.close()

    def watch_also(self, folders: Iterable[Path]) -> None:
        """Tell subscribers of changes in these folders too, though ignored or outside the root."""
        if watcher := self._watcher:
            watcher.include(folders)

    def close(self) -> None:
        self._closed = True
        if watcher := self._watcher:
            self._watcher = None
            watcher.stop()

    def listing(self) -> Listing:
        """The files as they are now: the same object for as long as they stay the same."""
        asked = time.monotonic()
        with self._lock:
            # A scan that began while this call waited is as good as its own.
            if self.latest and self._scan_began > asked:
                return self.latest
            changed = watcher.take() if (watcher := self._watcher) else None
            if self.latest and changed is not None and (new := self._revise(self.latest, changed)):
                self.latest = new
                return new
            return self._rescan()

    def cached_listing(self) -> Listing:
        """As `listing`, but a server settles for the latest rather than wait for a long scan."""
        scanning = (watcher := self._watcher) and (not watcher.is_live or self._lock.locked())
        if scanning and self.latest and len(self.latest.files) > _QUICK_SCAN_FILES:
            return self.latest
        return self.listing()

    def rescan(self) -> Listing:
        """List the disk afresh, whatever the watcher has heard."""
        if watcher := self._watcher:
            watcher.touch_everything()
        return self.listing()

    # Their names in version 0.1.0.
    glance = cached_listing
    sweep = rescan

    def _rescan(self) -> Listing:
        self._scan_began = time.monotonic()
        self._ignored.clear()
        new = self._scan()
        if self.latest is None:
            self.latest = new
        elif vars(self.latest) != vars(new):
            self.latest = new.sharing(self.latest)
        return self.latest

    def _revise(self, listing: Listing, paths: set[str]) -> Listing | None:
        # A log or a swap file is written all day, and asking git once is enough.
        paths -= {path for path in paths & self._ignored if not os.path.isdir(self.root / path)}
        if not paths:
            return listing
        if len(paths) >= _BURST:
            return None
        if revised := revise(self.root, listing, paths, self._stamp):
            self._ignored.update(filter(self._is_ignored, self._unlisted(paths, revised)))
        return revised

    def _listing_for(self, open_paths: Iterable[str]) -> Listing:
        """An open file that has just appeared on disk must not wait for a late event."""
        if (watcher := self._watcher) and not watcher.is_exact and self.latest:
            for path in self._unlisted(open_paths, self.latest):
                if not self._is_ignored(path):
                    watcher.touch(path)
        return self.listing()

    def _unlisted(self, paths: Iterable[str], listing: Listing) -> list[str]:
        return [
            path
            for path in paths
            if path not in listing.files
            and path not in listing.left_out
            and os.path.isfile(self.root / path)
        ]

    def _is_ignored(self, path: str) -> bool:
        return workspace.IgnoreRules(self.root).excludes(path)

    def _folders(self) -> Iterator[str]:
        """What to watch: every folder that is not ignored, empty ones too."""
        listing = self.latest if self.latest and not self._announced else self.listing()
        rules, listed = workspace.IgnoreRules(self.root), set()
        for path in map(str, listing.files):
            while (path := path.rpartition("/")[0]) and path not in listed:
                listed.add(path)

        def is_wanted(entry: Entry) -> bool:
            return entry.is_folder and (entry.path[:-1] in listed or not rules.matches(entry.path))

        yield str(self.root)
        yield from (entry.location for entry in walk(self.root, is_wanted))
        if os.path.isdir(excludes := self.root / ".git/info"):
            yield str(excludes)

    def _changed(self, in_included_folder: bool) -> None:
        listing = self.listing()
        if in_included_folder or listing is not self._announced:
            self._announced = listing
            self.notify()
