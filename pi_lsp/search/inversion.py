"""From documents to a table. Python sees each distinct word once, and numpy does the rest."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import count
from typing import TypeVar

import numpy as np

from pi_lsp.search.keys import key_of
from pi_lsp.search.table import Array, Table, run_starts, spans
from pi_lsp.search.tokens import blank, run_terms, stem

WINDOWS = 32
_SHORTEST_WINDOW = 25

_Word = TypeVar("_Word", bytes, str)
_term_key = lru_cache(1 << 15)(key_of)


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
