"""Follows the disk with watchfiles. Its events are only hints of what to stat.

Folders are watched one by one, since a recursive watch spends the user's inotify limit on ignored
trees. Events get lost in new folders and in bursts, so both end in a sweep, and so does a timer.
"""

from __future__ import annotations

import logging
import os
import threading
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from pi_lsp.workspace.ignore import IgnoreRules
from pi_lsp.workspace.listing import Listing

if TYPE_CHECKING:
    from pi_lsp.workspace.workspace import Workspace

logger = logging.getLogger(__name__)

_QUIET_MS = 40
_LONGEST_BATCH_MS = 250
_TICK_MS = 200
_RETRY_SECONDS = (0.1, 300)
"""The first and the longest pause after a watch could not be set."""
_SWEEP_SECONDS = 10
_SWEEP_SHARE = 0.002
"""Timed sweeps may take this share of an idle server's time."""


class Watcher:
    """`live` says that changes are being reported, so the workspace may keep its listing."""

    def __init__(self, workspace: Workspace) -> None:
        self.live = False
        self._workspace = workspace
        self._extra: frozenset[Path] = frozenset()
        self._stopped = threading.Event()
        self._sweep_due = 0.0
        threading.Thread(target=self._run, name="watcher", daemon=True).start()

    def include(self, folders: Iterable[Path]) -> None:
        self._extra |= frozenset(folders)

    def stop(self) -> None:
        self._stopped.set()

    def _run(self) -> None:
        pause, longest_pause = _RETRY_SECONDS
        while not self._stopped.is_set():
            try:
                self._watch_until_folders_change()
            except Exception as error:
                # A name that is not UTF-8, a folder that just vanished, or the inotify limit.
                logger.info("Watching %s failed: %s", self._workspace.root, error)
            was_live, self.live = self.live, False
            if was_live:
                pause = _RETRY_SECONDS[0]
            else:
                self._sweep_for(pause)
                pause = min(2 * pause, longest_pause)

    def _sweep_for(self, seconds: float) -> None:
        """Without watches, each request sweeps for itself, and subscribers rely on the timer."""
        end = time.monotonic() + seconds
        while not self._stopped.wait(min(end, self._sweep_due) - time.monotonic()):
            if time.monotonic() >= end:
                return
            self._sweep()
            self._workspace.notify()

    def _watch_until_folders_change(self) -> None:
        import watchfiles

        extra, root = self._extra, _inode(self._workspace.root)
        folders = self._folders(self._workspace.latest or self._sweep())
        batches = watchfiles.watch(
            *folders,
            watch_filter=None,
            recursive=False,
            force_polling=False,
            step=_QUIET_MS,
            debounce=_LONGEST_BATCH_MS,
            rust_timeout=_TICK_MS,
            yield_on_timeout=True,
            stop_event=self._stopped,
        )
        seen = None
        for batch in batches:
            # No event tells that the root was deleted while it is some process's current folder.
            if _inode(self._workspace.root) != root:
                self._sweep()
                self._workspace.notify()
                return
            paths = {path for _, path in batch}
            self._touch(paths)
            # The first batch shows that the watches are set: look for what happened before that.
            if not self.live or time.monotonic() > self._sweep_due:
                listing = self._sweep()
            else:
                listing = self._workspace.listing()
            survey = not self.live or any(
                path in folders or path.endswith("ignore") or os.path.isdir(path) for path in paths
            )
            self.live = True
            if listing is not seen or any(Path(path).parent in extra for path in paths):
                seen = listing
                self._workspace.notify()
            # A folder that was deleted and made again has lost its watch.
            replaced = any(c == watchfiles.Change.deleted and p in folders for c, p in batch)
            if replaced or extra != self._extra or (survey and self._folders(listing) != folders):
                return

    def _touch(self, paths: set[str]) -> None:
        prefix = f"{self._workspace.root}/"
        for path in paths:
            if f"{path}/".startswith(prefix):
                self._workspace.touch(path[len(prefix) :])

    def _sweep(self) -> Listing:
        started = time.monotonic()
        listing = self._workspace.sweep()
        took = time.monotonic() - started
        self._sweep_due = time.monotonic() + max(_SWEEP_SECONDS, took / _SWEEP_SHARE)
        return listing

    def _folders(self, listing: Listing) -> set[str]:
        """Every folder that is not ignored, empty ones too, and the nearest one to each extra."""
        root = str(self._workspace.root)
        listed = {path.rpartition("/")[0] for path in listing.files}
        rules = IgnoreRules(self._workspace.root)
        found = [""]
        for folder in found:
            found += [
                path
                for path in _subfolders(root, folder)
                if path.isprintable() and (path in listed or not rules.matches(f"{path}/"))
            ]
        nearest = (
            next(place for place in (folder, *folder.parents) if os.path.isdir(place))
            for folder in self._extra
        )
        inside = (f"{root}/{folder}".rstrip("/") for folder in {*found, *listed})
        return {
            folder for folder in (*inside, *map(str, nearest)) if os.access(folder, os.R_OK)
        } or {root}


def _inode(folder: Path) -> int | None:
    try:
        return folder.stat().st_ino
    except OSError:
        return None


def _subfolders(root: str, folder: str) -> list[str]:
    try:
        with os.scandir(f"{root}/{folder}") as entries:
            names = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return []
    return [f"{folder}/{name}".lstrip("/") for name in names]
