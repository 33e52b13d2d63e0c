"""One field's postings for a set of documents, as flat arrays: making them and merging them."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from pi_lsp.search.tokens import blank, key_of, run_terms, stem

Array = NDArray[Any]
Mask = NDArray[np.bool_]

WINDOWS = 32
_SHORTEST_WINDOW = 25

_Word = TypeVar("_Word", bytes, str)
_term_key = lru_cache(1 << 15)(key_of)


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
    blanked = [blank(text) for text in texts]
    placed = np.concatenate([*map(_word_windows, texts, blanked)]) if windows and texts else None
    return _tabulate(map(bytes.split, blanked), _run_keys, placed)


def invert_exact(documents: Iterable[Sequence[str]], key: Callable[[str], int] = key_of) -> Table:
    """The table for documents whose terms are given."""
    return _tabulate(documents, lambda term: array("Q", [key(term)]).tobytes(), None)


def forget_words(beyond: int) -> None:
    """Empty the caches that speed up inverting, if they hold more words than that."""
    if _run_keys.cache_info().currsize > beyond:
        for cached in (_run_keys, _term_key, stem):
            cached.cache_clear()


@lru_cache(1 << 16)
def _run_keys(run: bytes) -> bytes:
    return array("Q", map(_term_key, run_terms(run))).tobytes()


def _word_windows(text: bytes, blanked: bytes) -> Array:
    """The window of each word."""
    inside = np.frombuffer(b" " + blanked, np.uint8) != ord(" ")
    words = np.flatnonzero(inside[1:] > inside[:-1])
    height = window_height(count_lines(text))
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))[height - 1 :: height]
    return np.searchsorted(ends, words).astype(np.uint8)


def _tabulate(
    documents: Iterable[Sequence[_Word]], keys_of: Callable[[_Word], bytes], windows: Array | None
) -> Table:
    """Python sees each distinct word once, and numpy does the rest."""
    numbers: defaultdict[_Word, int] = defaultdict(count().__next__)
    numbered: list[int] = []
    sizes = []
    for words in documents:
        numbered += map(numbers.__getitem__, words)
        sizes.append(len(words))
    word = np.fromiter(numbered, np.intp, len(numbered))

    packed = list(map(keys_of, numbers))
    widths = np.fromiter(map(len, packed), np.intp, len(packed)) // 8
    keys, ranks = np.unique(np.frombuffer(b"".join(packed), np.uint64), return_inverse=True)

    # One number for each occurrence of a term, which sorts by term, document and window.
    place = np.repeat(np.arange(len(sizes)) << 5, sizes)
    width = widths[word]
    entries: Array = np.repeat(place if windows is None else place | windows, width)
    lengths = np.bincount(entries >> 5, minlength=len(sizes))
    entries |= (ranks << 32)[spans((np.cumsum(widths) - widths)[word], width)]
    entries.sort()

    postings = run_starts(entries >> 5)
    firsts = entries[postings]
    masks = np.empty(0, np.uint32)
    if windows is not None:
        masks = np.bitwise_or.reduceat(np.uint32(1) << (entries & 31).astype(np.uint32), postings)
    return Table(
        keys,
        np.append(run_starts(firsts >> 32), len(postings)).astype(np.uint32),
        ((firsts & 0xFFFFFFFF) >> 5).astype(np.min_scalar_type(len(sizes))),
        np.minimum(np.diff(postings, append=len(entries)), 255).astype(np.uint8),
        masks,
        lengths.astype(np.uint32),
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
