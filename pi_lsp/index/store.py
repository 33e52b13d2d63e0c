"""One workspace's segments, and the cache folder that processes share them through.

There is no lock and no manifest. Whoever reads files adds a segment, whoever merges segments
deletes the parts, and the worst that a race or a kill can cost is reading some files again.
"""

import os
import shutil
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pi_lsp.index import segment_file
from pi_lsp.index.segment import Segment, merge_segments
from pi_lsp.search import Array

_SUFFIX = ".segment"
_MERGED_BYTES = 48 << 20
"""No merge takes in more, which bounds its memory and keeps a build linear."""
_UNUSED_SECONDS = 30 * 24 * 3600
_SMALL_BYTES = 64 << 10
_CHECKED_BYTES = 64 << 20
"""A cache up to this size is checksummed in a few hundredths of a second, so it always is."""


class _Saved(NamedTuple):
    name: str
    size: int
    changed: int


class Store:
    """Safe to use from any thread."""

    def __init__(self, folder: Path) -> None:
        self.segments: tuple[Segment, ...] = ()
        """Unsaved ones first, then by age, so that every process prefers the same copy."""
        self.thorough = False
        """Whether even a large cache is checksummed, as suits whoever is in no hurry."""
        self.problem: str | None = None
        self._folder = folder
        self._version = segment_file.version()
        self._saved: dict[Segment, _Saved | None] = {}
        self._writing = ""
        self._lock = threading.Lock()

    def add(self, segment: Segment) -> None:
        with self._lock:
            self._saved[segment] = None
            self._publish()

    def adopt(self) -> None:
        """Open the segments that earlier and other processes saved. Delete damaged ones."""
        with suppress(OSError):
            os.utime(self._folder)  # it is in use
        with self._lock:
            self._adopt()

    def drop_altered(self) -> None:
        """Let go of files that were merged away or written to: a read past a cut is fatal."""
        with self._lock:
            altered = [
                segment
                for segment, saved in self._saved.items()
                if saved and self._look_at(saved.name) != saved
            ]
            for segment in altered:
                del self._saved[segment]
            if altered:
                self._adopt()

    def release(self) -> None:
        for segment in self.segments:
            if segment.release:
                segment.release()

    def tidy(self, slots: Mapping[Segment, Array]) -> None:
        """Drop what is out of date, merge what is small and save the rest. One call at a time."""
        for segment in slots:
            if not (slots[segment] >= 0).any():
                self._replace([segment], None)
        if parts := _worth_merging(slots):
            merged = merge_segments([(part, slots[part] >= 0) for part in parts])
            self._replace(parts, merged)
        for segment in self.segments:
            if segment in slots and not self._saved.get(segment):
                self._replace([segment], segment)
        self._delete_obsolete()

    def _delete_obsolete(self) -> None:
        """Other versions' segments, and the folders of repositories that nobody opens any more."""
        for name in self._names():
            if not name.startswith(self._version):
                self._delete(name)
        with suppress(OSError):
            for folder in self._folder.parent.iterdir():
                if folder.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                    shutil.rmtree(folder, ignore_errors=True)

    def _adopt(self) -> None:
        tried = {self._writing, *(saved.name for saved in self._saved.values() if saved)}
        # A file may be merged away before it is opened, so look until there is nothing new.
        while names := {name for name in self._names() if name.startswith(self._version)} - tried:
            tried |= names
            found = [saved for name in names if (saved := self._look_at(name))]
            trust = not self.thorough and sum(saved.size for saved in found) > _CHECKED_BYTES
            for saved in found:
                with suppress(OSError):
                    try:
                        segment = segment_file.read(self._folder / saved.name, trust_seal=trust)
                        self._saved[segment] = saved
                    except segment_file.Damaged:
                        self._delete(saved.name)
        self._publish()

    def _replace(self, old: list[Segment], new: Segment | None) -> None:
        saved = None
        if new:
            new, saved = self._save(new)
        with self._lock:
            replaced = [self._saved.pop(segment, None) for segment in old]
            if new:
                self._saved[new] = saved
            self._writing = ""
            self._publish()
            for file in replaced:
                if file and (saved or not new):
                    self._delete(file.name)

    def _save(self, segment: Segment) -> tuple[Segment, _Saved | None]:
        """The segment as mapped from its new file, or as it was if the disk will not have it."""
        name = self._writing = f"{self._version}-{time.time_ns()}-{os.getpid()}{_SUFFIX}"
        try:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            segment_file.write(self._folder / name, segment)
            segment = segment_file.read(self._folder / name, trust_seal=True)
        except (OSError, segment_file.Damaged) as error:
            if not isinstance(error, FileNotFoundError):  # unless merged away at once
                self.problem = (
                    f"The index is not saved in {self._folder}, so each start builds it again:"
                    f" {getattr(error, 'strerror', 'the file was damaged')}."
                    " Make that folder writable, or set XDG_CACHE_HOME."
                )
            return segment, None
        self.problem = None
        return segment, self._look_at(name)

    def _publish(self) -> None:
        self.segments = tuple(sorted(self._saved, key=lambda segment: self._saved[segment] or ()))

    def _names(self) -> list[str]:
        try:
            return [name for name in os.listdir(self._folder) if name.endswith(_SUFFIX)]
        except OSError:
            return []

    def _look_at(self, name: str) -> _Saved | None:
        try:
            status = os.stat(f"{self._folder}/{name}")
        except OSError:
            return None
        return _Saved(name, status.st_size, status.st_ctime_ns)

    def _delete(self, name: str) -> None:
        with suppress(OSError):
            os.unlink(self._folder / name)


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
