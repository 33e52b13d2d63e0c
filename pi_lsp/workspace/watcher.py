"""Which paths below a root have changed. A path is only a hint of what to stat."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Protocol

from pi_lsp import system

logger = logging.getLogger(__name__)

_QUIET_SECONDS = 0.04
_LONGEST_BATCH_SECONDS = 0.25
_TICK_SECONDS = 0.2
_RETRY_SECONDS = (0.1, 300)
"""The first and the longest pause after a watch could not be set."""
_RESCAN_SECONDS = 10
_RESCAN_SHARE = 0.002
"""Timed rescans, for what no event reports, may take this share of an idle server's time."""
_IGNORE_FILES = ("/.gitignore", "/.ignore", "/.git/info/exclude")


class EventSource(Protocol):
    """The system's events. Any thread may `read`; the rest is for the watcher's own."""

    is_exact: bool
    """Whether `read` reports every write that has returned."""

    def follow(self, inside: Iterable[str], outside: Iterable[str]) -> bool:
        """Report on these folders only. True if any is new, so that its past is unknown."""

    def wait(self, seconds: float) -> bool:
        """Block for about that long at most, until there is an event."""

    def read(self) -> list[tuple[str, bool]]:
        """Each changed location, and whether it is a folder."""

    def close(self) -> None: ...


class Watcher:
    """Follows one tree on a thread of its own. Safe to use from any thread.

    On that thread, `folders` names what to watch, each folder before it is looked into, and
    `on_change` hears of each batch of events: with True if any is in an included folder.
    """

    def __init__(
        self, root: Path, folders: Callable[[], Iterable[str]], on_change: Callable[[bool], None]
    ) -> None:
        self._root = root
        self._folders = folders
        self._on_change = on_change
        self._stopped = threading.Event()
        self._rescan_due = 0.0

        self._lock = threading.Lock()  # for all that follows
        self._source: EventSource | None = None
        self._root_inode: int | None = None
        self._included: frozenset[Path] = frozenset()
        self._nearest_included: frozenset[str] = frozenset()
        self._changed: set[str] | None = None
        """Since the last `take`. None means that anything may have changed."""
        self._covers_tree = False
        self._must_follow = True
        """The folders to watch may have changed."""
        self._tree_version = 0
        self._heard_inside = self._heard_included = False

    @property
    def is_live(self) -> bool:
        """Whether every folder is watched, so that `take` can name what changed."""
        return self._covers_tree

    @property
    def is_exact(self) -> bool:
        return bool((source := self._source) and source.is_exact)

    def start(self) -> None:
        threading.Thread(target=self._run, name="watcher", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def include(self, folders: Iterable[Path]) -> None:
        """Watch these too, though they be ignored, outside the root, or not made yet."""
        with self._lock:
            if new := set(folders) - self._included:
                self._included |= new
                self._must_follow = True

    def touch(self, path: str) -> None:
        """Count `path` as changed, without waiting for its event."""
        with self._lock:
            if self._changed is not None:
                self._changed.add(path)

    def touch_everything(self) -> None:
        with self._lock:
            self._changed = None

    def take(self) -> set[str] | None:
        """The paths that changed since the last call. None if only a rescan can tell."""
        self._collect()
        with self._lock:
            changed, self._changed = self._changed, set()
            return changed if self._covers_tree else None

    def _run(self) -> None:
        pause, longest_pause = _RETRY_SECONDS
        while not self._stopped.is_set():
            try:
                with closing(system.FileEvents(self._root)) as source:
                    self._listen(source)
            except Exception as error:
                # No watch is left, the root has gone, or watchfiles cannot decode a name.
                logger.info("Watching %s failed: %s", self._root, error)
                self._announce()
            # Meanwhile each request rescans for itself, and subscribers rely on the timer.
            retry = time.monotonic() + pause
            pause = min(2 * pause, longest_pause)
            while not self._stopped.wait(_RETRY_SECONDS[0]) and time.monotonic() < retry:
                self._rescan_if_due()

    def _listen(self, source: EventSource) -> None:
        self._source, self._must_follow = source, True
        try:
            while not self._stopped.is_set():
                if self._must_follow:
                    self._follow(source)
                self._announce()
                self._rescan_if_due()
                end = time.monotonic() + _LONGEST_BATCH_SECONDS
                heard = source.wait(_TICK_SECONDS)
                self._collect()
                while heard and time.monotonic() < end:
                    time.sleep(_QUIET_SECONDS)
                    heard = source.wait(0)
                    self._collect()
        finally:
            with self._lock:
                self._source, self._covers_tree = None, False

    def _follow(self, source: EventSource) -> None:
        """Bring the watches in line with the folders as they are now."""
        started, inode = time.monotonic(), _inode(self._root)
        with self._lock:
            self._must_follow, self._root_inode = False, inode
            version, included = self._tree_version, self._included
        self._nearest_included = frozenset(map(_nearest_folder, included))
        has_new = source.follow(self._folders(), self._nearest_included)
        with self._lock:
            if has_new:
                self._changed = None
                self._heard_included = True
            if not self._covers_tree:
                self._covers_tree = version == self._tree_version
                self._heard_inside = True
        self._put_off_rescan(started)

    def _collect(self) -> None:
        inode = _inode(self._root)
        with self._lock:
            # No event tells that the root was deleted while it is some process's current folder.
            if inode != self._root_inode:
                self._root_inode = inode
                self._record(str(self._root), is_folder=True)
            for location, is_folder in self._source.read() if self._source else ():
                self._record(location, is_folder)

    def _record(self, location: str, is_folder: bool) -> None:
        if {location, os.path.dirname(location)} & self._nearest_included:
            self._heard_included = True
        self._must_follow |= is_folder
        location, prefix = location.replace(os.sep, "/"), f"{self._root.as_posix()}/"
        if not f"{location}/".startswith(prefix):
            return
        self._heard_inside = True
        if is_folder or location.endswith(_IGNORE_FILES):
            self._tree_version += 1
            self._changed, self._covers_tree, self._must_follow = None, False, True
        elif self._changed is not None:
            self._changed.add(location.removeprefix(prefix))

    def _announce(self) -> None:
        with self._lock:
            inside, included = self._heard_inside, self._heard_included
            self._heard_inside = self._heard_included = False
        if inside or included:
            self._on_change(included)

    def _rescan_if_due(self) -> None:
        if (started := time.monotonic()) > self._rescan_due:
            with self._lock:
                self._changed, self._must_follow = None, True
            self._on_change(not self._covers_tree)
            self._put_off_rescan(started)

    def _put_off_rescan(self, started: float) -> None:
        now = time.monotonic()
        pause = max(_RESCAN_SECONDS, (now - started) / _RESCAN_SHARE)
        self._rescan_due = max(self._rescan_due, now + pause)


def _nearest_folder(location: Path) -> str:
    return str(next(folder for folder in (location, *location.parents) if os.path.isdir(folder)))


def _inode(folder: Path) -> int | None:
    try:
        return folder.stat().st_ino
    except OSError:
        return None
