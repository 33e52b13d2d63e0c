"""One field's postings for a set of documents, as flat arrays: making them and merging them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pi_lsp.search.runs import find_runs
from pi_lsp.search.tokens import forget_words, key_of, keys_of_runs

Array = NDArray[Any]
Mask = NDArray[np.bool_]

WINDOWS = 32
_SHORTEST_WINDOW = 25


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


def window_height(line_count: int) -> int:
    """How many lines each of a document's windows spans."""
    return max(_SHORTEST_WINDOW, -(-line_count // WINDOWS))


def count_lines(text: bytes) -> int:
    return text.count(b"\n") + (not text.endswith(b"\n"))


def invert(texts: Sequence[bytes], *, windows: bool = False) -> Table:
    """The table of `terms` for UTF-8 texts. Windows need lines to end in LF or CRLF."""
    forget_words()
    pieces = [window for text in texts for window in _windows(text)] if windows else texts
    runs = find_runs(pieces)
    packed = keys_of_runs(runs.distinct)
    keys, terms = np.unique(np.frombuffer(b"".join(packed), "<u8"), return_inverse=True)
    sizes = np.fromiter(map(len, packed), np.intp, len(packed)) // 8
    starts, sizes = (np.cumsum(sizes) - sizes).take(runs.which), sizes.take(runs.which)
    holders = runs.texts.repeat(sizes)
    return _tabulate(keys, terms[spans(starts, sizes)], holders, len(texts), windows=windows)


def invert_exact(documents: Iterable[Sequence[str]], key: Callable[[str], int] = key_of) -> Table:
    """The table for documents whose terms are given."""
    listed = list(documents)
    occurrences = np.fromiter(map(key, chain.from_iterable(listed)), np.uint64)
    keys, terms = np.unique(occurrences, return_inverse=True)
    holders = np.arange(len(listed)).repeat([len(document) for document in listed])
    return _tabulate(keys, terms, holders, len(listed), windows=False)


def _windows(text: bytes) -> Iterator[bytes]:
    """Always `WINDOWS` of them."""
    lines, height = text.split(b"\n"), window_height(count_lines(text))
    return (b" ".join(lines[top : top + height]) for top in range(0, WINDOWS * height, height))


def _tabulate(keys: Array, terms: Array, holders: Array, documents: int, *, windows: bool) -> Table:
    """From each occurrence's position in `keys`, and its document or its window among all."""
    per_document = WINDOWS if windows else 1
    # One number for each occurrence, which sorts by term, document and window.
    entries = terms * (documents * per_document) + holders
    if entries.max(initial=0) < 1 << 32:
        entries = entries.astype(np.uint32)  # which sorts twice as fast
    entries.sort()
    postings = run_starts(entries // per_document)
    terms, docs = np.divmod(entries[postings] // per_document, max(documents, 1))
    masks = np.empty(0, np.uint32)
    if windows:
        bits = np.uint32(1) << (entries % WINDOWS).astype(np.uint32)
        masks = np.bitwise_or.reduceat(bits, postings)
    return Table(
        keys,
        np.append(run_starts(terms), len(postings)).astype(np.uint32),
        docs.astype(np.min_scalar_type(documents)),
        np.minimum(np.diff(postings, append=len(entries)), 255).astype(np.uint8),
        masks,
        np.bincount(holders // per_document, minlength=documents).astype(np.uint32),
    )


def locate(table: Table, keys: Array) -> tuple[Array, Array]:
    """For each of several terms: where its postings start, and how many there are."""
    if not len(table.keys):
        return np.zeros(len(keys), np.intp), np.zeros(len(keys), np.intp)
    at = np.minimum(table.keys.searchsorted(keys), len(table.keys) - 1)
    starts = table.starts[at].astype(np.intp)
    return starts, np.where(table.keys[at] == keys, table.starts[at + 1] - starts, 0)


def best_of(scores: Array, docs: Array, count: int, *, ties: bool = False) -> Array:
    """The `count` of `docs` that score most, best first. Equals keep their order.

    With `ties`, all that equal the last are kept too.
    """
    if len(docs) > count:
        docs = docs[scores[docs] >= np.partition(scores[docs], -count)[-count]]
    return docs[np.argsort(-scores[docs], kind="stable")[: None if ties else count]]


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
