"""One field's postings for a set of documents, as flat arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Mask = NDArray[np.bool_]


class Table(NamedTuple):
    """The term `keys[i]` has the postings `starts[i]:starts[i + 1]`. Documents count from 0."""

    keys: Array
    starts: Array
    docs: Array
    counts: Array
    """How often the document holds the term, up to 255."""
    windows: Array
    """A bit for each window of lines that holds the term. Empty in a field without windows."""
    lengths: Array
    """How many terms each document has."""


def run_starts(ordered: Array) -> Array:
    """Where each run of equal values begins."""
    first = np.ones(len(ordered), bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return np.flatnonzero(first)


def spans(starts: Array, sizes: Array) -> Array:
    """The ranges `starts[i]:starts[i] + sizes[i]`, one after another."""
    positions = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    positions += np.arange(len(positions))
    return positions


def merge(parts: Sequence[tuple[Table, Mask]]) -> Table:
    """One table of the documents that each mask keeps, numbered in that order."""
    lengths = np.concatenate([table.lengths[keep] for table, keep in parts])
    doc_type = np.min_scalar_type(len(lengths))
    kept, first = [], 0
    for table, keep in parts:
        numbers = (np.cumsum(keep) + (first - 1)).astype(doc_type)
        table = table if keep.all() else _without_postings(table, keep[table.docs])
        kept.append(table._replace(docs=numbers[table.docs]))
        first += int(keep.sum())

    keys = np.concatenate([table.keys for table in kept])
    sizes = np.concatenate([np.diff(table.starts) for table in kept]).astype(np.intp)
    order = np.argsort(keys, kind="stable")
    sources = spans((np.cumsum(sizes) - sizes)[order], sizes[order])
    keys = keys[order]
    terms = run_starts(keys)
    starts = np.append(0, np.cumsum(sizes[order]))[np.append(terms, len(keys))]
    windows = np.concatenate([table.windows for table in kept])
    return Table(
        keys[terms],
        starts.astype(np.uint32),
        np.concatenate([table.docs for table in kept])[sources],
        np.concatenate([table.counts for table in kept])[sources],
        windows[sources] if len(windows) else windows,
        lengths,
    )


def _without_postings(table: Table, keep: Mask) -> Table:
    starts = np.append(0, np.cumsum(keep))[table.starts]
    used = starts[1:] > starts[:-1]
    return table._replace(
        keys=table.keys[used],
        starts=starts[np.append(used, True)],
        docs=table.docs[keep],
        counts=table.counts[keep],
        windows=table.windows[keep] if len(table.windows) else table.windows,
    )
