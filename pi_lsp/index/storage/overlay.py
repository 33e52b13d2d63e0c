"""Open buffers, laid over the saved files. Their segments never reach the cache."""

import threading
from bisect import bisect_left, insort
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import compress

import numpy as np

from pi_lsp.index.storage.coverage import Coverage, Job, WantedFiles
from pi_lsp.index.storage.segment import Segment, merge_segments
from pi_lsp.search import Array, Corpus, Layer
from pi_lsp.text import File, RelPath

_MOST_SEGMENTS = 3


class Overlay:
    """The segments of the open buffers. Safe to use from any thread."""

    def __init__(self, extract: Callable[[Sequence[Job]], Segment], max_bytes: int) -> None:
        self._extract = extract
        self._lock = threading.Lock()
        self._buffers: Mapping[RelPath, File] = {}
        self._coverage = WantedFiles({}, max_bytes).coverage([])

    def coverage(self, buffers: Mapping[RelPath, File]) -> Coverage:
        """Indexes the buffers that changed. The same object if none did."""
        with self._lock:
            if buffers != self._buffers:
                self._coverage = self._update(buffers)
                self._buffers = buffers
            return self._coverage

    def _update(self, buffers: Mapping[RelPath, File]) -> Coverage:
        data = {path: file.text.encode(errors="replace") for path, file in buffers.items()}
        stamps = {path: (len(data[path]), hash(file.text)) for path, file in buffers.items()}
        wanted = WantedFiles(stamps, self._coverage.wanted.max_bytes)
        coverage = wanted.coverage(list(self._coverage.slots))
        segments = _still_used(coverage)
        if jobs := wanted.jobs(np.flatnonzero(coverage.pending)):
            segments.append(self._extract([job._replace(data=data[job.path]) for job in jobs]))
        return wanted.coverage(segments)


def _still_used(coverage: Coverage) -> list[Segment]:
    parts = [(segment, slots >= 0) for segment, slots in coverage.slots.items()]
    parts = [(segment, keep) for segment, keep in parts if keep.any()]
    if len(parts) >= _MOST_SEGMENTS:
        return [merge_segments(parts)]
    return [segment for segment, _ in parts]


class FileCorpus(Corpus):
    """Open buffers over saved files, numbered as a fresh build would be. Immutable.

    A document's number is its position in the sorted `paths`.
    """

    def __init__(
        self,
        disk: Coverage,
        buffers: Coverage,
        warnings: Sequence[str],
        earlier_paths: list[RelPath] | None = None,
    ) -> None:
        shown = disk.searchable
        covered = map(disk.wanted.slots.get, buffers.wanted.paths)
        shown[[slot for slot in covered if slot is not None]] = False
        paths = list(compress(disk.wanted.paths, shown.tobytes()))
        open_paths = list(compress(buffers.wanted.paths, buffers.searchable))
        for path in open_paths:
            insort(paths, path)
        is_open = np.zeros(len(paths), bool)
        is_open[[bisect_left(paths, path) for path in open_paths]] = True

        self.paths = earlier_paths if earlier_paths and paths == earlier_paths else paths
        """The same object as `earlier_paths`, for as long as the same files are searchable."""
        self.warnings = tuple(warnings)
        self._segments = [*disk.slots, *buffers.slots]
        layers = [*_layers(disk, shown, ~is_open), *_layers(buffers, buffers.searchable, is_open)]
        super().__init__(layers, len(paths))

    def doc(self, path: str) -> int | None:
        at = bisect_left(self.paths, path)
        return at if at < len(self.paths) and self.paths[at] == path else None

    def under(self, directory: str) -> range:
        """The documents in a folder ("" for the root), or the one with that path."""
        if not directory:
            return range(len(self))
        if (doc := self.doc(directory)) is not None:
            return range(doc, doc + 1)
        start = bisect_left(self.paths, f"{directory}/")
        return range(start, bisect_left(self.paths, f"{directory}0", start))  # "0" follows "/"


def _layers(coverage: Coverage, shown: Array, places: Array) -> Iterator[Layer]:
    """The slots that are `shown` take the numbers that `places` marks, in order."""
    numbers = np.full(len(shown) + 1, -1)  # the last one answers for slot -1
    numbers[np.flatnonzero(shown)] = np.flatnonzero(places)
    for segment, slots in coverage.slots.items():
        yield Layer(segment.fields, numbers[slots])
