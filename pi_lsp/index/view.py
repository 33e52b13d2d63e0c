"""The index at one moment: open buffers over the disk, numbered as a fresh build would be."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from pi_lsp.index.inventory import Holdings
from pi_lsp.index.outline import Outline
from pi_lsp.search import Array, Corpus, Layer, identifier, window_height
from pi_lsp.text import RelPath
from pi_lsp.workspace import Snapshot

if TYPE_CHECKING:
    from pi_lsp.index.graph import ImportGraph


class View(Corpus):
    """Immutable. A document's number is its position in the sorted `paths`.

    The fields are "body" (with windows), "symbols", "description", "name" and "folders".
    """

    def __init__(
        self,
        snapshot: Snapshot,
        disk: Holdings,
        buffers: Holdings,
        warnings: Sequence[str],
        earlier_paths: list[RelPath],
    ) -> None:
        shown = disk.searchable
        covered = map(disk.inventory.slots.get, buffers.inventory.paths)
        shown[[slot for slot in covered if slot is not None]] = False
        paths = list(compress(disk.inventory.paths, shown.tobytes()))
        open_paths = list(compress(buffers.inventory.paths, buffers.searchable))
        for path in open_paths:
            insort(paths, path)
        is_open = np.zeros(len(paths), bool)
        is_open[[bisect_left(paths, path) for path in open_paths]] = True

        self.paths = earlier_paths if paths == earlier_paths else paths
        """The same object for as long as the same files are searchable."""
        self.files = len(paths)
        self.complete = not disk.pending.any()
        self.warnings = tuple(warnings)
        self._snapshot = snapshot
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
        # "0" is the character after "/".
        return range(*(bisect_left(self.paths, directory + end) for end in "/0"))

    @cached_property
    def line_counts(self) -> Array:
        return self.gather(segment.line_counts for segment in self._segments)

    def window_lines(self, doc: int, window: int) -> range:
        lines = int(self.line_counts[doc])
        height = window_height(lines)
        return range(window * height + 1, min((window + 1) * height, lines) + 1)

    def defining(self, name: str) -> Array:
        """The documents with a symbol of that name, in any letter case or word style."""
        return self.postings("defines", identifier(name)).docs

    def outline(self, doc: int) -> Outline:
        holders, docs = self._places
        return self._segments[int(holders[doc])].outline(int(docs[doc]))

    def keyed(self, prefix: str) -> Iterator[tuple[str, list[RelPath]]]:
        """Each graph key that starts with `prefix`, with files that hold it. A key may repeat."""
        for segment, layer in zip(self._segments, self._layers, strict=True):
            for key, docs in segment.graph.starting_with(prefix):
                if paths := [self.paths[doc] for doc in layer.numbers[docs].tolist() if doc >= 0]:
                    yield key, paths

    @cached_property
    def graph(self) -> ImportGraph:
        from pi_lsp.index.graph import ImportGraph

        # Through a twin, so that no cycle keeps an old view's segments until a collection.
        return ImportGraph(copy(self), self._snapshot)

    @cached_property
    def _places(self) -> tuple[Array, Array]:
        sizes = [len(segment.paths) for segment in self._segments]
        holders = self.gather(np.full(size, holder) for holder, size in enumerate(sizes))
        return holders, self.gather(map(np.arange, sizes))


def _layers(holdings: Holdings, shown: Array, places: Array) -> Iterator[Layer]:
    """The slots that are `shown` take the numbers that `places` marks, in order."""
    numbers = np.full(len(shown) + 1, -1)  # the last one answers for slot -1
    numbers[np.flatnonzero(shown)] = np.flatnonzero(places)
    for segment, slots in holdings.slots.items():
        yield Layer(segment.fields, numbers[slots])
