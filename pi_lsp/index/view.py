"""The code index at one moment: its postings, outlines and import graph."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from copy import copy
from functools import cached_property

import numpy as np

from pi_lsp.index import imports
from pi_lsp.index.outline.symbols import Outline
from pi_lsp.index.storage.coverage import Coverage
from pi_lsp.index.storage.outlines import StoredOutline, unpack_outline
from pi_lsp.index.storage.overlay import FileCorpus
from pi_lsp.index.storage.passages import PASSAGE_FIELDS, Passages
from pi_lsp.search import Array, Postings, identifier, window_height
from pi_lsp.syntax import Worker
from pi_lsp.text import RelPath
from pi_lsp.workspace import Snapshot


class View(FileCorpus):
    """A workspace's files as one request sees them. Immutable.

    A file's own fields are "description", "name" and "folders". The others, such as "body" and
    "symbols", are the sums of its passages', which say where a term stands better than windows do.
    """

    paths: list[RelPath]
    warnings: tuple[str, ...]

    def __init__(
        self,
        snapshot: Snapshot,
        disk: Coverage,
        buffers: Coverage,
        warnings: Sequence[str],
        earlier_paths: list[RelPath],
        worker: Callable[[], AbstractContextManager[Worker]] = Worker,
    ) -> None:
        super().__init__(disk, buffers, warnings, earlier_paths)
        self.files = len(self.paths)
        self.complete = not disk.pending.any()
        self.worker = worker
        """Lends a worker, for a question that needs syntax trees."""
        self._snapshot = snapshot

    @cached_property
    def passages(self) -> Passages:
        layers = zip(self._segments, self._layers, strict=True)
        stored = [
            (segment.passages, layer.numbers) for segment, layer in layers if segment.passages
        ]
        return Passages(stored, len(self))

    def postings(self, field: str, term: str) -> Postings:
        if field not in PASSAGE_FIELDS:
            return super().postings(field, term)
        matches = self.passages.matches(field, [term]).by_file
        counts = np.minimum(matches.counts, 255).astype(np.uint8)
        return Postings(matches.docs, counts, np.empty(0, np.uint32))

    def lengths(self, field: str) -> Array:
        if field in PASSAGE_FIELDS and field not in self._lengths:
            self._lengths[field] = self.passages.file_lengths(field)
        return super().lengths(field)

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
        return self.stored_outline(doc).whole()

    def stored_outline(self, doc: int) -> StoredOutline:
        """For a few of a file's symbols, this is far cheaper."""
        holders, docs = self._places
        return unpack_outline(self._segments[holders.item(doc)].outlines[docs.item(doc)])

    def keyed(self, prefix: str) -> Iterator[tuple[str, list[RelPath]]]:
        """Each graph key that starts with `prefix`, with files that hold it. A key may repeat."""
        for segment, layer in zip(self._segments, self._layers, strict=True):
            for key, docs in segment.graph.starting_with(prefix):
                if paths := [self.paths[doc] for doc in layer.numbers[docs].tolist() if doc >= 0]:
                    yield key, paths

    @cached_property
    def graph(self) -> imports.ImportGraph:
        # Through a twin, so that no cycle keeps an old view's segments until a collection.
        return imports.ImportGraph(copy(self), self._snapshot)

    @cached_property
    def _places(self) -> tuple[Array, Array]:
        sizes = [len(segment.paths) for segment in self._segments]
        holders = self.gather(np.full(size, holder) for holder, size in enumerate(sizes))
        return holders, self.gather(map(np.arange, sizes))
