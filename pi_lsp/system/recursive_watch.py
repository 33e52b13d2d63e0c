"""Events from watchfiles, for the systems without inotify. They come late, and bursts lose some."""

import os
from collections import deque
from collections.abc import Iterable
from pathlib import Path

import watchfiles

_TICK_MS = 50


class RecursiveWatch:
    """An `EventSource` with one recursive watch: on macOS, one for each folder is quadratic.

    That watch lasts as long as the root does, so that no event is lost while folders are made.
    """

    is_exact = False

    def __init__(self, root: Path) -> None:
        self._root = root
        self._root_inode: int | None = None
        self._tree: _Watch | None = None
        self._others: _Watch | None = None
        self._other_folders: set[str] = set()
        self._followed: set[str] = set()
        self._events: deque[tuple[str, bool]] = deque()

    def follow(self, inside: Iterable[str], outside: Iterable[str]) -> bool:
        if (inode := self._root.stat().st_ino) != self._root_inode:
            self.close()
            self._tree, self._root_inode = _Watch([str(self._root)], recursive=True), inode
        before, self._followed = self._followed, set(inside)
        others = set(outside) - self._followed
        if restarts := others != self._other_folders:
            if self._others:
                self._others.close()
            self._others = _Watch(others, recursive=False) if others else None
            self._other_folders = others
        self._followed |= others
        return restarts or not self._followed <= before

    def wait(self, seconds: float) -> bool:
        events = []
        for watch in filter(None, (self._tree, self._others)):
            for change, location in watch.changes():
                is_folder = location in self._followed or os.path.isdir(location)
                # Windows reports a folder as modified whenever a file in it is.
                if is_folder and change == watchfiles.Change.modified:
                    continue
                if location in self._followed or os.path.dirname(location) in self._followed:
                    events.append((location, is_folder))
        self._events += events
        return bool(events)

    def read(self) -> list[tuple[str, bool]]:
        return [self._events.popleft() for _ in range(len(self._events))]

    def close(self) -> None:
        for watch in filter(None, (self._tree, self._others)):
            watch.close()
        self._tree = self._others = None
        self._other_folders, self._followed = set(), set()


class _Watch:
    """In place from the moment that it is made."""

    def __init__(self, folders: Iterable[str], recursive: bool) -> None:
        self._batches = watchfiles.watch(
            *folders,
            watch_filter=None,
            recursive=recursive,
            force_polling=False,
            step=_TICK_MS,
            debounce=_TICK_MS,
            rust_timeout=_TICK_MS,
            yield_on_timeout=True,
        )
        self.changes()  # the first batch sets the watch

    def changes(self) -> set[tuple[watchfiles.Change, str]]:
        """Waits for one tick."""
        return next(self._batches)

    def close(self) -> None:
        self._batches.close()
