"""The segments of the saved files, and the cache that processes share them through.

There is no file lock and no manifest. Whoever reads files adds a segment, whoever merges segments
deletes the parts, and the worst that a race or a kill can cost is reading some files again.
"""

import os
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from pi_lsp.cache import Cache
from pi_lsp.index.storage.coverage import Coverage, Job, WantedFiles
from pi_lsp.index.storage.segment import Segment, merge_segments
from pi_lsp.search import Array
from pi_lsp.text import RelPath
from pi_lsp.workspace import Stamp

_MERGED_BYTES = 48 << 20
"""No merge takes in more, which bounds its memory and keeps a build linear."""
_SMALL_BYTES = 64 << 10
_CHECKED_BYTES = 64 << 20
"""A cache up to this size is checksummed in a few hundredths of a second, so it always is."""


class _Saved(NamedTuple):
    """A cache entry as it was last seen."""

    name: str
    size: int
    changed: int


class Store:
    """The wanted files and the segments that hold them. Safe to use from any thread."""

    def __init__(self, cache: Cache, max_bytes: int) -> None:
        self.thorough = False
        """Whether even a large cache is checksummed, as suits whoever is in no hurry."""
        self.problem: str | None = None
        self.cache = cache
        self._lock = threading.RLock()
        self._files: Mapping[RelPath, Stamp] | None = None
        self._wanted = WantedFiles({}, max_bytes)
        self._saved: dict[Segment, _Saved | None] = {}
        self._coverage: Coverage | None = None
        self._writing = ""

    def set_files(self, files: Mapping[RelPath, Stamp], *, keep_amended: bool = False) -> None:
        """Make these the wanted files, and look in the cache for any that no segment holds.

        With `keep_amended`, giving the same files again leaves the stamps that `add` corrected.
        """
        with self._lock:
            self._drop_altered()
            if self._files is None:
                self._load_saved()
            if files is not self._files or (self._wanted.amended and not keep_amended):
                self._files = files
                self._wanted = WantedFiles(files, self._wanted.max_bytes, self._wanted)
                self._coverage = None
            if self.coverage().pending.any():
                self._load_saved()

    def coverage(self) -> Coverage:
        """The same object until the wanted files or the segments change."""
        with self._lock:
            if self._coverage is None:
                # Unsaved ones first, then by age, so that every process prefers the same copy.
                segments = sorted(self._saved, key=lambda segment: self._saved[segment] or ())
                self._coverage = self._wanted.coverage(segments)
            return self._coverage

    def add(self, segment: Segment, jobs: Sequence[Job] = ()) -> None:
        """Take in a segment, which stays in memory until `compact`. `jobs` asked for it."""
        with self._lock:
            self._wanted.amend(jobs, segment)
            self._saved[segment] = self._coverage = None

    def release(self) -> None:
        """Give back the mapped pages that queries have touched."""
        for segment in self.coverage().slots:
            if segment.release:
                segment.release()

    def compact(self) -> None:
        """Drop what is out of date, merge what is small and save the rest. One call at a time."""
        with self._lock:
            self._drop_altered()
            slots = self.coverage().slots
        for segment in slots:
            if not (slots[segment] >= 0).any():
                self._replace([segment], None)
        # What one merge has no room for goes into the next, or small segments would pile up.
        unmerged = dict(slots)
        while parts := _worth_merging(unmerged):
            self._replace(parts, merge_segments([(it, unmerged.pop(it) >= 0) for it in parts]))
        for segment in slots:
            if segment in self._saved and not self._saved.get(segment):
                self._replace([segment], segment)
        self.cache.prune()

    def _drop_altered(self) -> None:
        """Let go of entries that were merged away or written to: a read past a cut is fatal."""
        altered = [
            segment
            for segment, saved in self._saved.items()
            if saved and self._stat(saved.name) != saved
        ]
        for segment in altered:
            del self._saved[segment]
        if altered:
            self._coverage = None
            self._load_saved()

    def _load_saved(self) -> None:
        """Open the segments that earlier and other processes saved."""
        with suppress(OSError):
            os.utime(self.cache.folder)  # it is in use
        tried = {self._writing, *(saved.name for saved in self._saved.values() if saved)}
        # An entry may be merged away before it is opened, so look until there is nothing new.
        while names := set(self.cache.names()) - tried:
            tried |= names
            entries = [saved for name in names if (saved := self._stat(name))]
            trust = not self.thorough and sum(saved.size for saved in entries) > _CHECKED_BYTES
            for saved in entries:
                if segment := self._open(saved.name, trust_seal=trust):
                    self._saved[segment], self._coverage = saved, None

    def _open(self, name: str, *, trust_seal: bool) -> Segment | None:
        content = self.cache.map(name, trust_seal=trust_seal)
        try:
            return None if content is None else Segment.unpack(content)
        except (ValueError, LookupError, TypeError):  # damaged under its seal
            self.cache.delete(name)
            return None

    def _replace(self, old: list[Segment], new: Segment | None) -> None:
        saved = None
        if new:
            new, saved = self._save(new)
        with self._lock:
            replaced = [self._saved.pop(segment, None) for segment in old]
            if new:
                self._saved[new] = saved
            self._writing, self._coverage = "", None
            for entry in replaced:
                if entry and (saved or not new):
                    self.cache.delete(entry.name)

    def _save(self, segment: Segment) -> tuple[Segment, _Saved | None]:
        """The segment as mapped from its new entry, or as it was if the disk will not have it."""
        name = self._writing = f"{time.time_ns()}-{os.getpid()}.segment"
        try:
            self.cache.write(name, *segment.pack())
        except OSError as error:
            if not isinstance(error, FileNotFoundError):  # unless merged away at once
                self.problem = (
                    f"The index is not saved in {self.cache.folder}, so each start builds it"
                    f" again: {error.strerror}. Make that folder writable, or set XDG_CACHE_HOME."
                )
            return segment, None
        self.problem = None
        mapped = self._open(name, trust_seal=True)
        return (mapped, self._stat(name)) if mapped else (segment, None)

    def _stat(self, name: str) -> _Saved | None:
        try:
            status = os.stat(self.cache.location(name))
        except OSError:
            return None
        return _Saved(name, status.st_size, status.st_ctime_ns)


def _worth_merging(slots: Mapping[Segment, Array]) -> list[Segment]:
    """The smallest segments, up to the last that is at most twice the size of those below it.

    So sizes grow geometrically: there are few segments, and a file is rewritten few times.
    """
    shares = {segment: (held >= 0).mean() for segment, held in slots.items() if len(held)}
    sizes = {segment: segment.size * share for segment, share in shares.items() if share}
    ordered = sorted(sizes, key=sizes.__getitem__)
    below, count = 0.0, 0
    for position, segment in enumerate(ordered):
        if position and below + sizes[segment] > _MERGED_BYTES:
            break
        if (position and sizes[segment] <= max(2 * below, _SMALL_BYTES)) or shares[segment] < 0.7:
            count = position + 1
        below += sizes[segment]
    return ordered[:count]
