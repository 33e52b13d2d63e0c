"""Events from watchfiles, for the systems without inotify. They come late, and bursts lose some."""

import os
from collections import deque
from collections.abc import Generator, Iterable
from pathlib import Path

import watchfiles

_TICK_MS = 50


class RecursiveWatch:
    """An `EventSource` with one recursive watch: on macOS, one for each folder is quadratic."""

    is_exact = False

    def __init__(self, root: Path) -> None:
        self._root = str(root)
        self._batches: list[Generator[set[tuple[watchfiles.Change, str]], None, None]] = []
        self._events: deque[tuple[str, bool]] = deque()
        self._inside: set[str] = set()
        self._outside: set[str] = set()

    def follow(self, inside: Iterable[str], outside: Iterable[str]) -> bool:
        before = self._inside | self._outside
        self._inside, self._outside = set(inside), set(outside)
        wanted = self._inside | self._outside
        if wanted == before:
            return False
        self.close()
        self._batches = [_watch([self._root], recursive=True)]
        if others := self._outside - self._inside:
            self._batches.append(_watch(others, recursive=False))
        self.wait(0)  # the first batch sets the watches
        return True

    def wait(self, seconds: float) -> bool:
        locations = {location for batches in self._batches for _, location in next(batches)}
        watched = self._inside | self._outside
        events = [
            (location, location in watched or os.path.isdir(location))
            for location in locations
            if location in watched or os.path.dirname(location) in watched
        ]
        self._events += events
        return bool(events)

    def read(self) -> list[tuple[str, bool]]:
        return [self._events.popleft() for _ in range(len(self._events))]

    def close(self) -> None:
        for batches in self._batches:
            batches.close()


def _watch(
    folders: Iterable[str], recursive: bool
) -> Generator[set[tuple[watchfiles.Change, str]], None, None]:
    return watchfiles.watch(
        *folders,
        watch_filter=None,
        recursive=recursive,
        force_polling=False,
        step=_TICK_MS,
        debounce=_TICK_MS,
        rust_timeout=_TICK_MS,
        yield_on_timeout=True,
    )
