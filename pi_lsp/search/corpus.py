"""Several sets of tables read as one collection, and BM25F over it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pi_lsp.search.table import Array, Table, locate, spans
from pi_lsp.search.tokens import key_of

_CACHED_POSTINGS = 128


class Postings(NamedTuple):
    """The documents that hold a term, each once and in no set order. See `Table` for the rest."""

    docs: Array
    counts: Array
    windows: Array


class Layer(NamedTuple):
    """Tables by field, and the corpus's number for each of their documents; -1 leaves one out."""

    tables: Mapping[str, Table]
    numbers: Array


class Weight(NamedTuple):
    """What an occurrence in a field counts for, and how far the field's length dilutes it."""

    boost: float = 1.0
    b: float = 0.75


class Corpus:
    """Layers of tables, with the statistics of one table of the same documents. Immutable."""

    def __init__(self, layers: Sequence[Layer], size: int) -> None:
        self._layers = layers
        self._size = size
        self._lengths: dict[str, Array] = {}
        self._postings: dict[tuple[str, str], Postings] = {}

    @staticmethod
    def of(tables: Mapping[str, Table]) -> Corpus:
        size = len(next(iter(tables.values())).lengths)
        return Corpus([Layer(tables, np.arange(size))], size)

    def __len__(self) -> int:
        return self._size

    def postings(self, field: str, term: str) -> Postings:
        postings = self._postings.get((field, term))
        if postings is None:
            if len(self._postings) >= _CACHED_POSTINGS:
                self._postings = {}
            postings = self._look_up(field, np.uint64(key_of(term)))
            self._postings[field, term] = postings
        return postings

    def holders(self, field: str, terms: Sequence[str]) -> tuple[Array, Array]:
        """For each term and each document that has it: the term's position, and the document."""
        keys = np.array([key_of(term) for term in terms], np.uint64)
        rows, docs = [np.empty(0, np.intp)], [np.empty(0, np.intp)]
        for tables, numbers in self._layers:
            starts, sizes = locate(tables[field], keys)
            rows.append(np.arange(len(keys)).repeat(sizes))
            docs.append(numbers.take(tables[field].docs.take(spans(starts, sizes))))
        live = np.concatenate(docs) >= 0
        return np.concatenate(rows)[live], np.concatenate(docs)[live]

    def lengths(self, field: str) -> Array:
        """How many terms each document has in `field`."""
        if field not in self._lengths:
            self._lengths[field] = self.gather(
                layer.tables[field].lengths for layer in self._layers
            )
        return self._lengths[field]

    def gather(self, columns: Iterable[Array]) -> Array:
        """A value for each document, from one column for each layer."""
        values = np.zeros(self._size + 1, np.int64)  # the last one takes those left out
        for layer, column in zip(self._layers, columns, strict=True):
            values[layer.numbers] = column
        return values[:-1]

    @cached_property
    def _has_gaps(self) -> bool:
        return sum(len(layer.numbers) for layer in self._layers) > self._size

    def _look_up(self, field: str, key: np.uint64) -> Postings:
        parts = []
        for tables, numbers in self._layers:
            table = tables[field]
            at = table.keys.searchsorted(key)
            if at < len(table.keys) and table.keys[at] == key:
                span = slice(*table.starts[at : at + 2].tolist())
                docs = numbers.take(table.docs[span])
                parts.append(Postings(docs, table.counts[span], table.windows[span]))
        if not parts:
            return Postings(np.empty(0, np.intp), np.empty(0, np.uint8), np.empty(0, np.uint32))
        docs, counts, windows = map(np.concatenate, zip(*parts, strict=True))
        if self._has_gaps and not (live := docs >= 0).all():
            return Postings(docs[live], counts[live], windows[live] if len(windows) else windows)
        return Postings(docs, counts, windows)


def idf(holders: int, documents: int) -> float:
    return math.log(1 + (documents - holders + 0.5) / (holders + 0.5))


def bm25f(corpus: Corpus, term: str, weights: Mapping[str, Weight], k1: float = 1.2) -> Array:
    """Each document's score for one term."""
    frequency = np.zeros(len(corpus), np.float32)
    for field, (boost, b) in weights.items():
        docs, counts, _ = corpus.postings(field, term)
        if len(docs):
            lengths = corpus.lengths(field)
            mean = lengths.sum() / len(corpus)
            frequency[docs] += counts * float(boost) / (1 - b + lengths[docs] * (b / mean))
    rarity = idf(int(np.count_nonzero(frequency)), len(corpus))
    return frequency * (rarity * (k1 + 1)) / (frequency + k1)
